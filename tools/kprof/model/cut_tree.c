// SPDX-License-Identifier: GPL-2.0
#include "model/build.h"
#include "model/cut.h"
#include "model/match.h"

/*
 * struct tally - what the slice has of one function
 * @times: the sums over its new nodes, in which a recursive call counts as in the dump
 * @calls_made: the calls of those nodes' children
 * @own_range: the share of its self time's range that falls to those nodes
 * @folded_ns: the self time that it took over from folded callees
 * @folded_range: the range of that time
 * @open: how many of its nodes the walk in add_subtrees() is inside
 * @has_path: it has a node in the old tree
 * @is_cut: some of those lie outside the slice
 * @has_folded: a callee of it was folded
 */
struct tally {
	struct times times;
	u64 calls_made, folded_ns;
	struct range own_range, folded_range;
	u32 open;
	bool has_path, is_cut, has_folded;
};

/* A dump has the range of self times only by function, so a node gets a share by its calls. */
static void add_self_range(struct range *sum, const struct node *node)
{
	const struct function *function = node->function;
	double share = (double)node->times.calls / max_u64(function->times.calls, 1);

	sum->below_ns = sat_add(sum->below_ns, round_u64(share * function->self_range.below_ns));
	sum->above_ns = sat_add(sum->above_ns, round_u64(share * function->self_range.above_ns));
}

static struct node *keep(struct cut *cut, struct map *paths, struct node node, struct node *parent)
{
	void **slot;

	node.parent = parent;
	slot = node_slot(paths, &node);
	if (*slot)
		times_add(&((struct node *)*slot)->times, &node.times);
	else
		*slot = profile_add_node(cut->profile, &node);
	return *slot;
}

static void fold(struct tally *tallies, const struct node *node, struct node *caller)
{
	struct tally *tally = &tallies[caller->function->index];

	caller->times.self_ns = sat_add(caller->times.self_ns, node->times.self_ns);
	tally->folded_ns = sat_add(tally->folded_ns, node->times.self_ns);
	add_self_range(&tally->folded_range, node);
	tally->has_folded = true;
}

static struct place place_call(struct cut *cut, struct map *paths, struct tally *tallies,
			       const struct node *node)
{
	struct place above = cut_place(cut, node->parent);
	u32 function = node->function->index;
	struct tally *tally = &tallies[function];

	tally->has_path = true;
	if (above.lot == LOT_OUTSIDE && !cut->under[function]) {
		tally->is_cut |= node->times.calls || node->times.self_ns;
		return above;
	}
	if (cut->kept[function]) {
		add_self_range(&tally->own_range, node);
		return (struct place){ LOT_KEPT, keep(cut, paths, *node, above.node) };
	}
	if (above.node && above.node->function)
		fold(tallies, node, above.node);
	return (struct place){ LOT_FOLDED, above.node };
}

/*
 * Deferred work is inside the slice if the path that deferred it is. Roots whose origins
 * fold into one node become one root. Work from outside can still hold a root of the slice.
 */
static struct place place_deferred(struct cut *cut, struct map *paths, struct node root)
{
	struct place origin = cut_place(cut, root.origin);
	u64 key = root.child && root.child->function ? root.child->function->index : 0;
	void **slot;

	if (origin.lot == LOT_OUTSIDE)
		return (struct place){ LOT_OUTSIDE };
	root.origin = origin.node && !origin.node->deferred ? origin.node : NULL;
	root.times = (struct times){};
	key |= root.origin ? (root.origin->index + 1ULL) << 32 : 0;
	/* The second text is never empty, which keeps these keys apart from those of node_slot(). */
	slot = map_slot_text(paths, key, root.callback, *root.context ? root.context : "task");
	*slot = *slot ?: profile_add_node(cut->profile, &root);
	return (struct place){ LOT_KEPT, *slot };
}

/* A root such as [softirq] stays above the slice's calls, as it does in a recording with "under". */
static struct place place_root(struct cut *cut, struct map *paths, struct node root)
{
	if (root.deferred)
		return place_deferred(cut, paths, root);
	cut->truncated |= root.child && streq(root.name, "[truncated]");
	root.times = (struct times){};
	return (struct place){ cut_place(cut, NULL).lot, keep(cut, paths, root, NULL) };
}

static void add_subtrees(struct tally *tallies, struct node *first)
{
	for (struct node *node = first; node; node = node->sibling) {
		struct times inner = { node->times.calls, node->times.self_ns }, outer = node->times;
		struct node *parent = node->parent;
		struct tally *tally;

		if (!node->function) {
			add_subtrees(tallies, node->child);
			continue;
		}
		if (parent && parent->function) {
			tally = &tallies[parent->function->index];
			tally->calls_made = sat_add(tally->calls_made, node->times.calls);
		} else if (parent) {
			outer.calls = 0;
			outer.self_ns = 0;
			times_add(&parent->times, &outer);
		}
		tally = &tallies[node->function->index];
		times_add(&tally->times, tally->open++ ? &inner : &node->times);
		add_subtrees(tallies, node->child);
		tally->open--;
	}
}

/* The histogram and the extremes are of all the function's calls, and say nothing of a part. */
static void rebuild(struct function *function, const struct tally *tally)
{
	double share = (double)tally->times.calls / max_u64(function->times.calls, 1);

	if (function->untimed)
		function->untimed = min_u64(max_u64(round_u64(share * function->untimed), 1),
					    tally->times.calls);
	function->times = tally->times;
	function->self_range = tally->own_range;
	function->calls_made = tally->calls_made;
	function->unknown |= UNKNOWN_SPREAD;
}

static void mend_function(struct cut *cut, struct function *function, const struct tally *tally)
{
	bool is_unplaced = cut->under && !cut->under[function->index] && !tally->has_path &&
			   function->times.calls;
	struct range *range = &function->self_range;

	function->left_out = !cut->kept[function->index];
	cut->unplaced += is_unplaced && !function->left_out;
	if (function->left_out || is_unplaced || tally->is_cut || cut->from_paths)
		rebuild(function, tally);
	else
		function->times.self_ns = sat_add(function->times.self_ns, tally->folded_ns);
	if (!tally->has_folded)
		return;
	function->calls_made = tally->calls_made;
	function->unknown |= UNKNOWN_SELF_EXTREMES;
	range->below_ns = sat_add(range->below_ns, tally->folded_range.below_ns);
	range->above_ns = sat_add(range->above_ns, tally->folded_range.above_ns);
}

void cut_tree(struct cut *cut)
{
	struct profile *profile = cut->profile;
	struct tally *tallies = xcalloc(profile->functions.count, sizeof(*tallies));
	typeof(profile->nodes) old = profile->nodes;
	struct function *function;
	struct map paths = {};
	struct node *node;

	cut->places = xcalloc(old.count, sizeof(*cut->places));
	memset(&profile->nodes, 0, sizeof(profile->nodes));
	profile->roots = NULL;
	vec_for_each(node, &old)
		cut->places[node->index] = node->function ? place_call(cut, &paths, tallies, node) :
							    place_root(cut, &paths, *node);
	profile_finish(profile);
	add_subtrees(tallies, profile->roots);
	vec_for_each(function, &profile->functions)
		mend_function(cut, function, &tallies[function->index]);
	map_free(&paths);
	free(old.at);
	free(tallies);
}
