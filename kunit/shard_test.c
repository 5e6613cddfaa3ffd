// SPDX-License-Identifier: GPL-2.0
#include "lib/memory.h"
#include "rig.h"

#define DEPTH 4
/* Every path of that depth. */
#define PATHS (RIG_FUNCS * (1 + RIG_FUNCS * (1 + RIG_FUNCS * (1 + RIG_FUNCS))))

static void call_all_paths(struct rig *rig, int depth)
{
	int func;

	for (func = 0; depth && func < RIG_FUNCS; func++) {
		rig_begin(rig, func);
		rig_run(rig, 10);
		call_all_paths(rig, depth - 1);
		rig_return(rig);
	}
}

static u32 tallies_of(struct rig *rig, int cpu)
{
	return kp_pool_used(&rig->cpus[cpu].view->shard->tallies);
}

static void shard__holds_only_the_paths_of_its_cpu(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);

	call_all_paths(rig, 2);
	rig_on(rig, 1);
	rig_call(rig, FUNC_A, 10);
	KUNIT_EXPECT_EQ(test, tallies_of(rig, 0), RIG_FUNCS * (1 + RIG_FUNCS));
	KUNIT_EXPECT_EQ(test, tallies_of(rig, 1), 1);
	KUNIT_EXPECT_EQ(test, tallies_of(rig, 2), 0);
}

static void shard__comes_with_its_cpu(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true, .shardless = BIT(2));

	rig_on(rig, 2);
	rig_call(rig, FUNC_A, 10);
	KUNIT_EXPECT_NULL(test, rig->cpu->view->shard);
	rig->online |= BIT(2);
	kp_core_refill(rig->core);
	rig_call(rig, FUNC_A, 5);
	KUNIT_EXPECT_EQ(test, tallies_of(rig, 2), 1);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.total, 15);
}

/* Each round runs out of tallies, and its table grows while the next one runs. */
static void shard__grows_until_every_call_is_fast(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true, .limits.nodes = PATHS);
	struct kp_shard *shard = rig->cpu->view->shard;
	int round;

	for (round = 1; round <= 12; round++) {
		memset(rig->served, 0, sizeof(rig->served));
		call_all_paths(rig, DEPTH);
		KUNIT_ASSERT_EQ(test, rig_snapshot(rig)->returned, round * PATHS);
		KUNIT_ASSERT_EQ(test, rig_path(rig, "f;a;f;b")->total, round * 10);
		KUNIT_ASSERT_EQ(test, rig->snap->counts.lost[KP_LOST_PATHS], 0);
		kp_core_refill(rig->core);
	}
	KUNIT_EXPECT_EQ(test, rig_fast_events(rig), 2 * PATHS);
	KUNIT_EXPECT_EQ(test, tallies_of(rig, 0), PATHS);
	KUNIT_EXPECT_GE(test, shard->table.mask, 2 * PATHS);
}

/* KASAN would report an exit that went on to use the freed tally. */
static void shard__can_go_under_open_calls(struct kunit *test)
{
	u64 *bins = kp_test_alloc(test, KP_BINS * sizeof(*bins));
	struct rig *rig = RIG(test, .fast = true);
	int round;

	for (round = 0; round < 2; round++) {
		rig_begin(rig, FUNC_A);
		rig_begin(rig, FUNC_B);
		rig_run(rig, 100);
		if (round)
			rig_rehash(rig);
		rig_call(rig, FUNC_C, 3 * NSEC_PER_SEC);
		rig_return(rig);
		rig_return(rig);
	}
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_B)->sums.self, 200);
	kp_snapshot_histogram(rig->snap, rig->funcs[FUNC_C], bins);
	KUNIT_EXPECT_EQ(test, bins[kp_bin(3 * NSEC_PER_SEC)], 2);
}

static void shard__keeps_the_longest_fast_call_in_its_block(struct kunit *test)
{
	u64 *bins = kp_test_alloc(test, KP_BINS * sizeof(*bins));
	struct rig *rig = RIG(test, .fast = true, .khz = 2399987);
	s64 limit = rig->core->fast_limits[0];

	rig_call(rig, FUNC_A, 1);
	rig_call(rig, FUNC_A, limit - 1);
	rig_call(rig, FUNC_A, limit + 3);
	kp_snapshot_histogram(rig_snapshot(rig), rig->funcs[FUNC_A], bins);
	KUNIT_EXPECT_EQ(test, bins[KP_BLOCK_BINS - 1], 1);
	KUNIT_EXPECT_EQ(test, bins[KP_BLOCK_BINS], 1);
}

#define THREADS	4
#define TURNS	20000

static void share_calls(void *shared, int thread)
{
	struct kp_stat one = KP_STAT_BLANK;
	int i;

	kp_stat_add_call(&one, 100 + thread, thread);
	for (i = 0; i < TURNS; i++)
		kp_stat_share(shared, &one);
}

static void stat_share__is_safe_between_threads(struct kunit *test)
{
	struct kp_stat shared = KP_STAT_BLANK;

	kp_test_threads(test, THREADS, share_calls, &shared);
	KUNIT_EXPECT_EQ(test, shared.calls, THREADS * TURNS);
	KUNIT_EXPECT_EQ(test, shared.self, TURNS * THREADS * (THREADS - 1) / 2);
	KUNIT_EXPECT_EQ(test, shared.min_self, 0);
	KUNIT_EXPECT_EQ(test, shared.max_total, 100 + THREADS - 1);
}

static struct kunit_case shard_cases[] = {
	KUNIT_CASE(shard__holds_only_the_paths_of_its_cpu),
	KUNIT_CASE(shard__comes_with_its_cpu),
	KUNIT_CASE(shard__grows_until_every_call_is_fast),
	KUNIT_CASE(shard__can_go_under_open_calls),
	KUNIT_CASE(shard__keeps_the_longest_fast_call_in_its_block),
	KUNIT_CASE(stat_share__is_safe_between_threads),
	{}
};

static struct kunit_suite shard_suite = {
	.name = "kp_shard",
	.init = kp_test_watch_memory,
	.test_cases = shard_cases,
};
kunit_test_suite(shard_suite);
