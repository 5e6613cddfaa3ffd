/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A handoff joins the path that deferred some work to the node under which that work is recorded.
 *
 * That node has the function of a means, such as "[work]", and a root for its parent. So to all
 * code that adds up the tree it is an outermost call, and no time passes from it to the submitter.
 */
#ifndef KP_PROFILE_HANDOFF_H
#define KP_PROFILE_HANDOFF_H

#include <linux/hash.h>

#include "lib/lock.h"
#include "means.h"
#include "tree.h"

#define KP_HANDOFF_BITS		13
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

/**
 * struct kp_handoffs - All of one profile's handoffs.
 * @lock: Held to add one. Look-ups need no lock.
 * @pool: Of &struct kp_handoff. It is filled once.
 * @funcs: By &enum kp_means, the function that stands for it.
 * @chains: Handoffs by origin and callback.
 */
struct kp_handoffs {
	struct kp_lock lock;
	struct kp_pool pool;
	struct kp_func *funcs[KP_MEANS];
	struct kp_handoff *chains[BIT(KP_HANDOFF_BITS)];
};

/* A node has one &enum kp_level, and some means run at several. */
static __always_inline u8 kp_handoff_kind(enum kp_means means, enum kp_level level)
{
	return means * KP_LEVELS + level;
}

static __always_inline struct kp_handoff **kp_handoff_chain(struct kp_handoffs *handoffs,
							    const struct kp_node *origin,
							    unsigned long callback)
{
	return &handoffs->chains[hash_32((unsigned long)origin + callback, KP_HANDOFF_BITS)];
}

/* The node for @item when @origin has deferred it and it runs at @level, or NULL if it has none yet. */
static __always_inline struct kp_node *kp_handoffs_find(struct kp_handoffs *handoffs,
							const struct kp_node *origin,
							const struct kp_item *item, enum kp_level level)
{
	unsigned long callback = kp_item_function(item);
	const struct kp_handoff *handoff = READ_ONCE(*kp_handoff_chain(handoffs, origin, callback));

	for (; handoff; handoff = handoff->next)
		if (likely(handoff->origin == origin && handoff->callback == callback &&
			   handoff->kind == kp_handoff_kind(item->means, level)))
			return handoff->node;
	return NULL;
}

/* With interrupts off, and not in an NMI. */
struct kp_node *kp_handoffs_get(struct kp_handoffs *handoffs, struct kp_tree *tree,
				struct kp_node *origin, const struct kp_item *item, enum kp_level level);

/* These sleep, and all but the first take NULL for @handoffs. */
struct kp_handoffs *kp_handoffs_create(void);
void kp_handoffs_destroy(struct kp_handoffs *handoffs);
void kp_handoffs_label(struct kp_handoffs *handoffs,
		       bool (*departs)(unsigned long ip, const void *arg), const void *arg);

/* Only while frozen, just before kp_tree_prune(). */
void kp_handoffs_prune(struct kp_handoffs *handoffs);

#endif
