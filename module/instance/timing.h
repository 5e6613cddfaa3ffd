/* SPDX-License-Identifier: GPL-2.0 */
/* The setting "timing". The caller holds &kp_instance.settings_lock. */
#ifndef KP_INSTANCE_TIMING_H
#define KP_INSTANCE_TIMING_H

#include "instance.h"

extern const char *const kp_timing_names[KP_TIMINGS];

static inline enum kp_timing kp_instance_timing(const struct kp_instance *instance)
{
	return instance->profile->rotation.timing;
}

/* Refuses the setting @what, which needs to see every call, unless @timing is KP_TIMING_ALL. */
int kp_timing_conflict(enum kp_timing timing, const char *what, struct kp_error *err);

/* With &kp_control.lock held too. */
int kp_instance_set_timing(struct kp_instance *instance, enum kp_timing timing,
			   struct kp_error *err);

#endif
