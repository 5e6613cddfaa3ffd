// SPDX-License-Identifier: GPL-2.0
#include "lib/numeral.h"
#include "model/match.h"

static u64 node_number(const struct node *node)
{
	return node ? node->index + 1ULL : 0;
}

void **function_slot(struct map *map, const struct function *function)
{
	return map_slot_text(map, function->instance << 1 | !!function->scope, function->name,
			     function->module);
}

/* In another build, the same offset may be another line. */
void **site_slot(struct map *map, const struct site *site)
{
	char *rest = xasprintf("%s %s %s %s", site->module, site->build, site->kept_by, site->via);
	void **slot = map_slot_text(map, node_number(site->node) << 32 | site->counter->index,
				    site->at, rest);

	free(rest);
	return slot;
}

void **node_slot(struct map *map, const struct node *node)
{
	u64 number = node_number(node->parent) << 32;

	if (node->function)
		return map_slot_text(map, number | (node->function->index + 1), "", "");
	return map_slot_text(map, number, node->name, "");
}

void **error_slot(struct map *map, const struct error *error)
{
	return map_slot_text(map, node_number(error->node) << 32 | (error->from ? error->from->index + 1 : 0),
			     format_number(error->number).text, error->at_once ? "at once" : "");
}

void **split_slot(struct map *map, const struct split *split)
{
	char *kind_and_key = xasprintf("%s %s", split->kind, split->key);
	void **slot = map_slot_text(map, split->function->index, kind_and_key, split->value);

	free(kind_and_key);
	return slot;
}

void **split_node_slot(struct map *map, const struct split_node *part)
{
	return map_slot(map, node_number(part->node) << 32 | part->split->index);
}

struct function **profile_match_functions(const struct profile *profile,
					  const struct profile *other)
{
	struct function **matches = xcalloc(profile->functions.count, sizeof(*matches));
	struct function *function;
	struct map map = {};

	vec_for_each(function, &other->functions)
		*function_slot(&map, function) = function;
	vec_for_each(function, &profile->functions)
		matches[function->index] = *function_slot(&map, function);
	map_free(&map);
	return matches;
}

struct node **profile_match_nodes(const struct profile *profile, const struct profile *other)
{
	struct function **functions = profile_match_functions(profile, other);
	struct node **matches = xcalloc(profile->nodes.count, sizeof(*matches));
	struct map map = {};
	struct node *node;

	vec_for_each(node, &other->nodes)
		*node_slot(&map, node) = node;
	vec_for_each(node, &profile->nodes) {
		struct node key = {
			.parent = node->parent ? matches[node->parent->index] : NULL,
			.function = node->function ? functions[node->function->index] : NULL,
			.name = node->name,
		};

		if (!key.parent == !node->parent && !key.function == !node->function)
			matches[node->index] = *node_slot(&map, &key);
	}
	map_free(&map);
	free(functions);
	return matches;
}
