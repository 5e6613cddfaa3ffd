/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The call tree. All CPUs share its shape, and each keeps its own sums. A
 * function's figures are not kept apart: they are the sums of its nodes.
 */
#ifndef PM_CORE_TREE_H
#define PM_CORE_TREE_H

#include <linux/hash.h>

#include "arena.h"
#include "func.h"
#include "pool.h"
#include "stat.h"

#define PM_TREE_BITS		18
/* After the root of each &enum pm_level. */
#define PM_ROOT_TRUNCATED	PM_LEVELS
#define PM_ROOTS		(PM_LEVELS + 1)

/**
 * struct pm_node - One call path. Constant while hooks run, but for @next.
 * @pooled: Its place in the pool.
 * @next: Its hash chain, which grows at the end by compare-and-swap.
 * @ip: A copy of the function's, to save the fast path a cache line.
 * @parent: The path of its caller; NULL for a root.
 * @stat: Its sums, in the arena.
 * @histogram: A copy of the function's.
 * @func: Its function; NULL for a root.
 * @exit: A copy of the function's.
 * @level: The &enum pm_level of its root.
 * @recursive: @func is among its ancestors, so it adds nothing to that
 *	function's inclusive times.
 * @linked: It is in the tree.
 * @keep: It is to survive pm_tree_prune().
 */
struct pm_node {
	struct pm_pooled pooled;
	struct pm_node *next;
	unsigned long ip;
	struct pm_node *parent;
	struct pm_stat *stat;
	u64 *histogram;
	struct pm_func *func;
	u8 exit;
	u8 level;
	bool recursive;
	bool linked;
	bool keep;
};

/**
 * struct pm_tree - The tree and the memory of its figures.
 * @buckets: Nodes by parent and address.
 * @roots: Each level's, and then the one that stands for paths with no node.
 * @nodes: Pool of &struct pm_node.
 * @histograms: Pool of blank histograms.
 * @stats: Arena of nodes' and functions' &struct pm_stat.
 * @counts: Arena of histograms' buckets.
 */
struct pm_tree {
	struct pm_node **buckets;
	struct pm_node roots[PM_ROOTS];
	struct pm_pool nodes;
	struct pm_pool histograms;
	struct pm_arena stats;
	struct pm_arena counts;
};

static __always_inline struct pm_node **
pm_tree_chain(struct pm_node **buckets, const struct pm_node *parent, unsigned long ip)
{
	return &buckets[hash_32(ip + (unsigned long)parent * 8, PM_TREE_BITS)];
}

static __always_inline struct pm_node *
pm_tree_find(struct pm_node **buckets, const struct pm_node *parent, unsigned long ip)
{
	struct pm_node *node = READ_ONCE(*pm_tree_chain(buckets, parent, ip));

	while (likely(node) && unlikely(node->ip != ip || node->parent != parent))
		node = READ_ONCE(node->next);
	return node;
}

/* Safe in any context. */
struct pm_node *pm_tree_child(struct pm_tree *tree, struct pm_node *parent, struct pm_func *func);
u64 *pm_tree_histogram(struct pm_tree *tree, struct pm_func *func);

/* These sleep, and the caller keeps them apart. */
void pm_tree_init(struct pm_tree *tree, u32 shards, u32 max_nodes);
int pm_tree_reserve(struct pm_tree *tree, struct pm_func *func);
void pm_tree_empty(struct pm_tree *tree);

/* Only while no hook runs. */
void pm_tree_keep(struct pm_node *node);
void pm_tree_prune(struct pm_tree *tree);
void pm_tree_rehash(struct pm_tree *tree);
void pm_tree_clear(struct pm_tree *tree, u32 shard);

#endif
