// SPDX-License-Identifier: GPL-2.0
#include <linux/sizes.h>

#include "core/memory.h"
#include "rig.h"

static void recording_create__is_small_until_used(struct kunit *test)
{
	struct pm_limits limits = { 128, 32768, 262144, 65536, 1000000 };
	size_t before = pm_memory_bytes();
	static const unsigned long online = ~0UL;
	struct pm_recording *rec = pm_recording_create(&limits, 64, &online, USEC_PER_SEC);
	u32 id;

	KUNIT_ASSERT_NOT_NULL(test, rec);
	KUNIT_EXPECT_EQ(test, pm_recording_expect(rec, &(struct pm_demand){ .threads = 500 }), 0);
	KUNIT_EXPECT_EQ(test, pm_recording_top_up(rec), 0);
	KUNIT_EXPECT_LT(test, pm_memory_bytes() - before, SZ_256K);
	for (id = 0; id < 64; id++) {
		const struct pm_cpu *cpu = rec->cpus[id];

		KUNIT_EXPECT_TRUE(test, cpu->id == id && !cpu->in_nmi);
		KUNIT_EXPECT_TRUE(test, cpu->nmi->id == id && cpu->nmi->in_nmi);
		KUNIT_EXPECT_TRUE(test, IS_ALIGNED((unsigned long)cpu, __alignof__(*cpu)));
	}
	pm_recording_destroy(rec);
}

static void recording_top_up__refills_up_to_the_limit(struct kunit *test)
{
	struct rig *rig = RIG(test, .limits.nodes = 10000);
	struct pm_pool *nodes = &rig->rec->tree.nodes;

	KUNIT_EXPECT_LT(test, pm_pool_count(nodes), 10000);
	KUNIT_EXPECT_EQ(test, pm_recording_top_up(rig->rec), 0);
	while (pm_pool_get(nodes))
		;
	rig_call(rig, FUNC_A, 10);
	KUNIT_EXPECT_GT(test, pm_recording_top_up(rig->rec), 0);
	KUNIT_EXPECT_EQ(test, pm_pool_count(nodes), 10000);
	rig_call(rig, FUNC_A, 5);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.total, 15);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a")->total, 5);
}

static void recording_abandon__counts_open_calls_as_stopped(struct kunit *test)
{
	struct rig *rig = RIG(test);

	rig_begin(rig, FUNC_A);
	rig_call(rig, FUNC_B, 10);
	rig_switch(rig, rig_task(rig, 1), false);
	rig_begin(rig, FUNC_C);
	rig_interrupt(rig, PM_LEVEL_SOFTIRQ, true);
	rig_begin(rig, FUNC_D);
	pm_recording_abandon(rig->rec);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->counts.lost[PM_LOST_STOPPED], 3);
	KUNIT_EXPECT_EQ(test, rig->snap->open.count, 0);

	rig_run(rig, 5000);
	rig->cpu->running = rig_task(rig, 0);
	rig_call(rig, FUNC_B, 7);
	rig_snapshot(rig);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "b")->total, 7);
	KUNIT_EXPECT_EQ(test, rig_task_view(rig, "task0", false)->sums.cpu, 17);
	KUNIT_EXPECT_EQ(test, rig_task_view(rig, "task0", false)->sums.unwinds, 0);
}

static void recording_clear__keeps_no_time_from_before(struct kunit *test)
{
	struct rig *rig = RIG(test, .costly = true);

	rig->funcs[FUNC_A]->partial = true;
	rig_begin(rig, FUNC_A);
	rig_call(rig, FUNC_B, 900);
	rig_switch(rig, &rig->tasks[0], false);
	rig_run(rig, 5000);
	KUNIT_EXPECT_GT(test, rig_snapshot(rig)->overhead, 0);
	rig_reset(rig);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->overhead, 0);
	rig_run(rig, 30);
	rig_switch(rig, rig_task(rig, 0), true);
	rig_run(rig, 4);
	rig_return(rig);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->max_wall, 34);
	KUNIT_EXPECT_EQ(test, rig->snap->returned, 1);
	KUNIT_EXPECT_EQ(test, rig->rec->generation, 2);
	KUNIT_EXPECT_FALSE(test, rig->funcs[FUNC_A]->partial);
}

static void stop(struct rig *rig)
{
	pm_snapshot_free(rig->snap);
	rig->snap = NULL;
	pm_recording_abandon(rig->rec);
	KUNIT_ASSERT_EQ(rig->test, pm_recording_expect(rig->rec, &(struct pm_demand){}), 0);
	pm_recording_retire_shards(rig->rec);
	pm_recording_tidy(rig->rec);
}

static void stop_and_shrink(struct rig *rig)
{
	stop(rig);
	rig_reset(rig);
	pm_recording_shrink(rig->rec);
}

static void recording_tidy__keeps_the_figures_and_little_else(struct kunit *test)
{
	size_t before = pm_memory_bytes();
	struct rig *rig = RIG(test, .limits.nodes = 100000, .limits.tasks = 100000,
			      .limits.resources = 100000, .fast = true);

	rig_counter(rig, "held", PM_COUNTER_RESOURCE);
	rig_call(rig, FUNC_A, 10);
	rig_call(rig, FUNC_A, 20);
	KUNIT_EXPECT_GT(test, pm_memory_bytes() - before, SZ_8M);
	pm_recording_put_counter(rig->rec, true);
	stop(rig);
	KUNIT_EXPECT_LT(test, pm_memory_bytes() - before, SZ_2M);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.total, 30);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->min_wall, 10);
}

static void recording_missing_bytes__foresees_the_fill(struct kunit *test)
{
	struct rig *rig = RIG(test, .limits.nodes = 100000, .limits.tasks = 100000);
	struct pm_demand demand = { .functions = 20000, .threads = 3000 };
	size_t foreseen = pm_recording_missing_bytes(rig->rec, &demand, 0);
	size_t before = pm_memory_bytes();

	KUNIT_ASSERT_EQ(test, pm_recording_expect(rig->rec, &demand), 0);
	KUNIT_EXPECT_GT(test, foreseen, SZ_4M);
	KUNIT_EXPECT_LT(test, abs_diff(pm_memory_bytes() - before, foreseen), foreseen / 10);
}

static void recording_shrink__gives_memory_back(struct kunit *test)
{
	size_t before = pm_memory_bytes();
	struct rig *rig = RIG(test);

	rig_call(rig, FUNC_A, 10);
	stop_and_shrink(rig);
	KUNIT_EXPECT_LT(test, pm_memory_bytes() - before, SZ_16K);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->funcs.count, 0);
}

static void recording_shrink__keeps_the_paths_of_live_resources(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct pm_counter *counter = rig_counter(rig, "held", PM_COUNTER_RESOURCE);
	struct pm_site *site;

	rig_begin(rig, FUNC_A);
	site = rig_site(rig, counter, 1);
	pm_resource_acquire(rig->cpu->view, counter, site, 8, 512, rig->now);
	stop_and_shrink(rig);
	rig_snapshot(rig);
	KUNIT_EXPECT_EQ(test, rig_site_view(rig, site)->value, 512);
	KUNIT_EXPECT_STREQ(test, site->node->func->name, "a");
}

static void recording_fault__keeps_the_first_cause(struct kunit *test)
{
	struct pm_recording *rec = RIG(test)->rec;

	pm_recording_fault(rec, "first");
	pm_recording_fault(rec, "second");
	KUNIT_EXPECT_STREQ(test, rec->fault, "first");
}

static void timebase__is_within_a_part_in_ten_million(struct kunit *test)
{
	static const u32 rates[] = { PM_TIMEBASE_MIN_KHZ, 999999, 2399987, PM_TIMEBASE_MAX_KHZ };
	const s64 day = 86400 * NSEC_PER_SEC;
	int i;

	for (i = 0; i < ARRAY_SIZE(rates); i++) {
		struct pm_timebase base = pm_timebase(rates[i]);
		s64 ticks = 86400000LL * rates[i];

		KUNIT_EXPECT_LE(test, abs(pm_ticks_to_ns(&base, ticks) - day), day / 10000000);
		KUNIT_EXPECT_LE(test, abs((s64)pm_ns_to_ticks(&base, day) - ticks), ticks / 10000000);
		KUNIT_EXPECT_EQ(test, pm_ticks_to_ns(&base, -ticks), -pm_ticks_to_ns(&base, ticks));
		KUNIT_EXPECT_EQ(test, pm_ticks_to_shown_ns(&base, -ticks), 0);
	}
}

static struct kunit_case recording_cases[] = {
	KUNIT_CASE(recording_create__is_small_until_used),
	KUNIT_CASE(recording_top_up__refills_up_to_the_limit),
	KUNIT_CASE(recording_abandon__counts_open_calls_as_stopped),
	KUNIT_CASE(recording_clear__keeps_no_time_from_before),
	KUNIT_CASE(recording_tidy__keeps_the_figures_and_little_else),
	KUNIT_CASE(recording_missing_bytes__foresees_the_fill),
	KUNIT_CASE(recording_shrink__gives_memory_back),
	KUNIT_CASE(recording_shrink__keeps_the_paths_of_live_resources),
	KUNIT_CASE(recording_fault__keeps_the_first_cause),
	KUNIT_CASE(timebase__is_within_a_part_in_ten_million),
	{}
};

static struct kunit_suite recording_suite = {
	.name = "pm_recording",
	.init = pm_test_watch_memory,
	.test_cases = recording_cases,
};
kunit_test_suite(recording_suite);
