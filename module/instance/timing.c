// SPDX-License-Identifier: GPL-2.0
#include "engine/timing.h"
#include "timing.h"

const char *const kp_timing_names[KP_TIMINGS] = {
	[KP_TIMING_ALL] = "all",
	[KP_TIMING_ROTATE] = "rotate",
	[KP_TIMING_OFF] = "off",
};

int kp_timing_conflict(enum kp_timing timing, const char *what, struct kp_error *err)
{
	if (timing == KP_TIMING_ALL)
		return 0;
	return kp_fail(err, -EINVAL,
		       "%s needs the path of every call, which timing=%s does not keep: use it with timing=all",
		       what, kp_timing_names[timing]);
}

int kp_instance_set_timing(struct kp_instance *instance, enum kp_timing timing,
			   struct kp_error *err)
{
	int ret;

	lockdep_assert_held(&kp_control.lock);
	if (timing == kp_instance_timing(instance))
		return 0;
	ret = kp_timing_set(instance->profile, timing, err);
	kp_control_tidy_soon();
	return ret;
}
