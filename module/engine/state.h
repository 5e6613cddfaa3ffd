/* SPDX-License-Identifier: GPL-2.0 */
/* What hooks and tracepoint probes, which are given no pointer, need to find. */
#ifndef KP_ENGINE_STATE_H
#define KP_ENGINE_STATE_H

#include "profile/core.h"

/**
 * struct kp_engine - The one engine.
 * @core: What it feeds. During calibration, the gates lead to another.
 * @running: Tasks are being followed. Changes while frozen.
 * @plain_wakeups: It is @running, and no profile tracks wake-ups. This and the next three
 *	are worked out at the end of each freeze.
 * @only_watcher: The index of the profile that has @only_waits.
 * @only_waits: If just one running profile tracks wake-ups, its table; else NULL.
 * @only_since: That table's &kp_waits.since, or else U64_MAX.
 * @stub_start: Where the back end's exit stubs are, if that is known.
 * @stub_size: Their size.
 */
struct kp_engine {
	struct kp_core *core;
	bool running;
	bool plain_wakeups;
	u8 only_watcher;
	struct kp_waits *only_waits;
	u64 only_since;
	unsigned long stub_start;
	unsigned long stub_size;
};

extern struct kp_engine kp_engine;

static inline bool kp_engine_is_stub(unsigned long address)
{
	return address - kp_engine.stub_start < kp_engine.stub_size;
}

/* Ends every freeze: brings what &struct kp_engine says of wake-ups up to date. */
void kp_engine_settle(void);

#endif
