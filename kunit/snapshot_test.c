// SPDX-License-Identifier: GPL-2.0
#include <linux/pid_namespace.h>

#include "rig.h"

static void snapshot_take__says_who_is_stuck(struct kunit *test)
{
	struct rig *rig = RIG(test, .khz = 2000000);
	int i;

	for (i = 0; i < 4; i++) {
		rig_begin(rig, FUNC_A);
		rig_run(rig, 2000);
		if (i < 3)
			rig_switch(rig, rig_task(rig, i + 1), i == 1);
	}
	rig_wake(rig, rig_task(rig, 2));
	KUNIT_ASSERT_EQ(test, rig_snapshot(rig)->open.count, 4);
	for (i = 0; i < 4; i++) {
		static const char *const states[] = { "sleeping", "waiting", "waiting", "running" };
		const struct kp_open_call *call = &rig->snap->open.at[i];
		const struct kp_task_view *task = &rig->snap->tasks.at[call->task];

		KUNIT_ASSERT_TRUE(test, task->pid >= 100 && task->pid < 104);
		KUNIT_EXPECT_STREQ(test, task->state, states[task->pid - 100]);
		KUNIT_EXPECT_EQ(test, call->elapsed, 1000 * (104 - task->pid));
	}
}

/* Other CPUs go on after the snapshot's time is read. */
static void snapshot_take__shows_no_negative_age(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_counter *counter = rig_counter(rig, "held", KP_COUNTER_RESOURCE);

	rig_begin(rig, FUNC_A);
	rig_acquire(rig, counter, rig_site(rig, counter, 1), 8, 1);
	rig_run(rig, -100);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->open.at->elapsed, 0);
	KUNIT_EXPECT_EQ(test, rig->snap->sites.at->oldest, 0);
}

static void snapshot_take__gives_a_live_task_its_present_name(struct kunit *test)
{
	struct kp_identity id = { .key = current, .pid = current->pid, .name = "old" };
	struct rig *rig = RIG(test);

	kp_tasks_take(&rig->core->tasks, &id)->parts[0].overflows = 1;
	/* This one has gone, and another task has its pid. */
	id.key = rig;
	kp_tasks_take(&rig->core->tasks, &id)->parts[0].overflows = 1;
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->tasks.count, 2);
	KUNIT_EXPECT_NOT_NULL(test, rig_task_view(rig, current->comm, false));
	KUNIT_EXPECT_NOT_NULL(test, rig_task_view(rig, "old", false));
}

static void snapshot_take__has_all_the_overhead(struct kunit *test)
{
	struct rig *rig = RIG(test, .costly = true, .fast = true);
	u64 start = rig->now;
	int i;

	rig_set_under(rig, BIT(FUNC_A));
	for (i = 0; i < 10; i++) {
		rig_call(rig, FUNC_B, 0);
		rig_begin(rig, FUNC_A);
		rig_call(rig, FUNC_F, 0);
		rig_interrupt(rig, KP_LEVEL_HARDIRQ, true);
		rig_call(rig, FUNC_B, 0);
		rig_interrupt_end(rig);
		rig_return(rig);
	}
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->counts.skipped, 20);
	/* The first call out of scope takes the slow path, where it is timed as well. */
	KUNIT_EXPECT_EQ(test, rig->snap->overhead, rig->now - start + rig->costs.skipped);
}

static void snapshot_take__has_the_overhead_of_tasks_that_it_omits(struct kunit *test)
{
	struct rig *rig = RIG(test, .costly = true);
	u64 start;

	rig_call(rig, FUNC_A, 10);
	rig_reset(rig);
	start = rig->now;
	rig_interrupt(rig, KP_LEVEL_HARDIRQ, true);
	rig_interrupt_end(rig);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->tasks.count, 0);
	KUNIT_EXPECT_EQ(test, rig->snap->overhead, rig->now - start);
}

struct race {
	struct rig *rig;
	bool done;
	u64 wrong;
};

static void make_calls(struct race *race)
{
	struct rig *rig = race->rig;
	int i, depth;

	for (i = 0; i < 1000 * kp_test_rounds; i++) {
		for (depth = 0; depth < 8; depth++)
			rig_begin(rig, (i >> depth) % 2);
		rig_run(rig, 10);
		for (depth = 0; depth < 8; depth++)
			rig_return(rig);
		if (i % 7)
			rig_switch(rig, rig_task(rig, !(i % 2)), false);
		else
			rig_die(rig, rig_task(rig, !(i % 2)));
		if (!(i % 100))
			schedule();
	}
	WRITE_ONCE(race->done, true);
}

static void call_or_watch(void *arg, int thread)
{
	struct race *race = arg;
	u64 returned = 0;

	if (!thread)
		return make_calls(race);
	while (!READ_ONCE(race->done)) {
		struct kp_snapshot *snap = kp_snapshot_take(race->rig->profile, &race->rig->recording->floors,
							    0, READ_ONCE(race->rig->now));

		race->wrong += !snap || snap->returned < returned || snap->open.count > 2 * 8;
		returned = snap ? snap->returned : 0;
		kp_snapshot_free(snap);
		schedule_timeout_uninterruptible(num_online_cpus() == 1);
	}
}

static void snapshot_take__loses_nothing_under_load(struct kunit *test)
{
	struct race race = { RIG(test, .fast = true, .limits.nodes = 1000) };

	kp_test_threads(test, 2, call_or_watch, &race);
	KUNIT_EXPECT_EQ(test, race.wrong, 0);
	KUNIT_EXPECT_EQ(test, rig_snapshot(race.rig)->returned, 8000 * kp_test_rounds);
	KUNIT_EXPECT_EQ(test, race.rig->snap->roots[KP_LEVEL_TASK].total, 10000 * kp_test_rounds);
}

static struct kunit_case snapshot_cases[] = {
	KUNIT_CASE(snapshot_take__says_who_is_stuck),
	KUNIT_CASE(snapshot_take__shows_no_negative_age),
	KUNIT_CASE(snapshot_take__gives_a_live_task_its_present_name),
	KUNIT_CASE(snapshot_take__has_all_the_overhead),
	KUNIT_CASE(snapshot_take__has_the_overhead_of_tasks_that_it_omits),
	KUNIT_CASE(snapshot_take__loses_nothing_under_load),
	{}
};

static struct kunit_suite snapshot_suite = {
	.name = "kp_snapshot",
	.init = kp_test_watch_memory,
	.test_cases = snapshot_cases,
};
kunit_test_suite(snapshot_suite);
