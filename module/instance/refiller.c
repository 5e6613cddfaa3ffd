// SPDX-License-Identifier: GPL-2.0
#include <linux/kthread.h>
#include <linux/sched.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "engine/gate.h"
#include "profile/refill.h"
#include "hooks.h"
#include "refiller.h"

#define CALM_MS		10
#define NO_MEMORY_MS	100

static struct task_struct *thread;
static struct work_struct *watcher;
static DECLARE_WAIT_QUEUE_HEAD(alarm);
static atomic_t woken;

static int refill(void *data)
{
	unsigned long next_clock_check = jiffies;
	struct kp_core *core = data;

	WRITE_ONCE(kp_refiller, current);
	while (!kthread_should_stop()) {
		int added = kp_core_refill(core);
		long pause = added > 0 ? 1 : msecs_to_jiffies(added ? NO_MEMORY_MS : CALM_MS);

		if (READ_ONCE(core->fault) || (kp_clock.tsc && !kp_clock_tsc_usable()))
			schedule_work(watcher);
		/* The kernel may change over to a slow clock at any time. */
		if (kp_clock_could_be_too_slow(kp_hooks_count()) &&
		    time_after_eq(jiffies, next_clock_check)) {
			next_clock_check = jiffies + HZ;
			schedule_work(watcher);
		}
		if (!kp_core_needs_refills(core))
			pause = MAX_SCHEDULE_TIMEOUT;
		wait_event_idle_timeout(alarm, atomic_xchg(&woken, 0) || kthread_should_stop(), pause);
	}
	return 0;
}

int kp_refiller_start(struct kp_core *core, struct work_struct *watch)
{
	watcher = watch;
	thread = kthread_run(refill, core, KBUILD_MODNAME);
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
	atomic_set(&woken, 1);
	wake_up(&alarm);
}
