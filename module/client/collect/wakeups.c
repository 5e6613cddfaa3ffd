// SPDX-License-Identifier: GPL-2.0
/*
 * track=wakeups. The engine sees the sleeps and the wake-ups itself. These probes tell it what
 * a waker was run for, which is known even if none of the waker's functions is hooked.
 */
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/timer.h>
#include <linux/workqueue.h>
#include <trace/events/irq.h>
#include <trace/events/timer.h>
#include <trace/events/workqueue.h>

#include "engine/wakeups.h"
#include "instance/waiting.h"
#include "collector.h"

/* Newer kernels pass the time itself, and older ones a pointer to it. */
#define expiry_type									\
	typeof(__builtin_choose_expr(KP_PROBE_FITS(hrtimer_expire_entry,		\
		void (*)(void *, struct hrtimer *, ktime_t)), (ktime_t)0, (ktime_t *)NULL))

/* It has no metrics, and only gives the collector its name. */
static struct prof_group group = {
	.abi = PROF_ABI,
	.size = sizeof(group),
	.name = "wakeups",
	.owner = THIS_MODULE,
};

static void on_irq_entry(void *data, int irq, struct irqaction *action)
{
	kp_wakeups_handle((unsigned long)action->handler);
}

static void on_irq_exit(void *data, int irq, struct irqaction *action, int ret)
{
	kp_wakeups_handle(0);
}

static void on_softirq_entry(void *data, unsigned int vector)
{
	kp_wakeups_softirq(vector);
}

static void on_hrtimer_entry(void *data, struct hrtimer *timer, expiry_type now)
{
	kp_wakeups_handle((unsigned long)ACCESS_PRIVATE(timer, function));
}

static void on_hrtimer_exit(void *data, struct hrtimer *timer)
{
	kp_wakeups_handle(0);
}

static void on_timer_entry(void *data, struct timer_list *timer, unsigned long clock)
{
	kp_wakeups_handle((unsigned long)timer->function);
}

static void on_timer_exit(void *data, struct timer_list *timer)
{
	kp_wakeups_handle(0);
}

static void on_work_start(void *data, struct work_struct *work)
{
	kp_wakeups_handle((unsigned long)work->func);
}

static void on_work_end(void *data, struct work_struct *work, work_func_t function)
{
	kp_wakeups_handle(0);
}

static struct kp_probe probes[] = {
	KP_PROBE(irq_handler_exit, on_irq_exit),
	KP_PROBE(irq_handler_entry, on_irq_entry),
	KP_PROBE(softirq_entry, on_softirq_entry),
	KP_PROBE(hrtimer_expire_exit, on_hrtimer_exit),
	KP_PROBE(hrtimer_expire_entry, on_hrtimer_entry),
	KP_PROBE(timer_expire_exit, on_timer_exit),
	KP_PROBE(timer_expire_entry, on_timer_entry),
	KP_PROBE(workqueue_execute_end, on_work_end),
	KP_PROBE(workqueue_execute_start, on_work_start),
};

const struct kp_collector kp_collect_wakeups = {
	.group = &group,
	.needs_paths = true,
	.probes = probes,
	.nr_probes = ARRAY_SIZE(probes),
	.stop = kp_wakeups_forget_handlers,
	.track = kp_instance_track_wakeups,
};
