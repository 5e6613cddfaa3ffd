/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A handoff joins the path that deferred some work to the node under which that work is recorded.
 *
 * That node has the function of a means, such as "[work]", and a root for its parent. So to all
 * code that adds up the tree it is an outermost call, and no time passes from it to the submitter.
 */
#ifndef KP_PROFILE_HANDOFF_H
#define KP_PROFILE_HANDOFF_H

#include <linux/bits.h>

#include "lib/pool.h"

#define KP_HANDOFF_LABELLED	BIT(7)
#define KP_LABEL_SIZE		80

/**
 * struct kp_handoff - A handoff. Constant while hooks run, but for @kind and @label.
 * @pooled: Its place in the pool.
 * @next: Its hash chain.
 * @origin: See &struct kp_ticket.
 * @callback: See kp_item_function().
 * @node: Where the work is recorded; NULL while the handoff is free. If this work has been
 *	folded, that is the node of another handoff.
 * @kind: See kp_handoff_kind(). KP_HANDOFF_LABELLED is added once @callback has been unloaded,
 *	so that no look-up finds it any more.
 * @unasked: No recorded call led to this work: a task in scope deferred it from outside any.
 * @label: With KP_HANDOFF_LABELLED, the name of @callback.
 */
struct kp_handoff {
	struct kp_pooled pooled;
	struct kp_handoff *next;
	struct kp_node *origin;
	unsigned long callback;
	struct kp_node *node;
	u8 kind;
	bool unasked;
	char label[KP_LABEL_SIZE];
};

#endif
