// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

#include "splits.h"

#define VALUE_VIEW_BYTES (KP_ALL_VALUES * sizeof(struct kp_value_view))

/* The view of @value, which is made if need be; NULL if memory is short. */
static struct kp_value_view *show_value(struct kp_snapshot *snap, const struct kp_value *value)
{
	const struct kp_split *split = READ_ONCE(snap->profile->captures->splits[value->split]);
	struct kp_value_view *view, **views = &snap->splits->values[value->split];
	int bin;

	*views = *views ?: kp_alloc(VALUE_VIEW_BYTES);
	if (!*views)
		return NULL;
	snap->splits->splits[value->split] = split;
	view = *views + (value - split->values);
	if (view->shown)
		return view;
	view->shown = true;
	view->stat = KP_STAT_BLANK;
	for (bin = 0; bin < KP_BINS; bin++)
		view->bins[bin] = atomic64_read(&value->bins[bin]);
	return view;
}

/* Fills @places: by a node's index in its pool, one more than its branch's index, or 0. */
static int list_branches(struct kp_snapshot *snap, u32 *places, u32 nr_nodes)
{
	struct kp_splits_view *splits = snap->splits;
	const struct kp_node *node, *above;
	struct kp_branch_view *branch;
	u32 i;

	kp_pool_for_each(node, i, &snap->profile->tree.nodes) {
		/* Pairs with the compare-and-swap that linked it. */
		if (i >= nr_nodes || !smp_load_acquire(&node->linked) || !node->plain)
			continue;
		if (kp_array_reserve(&splits->branches, 1))
			return -ENOMEM;
		for (above = node; above->plain; above = above->parent)
			if (above->has_value && !show_value(snap, above->value))
				return -ENOMEM;
		branch = &splits->branches.at[splits->branches.count++];
		*branch = (struct kp_branch_view){ node, KP_STAT_BLANK };
		kp_stat_share(&branch->stat, &node->shared);
		places[i] = splits->branches.count;
		cond_resched();
	}
	return 0;
}

static int add_shard(struct kp_snapshot *snap, const struct kp_shard *shard, const u32 *places,
		     u32 nr_nodes)
{
	unsigned int index = snap->profile->index;
	const struct kp_tally *tally;
	const struct kp_block *block;
	struct kp_value_view *view;
	u32 i, bin;

	kp_pool_for_each(tally, i, &shard->tallies) {
		/* Pairs with kp_shard_take_tally(). */
		const struct kp_node *node = smp_load_acquire(&tally->node);

		if (node && tally->index == index && node->pooled.index < nr_nodes &&
		    places[node->pooled.index])
			kp_stat_share(&snap->splits->branches.at[places[node->pooled.index] - 1].stat,
				      &tally->stat);
	}
	kp_pool_for_each(block, i, &shard->blocks) {
		/* Pairs with kp_shard_bin(). */
		if (!smp_load_acquire(&block->func) || block->index != index || !kp_block_value(block))
			continue;
		view = show_value(snap, kp_block_value(block));
		if (!view)
			return -ENOMEM;
		for (bin = 0; bin < KP_BLOCK_BINS && block->key.ip + bin < KP_BINS; bin++)
			view->bins[block->key.ip + bin] += READ_ONCE(block->bins[bin]);
	}
	cond_resched();
	return 0;
}

/* As for a function, a call inside another with the same value adds no inclusive time. */
static void sum_values(struct kp_snapshot *snap)
{
	const struct kp_branch_view *branch;
	struct kp_stat stat;

	kp_array_for_each(branch, &snap->splits->branches) {
		if (!branch->node->has_value)
			continue;
		stat = branch->stat;
		if (kp_node_with_value(branch->node->parent, branch->node->value)) {
			stat.total = 0;
			stat.span = 0;
			memset(stat.not_running, 0, sizeof(stat.not_running));
		}
		kp_stat_share(&show_value(snap, branch->node->value)->stat, &stat);
	}
}

int kp_snapshot_copy_splits(struct kp_snapshot *snap)
{
	const struct kp_profile *profile = snap->profile;
	u32 *places, nr_nodes = kp_pool_count(&profile->tree.nodes);
	const struct kp_shard *shard;
	int ret;

	/* Pairs with kp_captures_reserve(). */
	if (!smp_load_acquire(&profile->captures) || !nr_nodes)
		return 0;
	snap->splits = kp_alloc(sizeof(*snap->splits));
	places = kp_alloc(nr_nodes * sizeof(*places));
	ret = snap->splits && places ? list_branches(snap, places, nr_nodes) : -ENOMEM;
	/* Pairs with give_shard(). */
	for (shard = smp_load_acquire(&profile->core->shards); shard; shard = shard->next)
		if (!ret && kp_profile_is_in(profile, shard))
			ret = add_shard(snap, shard, places, nr_nodes);
	kp_free(places, nr_nodes * sizeof(*places));
	if (!ret)
		sum_values(snap);
	return ret;
}

void kp_snapshot_free_splits(struct kp_snapshot *snap)
{
	int i;

	if (!snap->splits)
		return;
	for (i = 0; i < KP_SPLITS_KEPT; i++)
		kp_free(snap->splits->values[i], VALUE_VIEW_BYTES);
	kp_array_free(&snap->splits->branches);
	kp_free(snap->splits, sizeof(*snap->splits));
}
