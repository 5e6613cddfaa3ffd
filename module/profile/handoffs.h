/* SPDX-License-Identifier: GPL-2.0 */
/* A profile's table of handoffs, which finds or makes the node for some deferred work. */
#ifndef KP_PROFILE_HANDOFFS_H
#define KP_PROFILE_HANDOFFS_H

#include <linux/hash.h>

#include "lib/lock.h"
#include "handoff.h"
#include "means.h"
#include "tree.h"

#define KP_HANDOFF_BITS 13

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
