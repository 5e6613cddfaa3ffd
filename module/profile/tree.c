// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>
#include <linux/hash.h>
#include <linux/string.h>

#include "lib/memory.h"
#include "handoff.h"
#include "tree.h"

#define CHAIN_BYTES	(sizeof(struct kp_node *) << KP_TREE_BITS)

static struct kp_node **chain_of(struct kp_tree *tree, const struct kp_node *parent,
				 unsigned long ip)
{
	return &tree->chains[hash_32(ip + (unsigned long)parent * 8, KP_TREE_BITS)];
}

void kp_tree_init(struct kp_tree *tree, unsigned int index, u32 max_nodes)
{
	int level;

	memset(tree, 0, sizeof(*tree));
	for (level = 0; level < KP_LEVELS; level++)
		tree->roots[level] = (struct kp_node){ .level = level, .index = index };
	tree->roots[KP_ROOT_TRUNCATED].index = index;
	kp_pool_init(&tree->nodes, sizeof(struct kp_node), max_nodes);
	kp_pool_init(&tree->histograms, sizeof(struct kp_shared_histogram), KP_MAX_FUNCTIONS);
	kp_pool_init(&tree->spills, sizeof(struct kp_spill), KP_MAX_FUNCTIONS);
}

static void clear_spill(struct kp_spill *spill)
{
	atomic64_set(&spill->spilled_children, 0);
	spill->shared = KP_STAT_BLANK;
}

/* Sets aside all that counting @func's calls exactly needs. */
int kp_tree_reserve(struct kp_tree *tree, struct kp_func *func)
{
	if (!tree->chains)
		tree->chains = kp_alloc(CHAIN_BYTES);
	if (!func->spill && kp_pool_fill(&tree->spills, 1) >= 0) {
		func->spill = kp_pool_get(&tree->spills);
		if (func->spill)
			clear_spill(func->spill);
	}
	return tree->chains && func->spill ? 0 : -ENOMEM;
}

void kp_tree_empty(struct kp_tree *tree)
{
	kp_pool_empty(&tree->nodes);
	kp_pool_empty(&tree->histograms);
	kp_pool_empty(&tree->spills);
	kp_free(tree->chains, CHAIN_BYTES);
	tree->chains = NULL;
}

/* Returns @func's histogram, giving it one if need be; NULL if none is free. */
struct kp_shared_histogram *kp_tree_histogram(struct kp_tree *tree, struct kp_func *func)
{
	struct kp_shared_histogram *blank, *histogram = READ_ONCE(func->histogram);

	if (histogram)
		return histogram;
	blank = kp_pool_get(&tree->histograms);
	if (!blank)
		return NULL;
	histogram = cmpxchg(&func->histogram, NULL, blank);
	if (!histogram)
		return blank;
	kp_pool_put(&tree->histograms, blank);
	return histogram;
}

static void clear_node(struct kp_node *node)
{
	atomic64_set(&node->spilled_children, 0);
	node->shared = KP_STAT_BLANK;
}

static struct kp_node *make_node(struct kp_tree *tree, struct kp_node *parent,
				 struct kp_func *func, struct kp_value *value)
{
	const struct kp_node *ancestor = parent;
	struct kp_node *node, *plain = NULL;

	if (value || parent->plain) {
		plain = kp_tree_child(tree, kp_node_plain(parent), func);
		if (!plain)
			return NULL;
		/* The CPU that added it may not have marked it yet, and a snapshot must list it. */
		WRITE_ONCE(plain->linked, true);
	}
	node = kp_tree_histogram(tree, func) ? kp_pool_get(&tree->nodes) : NULL;
	if (!node)
		return NULL;
	while (ancestor && ancestor->func != func)
		ancestor = ancestor->parent;
	node->next = NULL;
	node->ip = value ? (unsigned long)value : func->ip;
	node->has_value = value;
	node->deferred = false;
	node->plain = plain;
	node->parent = parent;
	node->func = func;
	node->exit = func->exit;
	node->level = parent->level;
	node->index = parent->index;
	node->recursive = ancestor;
	clear_node(node);
	return node;
}

/*
 * Finds or adds the node of @func under @parent; NULL if none is free. Two CPUs
 * that add the same node race for the same last link, so one finds the other's.
 */
static __always_inline struct kp_node *get_node(struct kp_tree *tree, struct kp_node *parent,
						struct kp_func *func, struct kp_value *value)
{
	struct kp_node **link = chain_of(tree, parent, value ? (unsigned long)value : func->ip);
	struct kp_node *node, *fresh = NULL;

	for (;; link = &node->next) {
		node = READ_ONCE(*link);
		if (!node) {
			fresh = fresh ?: make_node(tree, parent, func, value);
			if (!fresh)
				return NULL;
			node = cmpxchg(link, NULL, fresh);
			if (!node) {
				WRITE_ONCE(fresh->linked, true);
				return fresh;
			}
		}
		if (node->func == func && node->parent == parent && kp_node_value(node) == value)
			break;
	}
	if (fresh)
		kp_pool_put(&tree->nodes, fresh);
	return node;
}

struct kp_node *kp_tree_child(struct kp_tree *tree, struct kp_node *parent, struct kp_func *func)
{
	return get_node(tree, parent, func, NULL);
}

/* For the calls of a split function that have @value. */
struct kp_node *kp_tree_value_child(struct kp_tree *tree, struct kp_node *parent,
				    struct kp_func *func, struct kp_value *value)
{
	return get_node(tree, parent, func, value);
}

/* Adds a node for the work of @handoff, whose means is @func. NULL if none is free. */
struct kp_node *kp_tree_add_deferred(struct kp_tree *tree, enum kp_level level,
				     struct kp_func *func, struct kp_handoff *handoff)
{
	struct kp_node *node = make_node(tree, &tree->roots[level], func, NULL);

	if (node) {
		node->handoff = handoff;
		node->deferred = true;
		/* Pairs with list_nodes() in abi/sums.c. */
		smp_store_release(&node->linked, true);
	}
	return node;
}

/* The node before @node on its path: that of its caller, or of the call that deferred it. */
struct kp_node *kp_node_above(const struct kp_node *node)
{
	return node->deferred ? node->handoff->origin : node->parent;
}

/* Adds @stat to the sums of @node that all CPUs share. Those of its plain node include them. */
void kp_node_share(struct kp_node *node, const struct kp_stat *stat)
{
	if (node->plain)
		kp_stat_share(&node->plain->shared, stat);
	kp_stat_share(&node->shared, stat);
}

/* Several CPUs may mark at once: whoever marks a node goes on to its parent. */
void kp_tree_keep(struct kp_node *node)
{
	for (; node->func && !READ_ONCE(node->keep); node = kp_node_above(node))
		WRITE_ONCE(node->keep, true);
}

/* Frees the nodes that kp_tree_keep() has not marked, and clears the sums of the others. */
void kp_tree_prune(struct kp_tree *tree)
{
	struct kp_node *node;
	u32 i;

	kp_pool_for_each(node, i, &tree->nodes) {
		if (node->keep) {
			clear_node(node);
		} else if (node->linked) {
			node->linked = false;
			kp_pool_put(&tree->nodes, node);
		}
		node->keep = false;
	}
	kp_tree_rehash(tree);
}

/* Makes the nodes follow their functions to new addresses, or out of reach. */
void kp_tree_rehash(struct kp_tree *tree)
{
	struct kp_node *node, **chain;
	u32 i;

	if (!tree->chains)
		return;
	memset(tree->chains, 0, CHAIN_BYTES);
	kp_pool_for_each(node, i, &tree->nodes) {
		if (!node->linked || !node->func->ip)
			continue;
		if (!node->has_value)
			node->ip = node->func->ip;
		node->exit = node->func->exit;
		chain = chain_of(tree, node->parent, node->ip);
		node->next = *chain;
		*chain = node;
	}
}

void kp_tree_clear_func(struct kp_func *func)
{
	if (func->spilled)
		clear_spill(func->spill);
	func->spilled = false;
	atomic64_set(&func->untimed, 0);
	if (func->histogram)
		memset(func->histogram->bins, 0, sizeof(func->histogram->bins));
}
