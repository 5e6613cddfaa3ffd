// SPDX-License-Identifier: GPL-2.0
#include "sample.h"

#define NAME "a\\x20b\\x0a\\x5c\\xff\\x207"

static char *render(struct rig *rig)
{
	struct kp_buffer *buf = kp_test_buffer(rig->test);

	kp_render_tables(buf, rig_snapshot(rig));
	return kp_test_squeezed_text(rig->test, buf);
}

static void render_tables__puts_each_figure_in_its_column(struct kunit *test)
{
	static const char *const tables[] = {
		"\n# calls self_ns total_ns sleep_ns wait_ns irq_ns p99_ns max_ns function\n"
		"1 100 151 4000 500 876 5527 5527 a\n"
		"2 51 51 0 0 0 29 30 f [mod]\n\n",

		"\n# Modules\n# functions calls self_ns module\n1 1 100 vmlinux\n1 2 51 mod\n\n",

		"\n# Tasks\n"
		"# pid exited calls cpu_ns sleep_ns wait_ns irq_ns overhead_ns max_depth max_stack_bytes overflows unwinds name\n"
		"100 0 3 151 4000 500 876 0 2 128 0 0 " NAME "\n\n",

		"\n# Calls in flight\n# pid depth elapsed_ns state name function\n"
		"100 1 9 running " NAME " b\n\n",

		"\n# Slow calls\n# pid ago_ns wall_ns total_ns sleep_ns wait_ns irq_ns name path\n"
		"100 9 5527 151 4000 500 876 " NAME " a\n\n",

		"\n# Paths that hold most held (bytes)\n"
		"# live live_count peak total largest oldest_ns path\n"
		"96 2 576 608 512 5406 a;f;[unknown]\n",
	};
	const char *text = render(rig_play_sample(test));
	int i;

	for (i = 0; i < ARRAY_SIZE(tables); i++)
		EXPECT_HAS(test, text, tables[i]);
}

static void render_tables__has_only_a_header_when_empty(struct kunit *test)
{
	KUNIT_EXPECT_STREQ(test, render(RIG(test)),
			   "\n# calls self_ns total_ns sleep_ns wait_ns irq_ns p99_ns max_ns function\n");
}

static void render_tables__sorts_by_self_time(struct kunit *test)
{
	struct rig *rig = RIG(test);

	rig_begin(rig, FUNC_A);
	rig_call(rig, FUNC_B, 2);
	rig_call(rig, FUNC_C, 3);
	rig_return(rig);
	EXPECT_HAS(test, render(rig), "\n1 3 3 0 0 0 3 3 c\n1 2 2 0 0 0 2 2 b\n1 0 5 0 0 0 5 5 a\n");
}

static void render_tables__names_roots_in_paths(struct kunit *test)
{
	struct rig *rig = RIG(test, .limits.nodes = 2);
	const char *text;

	rig_set_slow(rig, 1);
	rig_interrupt(rig, KP_LEVEL_HARDIRQ, true);
	rig_begin(rig, FUNC_A);
	rig_call(rig, FUNC_B, 10);
	rig_call(rig, FUNC_C, 10);
	text = render(rig);
	EXPECT_HAS(test, text, " task0 [hardirq];a;b\n");
	EXPECT_HAS(test, text, " task0 [truncated];c\n");
}

static void render_tables__lists_the_twenty_largest_holders(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_counter *counter = rig_counter(rig, "held", KP_COUNTER_RESOURCE);
	const char *text;
	int i;

	for (i = 1; i <= 30; i++)
		rig_acquire(rig, counter, rig_site(rig, counter, i), i, i);
	text = render(rig);
	EXPECT_HAS(test, text, " path\n30 1 30 30 30 0 [unknown]\n29 ");
	EXPECT_HAS(test, text, "\n11 1 ");
	EXPECT_LACKS(test, text, "\n10 1 ");
}

static struct kunit_case tables_cases[] = {
	KUNIT_CASE(render_tables__puts_each_figure_in_its_column),
	KUNIT_CASE(render_tables__has_only_a_header_when_empty),
	KUNIT_CASE(render_tables__sorts_by_self_time),
	KUNIT_CASE(render_tables__names_roots_in_paths),
	KUNIT_CASE(render_tables__lists_the_twenty_largest_holders),
	{}
};

static struct kunit_suite tables_suite = {
	.name = "kp_tables",
	.init = kp_test_watch_memory,
	.test_cases = tables_cases,
};
kunit_test_suite(tables_suite);
