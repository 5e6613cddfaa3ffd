// SPDX-License-Identifier: GPL-2.0
/* Starts, stops and changes the rig's recordings, as module/instance/ does for a user. */
#include "machine/standins.h"

#include "arch/x86/trampoline.h"
#include "engine/engine.h"
#include "engine/gate.h"
#include "engine/ips.h"
#include "engine/task_filter.h"
#include "profile/reset.h"
#include "profile/tidy.h"
#include "rig.h"

/* The rig makes the calls itself, so there is nothing to unhook. */
static void unhook(void)
{
}

static const struct kp_backend probes = { .name = "probes", .stop = unhook };
#if MACHINE_HAS_TRAMPOLINE
static const struct kp_backend trampoline = {
	.name = "trampoline", .stop = unhook, .restore = kp_arch_restore,
};
#else
#define trampoline probes
#endif

static void freeze(struct rig *rig, void (*once)(void *rig), void (*each)(void *rig, u32 cpu))
{
	rig_settle(rig);
	mutex_lock(&rig->core->grow_lock);
	kp_freeze(once, each, rig);
	mutex_unlock(&rig->core->grow_lock);
}

/* It ends the life of the latest snapshot. */
static void tidy(struct rig *rig)
{
	kp_snapshot_free(rig->snap);
	rig->snap = NULL;
	kp_core_refill(rig->core);
	kp_core_tidy(rig->core);
}

void rig_use(struct rig *rig, unsigned int index)
{
	rig->recording = &rig->recordings[index];
	rig->profile = rig->recording->profile;
	rig->funcs = rig->recording->funcs;
}

/* Makes a recording that is stopped, and uses it. */
void rig_add(struct rig *rig, unsigned int index)
{
	int i;

	rig->recordings[index] = (struct rig_recording){
		.profile = kp_profile_create(rig->core, index),
		.turned_away = kp_engine_turned_away(index),
	};
	rig_use(rig, index);
	KUNIT_ASSERT_NOT_NULL(rig->test, rig->profile);
	for (i = 0; i < RIG_FUNCS; i++) {
		const char name[] = { 'a' + i, '\0' };
		struct kp_func *func = kp_profile_get_func(rig->profile, name, i == FUNC_F ? "mod" : "", 0);

		KUNIT_ASSERT_NOT_NULL(rig->test, func);
		func->exit = rig_exit(i);
		KUNIT_ASSERT_EQ(rig->test, kp_profile_add_func(rig->profile, func, rig_address(rig, i)), 0);
		rig->funcs[i] = func;
	}
}

static void frozen_drop_filter(void *arg)
{
	struct rig *rig = arg;

	kp_task_filter_set(rig->profile->index, &(struct kp_task_filter){});
}

/* The recording must be stopped. */
void rig_remove(struct rig *rig)
{
	struct kp_counter *counter;

	list_for_each_entry(counter, &rig->core->counters.all, list)
		kp_profile_unfeed(rig->profile, counter);
	kp_profile_expect(rig->profile, 0, 0);
	if (rig->recording->family)
		freeze(rig, frozen_drop_filter, NULL);
	kp_family_destroy(rig->recording->family);
	rig_reset(rig);
	kp_profile_destroy(rig->profile);
	rig->recording->profile = NULL;
	rig->profile = NULL;
}

static struct kp_family *make_family(struct rig *rig, unsigned long tasks)
{
	char pids[8 * RIG_TASKS] = "", *end = pids;
	struct kp_family *family;
	struct kp_error err;
	int i;

	for_each_set_bit(i, &tasks, RIG_TASKS)
		end += sprintf(end, "%d,", rig->tasks[i].task->pid);
	family = kp_family_create(pids, &err);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(rig->test, family);
	return family;
}

static void select_funcs(struct rig *rig, unsigned long funcs, unsigned long under)
{
	int i;

	for (i = 0; i < RIG_FUNCS; i++) {
		struct kp_func *func = rig->funcs[i];

		func->selected = funcs & BIT(i);
		func->hooked = func->selected;
		func->under = under & BIT(i);
		if (func->ip)
			kp_ips_set(func->ip, func->index, func->selected, func->under);
	}
}

static void frozen_start(void *arg)
{
	struct rig *rig = arg;
	const struct rig_settings *settings = &rig->recording->settings;

	select_funcs(rig, settings->funcs, settings->under);
	kp_task_filter_set(rig->profile->index, &(struct kp_task_filter){ rig->recording->family });
	kp_profile_set_slow(rig->profile, settings->slow_ns);
	kp_profile_start(rig->profile, settings->under);
	kp_core_retire_shards(rig->core);
}

/* If the recording is running already, its calls stay open. */
void rig_start(struct rig *rig, const struct rig_settings *settings)
{
	struct kp_family *old = rig->recording->family;
	struct kunit *test = rig->test;
	struct kp_error err;

	KUNIT_ASSERT_EQ(test, kp_profile_expect(rig->profile, hweight_long(settings->funcs), 0), 0);
	KUNIT_ASSERT_EQ(test, kp_profile_keep_slow_calls(rig->profile, settings->slow_ns, &err), 0);
	rig_settle(rig);
	if (!kp_engine_backend())
		KUNIT_ASSERT_EQ(test, kp_engine_start(rig->options.probes ? &probes : &trampoline, &err), 0);
	KUNIT_ASSERT_EQ(test, kp_ips_reserve(RIG_FUNCS), 0);
	rig->recording->family = settings->filtered ? make_family(rig, settings->tasks) : NULL;
	rig->recording->settings = *settings;
	freeze(rig, frozen_start, NULL);
	kp_family_destroy(old);
	tidy(rig);
}

static void frozen_stop(void *arg)
{
	struct rig *rig = arg;

	kp_profile_stop(rig->profile);
	select_funcs(rig, 0, 0);
	kp_core_retire_shards(rig->core);
}

static void stop_engine(struct rig *rig)
{
	struct rig_task *task;
	u32 depth;

	rig_settle(rig);
	kp_engine_stop();
	select_funcs(rig, 0, 0);
	for (task = rig->tasks; task < rig->tasks + RIG_TASKS; task++) {
		for (depth = 1; depth <= task->depth; depth++) {
			if (task->stack[depth].func == RIG_NO_FUNC)
				continue;
			task->stack[depth].recorded = false;
			task->stack[depth].restored = true;
		}
	}
}

/* The engine stops with the last recording. Calls that are open in an interrupt cannot return then. */
void rig_stop(struct rig *rig)
{
	if (rig->core->running & ~kp_profile_bit(rig->profile))
		freeze(rig, frozen_stop, NULL);
	else
		stop_engine(rig);
	KUNIT_ASSERT_EQ(rig->test, kp_profile_expect(rig->profile, 0, 0), 0);
	tidy(rig);
}

static void frozen_reset_part(void *arg, u32 cpu)
{
	struct rig *rig = arg;

	kp_reset_part(rig->profile, cpu, kp_clock_now());
}

static void frozen_reset_rest(void *arg)
{
	struct rig *rig = arg;

	kp_reset_rest(rig->profile);
	rig->recording->turned_away = kp_engine_turned_away(rig->profile->index);
}

void rig_reset(struct rig *rig)
{
	freeze(rig, frozen_reset_rest, frozen_reset_part);
	kp_reset_finish(rig->profile);
	kp_floors_empty(&rig->recording->floors);
	tidy(rig);
}

static void frozen_rehash(void *arg)
{
	struct rig *rig = arg;
	const struct rig_settings *settings = &rig->recording->settings;

	if (rig->profile && kp_profile_is_running(rig->profile)) {
		select_funcs(rig, settings->funcs, settings->under);
		kp_tree_rehash(&rig->profile->tree);
	}
	kp_core_retire_shards(rig->core);
}

/* Due after a function has moved. The CPUs start again with empty shards. */
void rig_rehash(struct rig *rig)
{
	freeze(rig, frozen_rehash, NULL);
	tidy(rig);
}

/* @funcs has a bit for each "under" function. */
void rig_set_under(struct rig *rig, unsigned long funcs)
{
	rig->recording->settings.under = funcs;
	rig_start(rig, &rig->recording->settings);
}

void rig_set_slow(struct rig *rig, u64 ns)
{
	rig->recording->settings.slow_ns = ns;
	rig_start(rig, &rig->recording->settings);
}

/* It feeds the recording, inside hooked calls and outside. */
struct kp_counter *rig_counter(struct rig *rig, const char *name, enum kp_counter_kind kind)
{
	struct kp_counter *counter;
	struct kp_error err;

	counter = kp_counters_get(&rig->core->counters, name, "bytes", "Some help", kind, &err);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(rig->test, counter);
	KUNIT_ASSERT_EQ(rig->test, kp_profile_feed(rig->profile, counter, &err), 0);
	return counter;
}
