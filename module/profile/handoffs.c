// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>

#include "lib/memory.h"
#include "handoffs.h"

/* A path has at most so many handoffs. Work that is deferred from the last one goes beside it. */
#define MAX_HOPS	12
/* Likewise once the path has so many nodes, because kprof reads none of over 4,096. */
#define MAX_LENGTH	1024

struct kp_handoffs *kp_handoffs_create(void)
{
	struct kp_handoffs *handoffs = kp_alloc(sizeof(*handoffs));

	if (!handoffs)
		return NULL;
	kp_pool_init(&handoffs->pool, sizeof(struct kp_handoff), BIT(KP_HANDOFF_BITS));
	if (kp_pool_fill(&handoffs->pool, BIT(KP_HANDOFF_BITS)) >= 0)
		return handoffs;
	kp_handoffs_destroy(handoffs);
	return NULL;
}

void kp_handoffs_destroy(struct kp_handoffs *handoffs)
{
	if (!handoffs)
		return;
	kp_pool_empty(&handoffs->pool);
	kp_free(handoffs, sizeof(*handoffs));
}

/*
 * Work that leads back to itself, as a timer that rearms does, would make a path without end.
 * So if the way to @wanted->origin has passed through the same work, this returns that node.
 * Otherwise it returns NULL, and in @last the innermost handoff if the path is long enough.
 */
static struct kp_node *fold(const struct kp_handoff *wanted, const struct kp_handoff **last)
{
	const struct kp_handoff *innermost = NULL;
	u32 hops = 0, length = 0;
	struct kp_node *node;

	for (node = wanted->origin; node->func; node = kp_node_above(node), length++) {
		if (!node->deferred)
			continue;
		if (node->handoff->kind == wanted->kind && node->handoff->callback == wanted->callback)
			return node;
		innermost = innermost ?: node->handoff;
		hops++;
	}
	*last = hops >= MAX_HOPS || length >= MAX_LENGTH ? innermost : NULL;
	return NULL;
}

static void link(struct kp_handoffs *handoffs, struct kp_handoff *handoff)
{
	struct kp_handoff **chain = kp_handoff_chain(handoffs, handoff->origin, handoff->callback);

	handoff->next = *chain;
	/* Pairs with the dependent loads in kp_handoffs_find(). */
	smp_store_release(chain, handoff);
}

/* With @handoffs->lock held. It calls itself at most once, as the origin of a handoff is short enough. */
static struct kp_node *find_or_add(struct kp_handoffs *handoffs, struct kp_tree *tree,
				   struct kp_node *origin, const struct kp_item *item, enum kp_level level)
{
	struct kp_node *node = kp_handoffs_find(handoffs, origin, item, level);
	struct kp_handoff *handoff = node ? NULL : kp_pool_get(&handoffs->pool);
	const struct kp_handoff *last = NULL;

	if (!handoff)
		return node;
	handoff->origin = origin;
	handoff->callback = kp_item_function(item);
	handoff->kind = kp_handoff_kind(item->means, level);
	handoff->unasked = origin == &tree->roots[KP_LEVEL_TASK] ||
			   (origin->deferred && origin->handoff->unasked);
	node = fold(handoff, &last);
	if (last)
		node = find_or_add(handoffs, tree, last->origin, item, level);
	else if (!node)
		node = kp_tree_add_deferred(tree, level, handoffs->funcs[item->means], handoff);
	WRITE_ONCE(handoff->node, node);
	if (node)
		link(handoffs, handoff);
	else
		kp_pool_put(&handoffs->pool, handoff);
	return node;
}

/* As kp_handoffs_find(), but adds what is missing. NULL if no handoff or no node is free. */
struct kp_node *kp_handoffs_get(struct kp_handoffs *handoffs, struct kp_tree *tree,
				struct kp_node *origin, const struct kp_item *item, enum kp_level level)
{
	struct kp_node *node = kp_handoffs_find(handoffs, origin, item, level);

	if (likely(node))
		return node;
	kp_lock(&handoffs->lock);
	node = find_or_add(handoffs, tree, origin, item, level);
	kp_unlock(&handoffs->lock);
	return node;
}

/* Saves the names of callbacks that are about to be unloaded. Later code there gets new handoffs. */
void kp_handoffs_label(struct kp_handoffs *handoffs,
		       bool (*departs)(unsigned long ip, const void *arg), const void *arg)
{
	struct kp_handoff *handoff;
	u32 i;

	if (!handoffs)
		return;
	kp_pool_for_each(handoff, i, &handoffs->pool) {
		if (!READ_ONCE(handoff->node) || (handoff->kind & KP_HANDOFF_LABELLED) ||
		    !departs(handoff->callback, arg))
			continue;
		snprintf(handoff->label, sizeof(handoff->label), "%ps", (void *)handoff->callback);
		/* Pairs with name_callback() in abi/dump_deferred.c. */
		smp_store_release(&handoff->kind, handoff->kind | KP_HANDOFF_LABELLED);
	}
}

/* Frees all but the handoffs of nodes that survive. Those of folded work are made anew when needed. */
void kp_handoffs_prune(struct kp_handoffs *handoffs)
{
	struct kp_handoff *handoff;
	u32 i;

	memset(handoffs->chains, 0, sizeof(handoffs->chains));
	kp_pool_for_each(handoff, i, &handoffs->pool) {
		if (!handoff->node)
			continue;
		if (handoff->node->keep && handoff->node->handoff == handoff) {
			link(handoffs, handoff);
		} else {
			handoff->node = NULL;
			kp_pool_put(&handoffs->pool, handoff);
		}
	}
}
