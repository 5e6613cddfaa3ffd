/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot's figures by value: see profile/capture.h. */
#ifndef KP_ABI_SPLITS_H
#define KP_ABI_SPLITS_H

#include "profile/capture.h"
#include "figures.h"

/**
 * struct kp_value_view - The calls of a split function that had one value.
 * @stat: Their sums, in ticks.
 * @bins: Their wall times.
 * @shown: Some path has this value.
 */
struct kp_value_view {
	struct kp_stat stat;
	u64 bins[KP_BINS];
	bool shown;
};

/**
 * struct kp_branch_view - A path with a value in it.
 * @node: The path.
 * @stat: Its sums, in ticks.
 */
struct kp_branch_view {
	const struct kp_node *node;
	struct kp_stat stat;
};

/**
 * struct kp_splits_view - The figures of all of a profile's splits.
 * @splits: As &kp_captures.splits was.
 * @values: For each of those, KP_ALL_VALUES views, or NULL if no call had a value.
 */
struct kp_splits_view {
	const struct kp_split *splits[KP_SPLITS_KEPT];
	struct kp_value_view *values[KP_SPLITS_KEPT];
	/* private: the paths with values. kernel-doc cannot read the macro. */
	KP_DECLARE_ARRAY(struct kp_branch_view, branches);
};

/* Before the tree is summed, so that the snapshot has the plain node of each branch. */
int kp_snapshot_copy_splits(struct kp_snapshot *snap);
void kp_snapshot_free_splits(struct kp_snapshot *snap);

/* The nearest node at or above @node that has @value; NULL if there is none. */
static inline const struct kp_node *kp_node_with_value(const struct kp_node *node,
						       const struct kp_value *value)
{
	while (node->plain && kp_node_value(node) != value)
		node = node->parent;
	return node->plain ? node : NULL;
}

#endif
