// SPDX-License-Identifier: GPL-2.0
#include <linux/container_of.h>
#include <linux/errno.h>
#include <linux/limits.h>
#include <linux/string.h>

#include "histogram.h"
#include "memory.h"
#include "tree.h"

#define BUCKET_BYTES	(sizeof(struct pm_node *) << PM_TREE_BITS)
/* One for each function; no kernel has nearly so many. */
#define MAX_HISTOGRAMS	SZ_1M

struct blank_histogram {
	struct pm_pooled pooled;
	u64 *buckets;
};

static const struct pm_stat blank_stat = { .min_total = S64_MAX, .min_self = S64_MAX };

static int setup_node(struct pm_pool *pool, void *object)
{
	struct pm_node *node = object;

	node->stat = pm_arena_take(&container_of(pool, struct pm_tree, nodes)->stats);
	return node->stat ? 0 : -ENOMEM;
}

static int setup_histogram(struct pm_pool *pool, void *object)
{
	struct blank_histogram *blank = object;

	blank->buckets = pm_arena_take(&container_of(pool, struct pm_tree, histograms)->counts);
	return blank->buckets ? 0 : -ENOMEM;
}

void pm_tree_init(struct pm_tree *tree, u32 shards, u32 max_nodes)
{
	int level;

	memset(tree, 0, sizeof(*tree));
	for (level = 0; level < PM_LEVELS; level++)
		tree->roots[level].level = level;
	pm_pool_init(&tree->nodes, sizeof(struct pm_node), max_nodes, setup_node);
	pm_pool_init(&tree->histograms, sizeof(struct blank_histogram), MAX_HISTOGRAMS,
		     setup_histogram);
	pm_arena_init(&tree->stats, sizeof(struct pm_stat), shards, &blank_stat);
	pm_arena_init(&tree->counts, PM_BUCKETS * sizeof(u64), shards, NULL);
}

/* Sets aside all that counting @func's calls exactly needs. */
int pm_tree_reserve(struct pm_tree *tree, struct pm_func *func)
{
	if (!tree->buckets)
		tree->buckets = pm_alloc(BUCKET_BYTES);
	if (!func->spill)
		func->spill = pm_arena_take(&tree->stats);
	return tree->buckets && func->spill ? 0 : -ENOMEM;
}

void pm_tree_empty(struct pm_tree *tree)
{
	pm_pool_empty(&tree->nodes);
	pm_pool_empty(&tree->histograms);
	pm_arena_empty(&tree->stats);
	pm_arena_empty(&tree->counts);
	pm_free(tree->buckets, BUCKET_BYTES);
	tree->buckets = NULL;
}

/* Returns @func's histogram, giving it one if need be; NULL if none is free. */
u64 *pm_tree_histogram(struct pm_tree *tree, struct pm_func *func)
{
	u64 *buckets = READ_ONCE(func->histogram);
	struct blank_histogram *blank;

	if (buckets)
		return buckets;
	blank = pm_pool_get(&tree->histograms);
	if (!blank)
		return NULL;
	buckets = cmpxchg(&func->histogram, NULL, blank->buckets);
	if (!buckets)
		return blank->buckets;
	pm_pool_put(&tree->histograms, blank);
	return buckets;
}

static struct pm_node *make_node(struct pm_tree *tree, struct pm_node *parent,
				 struct pm_func *func)
{
	u64 *histogram = pm_tree_histogram(tree, func);
	struct pm_node *node = histogram ? pm_pool_get(&tree->nodes) : NULL;
	const struct pm_node *ancestor = parent;

	if (!node)
		return NULL;
	while (ancestor && ancestor->func != func)
		ancestor = ancestor->parent;
	node->next = NULL;
	node->ip = func->ip;
	node->parent = parent;
	node->histogram = histogram;
	node->func = func;
	node->exit = func->exit;
	node->level = parent->level;
	node->recursive = ancestor;
	return node;
}

/*
 * Finds or adds the node of @func under @parent; NULL if none is free. Two CPUs
 * that add the same node race for the same last link, so one finds the other's.
 */
struct pm_node *pm_tree_child(struct pm_tree *tree, struct pm_node *parent, struct pm_func *func)
{
	struct pm_node **link = pm_tree_chain(tree->buckets, parent, func->ip);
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

void pm_tree_keep(struct pm_node *node)
{
	for (; node->func && !node->keep; node = node->parent)
		node->keep = true;
}

/* Frees the nodes that pm_tree_keep() has not marked. Clear the sums too. */
void pm_tree_prune(struct pm_tree *tree)
{
	struct pm_node *node;
	u32 i;

	pm_pool_for_each(node, i, &tree->nodes) {
		if (node->linked && !node->keep) {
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
		chain = pm_tree_chain(tree->buckets, node->parent, node->ip);
		node->next = *chain;
		*chain = node;
	}
}

void pm_tree_clear(struct pm_tree *tree, u32 shard)
{
	pm_arena_clear(&tree->stats, shard);
	pm_arena_clear(&tree->counts, shard);
}
