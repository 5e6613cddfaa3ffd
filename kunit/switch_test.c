// SPDX-License-Identifier: GPL-2.0
#include "engine/work.h"
#include "rig.h"

static void expect_times(struct rig *rig, int func, s64 total, s64 sleep, s64 wait)
{
	const struct kp_figures *sums = &rig_view(rig, func)->sums;

	KUNIT_EXPECT_EQ(rig->test, sums->calls, 1);
	KUNIT_EXPECT_EQ(rig->test, sums->total, total);
	KUNIT_EXPECT_EQ(rig->test, sums->not_running[KP_CAUSE_SLEEP], sleep);
	KUNIT_EXPECT_EQ(rig->test, sums->not_running[KP_CAUSE_WAIT], wait);
}

static void switch_arrive__splits_sleep_from_wait_across_cpus(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);

	rig_begin(rig, FUNC_A);
	rig_run(rig, 100);
	rig_switch(rig, &rig->tasks[0], false);
	rig_run(rig, 3000);
	rig_wake(rig, rig_task(rig, 0));
	rig_run(rig, 200);
	rig_on(rig, 2);
	rig_switch(rig, rig_task(rig, 0), true);
	rig_run(rig, 5);
	rig_return(rig);
	expect_times(rig, FUNC_A, 105, 3000, 200);
}

/* The waker's CPU may read a clock that is a little ahead or behind. */
static void switch_arrive__bears_a_skewed_wake_up(struct kunit *test)
{
	s64 skew;

	for (skew = -500; skew <= 500; skew += 1000) {
		struct rig *rig = RIG(test);

		rig_begin(rig, FUNC_A);
		rig_switch(rig, &rig->tasks[0], false);
		rig_run(rig, skew);
		rig_wake(rig, rig_task(rig, 0));
		rig_run(rig, 100 - skew);
		rig_switch(rig, rig_task(rig, 0), true);
		rig_return(rig);
		expect_times(rig, FUNC_A, 0, skew < 0 ? 0 : 100, skew < 0 ? 100 : 0);
	}
}

static void switch_arrive__takes_a_wake_up_before_the_switch_for_a_wait(struct kunit *test)
{
	struct rig *rig = RIG(test);

	rig_begin(rig, FUNC_A);
	rig_wake(rig, rig_task(rig, 0));
	rig_switch(rig, &rig->tasks[0], false);
	/* The wake-up has its effect only now, and fires no tracepoint again. */
	WRITE_ONCE(rig_task(rig, 0)->task->__state, TASK_RUNNING);
	rig_run(rig, 300);
	rig_switch(rig, rig_task(rig, 0), true);
	rig_return(rig);
	expect_times(rig, FUNC_A, 0, 0, 300);
}

static void switch_arrive__notices_a_switch_that_went_unseen(struct kunit *test)
{
	struct rig *rig = RIG(test);

	rig_begin(rig, FUNC_A);
	rig_run(rig, 100);
	WRITE_ONCE(rig_task(rig, 0)->task->__state, TASK_INTERRUPTIBLE);
	rig->cpu->running = &rig->tasks[0];
	rig_call(rig, FUNC_B, 900);
	rig_switch(rig, rig_task(rig, 0), true);
	rig_return(rig);
	expect_times(rig, FUNC_A, 100, 900, 0);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "b")->total, 900);
}

static void switch_arrive__bears_a_missed_exit_before_the_switch(struct kunit *test)
{
	struct rig *rig = RIG(test);

	rig_begin(rig, FUNC_A);
	rig_call(rig, FUNC_B, 400);
	rig_begin(rig, FUNC_C);
	rig_escape(rig);
	rig_leave(rig, &rig->tasks[0], false);
	rig_call(rig, FUNC_D, 10);
	rig->cpu->running = &rig->tasks[0];
	rig_run(rig, 1000);
	rig_switch(rig, rig_task(rig, 0), true);
	rig_return(rig);
	expect_times(rig, FUNC_A, 410, 1000, 0);
}

static void switch_offline__parks_the_last_task(struct kunit *test)
{
	struct rig *rig = RIG(test);

	rig_begin(rig, FUNC_A);
	rig_run(rig, 100);
	WRITE_ONCE(rig_task(rig, 0)->task->__state, TASK_INTERRUPTIBLE);
	rig_begin_step(rig);
	machine.on_cpu_dead(0);
	rig_end_step(rig);
	KUNIT_EXPECT_NULL(test, rig->cpu->view->task);
	rig_run(rig, 700);
	rig_on(rig, 1);
	rig_switch(rig, rig_task(rig, 0), true);
	rig_return(rig);
	expect_times(rig, FUNC_A, 100, 700, 0);
}

static void switch_settle__charges_no_hook_cost_as_sleep(struct kunit *test)
{
	struct rig *rig = RIG(test, .costly = true, .fast = true);
	int i;

	rig_on(rig, 1);
	rig_begin(rig, FUNC_A);
	rig_run(rig, 5000);
	rig_halt(rig, true);
	rig_call(rig, FUNC_C, 300);
	for (i = 0; i < 10; i++) {
		rig_run(rig, 1000);
		rig_interrupt(rig, KP_LEVEL_HARDIRQ, i % 2);
		rig_call(rig, FUNC_B, 20);
		rig_interrupt_end(rig);
	}
	rig_nmi(rig, 77);
	rig_halt(rig, false);
	rig_return(rig);
	expect_times(rig, FUNC_C, 0, 300, 0);
	expect_times(rig, FUNC_A, 5000, 10300, 0);
	KUNIT_EXPECT_EQ(test, kp_irq_time(rig_path(rig, "a")->not_running), 277);
}

static void switch_die__files_the_task_under_its_last_name(struct kunit *test)
{
	struct rig *rig = RIG(test);

	rig_call(rig, FUNC_A, 10);
	rig_begin(rig, FUNC_A);
	rig_begin(rig, FUNC_B);
	rig_run(rig, 7);
	strscpy(rig_task(rig, 0)->task->comm, "renamed");
	rig_die(rig, &rig->tasks[0]);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->returned, 3);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a;b")->total, 7);
	KUNIT_EXPECT_EQ(test, rig->snap->tasks.count, 1);
	KUNIT_EXPECT_NOT_NULL(test, rig_task_view(rig, "renamed", true));
	KUNIT_EXPECT_EQ(test, kp_pool_used(&rig->core->tasks.states), 0);
}

static void switch_resume__leaves_only_interrupts_to_open_calls(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);
	int token;

	rig_begin(rig, FUNC_A);
	rig_run(rig, 10);
	rig_begin_step(rig);
	token = kp_work_begin();
	rig_end_step(rig);
	rig_call(rig, FUNC_B, 0);
	rig_run(rig, 1000);
	rig_nmi(rig, 77);
	rig_switch(rig, &rig->tasks[0], true);
	rig_run(rig, 50000);
	rig_switch(rig, rig_task(rig, 0), true);
	rig_begin_step(rig);
	kp_work_end(token);
	rig_end_step(rig);
	rig_run(rig, 5);
	rig_return(rig);
	expect_times(rig, FUNC_A, 15, 0, 0);
	KUNIT_EXPECT_EQ(test, kp_irq_time(rig_path(rig, "a")->not_running), 77);
	KUNIT_EXPECT_EQ(test, rig->snap->overhead, 1000);
	KUNIT_EXPECT_EQ(test, rig->snap->counts.entered, 1);
}

static struct kunit_case switch_cases[] = {
	KUNIT_CASE(switch_arrive__splits_sleep_from_wait_across_cpus),
	KUNIT_CASE(switch_arrive__bears_a_skewed_wake_up),
	KUNIT_CASE(switch_arrive__takes_a_wake_up_before_the_switch_for_a_wait),
	KUNIT_CASE(switch_arrive__notices_a_switch_that_went_unseen),
	KUNIT_CASE(switch_arrive__bears_a_missed_exit_before_the_switch),
	KUNIT_CASE(switch_offline__parks_the_last_task),
	KUNIT_CASE(switch_settle__charges_no_hook_cost_as_sleep),
	KUNIT_CASE(switch_die__files_the_task_under_its_last_name),
	KUNIT_CASE(switch_resume__leaves_only_interrupts_to_open_calls),
	{}
};

static struct kunit_suite switch_suite = {
	.name = "kp_switch",
	.init = kp_test_watch_memory,
	.test_cases = switch_cases,
};
kunit_test_suite(switch_suite);
