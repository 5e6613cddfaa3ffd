// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>
#include <linux/hash.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "memory.h"
#include "tree.h"

#define BUCKET_BYTES	(sizeof(struct pm_node *) << PM_TREE_BITS)
/* No kernel has nearly so many. */
#define MAX_FUNCTIONS	SZ_1M

static struct pm_node **chain_of(struct pm_tree *tree, const struct pm_node *parent,
				 unsigned long ip)
{
	return &tree->buckets[hash_32(ip + (unsigned long)parent * 8, PM_TREE_BITS)];
}

void pm_tree_init(struct pm_tree *tree, u32 max_nodes)
{
	int level;

	memset(tree, 0, sizeof(*tree));
	for (level = 0; level < PM_LEVELS; level++)
		tree->roots[level].level = level;
	pm_pool_init(&tree->nodes, sizeof(struct pm_node), max_nodes);
	pm_pool_init(&tree->histograms, sizeof(struct pm_shared_histogram), MAX_FUNCTIONS);
	pm_pool_init(&tree->spills, sizeof(struct pm_spill), MAX_FUNCTIONS);
}

static void clear_spill(struct pm_spill *spill)
{
	atomic64_set(&spill->spilled_children, 0);
	spill->shared = PM_STAT_BLANK;
}

/* Sets aside all that counting @func's calls exactly needs. */
int pm_tree_reserve(struct pm_tree *tree, struct pm_func *func)
{
	if (!tree->buckets)
		tree->buckets = pm_alloc(BUCKET_BYTES);
	if (!func->spill && pm_pool_fill(&tree->spills, 1) >= 0) {
		func->spill = pm_pool_get(&tree->spills);
		if (func->spill)
			clear_spill(func->spill);
	}
	return tree->buckets && func->spill ? 0 : -ENOMEM;
}

void pm_tree_empty(struct pm_tree *tree)
{
	pm_pool_empty(&tree->nodes);
	pm_pool_empty(&tree->histograms);
	pm_pool_empty(&tree->spills);
	pm_free(tree->buckets, BUCKET_BYTES);
	tree->buckets = NULL;
}

/* Returns @func's histogram, giving it one if need be; NULL if none is free. */
struct pm_shared_histogram *pm_tree_histogram(struct pm_tree *tree, struct pm_func *func)
{
	struct pm_shared_histogram *blank, *histogram = READ_ONCE(func->histogram);

	if (histogram)
		return histogram;
	blank = pm_pool_get(&tree->histograms);
	if (!blank)
		return NULL;
	histogram = cmpxchg(&func->histogram, NULL, blank);
	if (!histogram)
		return blank;
	pm_pool_put(&tree->histograms, blank);
	return histogram;
}

static void clear_node(struct pm_node *node)
{
	atomic64_set(&node->spilled_children, 0);
	node->shared = PM_STAT_BLANK;
}

static struct pm_node *make_node(struct pm_tree *tree, struct pm_node *parent,
				 struct pm_func *func)
{
	struct pm_node *node = pm_tree_histogram(tree, func) ? pm_pool_get(&tree->nodes) : NULL;
	const struct pm_node *ancestor = parent;

	if (!node)
		return NULL;
	while (ancestor && ancestor->func != func)
		ancestor = ancestor->parent;
	node->next = NULL;
	node->ip = func->ip;
	node->parent = parent;
	node->func = func;
	node->exit = func->exit;
	node->level = parent->level;
	node->recursive = ancestor;
	clear_node(node);
	return node;
}

/*
 * Finds or adds the node of @func under @parent; NULL if none is free. Two CPUs
 * that add the same node race for the same last link, so one finds the other's.
 */
struct pm_node *pm_tree_child(struct pm_tree *tree, struct pm_node *parent, struct pm_func *func)
{
	struct pm_node **link = chain_of(tree, parent, func->ip);
	struct pm_node *node, *fresh = NULL;

	for (;; link = &node->next) {
		node = READ_ONCE(*link);
		if (!node) {
			fresh = fresh ?: make_node(tree, parent, func);
			if (!fresh)
				return NULL;
			node = cmpxchg(link, NULL, fresh);
			if (!node) {
				WRITE_ONCE(fresh->linked, true);
				return fresh;
			}
		}
		if (node->func == func && node->parent == parent)
			break;
	}
	if (fresh)
		pm_pool_put(&tree->nodes, fresh);
	return node;
}

/* Several CPUs may mark at once: whoever marks a node goes on to its parent. */
void pm_tree_keep(struct pm_node *node)
{
	for (; node->func && !READ_ONCE(node->keep); node = node->parent)
		WRITE_ONCE(node->keep, true);
}

/* Frees the nodes that pm_tree_keep() has not marked, and clears the sums of the others. */
void pm_tree_prune(struct pm_tree *tree)
{
	struct pm_node *node;
	u32 i;

	pm_pool_for_each(node, i, &tree->nodes) {
		if (node->keep) {
			clear_node(node);
		} else if (node->linked) {
			node->linked = false;
			pm_pool_put(&tree->nodes, node);
		}
		node->keep = false;
	}
	pm_tree_rehash(tree);
}

/* Makes the nodes follow their functions to new addresses, or out of reach. */
void pm_tree_rehash(struct pm_tree *tree)
{
	struct pm_node *node, **chain;
	u32 i;

	if (!tree->buckets)
		return;
	memset(tree->buckets, 0, BUCKET_BYTES);
	pm_pool_for_each(node, i, &tree->nodes) {
		if (!node->linked || !node->func->ip)
			continue;
		node->ip = node->func->ip;
		node->exit = node->func->exit;
		chain = chain_of(tree, node->parent, node->ip);
		node->next = *chain;
		*chain = node;
	}
}

void pm_tree_clear_func(struct pm_func *func)
{
	if (func->spilled)
		clear_spill(func->spill);
	func->spilled = false;
	if (func->histogram)
		memset(func->histogram->bins, 0, sizeof(func->histogram->bins));
}
