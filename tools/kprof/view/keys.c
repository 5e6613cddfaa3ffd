// SPDX-License-Identifier: GPL-2.0
#include "lib/map.h"
#include "lib/options.h"
#include "model/value.h"
#include "view/keys.h"

/* Only functions have a histogram and extremes, so a node gets those of all its function's paths. */
static const struct percentile {
	const char *key, *title;
	double percent;
} percentiles[] = {
	{ "p50_ns", "p50(all paths)", 50 },
	{ "p90_ns", "p90(all paths)", 90 },
	{ "p99_ns", "p99(all paths)", 99 },
	{ "p999_ns", "p999(all paths)", 99.9 },
	{ "max_ns", "max(all paths)", 100 },
};

static const struct value *find_value(struct profile *profile, const char *name)
{
	for (const struct value *value = value_list(profile); value->name; value++) {
		if (key_matches(value->name, name))
			return value;
	}
	return NULL;
}

static struct column column_of(const struct value *value)
{
	enum cell_kind kind = streq(value->unit, "bytes") ? CELL_BYTES : CELL_COUNT;

	return (struct column){ value->name, value->name, streq(value->unit, "ns") ? CELL_TIME : kind };
}

/* With @deferred, a subtree also has the work that was deferred from it. */
static u64 *with_subtrees(const struct value *value, const struct profile *profile, bool deferred)
{
	u64 *sums = value_of_nodes(value, profile);

	for (size_t i = profile->nodes.count; i--;) {
		const struct node *node = profile->nodes.at[i];
		const struct node *parent = deferred ? node_above(node) : node->parent;

		if (parent)
			sums[parent->index] = sat_add(sums[parent->index], sums[i]);
	}
	return sums;
}

static u64 figure_of_one_call(const struct node *node, const struct percentile *percentile)
{
	if (!node->function)
		return 0;
	if (!percentile)
		return node->times.calls ? node->times.total_ns / node->times.calls : 0;
	return percentile->percent == 100 ? node->function->max_ns :
					    function_percentile(node->function, percentile->percent);
}

struct tree_key tree_key_find(struct profile *profile, const char *name)
{
	const struct value *value = find_value(profile, key_matches("total_ns", name) ? "self" : name);
	const struct percentile *percentile = NULL;
	struct tree_key key = {};
	struct node *node;

	if (streq(name, "name") || streq(name, "function"))
		return key;
	if (value) {
		key.weights = with_subtrees(value, profile, true);
		key.order = key.weights;
		if (value->counter || value->has_wakers)
			key.column = column_of(value);
		return key;
	}
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++) {
		if (key_matches(percentiles[i].key, name))
			percentile = &percentiles[i];
	}
	if (!percentile && !key_matches("per_call_ns", name))
		usage_error("cannot sort the tree by %s; try total, calls, per_call, p99, max, sleep, wait, irq, name or a counter",
			    name);
	key.column = percentile ? (struct column){ percentile->key, percentile->title, CELL_TIME } :
				  (struct column){ "per_call_ns", "per call", CELL_TIME };
	key.weights = with_subtrees(find_value(profile, "self"), profile, true);
	key.order = xcalloc(profile->nodes.count, sizeof(*key.order));
	vec_for_each(node, &profile->nodes)
		key.order[node->index] = figure_of_one_call(node, percentile);
	return key;
}

static u64 figure_of_node(const struct table *table, const union cell *row, void *order)
{
	return ((u64 *)order)[row[table_column(table, "id")].number - 1];
}

/* The column with no title has the marks, which stand just before the names. */
static void insert(struct table *table, struct column column,
		   u64 (*figure)(const struct table *, const union cell *, void *), void *data)
{
	if (column.key && table_column(table, column.key) < 0)
		table_insert_column(table, table_column(table, ""), column, figure, data);
}

void tree_key_show(const struct tree_key *key, struct table *tree)
{
	insert(tree, key->column, figure_of_node, key->order);
}

void tree_key_free(struct tree_key *key)
{
	if (key->order != key->weights)
		free(key->order);
	free(key->weights);
}

static u64 figure_of_function(const struct table *table, const union cell *row, void *by_label)
{
	return *(u64 *)map_get_text(by_label, 0, row[table_column(table, "label")].text, "");
}

static bool is_outermost(const struct node *node)
{
	for (const struct node *outer = node->parent; outer; outer = outer->parent) {
		if (outer->function == node->function)
			return false;
	}
	return true;
}

void functions_show_counter(struct table *table, struct profile *profile, const char *name)
{
	const struct value *value = find_value(profile, name);
	struct function *function;
	struct map by_label = {};
	u64 *of_nodes, *sums;
	struct node *node;

	if (!value || !value->counter || table_column(table, name) >= 0)
		return;
	of_nodes = with_subtrees(value, profile, false);
	sums = xcalloc(profile->functions.count, sizeof(*sums));
	vec_for_each(node, &profile->nodes) {
		if (node->function && of_nodes[node->index] && is_outermost(node))
			sums[node->function->index] = sat_add(sums[node->function->index],
							      of_nodes[node->index]);
	}
	vec_for_each(function, &profile->functions)
		*map_slot_text(&by_label, 0, function->label, "") = &sums[function->index];
	insert(table, column_of(value), figure_of_function, &by_label);
	map_free(&by_label);
	free(sums);
	free(of_nodes);
}
