// SPDX-License-Identifier: GPL-2.0
/* The flight recorder and its logs. */
#include "machine/standins.h"

#include "engine/gate.h"
#include "profile/recorder.h"
#include "profile/tidy.h"
#include "rig.h"

static void frozen_trace(void *profile)
{
	kp_core_retire_shards(((struct kp_profile *)profile)->core);
	kp_recorder_start(profile, true);
}

static void trace(struct rig *rig, int func)
{
	rig_settle(rig);
	rig->funcs[func]->traced = true;
	kp_profile_expect_traces(rig->profile, true);
	mutex_lock(&rig->core->grow_lock);
	kp_freeze(frozen_trace, NULL, rig->profile);
	mutex_unlock(&rig->core->grow_lock);
	KUNIT_ASSERT_GE(rig->test, kp_core_refill(rig->core), 0);
}

/* It traces a, and has 124 chunks for that. */
static struct rig *tracing(struct kunit *test, bool probes)
{
	struct rig *rig = RIG(test, .fast = true, .costly = true, .probes = probes);

	trace(rig, FUNC_A);
	return rig;
}

/* The latest trace, as "name@start+total" for each event, with any time away after a "/". */
static char *story(struct rig *rig)
{
	const struct kp_snapshot *snap = rig_snapshot(rig);
	char *text = kp_test_alloc(rig->test, PAGE_SIZE), *end = text;
	const struct kp_log *log;
	struct kp_log_event event;
	u32 place = 0;
	s64 away;

	KUNIT_ASSERT_GT(rig->test, snap->nr_traces, 0);
	log = snap->traces[snap->nr_traces - 1];
	while (kp_log_read(log, &place, &event)) {
		end += sprintf(end, " %s@%lld+%lld",
			       kp_log_is_call(&event) ? event.entry.node->func->name : "irq",
			       event.entry.start - log->start, event.entry.total);
		away = event.away.sleep + event.away.wait + event.away.irq;
		end += away ? sprintf(end, "/%lld", away) : 0;
	}
	return text;
}

static u32 chunks_in_use(struct rig *rig)
{
	kp_snapshot_free(rig->snap);
	rig->snap = NULL;
	return kp_pool_used(&rig->profile->recorder.chunks);
}

/* Later rounds take the trampoline's own way, which must write the same. */
static void leave__logs_callees_with_true_times(struct kunit *test)
{
	int probes, round;

	for (probes = 0; probes < 2; probes++) {
		struct rig *rig = tracing(test, probes);

		for (round = 0; round < 3; round++) {
			rig_call(rig, FUNC_B, 7);
			rig_begin(rig, FUNC_A);
			rig_run(rig, 10);
			rig_begin(rig, FUNC_B);
			rig_call(rig, FUNC_F, 30);
			rig_call(rig, FUNC_A, 5);
			rig_return(rig);
			rig_begin(rig, FUNC_C);
			rig_interrupt(rig, KP_LEVEL_HARDIRQ, true);
			rig_call(rig, FUNC_D, 200);
			rig_interrupt_end(rig);
			rig_switch(rig, rig_task(rig, 1), true);
			rig_call(rig, FUNC_E, 1000);
			rig_switch(rig, rig_task(rig, 0), true);
			rig_return(rig);
			rig_return(rig);
			KUNIT_EXPECT_NOT_NULL(test, strstr(story(rig),
							   " f@10+30 a@40+5 b@10+35 irq@45+200 c@45+0/"));
			KUNIT_EXPECT_EQ(test, rig->snap->nr_traces, round + 1);
		}
		if (!rig->options.probes)
			KUNIT_EXPECT_GE(test, rig->served[RIG_BY_ASSEMBLY], 2 * 6);
	}
}

static void call_with_callees(struct rig *rig, int calls, s64 each)
{
	rig_begin(rig, FUNC_A);
	while (calls--)
		rig_call(rig, FUNC_B, each);
	rig_return(rig);
}

static void keep__has_the_slowest_and_counts_the_rest(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true, .limits.trace_mb = 4);
	const struct kp_snapshot *snap;
	u32 i;

	rig_set_slow(rig, 100);
	trace(rig, FUNC_A);
	call_with_callees(rig, 3, 10);
	KUNIT_EXPECT_EQ(test, chunks_in_use(rig), 0);

	/* Each of 1,000 to 1,299 once, in a scattered order. */
	for (i = 0; i < 300; i++)
		call_with_callees(rig, 1, 1000 + i * 7 % 300);
	snap = rig_snapshot(rig);
	KUNIT_ASSERT_EQ(test, snap->nr_traces, KP_TRACES);
	KUNIT_EXPECT_EQ(test, snap->counts.dropped_traces, 300 - KP_TRACES);
	for (i = 0; i < KP_TRACES; i++)
		KUNIT_EXPECT_GE(test, snap->traces[i]->call.wall, 1300 - KP_TRACES);
	for (i = 0; i < snap->slow.count; i++)
		KUNIT_EXPECT_PTR_EQ(test, snap->slow.at[i].func, rig->funcs[FUNC_A]);

	/* The snapshot's traces outlast their places. */
	for (i = 0; i < KP_TRACES; i++)
		call_with_callees(rig, 2, 5000);
	KUNIT_EXPECT_LT(test, snap->traces[0]->call.wall, 1300);
	KUNIT_EXPECT_EQ(test, chunks_in_use(rig), KP_TRACES);

	/* A function that is seldom called has a place, however short it is. */
	trace(rig, FUNC_C);
	rig_call(rig, FUNC_C, 101);
	snap = rig_snapshot(rig);
	KUNIT_EXPECT_PTR_EQ(test, snap->traces[KP_TRACES - 1]->call.func, rig->funcs[FUNC_C]);
	rig_reset(rig);
	KUNIT_EXPECT_EQ(test, chunks_in_use(rig), 0);
}

static void wander_below(struct rig *rig, struct rnd_state *random, u32 calls)
{
	while (calls || rig->cpu->running->depth > 1) {
		rig_run(rig, kp_test_below(random, 500) ? kp_test_below(random, 20) : 100000);
		if (calls && rig->cpu->running->depth < 4 && kp_test_below(random, 2)) {
			rig_begin(rig, FUNC_B + kp_test_below(random, RIG_FUNCS - 1));
			calls--;
		} else if (rig->cpu->running->depth > 1) {
			rig_return(rig);
		}
	}
}

/* Takes the log's calls off the snapshot's paths, which leaves nothing if the two agree. */
static void take_off(struct rig *rig, const struct kp_node *node, u64 calls, s64 total)
{
	struct kp_node_view *view;

	kp_array_for_each(view, &rig->snap->nodes) {
		if (view->node == node) {
			view->sums.calls -= calls;
			view->sums.total -= total;
		}
	}
}

static bool is_at_or_below(const struct kp_node *node, const struct kp_node *above)
{
	while (node && node != above)
		node = node->parent;
	return node;
}

static void fold__keeps_long_calls_and_every_paths_sums(struct kunit *test)
{
	struct rnd_state random;
	u32 seed;

	for (seed = 1; seed <= 2 * kp_test_rounds; seed++) {
		struct rig *rig = tracing(test, seed % 2 == 0);
		const struct kp_node *awaited = NULL;
		const struct kp_node_view *view;
		const struct kp_log_sum *sum;
		u32 i, place = 0, listed = 0;
		struct kp_log_event event;
		const struct kp_log *log;

		prandom_seed_state(&random, seed);
		rig_begin(rig, FUNC_A);
		wander_below(rig, &random, 20000);
		rig_return(rig);
		KUNIT_ASSERT_EQ(test, rig_snapshot(rig)->nr_traces, 1);
		log = rig->snap->traces[0];
		for (; kp_log_read(log, &place, &event); listed++) {
			take_off(rig, event.entry.node, 1, event.entry.total);
			/* After a call comes its caller, or another call that is below that. */
			KUNIT_ASSERT_TRUE(test, !awaited || is_at_or_below(event.entry.node, awaited));
			awaited = event.entry.node->parent;
		}
		for (i = 0; i < log->nr_sums; i++) {
			sum = kp_log_sum(log, i);
			take_off(rig, sum->node, sum->calls, sum->total);
			KUNIT_EXPECT_LT(test, sum->total, sum->calls * 1000);
		}
		KUNIT_EXPECT_LT(test, listed, 1500);
		KUNIT_EXPECT_EQ(test, listed + log->summed, 20000);
		take_off(rig, log->call.node, 1, log->call.total);
		kp_array_for_each(view, &rig->snap->nodes)
			KUNIT_ASSERT_TRUE(test, !view->sums.calls && !view->sums.total);
	}
}

static void enter__gives_an_interrupt_a_log_of_its_own_or_none(struct kunit *test)
{
	struct rig *rig = tracing(test, false);
	struct kp_pool *pool = &rig->profile->recorder.chunks;
	void **taken = kp_test_alloc(test, pool->limit * 2 * sizeof(*taken));
	int round, count = 0;

	for (round = 0; round < 3; round++) {
		rig_begin(rig, FUNC_A);
		while (round == 2 && (taken[count] = kp_pool_get(pool)))
			count++;
		rig_interrupt(rig, KP_LEVEL_SOFTIRQ, true);
		call_with_callees(rig, 2, 50);
		rig_interrupt_end(rig);
		if (round < 2)
			KUNIT_EXPECT_STREQ(test, story(rig), " b@0+50 b@50+50");
		rig_call(rig, FUNC_C, 9);
		rig_return(rig);
		KUNIT_EXPECT_STREQ(test, story(rig), " irq@0+100 c@100+9");
	}
	KUNIT_EXPECT_EQ(test, rig->snap->counts.lost[KP_LOST_TRACES], 1);
	while (count)
		kp_pool_put(pool, taken[--count]);
}

static void logs__end_with_their_calls_however_those_do(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);

	/* A call that was open before has no log, but must not spoil the tallies for later ones. */
	rig_begin(rig, FUNC_A);
	trace(rig, FUNC_A);
	rig_call(rig, FUNC_B, 1);
	rig_call(rig, FUNC_B, 1);
	rig_return(rig);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->nr_traces, 0);
	call_with_callees(rig, 1, 3);
	KUNIT_EXPECT_STREQ(test, story(rig), " b@0+3");

	rig_begin(rig, FUNC_A);
	rig_call(rig, FUNC_C, 4);
	rig_reset(rig);
	rig_call(rig, FUNC_D, 6);
	rig_return(rig);
	KUNIT_EXPECT_STREQ(test, story(rig), " d@0+6");

	rig_begin(rig, FUNC_B);
	rig_begin(rig, FUNC_A);
	rig_escape(rig);
	rig_return(rig);
	KUNIT_EXPECT_EQ(test, chunks_in_use(rig), 1);

	rig_begin(rig, FUNC_A);
	rig_begin(rig, FUNC_E);
	rig_run(rig, 8);
	rig_die(rig, rig_task(rig, 1));
	rig_call(rig, FUNC_B, 1);
	KUNIT_EXPECT_STREQ(test, story(rig), " e@0+8");
	KUNIT_EXPECT_EQ(test, rig->snap->traces[1]->result, KP_NO_RESULT);

	rig_begin(rig, FUNC_A);
	rig_stop(rig);
	rig_return(rig);
	KUNIT_EXPECT_EQ(test, chunks_in_use(rig), 2);
}

static struct kunit_case recorder_cases[] = {
	KUNIT_CASE(leave__logs_callees_with_true_times),
	KUNIT_CASE(keep__has_the_slowest_and_counts_the_rest),
	KUNIT_CASE(fold__keeps_long_calls_and_every_paths_sums),
	KUNIT_CASE(enter__gives_an_interrupt_a_log_of_its_own_or_none),
	KUNIT_CASE(logs__end_with_their_calls_however_those_do),
	{}
};

static struct kunit_suite recorder_suite = {
	.name = "kp_recorder",
	.init = kp_test_watch_memory,
	.test_cases = recorder_cases,
};
kunit_test_suite(recorder_suite);
