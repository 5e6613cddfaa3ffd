/* SPDX-License-Identifier: GPL-2.0 */
/* What hooks and tracepoint probes, which are given no pointer, need to find. */
#ifndef KP_ENGINE_STATE_H
#define KP_ENGINE_STATE_H

#include "profile/core.h"

/**
 * struct kp_engine - The one engine.
 * @core: What it feeds. During calibration, the gates lead to another.
 * @running: Tasks are being followed. Changes while frozen.
 * @stub_start: Where the back end's exit stubs are, if that is known.
 * @stub_size: Their size.
 */
struct kp_engine {
	struct kp_core *core;
	bool running;
	unsigned long stub_start;
	unsigned long stub_size;
};

extern struct kp_engine kp_engine;

static inline bool kp_engine_is_stub(unsigned long address)
{
	return address - kp_engine.stub_start < kp_engine.stub_size;
}

#endif
