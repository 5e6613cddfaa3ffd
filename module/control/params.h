/* SPDX-License-Identifier: GPL-2.0 */
/* Module parameters. */
#ifndef PM_CONTROL_PARAMS_H
#define PM_CONTROL_PARAMS_H

#include <linux/uidgid.h>

#include "../core/recording.h"

/**
 * struct pm_params - Those that are fixed while the module is loaded.
 * @limits: The sizes of the pools.
 * @snapshot_bytes: The most that open snapshots may hold.
 * @gid: The group that may read.
 */
struct pm_params {
	struct pm_limits limits;
	long snapshot_bytes;
	kgid_t gid;
};

int pm_params_read(struct pm_params *params, struct pm_error *err);

/* Writes the others to their settings, which log a refusal. */
int pm_params_apply(void);

#endif
