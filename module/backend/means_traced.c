// SPDX-License-Identifier: GPL-2.0
/* Work items, kthread work, timers, the runs of tasklets, and softirq vectors. */
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <trace/events/irq.h>
#include <trace/events/sched.h>
#include <trace/events/timer.h>
#include <trace/events/workqueue.h>

#include "engine/follow.h"
#include "engine/follow_fast.h"
#include "kcompat/tracepoints.h"
#include "means.h"

#define ITEM(means, object, callback) \
	(&(struct kp_item){ (unsigned long)(object), (unsigned long)(callback), KP_MEANS_##means })

/**
 * struct expiry - The hrtimer that has just run on a CPU.
 * @timer: The timer, or NULL once anything else has happened there.
 * @context: The kp_context() in which it ran.
 */
struct expiry {
	const struct hrtimer *timer;
	u32 context;
};

static DEFINE_PER_CPU(struct expiry, expiries);
/* A softirq vector has no object, so the addresses of these stand in. */
static DEFINE_PER_CPU(char[NR_SOFTIRQS], vectors);

/* These two are apart so that the common case builds no &struct kp_item on its stack. */
static noinline void defer_work_slowly(struct work_struct *work)
{
	kp_follow_defer(ITEM(WORK, work, work->func));
}

/* An item can be queued again just before it begins. Its ticket then has to do for both runs. */
static noinline void begin_work_slowly(struct work_struct *work)
{
	kp_follow_begin(ITEM(WORK, work, work->func), work_pending(work));
}

static void on_queue_work(void *data, int cpu, struct pool_workqueue *pwq, struct work_struct *work)
{
	/* The kernel holds its pool's lock here, with interrupts off. */
	if (unlikely(!kp_follow_defer_quickly(ITEM(WORK, work, work->func))))
		defer_work_slowly(work);
}

static void on_work_start(void *data, struct work_struct *work)
{
	/* process_one_work() has just turned interrupts on. */
	raw_local_irq_disable();
	if (unlikely(work_pending(work) || !kp_follow_begin_quickly(ITEM(WORK, work, work->func))))
		begin_work_slowly(work);
	raw_local_irq_enable();
}

static void on_work_end(void *data, struct work_struct *work, work_func_t function)
{
	unsigned long irq;

	raw_local_irq_save(irq);
	if (unlikely(!kp_follow_end_quickly(KP_MEANS_WORK)))
		kp_follow_end(KP_MEANS_WORK);
	raw_local_irq_restore(irq);
}

static void on_queue_kthread_work(void *data, struct kthread_worker *worker, struct kthread_work *work)
{
	kp_follow_defer(ITEM(KTHREAD_WORK, work, work->func));
}

static void on_kthread_work_start(void *data, struct kthread_work *work)
{
	kp_follow_begin(ITEM(KTHREAD_WORK, work, work->func), !list_empty(&work->node));
}

static void on_kthread_work_end(void *data, struct kthread_work *work, kthread_work_func_t function)
{
	kp_follow_end(KP_MEANS_KTHREAD_WORK);
}

static void on_timer_start(void *data, struct timer_list *timer, unsigned long expires)
{
	kp_follow_defer(ITEM(TIMER, timer, timer->function));
}

static void on_timer_start_with_flags(void *data, struct timer_list *timer, unsigned long expires,
				      unsigned int flags)
{
	on_timer_start(data, timer, expires);
}

/* The timer of a delayed item is no work of its own, so the item hangs right under its submitter. */
static void on_timer_entry(void *data, struct timer_list *timer, unsigned long now)
{
	const struct kp_item *item = ITEM(TIMER, timer, timer->function);
	struct kthread_work *kthread_work = &container_of(timer, struct kthread_delayed_work, timer)->work;
	struct work_struct *work = &container_of(timer, struct delayed_work, timer)->work;

	if (timer->function == delayed_work_timer_fn)
		kp_follow_forward(item, ITEM(WORK, work, work->func));
	else if (timer->function == kthread_delayed_work_timer_fn)
		kp_follow_forward(item, ITEM(KTHREAD_WORK, kthread_work, kthread_work->func));
	else
		kp_follow_begin(item, timer_pending(timer));
}

static void on_timer_exit(void *data, struct timer_list *timer)
{
	kp_follow_end(KP_MEANS_TIMER);
}

static const struct kp_item *describe_hrtimer(struct hrtimer *timer, struct kp_item *item)
{
	*item = *ITEM(HRTIMER, timer, ACCESS_PRIVATE(timer, function));
	return item;
}

/*
 * A callback that returns HRTIMER_RESTART has the kernel start its timer just afterwards. That
 * is nobody's new request, so the timer keeps its ticket.
 */
static void on_hrtimer_start(void *data, struct hrtimer *timer, enum hrtimer_mode mode)
{
	bool restarts = this_cpu_xchg(expiries.timer, NULL) == timer &&
			this_cpu_read(expiries.context) == kp_context();
	struct kp_item item;

	if (!restarts)
		kp_follow_defer(describe_hrtimer(timer, &item));
}

static void on_hrtimer_start_with_state(void *data, struct hrtimer *timer, enum hrtimer_mode mode,
					bool was_armed)
{
	on_hrtimer_start(data, timer, mode);
}

static void on_hrtimer_entry(void *data, struct hrtimer *timer, ktime_t now)
{
	struct kp_item item;

	this_cpu_write(expiries.timer, NULL);
	kp_follow_begin(describe_hrtimer(timer, &item), true);
}

static void on_hrtimer_entry_by_pointer(void *data, struct hrtimer *timer, ktime_t *now)
{
	on_hrtimer_entry(data, timer, *now);
}

static void on_hrtimer_exit(void *data, struct hrtimer *timer)
{
	kp_follow_end(KP_MEANS_HRTIMER);
	this_cpu_write(expiries.context, kp_context());
	this_cpu_write(expiries.timer, timer);
}

static void on_irq_entry(void *data, int irq, struct irqaction *action)
{
	this_cpu_write(expiries.timer, NULL);
}

static void on_tasklet_entry(void *data, struct tasklet_struct *tasklet, void *function)
{
	kp_follow_begin(ITEM(TASKLET, tasklet, function), test_bit(TASKLET_STATE_SCHED, &tasklet->state));
}

static void on_tasklet_exit(void *data, struct tasklet_struct *tasklet, void *function)
{
	kp_follow_end(KP_MEANS_TASKLET);
}

/* Returns KP_MEANS for a vector whose work is followed item by item, or is nobody's in particular. */
static enum kp_means means_of_vector(unsigned int vector)
{
	switch (vector) {
	case NET_TX_SOFTIRQ:
		return KP_MEANS_NET_TX;
	case NET_RX_SOFTIRQ:
		return kp_means_hooked & BIT(KP_MEANS_NAPI) ? KP_MEANS : KP_MEANS_NET_RX;
	case BLOCK_SOFTIRQ:
		return KP_MEANS_BLOCK;
	case IRQ_POLL_SOFTIRQ:
		return KP_MEANS_IRQ_POLL;
	case HI_SOFTIRQ:
	case TASKLET_SOFTIRQ:
		return kp_means_hooked & BIT(KP_MEANS_TASKLET) ? KP_MEANS : KP_MEANS_ALL_TASKLETS;
	default:
		return KP_MEANS;
	}
}

static struct kp_item describe_vector(unsigned int vector)
{
	return (struct kp_item){ (unsigned long)raw_cpu_ptr(&vectors[vector]), 0, means_of_vector(vector) };
}

/* This comes before the vector's bit is set, with interrupts off. */
static void on_softirq_raise(void *data, unsigned int vector)
{
	struct kp_item item = describe_vector(vector);

	if (item.means != KP_MEANS && !(local_softirq_pending() & BIT(vector)))
		kp_follow_defer(&item);
}

static void on_softirq_entry(void *data, unsigned int vector)
{
	struct kp_item item = describe_vector(vector);

	this_cpu_write(expiries.timer, NULL);
	if (item.means != KP_MEANS)
		kp_follow_begin(&item, local_softirq_pending() & BIT(vector));
}

static void on_softirq_exit(void *data, unsigned int vector)
{
	if (means_of_vector(vector) != KP_MEANS)
		kp_follow_end(means_of_vector(vector));
}

/* Stable kernels have taken over some changes of prototype, so the version does not tell. */
#define EITHER_PROBE(tracepoint, one, other) \
	KP_PROBE(tracepoint, __builtin_choose_expr(KP_PROBE_FITS(tracepoint, typeof(&one)), one, other))

static struct kp_probe probes[] = {
	KP_PROBE(workqueue_execute_end, on_work_end),
	KP_PROBE(workqueue_execute_start, on_work_start),
	KP_PROBE(workqueue_queue_work, on_queue_work),
	KP_PROBE(sched_kthread_work_execute_end, on_kthread_work_end),
	KP_PROBE(sched_kthread_work_execute_start, on_kthread_work_start),
	KP_PROBE(sched_kthread_work_queue_work, on_queue_kthread_work),
	KP_PROBE(timer_expire_exit, on_timer_exit),
	KP_PROBE(timer_expire_entry, on_timer_entry),
	EITHER_PROBE(timer_start, on_timer_start, on_timer_start_with_flags),
	KP_PROBE(hrtimer_expire_exit, on_hrtimer_exit),
	EITHER_PROBE(hrtimer_expire_entry, on_hrtimer_entry, on_hrtimer_entry_by_pointer),
	EITHER_PROBE(hrtimer_start, on_hrtimer_start, on_hrtimer_start_with_state),
	KP_PROBE(irq_handler_entry, on_irq_entry),
	{ "tasklet_exit", on_tasklet_exit, .optional = true },
	{ "tasklet_entry", on_tasklet_entry, .optional = true },
	/* The frame lies on the marker of engine/events.c, and so must end before that does. */
	{ "softirq_exit", on_softirq_exit, .first = true },
	KP_PROBE(softirq_entry, on_softirq_entry),
	KP_PROBE(softirq_raise, on_softirq_raise),
};

int kp_means_trace(struct kp_error *err)
{
	return kp_probes_attach(probes, ARRAY_SIZE(probes), err);
}

void kp_means_untrace(void)
{
	kp_probes_detach(probes, ARRAY_SIZE(probes));
}
