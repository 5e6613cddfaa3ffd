/* SPDX-License-Identifier: GPL-2.0 */
/* Module parameters. */
#ifndef KP_ABI_PARAMS_H
#define KP_ABI_PARAMS_H

#include <linux/uidgid.h>

#include "instance/instance.h"

/**
 * struct kp_params - Those that are fixed while the module is loaded.
 * @limits: The sizes of the pools.
 * @snapshot_bytes: The most that open snapshots may hold.
 * @gid: The group that may read.
 */
struct kp_params {
	struct kp_limits limits;
	long snapshot_bytes;
	kgid_t gid;
};

int kp_params_read(struct kp_params *params, struct kp_error *err);

/* Writes the others to their settings, which log a refusal. */
int kp_params_apply(struct kp_instance *instance);

#endif
