// SPDX-License-Identifier: GPL-2.0
/* Sums the CPUs' shards into paths, and the paths into functions. */
#include <linux/bitmap.h>
#include <linux/sched.h>

#include "../core/memory.h"
#include "snapshot.h"

/**
 * struct walk - Puts the nodes in order.
 * @snap: Where they go.
 * @listed: Which of the pool's are in it.
 */
struct walk {
	struct pm_snapshot *snap;
	unsigned long *listed;
};

/* Lists @node and those of its ancestors that are not listed yet, outermost first. */
static int list_node(struct walk *walk, const struct pm_node *node)
{
	struct pm_snapshot *snap = walk->snap;
	size_t first = snap->nodes.count, last;

	for (; node->func && !__test_and_set_bit(node->pooled.index, walk->listed);
	     node = node->parent) {
		if (pm_array_reserve(&snap->nodes, 1))
			return -ENOMEM;
		snap->nodes.at[snap->nodes.count++].node = node;
	}
	for (last = snap->nodes.count; first + 1 < last; first++, last--)
		swap(snap->nodes.at[first].node, snap->nodes.at[last - 1].node);
	return 0;
}

static int list_nodes(struct pm_snapshot *snap)
{
	const struct pm_pool *pool = &snap->rec->tree.nodes;
	size_t bytes = BITS_TO_LONGS(pool->limit + 1) * sizeof(long);
	struct walk walk = { snap, pm_alloc(bytes) };
	const struct pm_slow_call *slow;
	const struct pm_open_call *open;
	const struct pm_site_view *site;
	const struct pm_node *node;
	int ret;
	u32 i;

	ret = walk.listed ? pm_array_reserve(&snap->nodes, pm_pool_used(pool) + 1024) : -ENOMEM;
	pm_pool_for_each(node, i, pool)
		/* Pairs with the compare-and-swap that linked it. */
		if (!ret && smp_load_acquire(&node->linked))
			ret = list_node(&walk, node);
	/* Another CPU can use a node before the one that added it has marked it. */
	pm_array_for_each(open, &snap->open)
		ret = ret ?: list_node(&walk, open->node);
	pm_array_for_each(slow, &snap->slow)
		ret = ret ?: list_node(&walk, slow->node);
	pm_array_for_each(site, &snap->sites)
		ret = ret ?: list_node(&walk, site->site->node);
	pm_free(walk.listed, bytes);
	return ret;
}

static void sum_shards(const struct pm_recording *rec, const struct pm_stat *first,
		       struct pm_stat *sum)
{
	u32 shard, why;

	*sum = (struct pm_stat){ .min_total = S64_MAX, .min_self = S64_MAX };
	for (shard = 0; shard < rec->nr_cpus; shard++) {
		const struct pm_stat *stat = pm_shard_copy(first, pm_shard_offset(shard));
		u64 calls = READ_ONCE(stat->calls);

		sum->spilled_children += READ_ONCE(stat->spilled_children);
		if (!calls)
			continue;
		sum->calls += calls;
		sum->total += READ_ONCE(stat->total);
		sum->self += READ_ONCE(stat->self);
		sum->span += READ_ONCE(stat->span);
		sum->min_total = min(sum->min_total, READ_ONCE(stat->min_total));
		sum->max_total = max(sum->max_total, READ_ONCE(stat->max_total));
		sum->min_self = min(sum->min_self, READ_ONCE(stat->min_self));
		sum->max_self = max(sum->max_self, READ_ONCE(stat->max_self));
		sum->max_wall = max(sum->max_wall, READ_ONCE(stat->max_wall));
		for (why = 0; why < PM_AWAYS; why++)
			sum->away[why] += READ_ONCE(stat->away[why]);
	}
}

static void add_inclusive(struct pm_figures *to, const struct pm_figures *from)
{
	int why;

	to->total += from->total;
	to->overhead += from->overhead;
	for (why = 0; why < PM_AWAYS; why++)
		to->away[why] += from->away[why];
}

/* Fills in @path, with signed times, and adds it to its function. */
static void sum_path(const struct pm_snapshot *snap, const struct pm_stat *shards, bool outermost,
		     struct pm_figures *path, struct pm_func_view *func)
{
	const struct pm_timebase *base = &snap->rec->timebase;
	struct pm_stat stat;
	int why;

	sum_shards(snap->rec, shards, &stat);
	func->shown = true;
	func->calls_made += stat.spilled_children;
	if (!stat.calls)
		return;
	path->calls = stat.calls;
	path->self = pm_ticks_to_ns(base, stat.self);
	path->total = pm_ticks_to_ns(base, stat.total);
	path->overhead = pm_ticks_to_ns(base, stat.span) - path->total;
	for (why = 0; why < PM_AWAYS; why++) {
		path->away[why] = stat.away[why] ? pm_ticks_to_shown_ns(base, stat.away[why]) : 0;
		path->overhead -= path->away[why];
	}
	path->overhead = max_t(s64, path->overhead, 0);

	func->min_total = func->sums.calls ? min(func->min_total, stat.min_total) : stat.min_total;
	func->min_self = func->sums.calls ? min(func->min_self, stat.min_self) : stat.min_self;
	func->max_total = max(func->max_total, stat.max_total);
	func->max_self = max(func->max_self, stat.max_self);
	func->max_wall = max3(func->max_wall, stat.max_wall, stat.max_total);
	func->sums.calls += path->calls;
	func->sums.self += path->self;
	func->gained += max_t(s64, path->self, 0);
	if (outermost)
		add_inclusive(&func->sums, path);
}

/* Clamps a function's sums, and only those: noise in its paths cancels out first. */
static void finish_func(struct pm_snapshot *snap, struct pm_func *func, struct pm_func_view *view)
{
	const struct pm_timebase *base = &snap->rec->timebase;

	view->shown |= func->hooked;
	if (!view->sums.calls)
		return;
	func->shown_self = max_t(s64, func->shown_self, view->sums.self);
	func->shown_total = max3((s64)func->shown_total, view->sums.total, (s64)func->shown_self);
	snap->clamped += func->shown_self - view->sums.self;
	snap->returned += view->sums.calls;
	view->sums.self = func->shown_self;
	view->sums.total = func->shown_total;

	/* A call can be counted a moment before its extremes are. */
	view->min_total = pm_ticks_to_shown_ns(base, min(view->min_total, view->max_total));
	view->min_self = pm_ticks_to_shown_ns(base, min(view->min_self, view->max_self));
	view->max_total = pm_ticks_to_shown_ns(base, view->max_total);
	view->max_self = pm_ticks_to_shown_ns(base, view->max_self);
	view->max_wall = pm_ticks_to_shown_ns(base, view->max_wall);
}

/*
 * A path that reads below 0 shows 0, and the function's other paths make up for
 * it in proportion, so that they still add up to the function.
 */
static void finish_path(struct pm_figures *path, struct pm_func_view *func)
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

static void sum_nodes(struct pm_snapshot *snap)
{
	struct pm_node_view *view;

	pm_array_for_each(view, &snap->nodes) {
		const struct pm_node *node = view->node;

		sum_path(snap, node->stat, !node->recursive, &view->sums,
			 &snap->funcs.at[node->func->id]);
		if (node->parent->func)
			snap->funcs.at[node->parent->func->id].calls_made += view->sums.calls;
		cond_resched();
	}
}

static int sum_funcs(struct pm_snapshot *snap)
{
	struct pm_func *func;
	size_t i;

	pm_funcs_for_each(func, i, &snap->rec->funcs) {
		struct pm_func_view *view = &snap->funcs.at[i];

		if (READ_ONCE(func->spilled)) {
			view->spilled = pm_alloc(sizeof(*view->spilled));
			if (!view->spilled)
				return -ENOMEM;
			sum_path(snap, func->spill, true, view->spilled, view);
		}
		finish_func(snap, func, view);
		if (view->spilled) {
			finish_path(view->spilled, view);
			add_inclusive(&snap->roots[PM_ROOT_TRUNCATED], view->spilled);
		}
	}
	return 0;
}

int pm_snapshot_sum_tree(struct pm_snapshot *snap)
{
	struct pm_recording *rec = snap->rec;
	const struct pm_slow_call *slow;
	const struct pm_open_call *open;
	struct pm_node_view *view;

	if (list_nodes(snap) || pm_array_reserve(&snap->funcs, rec->funcs.count))
		return -ENOMEM;
	snap->funcs.count = rec->funcs.count;
	sum_nodes(snap);
	if (sum_funcs(snap))
		return -ENOMEM;

	pm_array_for_each(view, &snap->nodes) {
		const struct pm_node *node = view->node;

		finish_path(&view->sums, &snap->funcs.at[node->func->id]);
		if (!node->parent->func)
			add_inclusive(&snap->roots[node->level], &view->sums);
	}
	pm_array_for_each(open, &snap->open)
		snap->funcs.at[open->func->id].shown = true;
	pm_array_for_each(slow, &snap->slow)
		snap->funcs.at[slow->func->id].shown = true;
	return 0;
}

/* Histograms are large and each is needed once, so they are summed as they are printed. */
void pm_snapshot_histogram(const struct pm_snapshot *snap, const struct pm_func *func,
			   u64 buckets[PM_BUCKETS])
{
	const u64 *first = READ_ONCE(func->histogram);
	u32 shard, i;

	memset(buckets, 0, PM_BUCKETS * sizeof(*buckets));
	for (shard = 0; first && shard < snap->rec->nr_cpus; shard++) {
		const u64 *own = pm_shard_copy(first, pm_shard_offset(shard));

		for (i = 0; i < PM_BUCKETS; i++)
			buckets[i] += READ_ONCE(own[i]);
	}
}
