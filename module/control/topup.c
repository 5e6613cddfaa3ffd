// SPDX-License-Identifier: GPL-2.0
#include <linux/kthread.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "../hooks/gate.h"
#include "topup.h"

#define CALM_MS		10
#define NO_MEMORY_MS	100

static struct task_struct *thread;
static struct work_struct *watcher;

static bool is_needed(const struct pm_recording *rec)
{
	return READ_ONCE(rec->demand.functions) || READ_ONCE(rec->counters.eager_feeders);
}

static int top_up(void *data)
{
	unsigned long next_clock_check = jiffies;
	struct pm_recording *rec = data;

	WRITE_ONCE(pm_refiller, current);
	for (;;) {
		int added = pm_recording_top_up(rec);
		long pause = added > 0 ? 1 : msecs_to_jiffies(added ? NO_MEMORY_MS : CALM_MS);

		if (READ_ONCE(rec->fault) || (pm_clock.tsc && !pm_clock_tsc_usable()))
			schedule_work(watcher);
		/* The kernel may change over to a slow clock at any time. */
		if (pm_clock_could_be_too_slow(READ_ONCE(rec->demand.functions)) &&
		    time_after_eq(jiffies, next_clock_check)) {
			next_clock_check = jiffies + HZ;
			schedule_work(watcher);
		}
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		schedule_timeout(is_needed(rec) ? pause : MAX_SCHEDULE_TIMEOUT);
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

int pm_topup_start(struct pm_recording *rec, struct work_struct *watch)
{
	watcher = watch;
	thread = kthread_run(top_up, rec, KBUILD_MODNAME);
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	/* The pools drain fastest when thousands of tasks want the CPU. */
	sched_set_fifo_low(thread);
	return 0;
}

void pm_topup_stop(void)
{
	kthread_stop(thread);
}

void pm_topup_wake(void)
{
	wake_up_process(thread);
}
