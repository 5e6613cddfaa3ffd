// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

#include "lib/memory.h"
#include "estimate.h"
#include "ranges.h"
#include "sums.h"

/**
 * struct walk - Puts the nodes in order, and finds them again.
 * @snap: Where they go.
 * @places: By a node's index in the pool, one more than its index in @snap, or 0.
 * @room: Room in @places.
 */
struct walk {
	struct kp_snapshot *snap;
	u32 *places;
	size_t room;
};

/* A path with values in it has no view of its own: its tallies count for the plain one. */
static struct kp_node_view *view_of(const struct walk *walk, const struct kp_node *node)
{
	u32 index = kp_node_plain(node)->pooled.index;

	return index < walk->room && walk->places[index] ?
	       &walk->snap->nodes.at[walk->places[index] - 1] : NULL;
}

/* Lists @node and those on the way to it that are not listed yet, outermost first. */
static int list_node(struct walk *walk, const struct kp_node *node)
{
	struct kp_snapshot *snap = walk->snap;
	const struct kp_node *above;
	size_t place, missing = 0;

	node = kp_node_plain(node);
	for (above = node; above->func && !view_of(walk, above); above = kp_node_above(above))
		missing++;
	if (kp_array_reserve(&snap->nodes, missing))
		return -ENOMEM;
	snap->nodes.count += missing;
	for (place = snap->nodes.count; missing--; node = kp_node_above(node), place--) {
		if (kp_grow(&walk->places, &walk->room, node->pooled.index + 1, sizeof(u32)))
			return -ENOMEM;
		walk->places[node->pooled.index] = place;
		snap->nodes.at[place - 1].node = node;
	}
	return 0;
}

static int list_nodes_of_log(struct walk *walk, const struct kp_log *log)
{
	int ret = list_node(walk, log->call.node);
	struct kp_log_event event;
	u32 i, place = 0;

	while (!ret && kp_log_read(log, &place, &event))
		ret = list_node(walk, kp_log_is_call(&event) ? event.entry.node : event.entry.hit);
	for (i = 0; !ret && i < log->nr_sums; i++)
		ret = list_node(walk, kp_log_sum(log, i)->node);
	cond_resched();
	return ret;
}

static int list_nodes(struct walk *walk)
{
	struct kp_snapshot *snap = walk->snap;
	const struct kp_pool *pool = &snap->profile->tree.nodes;
	const struct kp_slow_call *slow;
	const struct kp_open_call *open;
	const struct kp_site_view *site;
	const struct kp_node *node;
	int ret;
	u32 i;

	ret = kp_array_reserve(&snap->nodes, kp_pool_used(pool) + kp_pool_used(pool) / 64);
	kp_pool_for_each(node, i, pool)
		/* Pairs with the compare-and-swap that linked it. */
		if (!ret && smp_load_acquire(&node->linked))
			ret = list_node(walk, node);
	/* Another CPU can use a node before the one that added it has marked it. */
	kp_array_for_each(open, &snap->open)
		ret = ret ?: list_node(walk, open->node);
	kp_array_for_each(slow, &snap->slow)
		ret = ret ?: list_node(walk, slow->node);
	kp_array_for_each(site, &snap->sites)
		ret = ret ?: list_node(walk, site->site->node);
	for (i = 0; i < snap->nr_traces; i++)
		ret = ret ?: list_nodes_of_log(walk, snap->traces[i]);
	return ret;
}

/* After the nodes, so that each of those has its function here. */
static int list_funcs(struct kp_snapshot *snap)
{
	const struct kp_funcs *funcs = &snap->profile->funcs;
	struct kp_func *func;
	size_t i;
	int ret;

	mutex_lock(&snap->profile->core->grow_lock);
	ret = kp_array_reserve(&snap->funcs, funcs->count) ?:
	      kp_array_reserve(&snap->floors->funcs, funcs->count);
	if (!ret) {
		snap->funcs.count = funcs->count;
		kp_funcs_for_each(func, i, funcs)
			snap->funcs.at[i] = (struct kp_func_view){
				.func = func,
				.refused = READ_ONCE(func->skipped),
				.hooked = READ_ONCE(func->hooked),
				.min_wall = S64_MAX,
				.min_total = S64_MAX,
				.min_self = S64_MAX,
			};
		kp_snapshot_count_untimed(snap);
	}
	mutex_unlock(&snap->profile->core->grow_lock);
	return ret;
}

/* Adds @stat, which its CPU may be writing, to a path in ticks and to its function's extremes. */
static void add_stat(struct kp_figures *path, struct kp_func_view *func, const struct kp_stat *stat)
{
	s64 calls = READ_ONCE(stat->calls), min_fast = READ_ONCE(stat->min_fast);
	s64 max_total = READ_ONCE(stat->max_total);
	int why;

	if (!calls)
		return;
	path->calls += calls;
	path->total += READ_ONCE(stat->total);
	path->self += READ_ONCE(stat->self);
	/* convert_path() takes the rest out of this. */
	path->overhead += READ_ONCE(stat->span);
	for (why = 0; why < KP_CAUSES; why++)
		path->not_running[why] += READ_ONCE(stat->not_running[why]);

	func->min_total = min3(func->min_total, min_fast, READ_ONCE(stat->min_slow));
	func->min_wall = min3(func->min_wall, min_fast, READ_ONCE(stat->min_wall));
	func->min_self = min(func->min_self, READ_ONCE(stat->min_self));
	func->max_total = max(func->max_total, max_total);
	func->max_wall = max3(func->max_wall, max_total, READ_ONCE(stat->max_wall));
	func->max_self = max(func->max_self, READ_ONCE(stat->max_self));
}

/* A tally or a block that is newer than the lists is left to the next snapshot. */
static int add_shard(const struct walk *walk, const struct kp_shard *shard)
{
	struct kp_snapshot *snap = walk->snap;
	unsigned int index = snap->profile->index;
	const struct kp_tally *tally;
	const struct kp_block *block;
	u32 i;

	kp_pool_for_each(tally, i, &shard->tallies) {
		/* Pairs with kp_shard_take_tally(). */
		const struct kp_node *node = smp_load_acquire(&tally->node);
		struct kp_node_view *view = node && tally->index == index ? view_of(walk, node) : NULL;

		if (view)
			add_stat(&view->sums, &snap->funcs.at[node->func->id], &tally->stat);
		if (!(i % 1024))
			cond_resched();
	}
	kp_pool_for_each(block, i, &shard->blocks) {
		/* Pairs with kp_shard_bin(). */
		const struct kp_func *func = smp_load_acquire(&block->func);

		if (!func || block->index != index || func->id >= snap->funcs.count)
			continue;
		if (kp_array_reserve(&snap->blocks, 1))
			return -ENOMEM;
		snap->blocks.at[snap->blocks.count++] =
			(struct kp_block_link){ block, snap->funcs.at[func->id].blocks };
		snap->funcs.at[func->id].blocks = snap->blocks.count;
	}
	return 0;
}

/* What kp_snapshot_estimate() needs to know of the tree's shape. */
static void link_views(const struct walk *walk)
{
	const struct kp_open_call *open;
	struct kp_node_view *view;

	kp_array_for_each(view, &walk->snap->nodes)
		if (view->node->parent->func)
			view->parent = walk->places[view->node->parent->pooled.index];
	kp_array_for_each(open, &walk->snap->open)
		if (open->node->func)
			view_of(walk, open->node)->open = true;
}

static int list_all(struct kp_snapshot *snap)
{
	struct walk walk = { snap };
	int ret = list_nodes(&walk) ?: list_funcs(snap);
	const struct kp_shard *shard;

	/* Pairs with give_shard(). */
	for (shard = smp_load_acquire(&snap->profile->core->shards); shard; shard = shard->next)
		if (!ret && kp_profile_is_in(snap->profile, shard))
			ret = add_shard(&walk, shard);
	if (!ret && snap->estimated)
		link_views(&walk);
	kp_free(walk.places, walk.room * sizeof(*walk.places));
	return ret;
}

/* Turns @path from ticks into signed nanoseconds, and adds it to its function. */
static void convert_path(const struct kp_snapshot *snap, struct kp_figures *path, bool outermost,
			 struct kp_func_view *func)
{
	const struct kp_timebase *base = &snap->profile->core->timebase;
	int why;

	func->shown = true;
	if (!path->calls)
		return;
	path->self = kp_ticks_to_ns(base, path->self);
	path->total = kp_ticks_to_ns(base, path->total);
	path->overhead = kp_ticks_to_ns(base, path->overhead) - path->total;
	for (why = 0; why < KP_CAUSES; why++) {
		path->not_running[why] = kp_ticks_to_shown_ns(base, path->not_running[why]);
		path->overhead -= path->not_running[why];
	}
	path->overhead = max_t(s64, path->overhead, 0);

	func->sums.calls += path->calls;
	func->sums.self += path->self;
	func->gained += max_t(s64, path->self, 0);
	if (outermost)
		kp_figures_add_inclusive(&func->sums, path);
}

/* Clamps a function's sums, and only those: noise in its paths cancels out first. */
static void finish_func(struct kp_snapshot *snap, struct kp_func_view *view)
{
	const struct kp_timebase *base = &snap->profile->core->timebase;
	struct kp_floor *floor = &snap->floors->funcs.at[view->func->id];

	/* A call can be counted a moment before its extremes are. */
	view->min_wall = kp_ticks_to_shown_ns(base, min(view->min_wall, view->max_wall));
	view->min_total = kp_ticks_to_shown_ns(base, min(view->min_total, view->max_total));
	view->min_self = kp_ticks_to_shown_ns(base, min(view->min_self, view->max_self));
	view->max_total = kp_ticks_to_shown_ns(base, view->max_total);
	view->max_self = kp_ticks_to_shown_ns(base, view->max_self);
	view->max_wall = kp_ticks_to_shown_ns(base, view->max_wall);

	view->shown |= view->hooked;
	if (!view->sums.calls)
		return;
	floor->self = max(floor->self, view->sums.self);
	floor->total = max3(floor->total, view->sums.total, floor->self);
	snap->clamped += floor->self - view->sums.self;
	snap->returned += view->sums.calls;
	view->sums.self = floor->self;
	view->sums.total = floor->total;
}

/*
 * A path that reads below 0 shows 0, and the function's other paths make up for
 * it in proportion, so that they still add up to the function.
 */
static void finish_path(struct kp_figures *path, struct kp_func_view *func)
{
	u64 before;

	path->self = max_t(s64, path->self, 0);
	if (!func->gained && path->calls && !func->seen++) {
		path->self = func->sums.self;
	} else if (func->gained && func->gained != func->sums.self) {
		before = mul_u64_u64_div_u64(func->seen, func->sums.self, func->gained);
		func->seen += path->self;
		path->self = mul_u64_u64_div_u64(func->seen, func->sums.self, func->gained) - before;
	}
	path->total = max(path->total, path->self);
}

static void sum_nodes(struct kp_snapshot *snap)
{
	struct kp_node_view *view;

	kp_array_for_each(view, &snap->nodes) {
		const struct kp_node *node = view->node;
		struct kp_func_view *func = &snap->funcs.at[node->func->id];

		add_stat(&view->sums, func, &node->shared);
		convert_path(snap, &view->sums, !node->recursive, func);
		func->calls_made += atomic64_read(&node->spilled_children);
		if (node->parent->func)
			snap->funcs.at[node->parent->func->id].calls_made += view->sums.calls;
		cond_resched();
	}
}

static int sum_spills(struct kp_snapshot *snap)
{
	struct kp_func_view *view;

	kp_array_for_each(view, &snap->funcs) {
		const struct kp_func *func = view->func;

		if (!READ_ONCE(func->spilled))
			continue;
		view->spilled = kp_alloc(sizeof(*view->spilled));
		if (!view->spilled)
			return -ENOMEM;
		add_stat(view->spilled, view, &func->spill->shared);
		convert_path(snap, view->spilled, true, view);
		view->calls_made += atomic64_read(&func->spill->spilled_children);
	}
	return 0;
}

static void finish_funcs(struct kp_snapshot *snap)
{
	struct kp_func_view *view;

	kp_array_for_each(view, &snap->funcs) {
		finish_func(snap, view);
		if (view->spilled) {
			finish_path(view->spilled, view);
			kp_figures_add_inclusive(&snap->roots[KP_ROOT_TRUNCATED], view->spilled);
		}
	}
}

int kp_snapshot_sum_tree(struct kp_snapshot *snap)
{
	const struct kp_slow_call *slow;
	const struct kp_open_call *open;
	struct kp_node_view *view;

	if (list_all(snap))
		return -ENOMEM;
	sum_nodes(snap);
	if (sum_spills(snap) || kp_snapshot_estimate(snap))
		return -ENOMEM;
	finish_funcs(snap);

	kp_array_for_each(view, &snap->nodes) {
		const struct kp_node *node = view->node;

		finish_path(&view->sums, &snap->funcs.at[node->func->id]);
		if (!node->parent->func && !node->deferred)
			kp_figures_add_inclusive(&snap->roots[node->level], &view->sums);
	}
	kp_array_for_each(open, &snap->open)
		snap->funcs.at[open->func->id].shown = true;
	kp_array_for_each(slow, &snap->slow)
		snap->funcs.at[slow->func->id].shown = true;
	kp_snapshot_add_ranges(snap);
	return 0;
}

/* Histograms are large and each is needed once, so they are summed as they are printed. */
void kp_snapshot_histogram(const struct kp_snapshot *snap, const struct kp_func *func,
			   u64 bins[KP_BINS])
{
	const struct kp_shared_histogram *shared = READ_ONCE(func->histogram);
	u32 i, link = snap->funcs.at[func->id].blocks;

	for (i = 0; i < KP_BINS; i++)
		bins[i] = shared ? atomic64_read(&shared->bins[i]) : 0;
	for (; link; link = snap->blocks.at[link - 1].next) {
		const struct kp_block *block = snap->blocks.at[link - 1].block;

		for (i = 0; i < KP_BLOCK_BINS && block->key.ip + i < KP_BINS; i++)
			bins[block->key.ip + i] += READ_ONCE(block->bins[i]);
	}
}
