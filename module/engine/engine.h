/* SPDX-License-Identifier: GPL-2.0 */
/* Starts and stops the hooks. The caller serialises all of these; they sleep. */
#ifndef KP_ENGINE_ENGINE_H
#define KP_ENGINE_ENGINE_H

#include "profile/profile.h"
#include "calibrate.h"

/**
 * struct kp_engine - What the hooks feed.
 * @profile: The recording.
 * @running: Tasks are being followed. Changes while frozen.
 * @stub_start: Where the back end's exit stubs are, if that is known.
 * @stub_size: Their size.
 * @backend: The back end, from kp_engine_start() to kp_engine_stop().
 * @calibration: The latest.
 */
struct kp_engine {
	struct kp_profile *profile;
	bool running;
	unsigned long stub_start;
	unsigned long stub_size;
	const struct kp_backend *backend;
	struct kp_calibration calibration;
};

extern struct kp_engine kp_engine;

int kp_engine_init(struct kp_profile *profile);
void kp_engine_exit(void);
int kp_engine_start(const struct kp_backend *backend, struct kp_error *err);
void kp_engine_stop(void);
void kp_engine_choose_clock(bool allow_tsc);
u64 kp_engine_missed(void);

static inline bool kp_engine_is_stub(unsigned long address)
{
	return address - kp_engine.stub_start < kp_engine.stub_size;
}

#endif
