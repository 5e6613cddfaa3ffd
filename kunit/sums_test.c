// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

static void sum_tree__adds_up_the_cpus(struct kunit *test)
{
	u64 *bins = kp_test_alloc(test, KP_BINS * sizeof(*bins));
	static const s64 ticks[RIG_CPUS] = { 600, 60, 6000 };
	struct rig *rig = RIG(test, .fast = true, .khz = 3000000);
	const struct kp_func_view *view;
	int cpu, i;

	for (cpu = 0; cpu < RIG_CPUS; cpu++) {
		rig_on(rig, cpu);
		for (i = 0; i <= cpu; i++)
			rig_call(rig, FUNC_A, ticks[cpu]);
	}
	view = rig_view(rig, FUNC_A);
	KUNIT_EXPECT_EQ(test, view->sums.calls, 6);
	KUNIT_EXPECT_EQ(test, view->sums.total, 200 + 2 * 20 + 3 * 2000);
	KUNIT_EXPECT_EQ(test, view->min_total, 20);
	KUNIT_EXPECT_EQ(test, view->max_wall, 2000);
	kp_snapshot_histogram(rig->snap, rig->funcs[FUNC_A], bins);
	KUNIT_EXPECT_EQ(test, bins[kp_bin(200)], 1);
	KUNIT_EXPECT_EQ(test, bins[kp_bin(2000)], 3);
}

static void sum_tree__lists_parents_first(struct kunit *test)
{
	struct rig *rig = RIG(test);
	int i;

	for (i = 0; i < 10; i++)
		rig_begin(rig, FUNC_A);
	KUNIT_ASSERT_EQ(test, rig_snapshot(rig)->nodes.count, 10);
	for (i = 1; i < 10; i++)
		KUNIT_EXPECT_PTR_EQ(test, rig->snap->nodes.at[i].node->parent,
				    rig->snap->nodes.at[i - 1].node);
}

/* A call that reads below 0 is one whose hooks were quicker than calibrated. */
static void sum_tree__does_not_clamp_single_calls(struct kunit *test)
{
	const struct kp_func_view *view;
	int fast, i;

	for (fast = 0; fast < 2; fast++) {
		struct rig *rig = RIG(test, .costly = true, .fast = fast);

		rig_begin(rig, FUNC_A);
		for (i = 0; i < 1000; i++)
			rig_call(rig, FUNC_B, i % 2 ? -10 : 12);
		rig_return(rig);
		view = rig_view(rig, FUNC_B);
		KUNIT_EXPECT_EQ(test, view->sums.self, 1000);
		KUNIT_EXPECT_EQ(test, view->min_self, 0);
		KUNIT_EXPECT_EQ(test, rig_path(rig, "a")->total, 1000);
		KUNIT_EXPECT_EQ(test, rig_path(rig, "a")->self, 0);
		KUNIT_EXPECT_EQ(test, rig->snap->clamped, 0);
	}
}

static void call_from(struct rig *rig, int caller, int func, s64 ticks)
{
	rig_begin(rig, caller);
	rig_call(rig, func, ticks);
	rig_return(rig);
}

static void sum_tree__lets_other_paths_make_up_for_a_negative_one(struct kunit *test)
{
	struct rig *rig = RIG(test, .costly = true);

	call_from(rig, FUNC_A, FUNC_F, -12);
	call_from(rig, FUNC_B, FUNC_F, 100);
	call_from(rig, FUNC_C, FUNC_F, 300);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_F)->sums.self, 388);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a;f")->self, 0);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "b;f")->self, 97);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "c;f")->self, 291);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a")->total, 0);
}

static void sum_tree__never_shows_a_fall_and_forgets_no_debt(struct kunit *test)
{
	static const s64 steps[][3] = {
		/* ticks, shown, clamped */
		{ -5, 0, 5 }, { 15, 10, 0 }, { -12, 10, 12 }, { 4, 10, 8 }, { 20, 22, 0 },
	};
	struct rig *rig = RIG(test, .costly = true);
	int i;

	for (i = 0; i < ARRAY_SIZE(steps); i++) {
		rig_call(rig, FUNC_A, steps[i][0]);
		KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.self, steps[i][1]);
		KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.total, steps[i][1]);
		KUNIT_EXPECT_EQ(test, rig_path(rig, "a")->self, steps[i][1]);
		KUNIT_EXPECT_EQ(test, rig->snap->clamped, steps[i][2]);
	}
}

static void expect_paths_add_up(struct rig *rig, int func)
{
	const struct kp_func_view *view = rig_view(rig, func);
	s64 self = view->spilled ? view->spilled->self : 0;
	const struct kp_node_view *node;

	kp_array_for_each(node, &rig->snap->nodes) {
		KUNIT_ASSERT_TRUE(rig->test, node->sums.self >= 0 && node->sums.total >= node->sums.self);
		self += node->node->func == rig->funcs[func] ? node->sums.self : 0;
	}
	KUNIT_ASSERT_EQ(rig->test, self, view->sums.self);
}

static void sum_tree__keeps_noisy_paths_adding_up(struct kunit *test)
{
	struct rig *rig = RIG(test, .costly = true, .fast = true, .khz = 2400000, .limits.nodes = 12);
	struct rnd_state random;
	int i;

	prandom_seed_state(&random, 1);
	for (i = 0; i < 600 * kp_test_rounds; i++) {
		int func = kp_test_below(&random, 3);

		call_from(rig, kp_test_below(&random, RIG_FUNCS), func,
			  (s64)kp_test_below(&random, 31) - 15);
		expect_paths_add_up(rig, func);
	}
}

static void sum_tree__gives_roots_their_childrens_sums(struct kunit *test)
{
	struct rig *rig = RIG(test, .limits.nodes = 3);

	rig_interrupt(rig, KP_LEVEL_SOFTIRQ, true);
	call_from(rig, FUNC_A, FUNC_B, 100);
	rig_call(rig, FUNC_B, 20);
	rig_call(rig, FUNC_C, 3);
	rig_interrupt_end(rig);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->roots[KP_LEVEL_SOFTIRQ].total, 120);
	KUNIT_EXPECT_EQ(test, rig->snap->roots[KP_ROOT_TRUNCATED].total, 3);
}

static struct kunit_case sums_cases[] = {
	KUNIT_CASE(sum_tree__adds_up_the_cpus),
	KUNIT_CASE(sum_tree__lists_parents_first),
	KUNIT_CASE(sum_tree__does_not_clamp_single_calls),
	KUNIT_CASE(sum_tree__lets_other_paths_make_up_for_a_negative_one),
	KUNIT_CASE(sum_tree__never_shows_a_fall_and_forgets_no_debt),
	KUNIT_CASE(sum_tree__keeps_noisy_paths_adding_up),
	KUNIT_CASE(sum_tree__gives_roots_their_childrens_sums),
	{}
};

static struct kunit_suite sums_suite = {
	.name = "kp_sums",
	.init = kp_test_watch_memory,
	.test_cases = sums_cases,
};
kunit_test_suite(sums_suite);
