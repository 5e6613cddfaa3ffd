// SPDX-License-Identifier: GPL-2.0
/* The table of waits, and how wake-ups and waits for locks get there. */
#include "machine/standins.h"

#include "abi/waits.h"
#include "engine/lock_waits.h"
#include "engine/wakeups.h"
#include "rig.h"

#define LOCK 0x1000

static void frozen_track(void *profile)
{
	kp_wakeups_choose(profile, true, true);
}

static void frozen_untrack(void *profile)
{
	kp_wakeups_choose(profile, false, false);
}

static void track(struct rig *rig)
{
	rig_settle(rig);
	rig->profile->waits = kp_alloc(sizeof(*rig->profile->waits));
	KUNIT_ASSERT_NOT_NULL(rig->test, rig->profile->waits);
	kp_profile_expect_wakeups(rig->profile, true);
	kp_freeze(frozen_track, NULL, rig->profile);
	rig_run(rig, 10);
}

/* Ends each test. The reset that follows gives the table back. */
static void untrack(struct rig *rig)
{
	rig_settle(rig);
	kp_freeze(frozen_untrack, NULL, rig->profile);
	KUNIT_EXPECT_EQ(rig->test, kp_pool_used(&rig->core->tasks.sleepers), 0);
	rig_reset(rig);
	KUNIT_EXPECT_NULL(rig->test, rig->profile->waits);
}

static const char *function_of(const struct kp_party *party)
{
	return party->node ? party->node->func->name : "-";
}

/* The entries in the order in which they were made, as "sleeper<waker/holder*count=time?blind". */
static char *story(struct rig *rig)
{
	const struct kp_snapshot *snap = rig_snapshot(rig);
	char *text = kp_test_alloc(rig->test, PAGE_SIZE), *end = text;
	const struct kp_wait_view *view;
	const struct kp_wait_key *key;

	kp_array_for_each(view, &snap->waits) {
		if (!view->wait)
			continue;
		key = &view->wait->key;
		end += sprintf(end, " %s<%s", function_of(&key->sleeper),
			       key->handler == KP_WHOLE_WAIT ? "lock" :
			       kp_party_level(&key->waker) ? "irq" : function_of(&key->waker));
		end += key->holder.node ? sprintf(end, "/%s", function_of(&key->holder)) : 0;
		end += sprintf(end, "*%llu=%llu", view->count, view->slept);
		end += view->extra && key->handler != KP_WHOLE_WAIT ? sprintf(end, "?%llu", view->extra) : 0;
	}
	return text;
}

/* The running task sleeps for @ticks, until an interrupt wakes it. */
static void nap(struct rig *rig, s64 ticks)
{
	struct rig_task *task = rig->cpu->running;

	rig_switch(rig, &rig->tasks[rig->cpu->id], false);
	rig_run(rig, ticks);
	rig_interrupt(rig, KP_LEVEL_HARDIRQ, true);
	rig_wake(rig, task);
	rig_interrupt_end(rig);
	rig_run(rig, 7);
	rig_switch(rig, task, true);
}

static s64 cause_of(struct rig *rig, u32 id, u32 cause)
{
	const struct kp_waits *waits = rig->profile->waits;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(waits->causes); i++)
		if (waits->causes[i].ids == (id << 16 | cause))
			return atomic64_read(&waits->causes[i].slept);
	return 0;
}

static void wake__charges_the_pair_on_each_way(struct kunit *test)
{
	int way, round;

	for (way = 0; way < 3; way++) {
		struct rig *rig = RIG(test, .fast = way, .monotonic = way == 2);

		track(rig);
		rig_begin(rig, FUNC_A);
		rig_switch(rig, rig_task(rig, 1), true);
		rig_begin(rig, FUNC_B);
		rig_switch(rig, rig_task(rig, 0), true);
		for (round = 0; round < 3; round++) {
			rig_switch(rig, rig_task(rig, 1), false);
			rig_run(rig, 1000);
			rig_wake(rig, rig_task(rig, 0));
			rig_run(rig, 50);
			rig_switch(rig, rig_task(rig, 0), true);
			nap(rig, 200);
		}
		KUNIT_EXPECT_STREQ(test, story(rig), " a<b*3=3000 a<irq*3=600");
		rig_return(rig);
		KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.not_running[KP_CAUSE_SLEEP], 3600);
		untrack(rig);
	}
}

static void wake__counts_one_that_comes_before_the_switch(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);

	track(rig);
	rig_begin(rig, FUNC_A);
	/* This wake-up has its effect only after the switch, which so looks like a sleep's. */
	rig_switch(rig, &rig->tasks[0], false);
	WRITE_ONCE(rig_task(rig, 0)->task->__state, TASK_RUNNING);
	rig_switch(rig, rig_task(rig, 0), true);
	rig_run(rig, 500);
	rig_interrupt(rig, KP_LEVEL_HARDIRQ, true);
	rig_wake(rig, rig_task(rig, 0));
	rig_interrupt_end(rig);
	KUNIT_EXPECT_STREQ(test, story(rig), " a<irq*1=0");
	untrack(rig);
}

/* The waker makes no recorded call. It is watched because a recorded call has woken it. */
static void wake__blames_the_wakers_sleeps_that_overlap(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);
	int i;

	rig_switch(rig, rig_task(rig, 1), true);
	rig_switch(rig, rig_task(rig, 0), false);
	track(rig);
	rig_begin(rig, FUNC_A);
	rig_switch(rig, rig_task(rig, 1), false);
	rig_run(rig, 20);
	nap(rig, 300);
	nap(rig, 400);
	rig_switch(rig, rig_task(rig, 0), true);
	/* What the waker did before its first nap is not known. */
	KUNIT_EXPECT_STREQ(test, story(rig), " -<irq*2=700 a<-*1=734?1");
	KUNIT_EXPECT_EQ(test, cause_of(rig, 2, 1), 700);

	rig_switch(rig, rig_task(rig, 1), false);
	for (i = 0; i < KP_RECENT_SLEEPS + 2; i++)
		nap(rig, 93);
	rig_switch(rig, rig_task(rig, 0), true);
	KUNIT_EXPECT_STREQ(test, story(rig), " -<irq*12=1630 a<-*2=1734?2");
	KUNIT_EXPECT_EQ(test, cause_of(rig, 2, 1), 700 + KP_RECENT_SLEEPS * 93);
	untrack(rig);
}

static void reset__cuts_a_sleep_and_voids_the_wakers_past(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);

	track(rig);
	rig_begin(rig, FUNC_A);
	rig_switch(rig, rig_task(rig, 1), false);
	rig_begin(rig, FUNC_B);
	nap(rig, 5000);
	rig_return(rig);
	rig_reset(rig);
	rig_run(rig, 60);
	rig_switch(rig, rig_task(rig, 0), true);
	KUNIT_EXPECT_STREQ(test, story(rig), " a<-*1=60");
	KUNIT_EXPECT_EQ(test, cause_of(rig, 1, 1), 0);
	untrack(rig);
}

static s64 begin_wait(struct rig *rig, int func)
{
	s64 mark;

	rig_begin(rig, func);
	rig_begin_step(rig);
	mark = kp_lock_wait_begin(LOCK, "mutex");
	rig_end_step(rig);
	return mark;
}

static void end_wait(struct rig *rig, s64 mark)
{
	rig_begin_step(rig);
	kp_lock_wait_end(LOCK, "mutex", 1, mark);
	rig_end_step(rig);
}

/* The lock goes from c to b and then to a, which has b for its waker but c for its holder. */
static void lock__blames_the_holder_and_not_the_queue(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);
	s64 first, second;

	track(rig);
	first = begin_wait(rig, FUNC_A);
	rig_switch(rig, rig_task(rig, 1), false);
	second = begin_wait(rig, FUNC_B);
	rig_switch(rig, rig_task(rig, 2), false);
	rig_begin(rig, FUNC_C);
	rig_run(rig, 900);
	rig_switch(rig, rig_task(rig, 1), true);
	end_wait(rig, second);
	rig_run(rig, 10);
	rig_switch(rig, rig_task(rig, 0), true);
	end_wait(rig, first);
	nap(rig, 5);
	KUNIT_EXPECT_STREQ(test, story(rig),
			   " b<c/c*1=900?1 b<lock*1=900 a<b/c*1=910 a<lock*1=910 a<irq*1=5");
	KUNIT_EXPECT_EQ(test, rig->profile->waits->at[5].key.lock, 0);
	untrack(rig);
}

static void table__gives_way_in_order_and_counts_the_rest(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);
	struct kp_wait_key key = { .kind = "mutex" };
	struct kp_waits *waits;
	struct kp_wait *wait;

	track(rig);
	waits = rig->profile->waits;
	while (kp_waits_get(waits, &key))
		key.waker.words[0]++;
	KUNIT_EXPECT_EQ(test, atomic_read(&waits->used), KP_WAITS / 2);

	key.sleeper.node = &rig->profile->tree.roots[KP_ROOT_TRUNCATED];
	key.lock = LOCK;
	do {
		key.lock += 8;
		wait = kp_waits_get(waits, &key);
	} while (wait->key.lock == key.lock);
	KUNIT_EXPECT_EQ(test, wait->key.lock, KP_OTHER_LOCK);
	KUNIT_EXPECT_EQ(test, wait->id, KP_WAITS * 3 / 4 + 1);

	key.lock = 0;
	while (kp_waits_get(waits, &key))
		key.waker.words[0]++;
	KUNIT_EXPECT_EQ(test, atomic_read(&waits->used), KP_WAITS - 1);
	rig_begin(rig, FUNC_A);
	nap(rig, 5);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->counts.lost[KP_LOST_WAITS], 1);
	untrack(rig);
}

static struct kunit_case wait_cases[] = {
	KUNIT_CASE(wake__charges_the_pair_on_each_way),
	KUNIT_CASE(wake__counts_one_that_comes_before_the_switch),
	KUNIT_CASE(wake__blames_the_wakers_sleeps_that_overlap),
	KUNIT_CASE(reset__cuts_a_sleep_and_voids_the_wakers_past),
	KUNIT_CASE(lock__blames_the_holder_and_not_the_queue),
	KUNIT_CASE(table__gives_way_in_order_and_counts_the_rest),
	{}
};

static struct kunit_suite wait_suite = {
	.name = "kp_wait",
	.init = kp_test_watch_memory,
	.test_cases = wait_cases,
};
kunit_test_suite(wait_suite);
