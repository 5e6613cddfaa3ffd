// SPDX-License-Identifier: GPL-2.0
/* Worked examples, and what the sequence suite's model leaves out. */
#include "rig.h"

static void stack_leave__splits_self_from_total(struct kunit *test)
{
	struct rig *rig = RIG(test, .costly = true, .fast = true);
	const struct kp_func_view *a;

	rig_begin(rig, FUNC_A);
	rig_run(rig, 400);
	rig_call(rig, FUNC_B, 30);
	rig_call(rig, FUNC_B, 0);
	rig_call(rig, FUNC_F, 5);
	rig_return(rig);
	a = rig_view(rig, FUNC_A);
	KUNIT_EXPECT_EQ(test, a->sums.self, 400);
	KUNIT_EXPECT_EQ(test, a->sums.total, 435);
	KUNIT_EXPECT_EQ(test, a->calls_made, 3);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a;b")->calls, 2);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a;b")->total, 30);
}

static void stack_leave__counts_recursion_once(struct kunit *test)
{
	u32 nodes;
	int i;

	for (nodes = 1; nodes <= 10; nodes += 3) {
		struct rig *rig = RIG(test, .limits.nodes = nodes);

		for (i = 0; i < 10; i++) {
			rig_begin(rig, i % 2 ? FUNC_B : FUNC_A);
			rig_run(rig, 100);
		}
		for (i = 0; i < 10; i++)
			rig_return(rig);
		KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.total, 1000);
		KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_B)->sums.total, 900);
		KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_B)->sums.self, 500);
		KUNIT_EXPECT_EQ(test, rig->snap->counts.lost[KP_LOST_PATHS], 10 - nodes);
	}
}

static void stack_enter__keeps_outer_frames_on_overflow(struct kunit *test)
{
	struct rig *rig = RIG(test, .limits.depth = 8, .fast = true);
	int i;

	for (i = 0; i < 20; i++) {
		KUNIT_EXPECT_EQ(test, rig_enter(rig, FUNC_A, RIG_DIRECT),
				i < 8 ? RIG_RECORDED : RIG_REFUSED);
		rig_run(rig, 10);
	}
	for (i = 0; i < 20; i++)
		rig_return(rig);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.total, 200);
	KUNIT_EXPECT_EQ(test, rig->snap->returned, 8);
	KUNIT_EXPECT_EQ(test, rig->snap->counts.lost[KP_LOST_DEPTH], 12);
}

/* A function is hooked before a profile selects it, and for a while after it is dropped. */
static void stack_ask__ignores_a_function_that_no_profile_has(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_wanted wanted;

	kp_stack_ask(rig->cpu->view, rig->funcs[FUNC_A]->ip, 1, &wanted);
	KUNIT_EXPECT_EQ(test, wanted.profiles, 1);
	kp_stack_ask(rig->cpu->view, 8, 1, &wanted);
	KUNIT_EXPECT_EQ(test, wanted.profiles, 0);
	KUNIT_EXPECT_NULL(test, rig->core->fault);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->counts.skipped, 0);
}

/* Like __sysvec_*(), a begins before the count rises; b is irq_exit_rcu(), and lowers it. */
static void stack_enter__follows_a_call_across_contexts(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);

	rig->funcs[FUNC_A]->level = KP_LEVEL_HARDIRQ;
	rig_begin(rig, FUNC_E);
	rig_begin(rig, FUNC_A);
	rig_top(rig)->context = HARDIRQ_OFFSET;
	rig_begin(rig, FUNC_B);
	rig_top(rig)->context = 0;
	rig_call(rig, FUNC_C, 30);
	rig_interrupt(rig, KP_LEVEL_SOFTIRQ, true);
	rig_call(rig, FUNC_D, 500);
	rig_interrupt_end(rig);
	rig_return(rig);
	rig_return(rig);
	rig_return(rig);
	rig_snapshot(rig);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "[hardirq];a;b;c")->self, 30);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "[softirq];d")->self, 500);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "e")->total, 0);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "e")->not_running[KP_CAUSE_HARDIRQ], 30);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "e")->not_running[KP_CAUSE_SOFTIRQ], 500);
}

static void stack_enter__roots_an_nmi(struct kunit *test)
{
	struct rig *rig = RIG(test);

	rig_interrupt(rig, KP_LEVEL_HARDIRQ, false);
	rig_begin(rig, FUNC_A);
	rig_interrupt(rig, KP_LEVEL_NMI, false);
	rig_call(rig, FUNC_B, 70);
	rig_interrupt_end(rig);
	rig_return(rig);
	rig_snapshot(rig);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "[nmi];b")->self, 70);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "[hardirq];a")->not_running[KP_CAUSE_NMI], 70);
}

static void stack_enter__drops_a_marker_that_never_ended(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);

	rig_begin(rig, FUNC_A);
	rig_interrupt(rig, KP_LEVEL_HARDIRQ, true);
	rig_call(rig, FUNC_B, 50);
	rig_escape(rig);
	rig_call(rig, FUNC_B, 7);
	rig_return(rig);
	rig_snapshot(rig);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a;b")->self, 7);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a")->not_running[KP_CAUSE_HARDIRQ], 50);
	KUNIT_EXPECT_EQ(test, rig->snap->counts.lost[KP_LOST_NO_EXIT], 0);
}

static void stack_leave__recovers_from_an_exit_missed_in_an_interrupt(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);

	rig_begin(rig, FUNC_A);
	rig_interrupt(rig, KP_LEVEL_HARDIRQ, true);
	rig_begin(rig, FUNC_B);
	rig_escape(rig);
	rig_interrupt_end(rig);
	rig_run(rig, 100);
	rig_return(rig);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.self, 100);
	KUNIT_EXPECT_EQ(test, rig->snap->counts.lost[KP_LOST_NO_EXIT], 1);
	KUNIT_EXPECT_EQ(test, rig->snap->open.count, 0);
	KUNIT_EXPECT_EQ(test, rig->cpu->view->task->markers, 0);
}

static void stack_mark__counts_what_it_has_no_room_for(struct kunit *test)
{
	struct rig *rig = RIG(test, .limits.depth = KP_SHALLOW_DEPTH);
	int i;

	for (i = 0; i < KP_SHALLOW_DEPTH; i++)
		rig_begin(rig, FUNC_A);
	for (i = 0; i < 3; i++)
		rig_interrupt(rig, i == 1 ? KP_LEVEL_HARDIRQ : KP_LEVEL_SOFTIRQ, true);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->counts.lost[KP_LOST_INTERRUPTS], 1);
	KUNIT_EXPECT_EQ(test, rig->snap->open.count, KP_SHALLOW_DEPTH);
}

static void stack_find__keeps_regions_and_calls_apart(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_call call = { .ip = rig->funcs[FUNC_B]->ip, .exit = KP_EXIT_REGION };
	struct kp_cpu *cpu = rig->cpu->view;
	struct kp_frame *region;

	rig_begin(rig, FUNC_A);
	call.slot = rig_top(rig)->slot - 16;
	region = kp_stack_enter(cpu, &call, &(struct kp_wanted){ 1, { rig->funcs[FUNC_B] } }, rig->now);
	KUNIT_ASSERT_NOT_NULL(test, region);
	KUNIT_EXPECT_NULL(test, kp_stack_find(cpu->task, call.slot, false));
	KUNIT_EXPECT_NULL(test, kp_stack_find(cpu->task, rig_top(rig)->slot, true));
	rig_begin(rig, FUNC_C);
	KUNIT_EXPECT_NULL(test, kp_stack_find(cpu->task, call.slot, true));
	rig_run(rig, 40);
	rig_return(rig);
	KUNIT_ASSERT_PTR_EQ(test, kp_stack_find(cpu->task, call.slot, true), region);
	kp_stack_leave(cpu, region, 0, 0, rig->now);
	rig_snapshot(rig);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a;b")->total, 40);
}

/* A 3 GHz clock, and times that would overflow the fast path's multiplication. */
static void fast_exit__fills_the_right_buckets(struct kunit *test)
{
	u64 *bins = kp_test_alloc(test, KP_BINS * sizeof(*bins));
	struct rig *rig = RIG(test, .fast = true, .khz = 3000000);
	int k;

	for (k = 4; k < 50; k++)
		rig_call(rig, FUNC_A, 3 * (9LL << (k - 3)));
	kp_snapshot_histogram(rig_snapshot(rig), rig->funcs[FUNC_A], bins);
	for (k = 4; k < 41; k++)
		KUNIT_EXPECT_EQ_MSG(test, bins[kp_bin(BIT_ULL(k))], 1, "2^%d", k);
	KUNIT_EXPECT_EQ(test, bins[KP_BINS - 1], 9);
	KUNIT_EXPECT_GT(test, rig_fast_events(rig), 50);
}

static struct kunit_case stack_cases[] = {
	KUNIT_CASE(stack_leave__splits_self_from_total),
	KUNIT_CASE(stack_leave__counts_recursion_once),
	KUNIT_CASE(stack_enter__keeps_outer_frames_on_overflow),
	KUNIT_CASE(stack_ask__ignores_a_function_that_no_profile_has),
	KUNIT_CASE(stack_enter__follows_a_call_across_contexts),
	KUNIT_CASE(stack_enter__roots_an_nmi),
	KUNIT_CASE(stack_enter__drops_a_marker_that_never_ended),
	KUNIT_CASE(stack_leave__recovers_from_an_exit_missed_in_an_interrupt),
	KUNIT_CASE(stack_mark__counts_what_it_has_no_room_for),
	KUNIT_CASE(stack_find__keeps_regions_and_calls_apart),
	KUNIT_CASE(fast_exit__fills_the_right_buckets),
	{}
};

static struct kunit_suite stack_suite = {
	.name = "kp_stack",
	.init = kp_test_watch_memory,
	.test_cases = stack_cases,
};
kunit_test_suite(stack_suite);
