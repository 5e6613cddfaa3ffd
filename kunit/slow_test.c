// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

static void slow_add__takes_only_calls_over_the_threshold(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);
	int ticks;

	rig_set_slow(rig, 1000);
	for (ticks = 998; ticks <= 1001; ticks++)
		rig_call(rig, FUNC_A, ticks);
	rig_set_slow(rig, 0);
	rig_call(rig, FUNC_A, 5000);
	KUNIT_ASSERT_EQ(test, rig_snapshot(rig)->slow.count, 1);
	KUNIT_EXPECT_EQ(test, rig->snap->slow.at->wall, 1001);
}

static void slow_add__keeps_the_slowest(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);
	const int calls = 1009;
	int i;

	rig_set_slow(rig, 1);
	/* Each of 10 to 1018 once, in a scrambled order. */
	for (i = 0; i < calls; i++)
		rig_call(rig, FUNC_A, 10 + i * 389 % calls);
	KUNIT_ASSERT_EQ(test, rig_snapshot(rig)->slow.count, KP_SLOW_CALLS);
	KUNIT_EXPECT_EQ(test, rig->snap->counts.lost[KP_LOST_SLOW_CALLS], calls - KP_SLOW_CALLS);
	for (i = 0; i < KP_SLOW_CALLS; i++)
		KUNIT_EXPECT_EQ(test, rig->snap->slow.at[i].wall, 1018 - i);
}

static void slow_read__refuses_an_unfinished_entry(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_slow_list *list;
	struct kp_slow_call call;

	rig_set_slow(rig, 1);
	rig_call(rig, FUNC_A, 50);
	list = rig_share(rig, 0)->slow;
	KUNIT_EXPECT_TRUE(test, kp_slow_read(list, 0, &call));
	KUNIT_EXPECT_FALSE(test, kp_slow_read(list, 1, &call));
	list->versions[0]++;
	KUNIT_EXPECT_FALSE(test, kp_slow_read(list, 0, &call));
}

struct race {
	struct rig *rig;
	atomic_t torn;
};

static void write_or_read(void *arg, int thread)
{
	struct race *race = arg;
	struct kp_share *share = rig_share(race->rig, 0);
	struct kp_slow_call call;
	int i;

	for (i = 0; i < 5000 * kp_test_rounds; i++) {
		if (!thread)
			kp_slow_add(share, &(struct kp_slow_call){ .wall = i, .total = i, .ended = i });
		else if (kp_slow_read(share->slow, READ_ONCE(share->slow->shortest), &call) &&
			 (call.total != call.wall || call.ended != call.wall))
			atomic_inc(&race->torn);
		if (!(i % 1000))
			schedule();
	}
}

static void slow_read__is_never_torn(struct kunit *test)
{
	struct race race = { RIG(test) };

	rig_set_slow(race.rig, 1);
	kp_test_threads(test, 3, write_or_read, &race);
	KUNIT_EXPECT_EQ(test, atomic_read(&race.torn), 0);
	KUNIT_EXPECT_EQ(test, rig_share(race.rig, 0)->slow->count, KP_SLOW_CALLS);
}

static struct kunit_case slow_cases[] = {
	KUNIT_CASE(slow_add__takes_only_calls_over_the_threshold),
	KUNIT_CASE(slow_add__keeps_the_slowest),
	KUNIT_CASE(slow_read__refuses_an_unfinished_entry),
	KUNIT_CASE(slow_read__is_never_torn),
	{}
};

static struct kunit_suite slow_suite = {
	.name = "kp_slow",
	.init = kp_test_watch_memory,
	.test_cases = slow_cases,
};
kunit_test_suite(slow_suite);
