// SPDX-License-Identifier: GPL-2.0
/* abi/metrics.c. The suite of module/metrics/ has the plain name. */
#include "rig.h"

static const struct kp_status status = {
	.time_ns = 9000, .start_ns = 500, .memory_bytes = 4242, .missed = 20000,
};

static char *render(struct rig *rig, bool dump)
{
	struct kp_metric_sink sink = { kp_test_buffer(rig->test), dump };

	kp_buffer_printf(sink.buf, "\n");
	kp_render_metrics(&sink, rig_snapshot(rig), &status);
	return kp_test_squeezed_text(rig->test, sink.buf);
}

static void expect_metric(struct kunit *test, const char *text, const char *name, u64 value)
{
	char line[80];

	snprintf(line, sizeof(line), "\n%s %llu ", name, value);
	EXPECT_HAS(test, text, line);
}

static void render_metrics__prints_each_loss_under_its_name(struct kunit *test)
{
	static const char *const names[KP_LOSSES] = {
		[KP_LOST_DEPTH] = "lost_depth",
		[KP_LOST_NO_STACK] = "lost_no_stack",
		[KP_LOST_NO_EXIT] = "lost_no_exit",
		[KP_LOST_STOPPED] = "lost_stopped",
		[KP_LOST_UNSEEN] = "lost_unseen",
		[KP_LOST_PATHS] = "lost_paths",
		[KP_LOST_HISTOGRAM] = "lost_histogram",
		[KP_LOST_INTERRUPTS] = "lost_interrupts",
		[KP_LOST_SLOW_CALLS] = "lost_slow_calls",
		[KP_LOST_COUNTS] = "lost_counts",
		[KP_LOST_RESOURCES] = "lost_resources",
		[KP_LOST_DEFERRED] = "lost_deferred",
		[KP_LOST_ERRORS] = "lost_errors",
		[KP_LOST_CONDITIONS] = "lost_conditions",
		[KP_LOST_TRACES] = "lost_traces",
		[KP_LOST_TRACE_CALLS] = "lost_trace_calls",
		[KP_LOST_WAITS] = "lost_waits",
	};
	struct rig *rig = RIG(test);
	const char *text;
	int why;

	for (why = 0; why < KP_LOSSES; why++) {
		rig_share(rig, why % RIG_CPUS)->counts.lost[why] = BIT(why);
		rig->core->cpus[1]->nmi->shares[0].counts.lost[why] = 2 * BIT(why);
	}
	text = render(rig, false);
	for (why = 0; why < KP_LOSSES; why++)
		expect_metric(test, text, names[why],
			      3 * BIT(why) + (why == KP_LOST_UNSEEN ? status.missed : 0));
	expect_metric(test, text, "lost_task_exit", 0);
	expect_metric(test, text, "lost_calls", 3 * (BIT(KP_CALL_LOSSES) - 1) + status.missed);
}

static void render_metrics__prints_each_figure_under_its_name(struct kunit *test)
{
	struct rig *rig = RIG(test);
	const char *text;
	int i;

	for (i = 0; i < 7; i++)
		rig_call(rig, FUNC_A, -9);
	for (i = 0; i < 3; i++)
		rig_begin(rig, FUNC_B);
	rig->funcs[FUNC_E]->hooked = false;
	rig->funcs[FUNC_E]->skipped = "unsafe";
	rig->profile->generation = 11;
	rig_share(rig, 1)->counts.skipped = 12;
	rig_share(rig, 2)->counts.replaced = 13;
	kp_core_set_costs(rig->core, &(struct kp_costs){
		.call[KP_EXIT_SWAP] = { .inner = 14, .outer = 15, .timed = 100 },
		.skipped = 16, .noise = 17,
	});
	text = render(rig, false);
	expect_metric(test, text, "time_ns", 9000);
	expect_metric(test, text, "elapsed_ns", 8500);
	expect_metric(test, text, "memory_bytes", 4242);
	expect_metric(test, text, "generation", 11);
	expect_metric(test, text, "functions_hooked", 5);
	expect_metric(test, text, "functions_skipped", 1);
	expect_metric(test, text, "calls_entered", 20010);
	expect_metric(test, text, "calls_returned", 7);
	expect_metric(test, text, "calls_in_flight", 3);
	expect_metric(test, text, "calls_out_of_scope", 12);
	expect_metric(test, text, "resources_replaced", 13);
	expect_metric(test, text, "nodes", 4);
	expect_metric(test, text, "clamped_ns", 63);
	expect_metric(test, text, "overhead_ns", 12 * 16);
	expect_metric(test, text, "noise_floor_ns", 17);
	expect_metric(test, text, "cost_swap_inner_ps", 14000);
	expect_metric(test, text, "cost_swap_outer_ps", 115000);
	expect_metric(test, text, "cost_out_of_scope_ps", 16000);
	EXPECT_LACKS(test, text, "cost_call");
}

static void render_metrics__gives_the_dump_each_cpus_share(struct kunit *test)
{
	struct rig *rig = RIG(test);
	const char *text;

	rig_share(rig, 0)->counts.lost[KP_LOST_DEPTH] = 5;
	rig_share(rig, 2)->counts.lost[KP_LOST_DEPTH] = 30;
	rig->core->cpus[2]->nmi->shares[0].counts.lost[KP_LOST_DEPTH] = 100;
	text = strstr(render(rig, true), " name=lost_depth kind=counter group=profiler value=135 ");
	KUNIT_ASSERT_NOT_NULL(test, text);
	*strstr(text, "\nmetric") = '\0';
	EXPECT_HAS(test, text, " cpu=0 value=5\n");
	EXPECT_HAS(test, text, " cpu=2 value=130");
	EXPECT_LACKS(test, text, "cpu=1");
}

static void render_metrics__sums_tree_counters_over_paths(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_counter *held = rig_counter(rig, "held", KP_COUNTER_RESOURCE);
	const char *text;
	int i;

	for (i = 1; i <= 3; i++) {
		rig_begin(rig, i);
		kp_site_count(rig_site(rig, rig_counter(rig, "sent", KP_COUNTER_SUM), 0), 10 * i);
		kp_site_count(rig_site(rig, rig_counter(rig, "level", KP_COUNTER_PEAK), 0), 7 * i);
		kp_site_count(rig_site(rig, rig_counter(rig, "most", KP_COUNTER_MAX), 0), 11 * i);
		rig_acquire(rig, held, rig_site(rig, held, 1), i, 100 * i);
	}
	rig_release(rig, held, 2);
	text = render(rig, false);
	expect_metric(test, text, "sent", 60);
	expect_metric(test, text, "level", 42);
	expect_metric(test, text, "most", 33);
	expect_metric(test, text, "held_live_bytes", 400);
	expect_metric(test, text, "held_total_bytes", 600);
	expect_metric(test, text, "held_live_count", 2);
	expect_metric(test, text, "held_total_count", 3);
}

static struct kunit_case own_metrics_cases[] = {
	KUNIT_CASE(render_metrics__prints_each_loss_under_its_name),
	KUNIT_CASE(render_metrics__prints_each_figure_under_its_name),
	KUNIT_CASE(render_metrics__gives_the_dump_each_cpus_share),
	KUNIT_CASE(render_metrics__sums_tree_counters_over_paths),
	{}
};

static struct kunit_suite own_metrics_suite = {
	.name = "kp_own_metrics",
	.init = kp_test_watch_memory,
	.test_cases = own_metrics_cases,
};
kunit_test_suite(own_metrics_suite);
