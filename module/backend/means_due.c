// SPDX-License-Identifier: GPL-2.0
/*
 * Tells whether an item is still waiting to run, by a look at its object. That may have been
 * freed, so it is copied in a way that cannot fault, and nothing in the copy is followed.
 */
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <linux/netdevice.h>

#include "engine/clock.h"
#include "kcompat/peek.h"
#include "means.h"

#define COPY(copy, ticket) (!copy_from_kernel_nofault(&(copy), (void *)(ticket)->object, sizeof(copy)))
#define IS_CALLBACK(function, ticket) ((unsigned long)(function) == (ticket)->callback)

static bool is_napi_due(const struct kp_ticket *ticket)
{
	unsigned long state, poll;

	return kp_peek_word(ticket->object + offsetof(struct napi_struct, poll), &poll) &&
	       kp_peek_word(ticket->object + offsetof(struct napi_struct, state), &state) &&
	       IS_CALLBACK(poll, ticket) && (state & NAPIF_STATE_SCHED);
}

static bool is_younger_than(const struct kp_ticket *ticket, u64 seconds)
{
	return (s64)(kp_clock_now() - ticket->deferred) <
	       kp_ns_to_ticks(&kp_clock.timebase, seconds * NSEC_PER_SEC);
}

/* A socket gets its ticket just before it gets the data. */
static bool is_socket_due(const struct kp_ticket *ticket)
{
	struct sock_common sk;
	int queued;

	return COPY(sk, ticket) && kp_socket_identity(&sk) == ticket->callback &&
	       !copy_from_kernel_nofault(&queued, &((struct sock *)ticket->object)->sk_wmem_queued,
					 sizeof(queued)) &&
	       (queued || is_younger_than(ticket, 1));
}

bool kp_means_is_due(const struct kp_ticket *ticket)
{
	union {
		struct work_struct work;
		struct kthread_work kthread_work;
		struct timer_list timer;
		struct hrtimer hrtimer;
		struct tasklet_struct tasklet;
		struct callback_head head;
	} copy;

	switch (ticket->means) {
	case KP_MEANS_WORK:
		return COPY(copy.work, ticket) && IS_CALLBACK(copy.work.func, ticket) &&
		       work_pending(&copy.work);
	case KP_MEANS_KTHREAD_WORK:
		return COPY(copy.kthread_work, ticket) && IS_CALLBACK(copy.kthread_work.func, ticket) &&
		       (ticket->forwarded ||
			copy.kthread_work.node.next != &((struct kthread_work *)ticket->object)->node);
	case KP_MEANS_TIMER:
		return COPY(copy.timer, ticket) && IS_CALLBACK(copy.timer.function, ticket) &&
		       timer_pending(&copy.timer);
	case KP_MEANS_HRTIMER:
		return COPY(copy.hrtimer, ticket) &&
		       IS_CALLBACK(ACCESS_PRIVATE(&copy.hrtimer, function), ticket) &&
		       hrtimer_is_queued(&copy.hrtimer);
	case KP_MEANS_TASKLET:
		return COPY(copy.tasklet, ticket) && IS_CALLBACK(copy.tasklet.func, ticket) &&
		       (copy.tasklet.state & BIT(TASKLET_STATE_SCHED));
	case KP_MEANS_NAPI:
		return is_napi_due(ticket);
	case KP_MEANS_TCP_SEND:
		return is_socket_due(ticket);
	case KP_MEANS_RCU:
		/* It cannot be cancelled. */
		return true;
	case KP_MEANS_TASK_WORK:
		/* Nothing in it shows that it was cancelled, or that it ran in a batch under way. */
		return COPY(copy.head, ticket) && IS_CALLBACK(copy.head.func, ticket) &&
		       is_younger_than(ticket, 10);
	default:
		/* A softirq is never put off for so long, so a packet has been dropped. */
		return is_younger_than(ticket, 1);
	}
}
