// SPDX-License-Identifier: GPL-2.0
#include <linux/sizes.h>

#include "engine/ips.h"
#include "lib/memory.h"
#include "rig.h"

/* What the core keeps for each possible CPU at all times: a share for each profile. */
#define VIEW_BYTES SZ_4K

static void profile_create__is_small_until_used(struct kunit *test)
{
	struct kp_limits limits = { 128, 32768, 262144, 65536, 1000000 };
	size_t before = kp_memory_bytes();
	static const unsigned long online = ~0UL;
	struct kp_core *core = kp_core_create(&limits, 64, &online, USEC_PER_SEC);
	struct kp_profile *profile = core ? kp_profile_create(core, 0) : NULL;
	u32 id;

	KUNIT_ASSERT_NOT_NULL(test, profile);
	KUNIT_EXPECT_EQ(test, kp_profile_expect(profile, 0, 500), 0);
	KUNIT_EXPECT_EQ(test, kp_core_refill(core), 0);
	KUNIT_EXPECT_LT(test, kp_memory_bytes() - before, 64 * VIEW_BYTES + SZ_16K);
	for (id = 0; id < 64; id++) {
		const struct kp_cpu *cpu = core->cpus[id];

		KUNIT_EXPECT_TRUE(test, cpu->id == id && !cpu->in_nmi);
		KUNIT_EXPECT_TRUE(test, cpu->nmi->id == id && cpu->nmi->in_nmi);
		KUNIT_EXPECT_TRUE(test, IS_ALIGNED((unsigned long)cpu, __alignof__(*cpu)));
	}
	kp_profile_destroy(profile);
	kp_core_destroy(core);
}

static void core_refill__refills_up_to_the_limit(struct kunit *test)
{
	struct rig *rig = RIG(test, .limits.nodes = 10000);
	struct kp_pool *nodes = &rig->profile->tree.nodes;

	KUNIT_EXPECT_LT(test, kp_pool_count(nodes), 10000);
	KUNIT_EXPECT_EQ(test, kp_core_refill(rig->core), 0);
	while (kp_pool_get(nodes))
		;
	rig_call(rig, FUNC_A, 10);
	KUNIT_EXPECT_GT(test, kp_core_refill(rig->core), 0);
	rig_call(rig, FUNC_A, 5);
	while (kp_pool_get(nodes))
		;
	KUNIT_EXPECT_GT(test, kp_core_refill(rig->core), 0);
	KUNIT_EXPECT_EQ(test, kp_pool_count(nodes), 10000);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.total, 15);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a")->total, 5);
}

static void profile_stop__counts_open_calls_as_stopped(struct kunit *test)
{
	struct rig *rig = RIG(test);

	rig_begin(rig, FUNC_A);
	rig_call(rig, FUNC_B, 10);
	rig_switch(rig, rig_task(rig, 1), false);
	rig_begin(rig, FUNC_C);
	rig_interrupt(rig, KP_LEVEL_SOFTIRQ, true);
	rig_begin(rig, FUNC_D);
	rig_stop(rig);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->counts.lost[KP_LOST_STOPPED], 3);
	KUNIT_EXPECT_EQ(test, rig->snap->open.count, 0);

	rig_run(rig, 5000);
	rig->cpu->running = rig_task(rig, 0);
	rig_start(rig, &rig->recording->settings);
	rig_call(rig, FUNC_B, 7);
	rig_snapshot(rig);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "b")->total, 7);
	KUNIT_EXPECT_EQ(test, rig_task_view(rig, "task0", false)->sums.cpu, 17);
	KUNIT_EXPECT_EQ(test, rig_task_view(rig, "task0", false)->sums.unwinds, 0);
}

static void reset__keeps_no_time_from_before(struct kunit *test)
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
	KUNIT_EXPECT_EQ(test, rig->profile->generation, 2);
	KUNIT_EXPECT_FALSE(test, rig->funcs[FUNC_A]->partial);
}

static void stop_and_shrink(struct rig *rig)
{
	rig_stop(rig);
	rig_reset(rig);
	kp_profile_shrink(rig->profile);
}

static void core_tidy__keeps_the_figures_and_little_else(struct kunit *test)
{
	size_t before = kp_memory_bytes();
	struct rig *rig = RIG(test, .limits.nodes = 100000, .limits.tasks = 100000,
			      .limits.resources = 100000, .fast = true);
	struct kp_counter *counter;

	counter = rig_counter(rig, "held", KP_COUNTER_RESOURCE);
	rig_call(rig, FUNC_A, 10);
	rig_call(rig, FUNC_A, 20);
	KUNIT_EXPECT_GT(test, kp_memory_bytes() - before, SZ_8M);
	kp_profile_unfeed(rig->profile, counter);
	rig_stop(rig);
	KUNIT_EXPECT_LT(test, kp_memory_bytes() - before, SZ_2M);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.total, 30);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->min_wall, 10);
}

static void profile_missing_bytes__foresees_the_fill(struct kunit *test)
{
	struct rig *rig = RIG(test, .limits.nodes = 100000, .limits.tasks = 100000);
	size_t foreseen = kp_profile_missing_bytes(rig->profile, 20000, 0, 3000);
	size_t before = kp_memory_bytes();

	KUNIT_ASSERT_EQ(test, kp_profile_expect(rig->profile, 20000, 3000), 0);
	KUNIT_EXPECT_GT(test, foreseen, SZ_4M);
	KUNIT_EXPECT_LT(test, abs_diff(kp_memory_bytes() - before, foreseen), foreseen / 10);
}

static void profile_shrink__gives_memory_back(struct kunit *test)
{
	size_t before = kp_memory_bytes();
	struct rig *rig = RIG(test);

	rig_call(rig, FUNC_A, 10);
	stop_and_shrink(rig);
	KUNIT_EXPECT_LT(test, kp_memory_bytes() - before, SZ_8K + RIG_CPUS * VIEW_BYTES +
			num_possible_cpus() * sizeof(struct kp_turned_away));
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->funcs.count, 0);
}

static void profile_shrink__keeps_the_paths_of_live_resources(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_counter *counter = rig_counter(rig, "held", KP_COUNTER_RESOURCE);
	struct kp_site *site;

	rig_begin(rig, FUNC_A);
	site = rig_site(rig, counter, 1);
	rig_acquire(rig, counter, site, 8, 512);
	stop_and_shrink(rig);
	rig_snapshot(rig);
	KUNIT_EXPECT_EQ(test, rig_site_view(rig, site)->value, 512);
	KUNIT_EXPECT_STREQ(test, site->node->func->name, "a");
}

static void core_fault__keeps_the_first_cause(struct kunit *test)
{
	struct kp_core *core = RIG(test)->core;

	kp_core_fault(core, "first");
	kp_core_fault(core, "second");
	KUNIT_EXPECT_STREQ(test, core->fault, "first");
}

static void timebase__is_within_a_part_in_ten_million(struct kunit *test)
{
	static const u32 rates[] = { KP_TIMEBASE_MIN_KHZ, 999999, 2399987, KP_TIMEBASE_MAX_KHZ };
	const s64 day = 86400 * NSEC_PER_SEC;
	int i;

	for (i = 0; i < ARRAY_SIZE(rates); i++) {
		struct kp_timebase base = kp_timebase(rates[i]);
		s64 ticks = 86400000LL * rates[i];

		KUNIT_EXPECT_LE(test, abs(kp_ticks_to_ns(&base, ticks) - day), day / 10000000);
		KUNIT_EXPECT_LE(test, abs((s64)kp_ns_to_ticks(&base, day) - ticks), ticks / 10000000);
		KUNIT_EXPECT_EQ(test, kp_ticks_to_ns(&base, -ticks), -kp_ticks_to_ns(&base, ticks));
		KUNIT_EXPECT_EQ(test, kp_ticks_to_shown_ns(&base, -ticks), 0);
	}
}

static struct kunit_case profile_cases[] = {
	KUNIT_CASE(profile_create__is_small_until_used),
	KUNIT_CASE(core_refill__refills_up_to_the_limit),
	KUNIT_CASE(profile_stop__counts_open_calls_as_stopped),
	KUNIT_CASE(reset__keeps_no_time_from_before),
	KUNIT_CASE(core_tidy__keeps_the_figures_and_little_else),
	KUNIT_CASE(profile_missing_bytes__foresees_the_fill),
	KUNIT_CASE(profile_shrink__gives_memory_back),
	KUNIT_CASE(profile_shrink__keeps_the_paths_of_live_resources),
	KUNIT_CASE(core_fault__keeps_the_first_cause),
	KUNIT_CASE(timebase__is_within_a_part_in_ten_million),
	{}
};

static struct kunit_suite profile_suite = {
	.name = "kp_profile",
	.init = kp_test_watch_memory,
	.test_cases = profile_cases,
};
kunit_test_suite(profile_suite);
