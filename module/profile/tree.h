/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The call tree, which all CPUs share. A path's figures are those of its node and
 * of the tallies that CPUs keep for it (see shard.h). A function's figures are not
 * kept apart: they are the sums of its paths.
 */
#ifndef KP_PROFILE_TREE_H
#define KP_PROFILE_TREE_H

#include "lib/pool.h"
#include "func.h"
#include "histogram.h"
#include "set.h"
#include "stat.h"

#define KP_TREE_BITS		16
/* No kernel has nearly so many. */
#define KP_MAX_FUNCTIONS	BIT(20)
/* After the root of each &enum kp_level. */
#define KP_ROOT_TRUNCATED	KP_LEVELS
#define KP_ROOTS		(KP_LEVELS + 1)

struct kp_handoff;

/**
 * struct kp_node - One call path. Constant while hooks run, but for @next and the sums.
 * @pooled: Its place in the pool.
 * @next: Its hash chain, which grows at the end by compare-and-swap.
 * @ip: A copy of the function's, unless @has_value or @deferred.
 * @value: If @has_value, the value that these calls of a split function had.
 * @handoff: If @deferred, what leads here.
 * @parent: The path of its caller; NULL for a root.
 * @func: Its function; NULL for a root.
 * @plain: If it or an ancestor @has_value, the same path with no values; else NULL.
 * @exit: A copy of the function's.
 * @level: The &enum kp_level of its root.
 * @index: That of its profile.
 * @recursive: @func is among its ancestors, so it adds nothing to that
 *	function's inclusive times.
 * @linked: It is in the tree.
 * @keep: It is to survive kp_tree_prune().
 * @has_value: See @value, and capture.h.
 * @deferred: It stands for deferred work, and is in no hash chain: see handoff.h.
 * @spilled_children: Calls made from here that got no node.
 * @sketch: See meter.h. NULL unless it has had calls that stand for untimed ones.
 * @shared: The sums of its calls that no tally has.
 */
struct kp_node {
	struct kp_pooled pooled;
	struct kp_node *next;
	union {
		unsigned long ip;
		struct kp_value *value;
		struct kp_handoff *handoff;
	};
	struct kp_node *parent;
	struct kp_func *func;
	struct kp_node *plain;
	u8 exit;
	u8 level;
	u8 index;
	bool recursive;
	bool linked;
	bool keep;
	bool has_value;
	bool deferred;
	atomic64_t spilled_children;
	struct kp_sketch *sketch;
	struct kp_stat shared;
};

/**
 * struct kp_spill - A function's calls that got no node, from all CPUs.
 * @pooled: Its place in the pool.
 * @spilled_children: Calls that they made, which got none either.
 * @shared: Their sums.
 */
struct kp_spill {
	struct kp_pooled pooled;
	atomic64_t spilled_children;
	struct kp_stat shared;
};

/* The wall times of a function's calls that no shard has. */
struct kp_shared_histogram {
	struct kp_pooled pooled;
	atomic64_t bins[KP_BINS];
};

/**
 * struct kp_tree - The tree and the memory of its figures.
 * @chains: Nodes by parent and address.
 * @roots: Each level's, and then the one that stands for paths with no node.
 * @nodes: Pool of &struct kp_node.
 * @histograms: Pool of &struct kp_shared_histogram.
 * @spills: Pool of &struct kp_spill.
 */
struct kp_tree {
	struct kp_node **chains;
	struct kp_node roots[KP_ROOTS];
	struct kp_pool nodes;
	struct kp_pool histograms;
	struct kp_pool spills;
};

static inline struct kp_node *kp_node_plain(const struct kp_node *node)
{
	return node->plain ?: (struct kp_node *)node;
}

static inline struct kp_value *kp_node_value(const struct kp_node *node)
{
	return node->has_value ? node->value : NULL;
}

/* Safe in any context. */
struct kp_node *kp_tree_child(struct kp_tree *tree, struct kp_node *parent, struct kp_func *func);
struct kp_node *kp_tree_value_child(struct kp_tree *tree, struct kp_node *parent,
				    struct kp_func *func, struct kp_value *value);
struct kp_node *kp_tree_add_deferred(struct kp_tree *tree, enum kp_level level,
				     struct kp_func *func, struct kp_handoff *handoff);
struct kp_node *kp_node_above(const struct kp_node *node);
void kp_node_share(struct kp_node *node, const struct kp_stat *stat);
struct kp_shared_histogram *kp_tree_histogram(struct kp_tree *tree, struct kp_func *func);

/* These sleep, and the caller keeps them apart. */
void kp_tree_init(struct kp_tree *tree, unsigned int index, u32 max_nodes);
int kp_tree_reserve(struct kp_tree *tree, struct kp_func *func);
void kp_tree_empty(struct kp_tree *tree);

/* Only while no hook runs. */
void kp_tree_keep(struct kp_node *node);
void kp_tree_prune(struct kp_tree *tree);
void kp_tree_rehash(struct kp_tree *tree);
void kp_tree_clear_func(struct kp_func *func);

#endif
