/* SPDX-License-Identifier: GPL-2.0 */
/* The ways in which kernel code has work done later. Documentation/follow.rst describes them. */
#ifndef KP_PROFILE_MEANS_H
#define KP_PROFILE_MEANS_H

#include <linux/types.h>

enum kp_means {
	KP_MEANS_WORK,
	KP_MEANS_KTHREAD_WORK,
	KP_MEANS_TIMER,
	KP_MEANS_HRTIMER,
	KP_MEANS_TASKLET,
	KP_MEANS_RCU,
	/* From here on, a ticket does not show that anything is going to run. */
	KP_MEANS_TASK_WORK,
	KP_MEANS_NAPI,
	KP_MEANS_BACKLOG,
	KP_MEANS_TCP_SEND,
	/* These are whole runs of one softirq vector. */
	KP_MEANS_NET_TX,
	KP_MEANS_NET_RX,
	KP_MEANS_BLOCK,
	KP_MEANS_IRQ_POLL,
	KP_MEANS_ALL_TASKLETS,
	KP_MEANS
};

/**
 * struct kp_item - One piece of deferred work. Its addresses are compared, and never trusted.
 * @object: What the kernel queues, such as a &struct work_struct.
 * @callback: The function that is to run. A packet has its device here, a socket
 *	its addresses and ports, and a softirq vector 0.
 * @means: How it is deferred.
 */
struct kp_item {
	unsigned long object;
	unsigned long callback;
	enum kp_means means;
};

/* The address of the function that @item runs, or 0 if it has none of its own. */
static inline unsigned long kp_item_function(const struct kp_item *item)
{
	return item->means == KP_MEANS_BACKLOG || item->means == KP_MEANS_TCP_SEND ? 0 : item->callback;
}

#endif
