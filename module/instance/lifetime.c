// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>

#include "engine/engine.h"
#include "engine/gate.h"
#include "lib/memory.h"
#include "profile/manage.h"
#include "profile/refill.h"
#include "profile/reset.h"
#include "profile/tidy.h"
#include "apply.h"
#include "lifetime.h"
#include "refiller.h"
#include "timing.h"
#include "values.h"

static void frozen_reset_part(void *data, u32 id)
{
	struct kp_instance *instance = data;

	/* First, or a call that is open could outlast the recording. */
	if (!id)
		instance->start_ns = ktime_get_mono_fast_ns();
	kp_reset_part(instance->profile, id, kp_clock_now());
}

static void frozen_reset_rest(void *data)
{
	struct kp_instance *instance = data;

	kp_reset_rest(instance->profile);
}

/* If all that the rules select is skipped, nothing runs, but the function table has to say why. */
static bool skips_any(const struct kp_instance *instance)
{
	const struct kp_func *func;
	size_t i;

	kp_funcs_for_each(func, i, &instance->profile->funcs)
		if (instance->enabled && func->skipped)
			return true;
	return false;
}

/* With kp_control's snapshot_lock and lock held. */
static void reset(struct kp_instance *instance)
{
	struct kp_profile *profile = instance->profile;
	struct kp_core *core = profile->core;

	mutex_lock(&core->grow_lock);
	kp_freeze(frozen_reset_rest, frozen_reset_part, instance);
	mutex_unlock(&core->grow_lock);
	instance->turned_away = kp_engine_turned_away(profile->index);
	kp_instance_count_missed(instance, false);
	instance->missed = 0;
	kp_floors_empty(&instance->floors);
	kp_reset_finish(profile);
	if (!kp_profile_is_running(profile) && !skips_any(instance))
		kp_profile_shrink(profile);
	kp_core_tidy(core);
}

int kp_instance_reset(struct kp_instance *instance)
{
	int ret = mutex_lock_killable(&kp_control.snapshot_lock);

	if (ret)
		return ret;
	ret = kp_control_lock_killable();
	if (!ret) {
		reset(instance);
		kp_control_unlock();
	}
	mutex_unlock(&kp_control.snapshot_lock);
	return ret;
}

static void frozen_clear_settings(void *data)
{
	struct kp_profile *profile = data;

	kp_task_filter_set(profile->index, &(struct kp_task_filter){});
	kp_profile_set_slow(profile, 0);
}

/* Cuts it off from hooks, clients and module notifiers. With kp_control.lock held. */
static void withdraw(struct kp_instance *instance)
{
	struct kp_profile *profile = instance->profile;
	struct kp_counter *counter;
	struct kp_error unused;

	instance->enabled = false;
	kp_instance_stop(instance);
	kp_instance_set_errors(instance, false, &unused);
	kp_instance_set_timing(instance, KP_TIMING_ALL, &unused);
	list_for_each_entry(counter, &profile->core->counters.all, list)
		kp_profile_unfeed(profile, counter);
	kp_freeze(frozen_clear_settings, NULL, profile);
	kp_control.instances[profile->index] = NULL;
}

static void free_settings(struct kp_instance *instance)
{
	int list;

	for (list = 0; list < KP_LISTS; list++)
		kp_rules_free(&instance->rules[list]);
	for (list = 0; list < KP_CAPTURE_KINDS; list++)
		kp_free(instance->captures[list], sizeof(*instance->captures[list]));
	kp_family_destroy(instance->task_filter.family);
	kp_cgroup_path_destroy(instance->task_filter.cgroup);
	kp_strfree(instance->cgroup_path);
	kp_instance_set_owner(instance, NULL);
}

/* With kp_control.roster_lock held. */
static void destroy(struct kp_instance *instance)
{
	kp_control_lock();
	withdraw(instance);
	kp_control_unlock();
	/* A client's update that still had the profile's bit runs with preemption off. */
	synchronize_rcu_expedited();

	mutex_lock(&kp_control.snapshot_lock);
	kp_control_lock();
	/* This takes its figures out of the tasks and CPUs, which the next one at its index gets. */
	reset(instance);
	kp_profile_destroy(instance->profile);
	kp_control_unlock();
	mutex_unlock(&kp_control.snapshot_lock);

	free_settings(instance);
	mutex_destroy(&instance->settings_lock);
	kp_free(instance, sizeof(*instance));
}

void kp_instance_destroy(struct kp_instance *instance)
{
	mutex_lock(&kp_control.roster_lock);
	destroy(instance);
	mutex_unlock(&kp_control.roster_lock);
}

static struct kp_instance *allocate(unsigned int index, struct task_struct *owner)
{
	struct kp_instance *instance = kp_alloc(sizeof(*instance));

	if (!instance)
		return NULL;
	instance->profile = kp_profile_create(kp_control.core, index);
	if (!instance->profile) {
		kp_free(instance, sizeof(*instance));
		return NULL;
	}
	mutex_init(&instance->settings_lock);
	/* Tools read numbers as signed, or as doubles. */
	instance->load = (get_random_u64() >> 12) + 1;
	instance->start_ns = ktime_get_ns();
	instance->turned_away = kp_engine_turned_away(index);
	kp_instance_set_owner(instance, owner);
	return instance;
}

static int join_clients(struct kp_profile *profile, struct kp_error *err)
{
	struct kp_counter *counter;
	int ret = 0;

	list_for_each_entry(counter, &profile->core->counters.all, list)
		if (counter->everywhere && !ret)
			ret = kp_profile_feed(profile, counter, err);
	kp_refiller_wake();
	return ret;
}

/* With kp_control.roster_lock held. */
static struct kp_instance *create(struct task_struct *owner, struct kp_error *err)
{
	struct kp_instance *instance;
	unsigned int index = 0;
	int ret;

	while (index < KP_PROFILES && kp_control.instances[index])
		index++;
	if (index == KP_PROFILES)
		return ERR_PTR(kp_fail(err, -ENOSPC,
				       "all %d recordings are in use; kprof status says by whom",
				       KP_PROFILES));
	kp_control_lock();
	instance = allocate(index, owner);
	kp_control.instances[index] = instance;
	ret = instance ? join_clients(instance->profile, err) :
			 kp_fail(err, -ENOMEM, "out of memory for a recording");
	kp_control_unlock();
	if (ret && instance)
		destroy(instance);
	return ret ? ERR_PTR(ret) : instance;
}

struct kp_instance *kp_instance_create(struct task_struct *owner, struct kp_error *err)
{
	struct kp_instance *instance;

	if (mutex_lock_killable(&kp_control.roster_lock))
		return ERR_PTR(kp_fail(err, -EINTR, "killed"));
	instance = create(owner, err);
	mutex_unlock(&kp_control.roster_lock);
	return instance;
}
