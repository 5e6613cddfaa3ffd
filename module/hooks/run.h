/* SPDX-License-Identifier: GPL-2.0 */
/* Starts and stops the hooks. The caller serialises all of these; they sleep. */
#ifndef PM_HOOKS_RUN_H
#define PM_HOOKS_RUN_H

#include "../core/recording.h"
#include "calibrate.h"

/**
 * struct pm_run - What the hooks feed.
 * @rec: The recording.
 * @running: Tasks are being followed. Changes while frozen.
 * @stub_start: Where the back end's exit stubs are, if that is known.
 * @stub_size: Their size.
 * @backend: The back end, from pm_run_start() to pm_run_stop().
 * @calibration: The latest.
 */
struct pm_run {
	struct pm_recording *rec;
	bool running;
	unsigned long stub_start;
	unsigned long stub_size;
	const struct pm_backend *backend;
	struct pm_calibration calibration;
};

extern struct pm_run pm_run;

int pm_run_init(struct pm_recording *rec);
void pm_run_exit(void);
int pm_run_start(const struct pm_backend *backend, struct pm_error *err);
void pm_run_stop(void);
void pm_run_choose_clock(bool allow_tsc);
u64 pm_run_missed(void);

static inline bool pm_run_is_stub(unsigned long address)
{
	return address - pm_run.stub_start < pm_run.stub_size;
}

#endif
