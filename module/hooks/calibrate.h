/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_HOOKS_CALIBRATE_H
#define PM_HOOKS_CALIBRATE_H

#include "../core/cpu.h"
#include "backend.h"
#include "specimen.h"

/**
 * struct pm_calibration - What the hooks cost on this machine.
 * @specimens: The functions that were timed. They stay hooked, which also
 *	means that ftrace never sees an empty filter and takes it for all.
 * @costs: With the monotonic clock, and with the TSC.
 */
struct pm_calibration {
	struct pm_func *specimens[PM_SPECIMENS];
	struct pm_costs costs[2];
};

int pm_calibrate(struct pm_calibration *calibration, const struct pm_backend *backend,
		 struct pm_error *err);
void pm_calibration_release(struct pm_calibration *calibration);

#endif
