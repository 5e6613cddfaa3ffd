// SPDX-License-Identifier: GPL-2.0
#include "engine/wakeups.h"
#include "profile/refill.h"
#include "profile/wait.h"
#include "waiting.h"

struct choice {
	struct kp_profile *profile;
	bool wakeups;
	bool locks;
};

static void frozen_choose(void *data)
{
	const struct choice *choice = data;

	kp_wakeups_choose(choice->profile, choice->wakeups, choice->locks);
}

static int reserve_waits(struct kp_profile *profile, struct kp_error *err)
{
	if (profile->waits)
		return 0;
	if (kp_memory_check(sizeof(*profile->waits), "the table of waits", err))
		return -ENOMEM;
	/* A snapshot must see it zeroed. */
	smp_store_release(&profile->waits, kp_alloc(sizeof(*profile->waits)));
	return profile->waits ? 0 : kp_fail(err, -ENOMEM, "out of memory for the table of waits");
}

static int track(struct kp_profile *profile, bool wakeups, bool on, struct kp_error *err)
{
	struct choice choice = { profile };
	int ret;

	kp_control_lock();
	choice.wakeups = wakeups ? on : profile->core->watching & kp_profile_bit(profile);
	choice.locks = wakeups ? profile->core->locking & kp_profile_bit(profile) : on;
	ret = on ? reserve_waits(profile, err) : 0;
	if (!ret) {
		kp_profile_expect_wakeups(profile, choice.wakeups);
		/* This keeps kp_core_tidy() from freeing the tasks' states meanwhile. */
		mutex_lock(&profile->core->grow_lock);
		kp_freeze(frozen_choose, NULL, &choice);
		mutex_unlock(&profile->core->grow_lock);
		kp_control_tidy_soon();
	}
	kp_control_unlock();
	return ret;
}

int kp_instance_track_wakeups(struct kp_instance *instance, bool on, struct kp_error *err)
{
	return track(instance->profile, true, on, err);
}

int kp_instance_track_locks(struct kp_instance *instance, bool on, struct kp_error *err)
{
	return track(instance->profile, false, on, err);
}
