// SPDX-License-Identifier: GPL-2.0
/*
 * Extra time on a path is extra time on all of its ancestors too, and a cause such
 * as memory reclaim is spread over hundreds of leaves. So neither total nor self
 * times make a ranking. Instead the tree is cut up, for each kind of time apart:
 *
 * - On the paths that both sets take, each passes its extra time up to its caller,
 *   until enough has gathered to be a cause. See gather().
 * - A "detour" is a path that one set takes far more often. All below it is one
 *   cause, unless a few callees hold nearly all of it. See narrow_down().
 */
#include <math.h>

#include "model/causes.h"

/* A cause has this share of the greatest difference, and this of a call's wall time. */
#define LEAST_SHARE 0.02
#define LEAST_WALL_SHARE 0.005
/* What the causes below a path leave over must be so many times that to be another. */
#define REST_FACTOR 2.5
/* One set makes a detour's call so many times as often as the other. */
#define DETOUR_FACTOR 4
/* A detour is cut into at most MOST_PARTS, which have PART_SHARE each and PARTS_SHARE together. */
#define MOST_PARTS 4
#define PART_SHARE 0.1
#define PARTS_SHARE 0.9

/* Functions match by name, as they may be those of several profiles. */
static struct branch *branch_under(struct contrast *contrast, struct branch *parent,
				   struct function *function)
{
	u64 above = parent ? parent->node.index + 1ULL : 0;
	void **slot = map_slot_text(&contrast->branch_of,
				    above << 33 | function->instance << 1 | !!function->scope,
				    function->name, function->module);
	struct branch *branch = *slot;

	if (branch)
		return branch;
	branch = arena_alloc(&contrast->arena, sizeof(*branch));
	branch->node = (struct node){ .function = function, .index = contrast->branches.count, .depth = 1 };
	if (parent) {
		branch->node.parent = &parent->node;
		branch->node.depth += parent->node.depth;
		branch->sibling = parent->child;
		parent->child = branch;
	}
	vec_push(&contrast->branches, branch);
	*slot = branch;
	return branch;
}

static void add_node(struct branch *branch, enum call_set set, const struct node *node)
{
	u64 own_ns[KINDS], ns[KINDS];

	kinds_of_times(own_ns, &node->times);
	for (const struct node *child = node->child; child; child = child->sibling) {
		kinds_of_times(ns, &child->times);
		for (enum time_kind kind = 0; kind < KINDS; kind++)
			own_ns[kind] = sat_sub(own_ns[kind], ns[kind]);
	}
	own_ns[KIND_CPU] = node->times.self_ns;
	branch->calls.in[set] += node->times.calls;
	for (enum time_kind kind = 0; kind < KINDS; kind++)
		branch->own_ns[kind].in[set] += own_ns[kind];
}

/* Returns, for the caller to free, each node's branch or NULL, by index. */
static struct branch **add_tree(struct contrast *contrast, enum call_set set,
				const struct profile *profile, const bool *chosen)
{
	struct branch **branches = xcalloc(profile->nodes.count, sizeof(*branches));
	struct node *node;

	vec_for_each(node, &profile->nodes) {
		struct branch *parent = node->parent ? branches[node->parent->index] : NULL;

		if (!node->function || (!parent && !chosen[node->function->index]))
			continue;
		branches[node->index] = branch_under(contrast, parent, node->function);
		add_node(branches[node->index], set, node);
	}
	return branches;
}

void contrast_add(struct contrast *contrast, enum call_set set, const struct profile *profile,
		  const bool *chosen)
{
	free(add_tree(contrast, set, profile, chosen));
}

/* A trace that began before an earlier snapshot has more than the tree has since. */
static void move_to_other(struct pair *pair, u64 amount)
{
	pair->in[SET_BASE] = fmax(pair->in[SET_BASE] - amount, 0);
	pair->in[SET_OTHER] += amount;
}

static void move_trace(struct branch **branches, const struct trace *trace)
{
	struct callees callees = trace_callees(trace);
	struct callee callee;

	vec_for_each(callee, &callees) {
		struct branch *branch = branches[callee.node->index];

		if (!branch)
			continue;
		move_to_other(&branch->calls, callee.calls);
		for (enum time_kind kind = 0; kind < KINDS; kind++)
			move_to_other(&branch->own_ns[kind], callee.own_ns[kind]);
	}
	free(callees.at);
}

void contrast_add_slow(struct contrast *contrast, const struct profile *profile, const bool *chosen,
		       u64 least_ns)
{
	struct branch **branches = add_tree(contrast, SET_BASE, profile, chosen);
	struct trace *trace;

	vec_for_each(trace, &profile->traces) {
		if (chosen[trace->call.function->index] && trace->call.wall_ns >= least_ns)
			move_trace(branches, trace);
	}
	free(branches);
}

void contrast_free(struct contrast *contrast)
{
	free(contrast->branches.at);
	map_free(&contrast->branch_of);
	arena_free(&contrast->arena);
}

static void pair_add(struct pair *sum, struct pair pair)
{
	for (enum call_set set = 0; set < SETS; set++)
		sum->in[set] += pair.in[set];
}

static void pair_divide(struct pair *pair, struct pair by)
{
	for (enum call_set set = 0; set < SETS; set++)
		pair->in[set] = by.in[set] ? pair->in[set] / by.in[set] : 0;
}

struct pair branch_wall_ns(const struct branch *branch)
{
	struct pair wall = {};

	for (enum time_kind kind = 0; kind < KINDS; kind++)
		pair_add(&wall, branch->all_ns[kind]);
	return wall;
}

/* Turns the sums at and below @branch into means. Returns the greatest difference in any of them. */
static double take_means(struct branch *branch, struct pair outer_calls)
{
	double greatest = 0;

	pair_divide(&branch->calls, outer_calls);
	for (struct branch *child = branch->child; child; child = child->sibling) {
		greatest = fmax(greatest, take_means(child, outer_calls));
		for (enum time_kind kind = 0; kind < KINDS; kind++)
			pair_add(&branch->all_ns[kind], child->all_ns[kind]);
	}
	for (enum time_kind kind = 0; kind < KINDS; kind++) {
		pair_divide(&branch->own_ns[kind], outer_calls);
		pair_add(&branch->all_ns[kind], branch->own_ns[kind]);
		greatest = fmax(greatest, fabs(pair_extra(branch->all_ns[kind])));
	}
	return greatest;
}

/* The search for one @kind of cause under @top. None is less than @least_ns. */
struct search {
	struct causes *causes;
	const struct branch *top, *detour;
	enum time_kind kind;
	double least_ns;
};

static void add_cause(const struct search *search, const struct branch *branch, struct pair ns,
		      bool is_rest)
{
	vec_push(search->causes,
		 ((struct cause){ search->top, branch, search->detour, search->kind, ns, is_rest }));
}

static bool is_part(const struct search *search, struct pair ns, double whole_ns)
{
	return pair_extra(ns) / whole_ns >= PART_SHARE && fabs(pair_extra(ns)) >= search->least_ns;
}

/*
 * Finds the deepest paths from @branch down that hold nearly all of @whole_ns. That
 * stays the same along a chain of single callees, so that small losses cannot add up.
 */
static void narrow_down(const struct search *search, const struct branch *branch, double whole_ns)
{
	/* Where a task is preempted or interrupted is chance, so those parts are no distinct causes. */
	unsigned int most_parts = search->kind == KIND_WAIT || search->kind == KIND_IRQ ? 1 : MOST_PARTS;
	struct pair own_ns = branch->own_ns[search->kind];
	bool own_is_part = is_part(search, own_ns, whole_ns);
	double held_ns = own_is_part ? pair_extra(own_ns) : 0;
	const struct branch *child;
	unsigned int callees = 0;

	for (child = branch->child; child; child = child->sibling) {
		if (is_part(search, child->all_ns[search->kind], whole_ns)) {
			held_ns += pair_extra(child->all_ns[search->kind]);
			callees++;
		}
	}
	if (!callees || callees + own_is_part > most_parts || held_ns / whole_ns < PARTS_SHARE) {
		add_cause(search, branch, branch->all_ns[search->kind], false);
		return;
	}
	if (own_is_part)
		add_cause(search, branch, own_ns, true);
	for (child = branch->child; child; child = child->sibling) {
		struct pair ns = child->all_ns[search->kind];

		if (is_part(search, ns, whole_ns))
			narrow_down(search, child, callees + own_is_part > 1 ? pair_extra(ns) : whole_ns);
	}
}

/* With nothing to compare with, every path would be one. */
static bool is_detour(const struct search *search, const struct branch *branch)
{
	const double *calls = branch->calls.in;

	return search->top->outer_calls.in[SET_BASE] &&
	       fmax(calls[SET_BASE], calls[SET_OTHER]) >
	       DETOUR_FACTOR * fmin(calls[SET_BASE], calls[SET_OTHER]);
}

/* Adds the causes from @branch down, and returns the time that is in none of them. */
static struct pair gather(const struct search *search, const struct branch *branch)
{
	struct pair ns = branch->all_ns[search->kind];
	size_t found = search->causes->count;
	bool is_rest;

	if (is_detour(search, branch)) {
		struct search inside = *search;

		if (fabs(pair_extra(ns)) < search->least_ns)
			return ns;
		inside.detour = branch;
		narrow_down(&inside, branch, pair_extra(ns));
		return (struct pair){};
	}
	ns = branch->own_ns[search->kind];
	for (const struct branch *child = branch->child; child; child = child->sibling)
		pair_add(&ns, gather(search, child));
	is_rest = search->causes->count > found;
	if (fabs(pair_extra(ns)) < search->least_ns * (is_rest ? REST_FACTOR : 1))
		return ns;
	add_cause(search, branch, ns, is_rest);
	return (struct pair){};
}

struct causes contrast_causes(struct contrast *contrast)
{
	struct causes causes = {};
	struct branch *top;

	vec_for_each(top, &contrast->branches) {
		struct search search = { &causes, top };
		struct pair wall;

		if (top->node.parent)
			continue;
		top->outer_calls = top->calls;
		search.least_ns = LEAST_SHARE * take_means(top, top->outer_calls);
		if (!top->outer_calls.in[SET_OTHER])
			continue;
		wall = branch_wall_ns(top);
		search.least_ns = fmax(fmax(search.least_ns, 1),
				       LEAST_WALL_SHARE * fmax(wall.in[SET_BASE], wall.in[SET_OTHER]));
		for (search.kind = 0; search.kind < KINDS; search.kind++)
			gather(&search, top);
	}
	return causes;
}
