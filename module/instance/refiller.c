// SPDX-License-Identifier: GPL-2.0
#include <linux/kthread.h>
#include <linux/sched.h>
#include <linux/workqueue.h>

#include "engine/gate.h"
#include "refiller.h"

#define CALM_MS		10
#define NO_MEMORY_MS	100

static struct task_struct *thread;
static struct work_struct *watcher;

static bool is_needed(const struct kp_profile *profile)
{
	return READ_ONCE(profile->demand.functions) || READ_ONCE(profile->counters.eager_feeders);
}

static int refill(void *data)
{
	unsigned long next_clock_check = jiffies;
	struct kp_profile *profile = data;

	WRITE_ONCE(kp_refiller, current);
	for (;;) {
		int added = kp_profile_refill(profile);
		long pause = added > 0 ? 1 : msecs_to_jiffies(added ? NO_MEMORY_MS : CALM_MS);

		if (READ_ONCE(profile->fault) || (kp_clock.tsc && !kp_clock_tsc_usable()))
			schedule_work(watcher);
		/* The kernel may change over to a slow clock at any time. */
		if (kp_clock_could_be_too_slow(READ_ONCE(profile->demand.functions)) &&
		    time_after_eq(jiffies, next_clock_check)) {
			next_clock_check = jiffies + HZ;
			schedule_work(watcher);
		}
		set_current_state(TASK_IDLE);
		if (kthread_should_stop())
			break;
		schedule_timeout(is_needed(profile) ? pause : MAX_SCHEDULE_TIMEOUT);
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

int kp_refiller_start(struct kp_profile *profile, struct work_struct *watch)
{
	watcher = watch;
	thread = kthread_run(refill, profile, KBUILD_MODNAME);
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	/* The pools drain fastest when thousands of tasks want the CPU. */
	sched_set_fifo_low(thread);
	return 0;
}

void kp_refiller_stop(void)
{
	kthread_stop(thread);
}

void kp_refiller_wake(void)
{
	wake_up_process(thread);
}
