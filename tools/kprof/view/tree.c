// SPDX-License-Identifier: GPL-2.0
/* Tables drawn from the call tree. */
#include "lib/map.h"
#include "model/deferred.h"
#include "model/ranges.h"
#include "view/keys.h"
#include "view/views.h"

static const struct column tree_columns[] = {
	{ "id", NULL, CELL_COUNT },
	{ "parent", NULL, CELL_COUNT },
	{ "depth", NULL, CELL_COUNT },
	{ "name", NULL, CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ "label", NULL, CELL_TEXT },
	{ "calls", "calls", CELL_COUNT },
	{ "total_ns", "total", CELL_TIME },
	{ "self_ns", "self", CELL_TIME },
	{ "sleep_ns", "sleep", CELL_TIME },
	{ "wait_ns", "wait", CELL_TIME },
	{ "irq_ns", "irq", CELL_TIME },
	{ "overhead_ns", NULL, CELL_TIME },
	{ "total_low_ns", "total from", CELL_TIME },
	{ "total_high_ns", "to", CELL_TIME },
	{ "estimated", NULL, CELL_FLAG },
	{ "deferred_ns", "deferred", CELL_TIME },
	{ "deferred", NULL, CELL_FLAG },
	{ "callback", NULL, CELL_TEXT },
	{ NULL, "", CELL_TEXT },
	{ NULL, " ", CELL_INDENT },
	{ NULL, "function", CELL_TEXT },
};

/*
 * The arrays are by node index. @order is what to sort by, and @weights what --min takes a share
 * of. @first and @next link the nodes that are shown right below one; the
 * last entry of @first is for the top level.
 */
struct layout {
	struct table table;
	const struct tree_options *options;
	struct node **first, **next;
	u64 *order, *weights, *deferred_ns, least_weight, noise_floor_ns;
	bool estimated;
};

static int compare_nodes(const void *a, const void *b, void *context)
{
	const struct node *x = *(struct node **)a, *y = *(struct node **)b;
	const u64 *weights = context;

	return (weights ? compare_u64(weights[y->index], weights[x->index]) : 0) ?:
	       strcmp(node_label(x), node_label(y));
}

static const char *node_marks(const struct node *node, u64 noise_floor_ns)
{
	struct function alone = { .times = node->times };

	if (!node->function || function_lacks_times(node->function))
		return "";
	alone.partial = node->function->partial;
	for (struct node *child = node->child; child; child = child->sibling)
		alone.calls_made = sat_add(alone.calls_made, child->times.calls);
	return function_marks(&alone, noise_floor_ns);
}

static void add_node(struct layout *layout, const struct node *node)
{
	const char *callback = node->parent ? node->parent->callback : "";
	const struct function *function = node->function;
	const struct node *above = node_above(node);
	const char *label = node_full_label(node);
	const struct times *t = &node->times;

	if (*callback)
		label = arena_printf(&layout->table.arena, "%s %s", label, callback);
	table_add(&layout->table, NUMBER(node->index + 1),
		  NUMBER(above ? above->index + 1 : 0), NUMBER(node->length),
		  TEXT(function ? function->name : node->name),
		  TEXT(function ? function->module : ""), TEXT(node_label(node)),
		  NUMBER(t->calls), NUMBER(t->total_ns), NUMBER(t->self_ns), NUMBER(t->sleep_ns),
		  NUMBER(t->wait_ns), NUMBER(times_irq_ns(t)), NUMBER(t->overhead_ns),
		  NUMBER(range_low(t->total_ns, t->range)), NUMBER(range_high(t->total_ns, t->range)),
		  NUMBER(layout->estimated), NUMBER(layout->deferred_ns[node->index]),
		  NUMBER(node_is_deferred(node)), TEXT(callback),
		  TEXT(node_marks(node, layout->noise_floor_ns)), NUMBER(node->length - 1), TEXT(label));
	if (function && function_lacks_times(function))
		table_blank_times(&layout->table);
}

/* @busy says which nodes have figures, or a descendant that has. */
static void add_siblings(struct layout *layout, const bool *busy, struct node *first)
{
	VEC(struct node *) nodes = {};
	struct node *node;

	for (node = first; node; node = layout->next[node->index]) {
		if (busy[node->index] &&
		    (!layout->weights || layout->weights[node->index] >= layout->least_weight))
			vec_push(&nodes, node);
	}
	if (nodes.count > 1)
		qsort_r(nodes.at, nodes.count, sizeof(*nodes.at), compare_nodes, layout->order);
	vec_for_each(node, &nodes) {
		add_node(layout, node);
		if (node->length != layout->options->depth)
			add_siblings(layout, busy, layout->first[node->index]);
	}
	free(nodes.at);
}

/* The sum of @weights, which include their subtrees, over the roots. */
static u64 whole_weight(const struct profile *profile, const u64 *weights)
{
	u64 whole = 0;

	for (size_t i = 0; weights && i < profile->nodes.count; i++) {
		if (!node_above(profile->nodes.at[i]))
			whole = sat_add(whole, weights[i]);
	}
	return whole;
}

struct table view_tree(struct profile *profile, const struct tree_options *options)
{
	struct layout layout = { TABLE("nodes", tree_columns), options };
	bool *busy = xcalloc(profile->nodes.count, sizeof(*busy));
	struct tree_key key = tree_key_find(profile, options->sort ?: "total");
	u64 deferred_ns = 0;

	layout.first = xcalloc(profile->nodes.count + 1, sizeof(*layout.first));
	layout.next = xcalloc(profile->nodes.count, sizeof(*layout.next));
	layout.deferred_ns = deferred_times(profile);
	layout.order = key.order;
	layout.weights = key.weights;
	layout.least_weight = round_u64(options->least_share * whole_weight(profile, key.weights));
	layout.noise_floor_ns = profile_number(profile, "noise_floor_ns");
	layout.estimated = profile_is_estimated(profile);
	if (layout.estimated)
		view_estimate_all(&layout.table);
	table_hide(&layout.table, "total_low_ns");
	table_hide(&layout.table, "total_high_ns");
	for (size_t i = profile->nodes.count; i--;) {
		struct node *node = profile->nodes.at[i], *above = node_above(node);
		struct node **first = &layout.first[above ? above->index : profile->nodes.count];

		/* The root of deferred work gets no row: its child is shown under its origin. */
		if (node->deferred)
			continue;
		layout.next[i] = *first;
		*first = node;
		deferred_ns |= layout.deferred_ns[i];
		busy[i] |= node->times.calls || node->times.self_ns || times_wall_ns(&node->times);
		if (above)
			busy[above->index] |= busy[i];
	}
	if (!deferred_ns)
		table_hide(&layout.table, "deferred_ns");
	add_siblings(&layout, busy, layout.first[profile->nodes.count]);
	free(layout.first);
	free(layout.next);
	free(layout.deferred_ns);
	tree_key_show(&key, &layout.table);
	tree_key_free(&key);
	free(busy);
	return layout.table;
}

#define RELATIVE_COLUMNS(relative) {					\
	{ "function", "function", CELL_TEXT },				\
	{ "name", NULL, CELL_TEXT },					\
	{ "module", NULL, CELL_TEXT },					\
	{ "label", NULL, CELL_TEXT },					\
	{ "calls", "calls", CELL_COUNT },				\
	{ "total_ns", "total", CELL_TIME },				\
	{ "per_call_ns", "per call", CELL_MEAN_TIME },			\
	{ "self_ns", "self", CELL_TIME },				\
	{ "sleep_ns", "sleep", CELL_TIME },				\
	{ "wait_ns", "wait", CELL_TIME },				\
	{ "irq_ns", "irq", CELL_TIME },					\
	{ "estimated", NULL, CELL_FLAG },				\
	{ NULL, relative, CELL_TEXT },					\
}

static const struct column caller_columns[] = RELATIVE_COLUMNS("caller");
static const struct column callee_columns[] = RELATIVE_COLUMNS("callee");

/* The calls between a chosen function and a relative, which is NULL for none. */
struct edge {
	const struct function *function;
	const struct node *relative;
	struct times times;
};

/*
 * Whether @node is a recursive call whose inclusive times an ancestor already
 * adds: to the same row for @callees, or to any row for callers.
 */
static bool is_nested(const struct node *node, bool callees)
{
	for (const struct node *outer = node->parent; outer; outer = outer->parent) {
		if (outer->function == node->function &&
		    (!callees ||
		     (outer->parent && outer->parent->function == node->parent->function)))
			return true;
	}
	return false;
}

static void add_edge(struct table *table, const struct edge *edge, bool estimated)
{
	const struct node *node = edge->relative;
	const struct function *function = node ? node->function : NULL;
	const struct times *t = &edge->times;

	table_add(table, TEXT(edge->function->label),
		  TEXT(function ? function->name : node ? node->name : ""),
		  TEXT(function ? function->module : ""), TEXT(node ? node_label(node) : ""),
		  NUMBER(t->calls), NUMBER(t->total_ns), REAL(ratio(t->total_ns, t->calls)),
		  NUMBER(t->self_ns), NUMBER(t->sleep_ns), NUMBER(t->wait_ns),
		  NUMBER(times_irq_ns(t)), NUMBER(estimated),
		  TEXT(node ? node_full_label(node) : "(no hooked caller)"));
}

struct table view_relatives(const struct profile *profile, const bool *chosen, bool callees)
{
	struct table table = callees ? TABLE("callees", callee_columns) :
				       TABLE("callers", caller_columns);
	VEC(struct edge *) edges = {};
	bool several = false, estimated = profile_is_estimated(profile);
	struct map map = {};
	struct edge *edge;
	struct node *node;

	vec_for_each(node, &profile->nodes) {
		const struct node *own = callees ? node->parent : node;
		const struct node *relative = callees ? node : node->parent;
		struct times inner = { node->times.calls, node->times.self_ns };
		void **slot;

		if (!own || !own->function || !chosen[own->function->index] ||
		    (!node->times.calls && !node->times.self_ns))
			continue;
		slot = map_slot_text(&map, own->function->index,
				     relative ? node_label(relative) : "", "");
		if (!*slot) {
			*slot = arena_alloc(&table.arena, sizeof(*edge));
			vec_push(&edges, *slot);
		}
		edge = *slot;
		edge->function = own->function;
		edge->relative = relative;
		times_add(&edge->times, is_nested(node, callees) ? &inner : &node->times);
		several |= own->function != edges.at[0]->function;
	}
	vec_for_each(edge, &edges)
		add_edge(&table, edge, estimated);
	if (estimated)
		view_estimate_all(&table);
	if (!several)
		table_hide(&table, "function");
	table_sort_by(&table, "calls");
	map_free(&map);
	free(edges.at);
	return table;
}
