/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The call tree, which all CPUs share. A path's figures are those of its node and
 * of the tallies that CPUs keep for it (see shard.h). A function's figures are not
 * kept apart: they are the sums of its paths.
 */
#ifndef PM_CORE_TREE_H
#define PM_CORE_TREE_H

#include "func.h"
#include "histogram.h"
#include "pool.h"
#include "stat.h"

#define PM_TREE_BITS		16
/* After the root of each &enum pm_level. */
#define PM_ROOT_TRUNCATED	PM_LEVELS
#define PM_ROOTS		(PM_LEVELS + 1)

/**
 * struct pm_node - One call path. Constant while hooks run, but for @next and the sums.
 * @pooled: Its place in the pool.
 * @next: Its hash chain, which grows at the end by compare-and-swap.
 * @ip: A copy of the function's.
 * @parent: The path of its caller; NULL for a root.
 * @func: Its function; NULL for a root.
 * @exit: A copy of the function's.
 * @level: The &enum pm_level of its root.
 * @recursive: @func is among its ancestors, so it adds nothing to that
 *	function's inclusive times.
 * @linked: It is in the tree.
 * @keep: It is to survive pm_tree_prune().
 * @spilled_children: Calls made from here that got no node.
 * @shared: The sums of its calls that no tally has.
 */
struct pm_node {
	struct pm_pooled pooled;
	struct pm_node *next;
	unsigned long ip;
	struct pm_node *parent;
	struct pm_func *func;
	u8 exit;
	u8 level;
	bool recursive;
	bool linked;
	bool keep;
	atomic64_t spilled_children;
	struct pm_stat shared;
};

/**
 * struct pm_spill - A function's calls that got no node, from all CPUs.
 * @pooled: Its place in the pool.
 * @spilled_children: Calls that they made, which got none either.
 * @shared: Their sums.
 */
struct pm_spill {
	struct pm_pooled pooled;
	atomic64_t spilled_children;
	struct pm_stat shared;
};

/* The wall times of a function's calls that no shard has. */
struct pm_shared_histogram {
	struct pm_pooled pooled;
	atomic64_t bins[PM_BUCKETS];
};

/**
 * struct pm_tree - The tree and the memory of its figures.
 * @buckets: Nodes by parent and address.
 * @roots: Each level's, and then the one that stands for paths with no node.
 * @nodes: Pool of &struct pm_node.
 * @histograms: Pool of &struct pm_shared_histogram.
 * @spills: Pool of &struct pm_spill.
 */
struct pm_tree {
	struct pm_node **buckets;
	struct pm_node roots[PM_ROOTS];
	struct pm_pool nodes;
	struct pm_pool histograms;
	struct pm_pool spills;
};

/* Safe in any context. */
struct pm_node *pm_tree_child(struct pm_tree *tree, struct pm_node *parent, struct pm_func *func);
struct pm_shared_histogram *pm_tree_histogram(struct pm_tree *tree, struct pm_func *func);

/* These sleep, and the caller keeps them apart. */
void pm_tree_init(struct pm_tree *tree, u32 max_nodes);
int pm_tree_reserve(struct pm_tree *tree, struct pm_func *func);
void pm_tree_empty(struct pm_tree *tree);

/* Only while no hook runs. */
void pm_tree_keep(struct pm_node *node);
void pm_tree_prune(struct pm_tree *tree);
void pm_tree_rehash(struct pm_tree *tree);
void pm_tree_clear_func(struct pm_func *func);

#endif
