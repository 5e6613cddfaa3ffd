/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_ENGINE_CALIBRATE_H
#define KP_ENGINE_CALIBRATE_H

#include "profile/cost.h"
#include "backend.h"
#include "calibration_funcs.h"

/**
 * struct kp_calibration - What the hooks cost on this machine.
 * @targets: The functions that were timed, which are still hooked.
 * @costs: With the monotonic clock, and with the TSC.
 */
struct kp_calibration {
	struct kp_target targets[KP_CALIBRATION_FUNCS];
	struct kp_costs costs[2];
};

int kp_calibrate(struct kp_calibration *calibration, const struct kp_backend *backend,
		 struct kp_error *err);

#endif
