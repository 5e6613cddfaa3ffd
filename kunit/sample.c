// SPDX-License-Identifier: GPL-2.0
#include "sample.h"

static void interrupt(struct rig *rig, enum kp_level level, s64 ticks)
{
	rig_interrupt(rig, level, true);
	rig_run(rig, ticks);
	rig_interrupt_end(rig);
}

static void hold(struct rig *rig)
{
	struct kp_counter *counter = rig_counter(rig, "held", KP_COUNTER_RESOURCE);
	struct kp_site *site = rig_site(rig, counter, 1);

	rig_acquire(rig, counter, site, 1, 512);
	rig_acquire(rig, counter, site, 2, 64);
	rig_release(rig, counter, 1);
	rig_acquire(rig, counter, site, 3, 32);
}

/*
 * A short story whose figures differ, so that one in the wrong place shows.
 * In a, task0 runs for 100, calls f for 30 and for 21, sleeps for 4000, waits
 * for 500, and loses 6, 70 and 800 to a softirq, a hard interrupt and an NMI.
 * That is the one slow call. Then it begins b, where it stays for 9.
 */
struct rig *rig_play_sample(struct kunit *test)
{
	struct rig *rig = RIG(test);

	strscpy(rig_task(rig, 0)->task->comm, "a b\n\\\xff 7");
	rig_set_slow(rig, 1000);
	rig_begin(rig, FUNC_A);
	rig_run(rig, 100);
	rig_call(rig, FUNC_F, 30);
	rig_begin(rig, FUNC_F);
	hold(rig);
	rig_run(rig, 21);
	rig_return(rig);
	rig_switch(rig, &rig->tasks[0], false);
	rig_run(rig, 4000);
	rig_wake(rig, rig_task(rig, 0));
	rig_run(rig, 500);
	rig_on(rig, 2);
	rig_switch(rig, rig_task(rig, 0), true);
	interrupt(rig, KP_LEVEL_SOFTIRQ, 6);
	interrupt(rig, KP_LEVEL_HARDIRQ, 70);
	rig_nmi(rig, 800);
	rig_return(rig);
	rig_begin(rig, FUNC_B);
	rig_run(rig, 9);
	return rig;
}
