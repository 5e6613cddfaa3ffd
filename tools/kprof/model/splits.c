// SPDX-License-Identifier: GPL-2.0
#include "lib/escape.h"
#include "lib/near.h"
#include "model/ranges.h"
#include "model/splits.h"

void splits_complete(struct profile *profile)
{
	struct profile values = { .metrics.at = profile->metrics.at,
				  .metrics.count = profile->metrics.count };
	struct split_node *part;
	struct split *split;

	vec_for_each(split, &profile->splits) {
		const struct function *whole = split->function;
		struct function *figures = &split->figures;

		figures->name = whole->name;
		figures->module = whole->module;
		figures->instance = whole->instance;
		figures->label = whole->label;
		figures->full_label = whole->full_label;
		figures->exit = whole->exit;
		figures->reason = whole->reason;
		figures->hooked = whole->hooked;
		figures->partial = whole->partial;
		figures->index = split->index;
		figures->calls_made = 0;
		vec_push(&values.functions, figures);
	}
	vec_for_each(part, &profile->split_nodes) {
		u64 *made = &part->split->figures.calls_made;

		if (part->node->parent && part->node->parent->function == part->split->function)
			*made = sat_add(*made, part->times.calls);
	}
	profile_derive_ranges(&values);
	free(values.functions.at);
}

u64 splits_missing_calls(const struct profile *profile, const struct function *function)
{
	u64 missing = function->times.calls;
	const struct split *split;

	vec_for_each(split, &profile->splits) {
		if (split->function == function)
			missing = sat_sub(missing, split->figures.times.calls);
	}
	return missing;
}

static bool has_value(const struct split *split, const char *text)
{
	return streq(split->value, text) || streq(split_value(split), text);
}

static bool is_meant(const struct split *split, const char *text)
{
	size_t length = strlen(split->function->name);

	return has_value(split, text) ||
	       (starts_with(text, split->function->name) && text[length] == '=' &&
		has_value(split, text + length + 1));
}

struct split *splits_choose(const struct profile *profile, const char *text)
{
	struct split *split, *found = NULL;
	struct near near = { text };
	char *names;

	vec_for_each(split, &profile->splits) {
		near_offer(&near, split_value(split));
		if (!is_meant(split, text))
			continue;
		if (found) {
			fail("both %s:%s and %s:%s have the value %s%s", found->function->name, found->key,
			     split->function->name, split->key, text,
			     found->function == split->function ? "" : ". Write --value FUNC=VALUE");
			return NULL;
		}
		found = split;
	}
	if (found)
		return found;
	names = near_names(&near);
	fail("%s has no value %s. %s%s", profile->source, text,
	     near.count ? "Near values: " : "kprof report --split lists them", names);
	free(names);
	return NULL;
}

void splits_narrow_tree(struct profile *profile, const struct split *split)
{
	bool *inside = xcalloc(profile->nodes.count, sizeof(*inside));
	struct split_node *part;
	struct node *node;

	vec_for_each(node, &profile->nodes)
		node->times = (struct times){};
	vec_for_each(part, &profile->split_nodes) {
		if (part->split != split)
			continue;
		times_add(&part->node->times, &part->times);
		inside[part->node->index] = true;
	}
	/* The callers of the split function get the times that they spent in these calls. */
	for (size_t i = profile->nodes.count; i--;) {
		struct times inclusive = profile->nodes.at[i]->times;

		node = profile->nodes.at[i]->parent;
		inclusive.calls = 0;
		inclusive.self_ns = 0;
		if (node && !inside[node->index])
			times_add(&node->times, &inclusive);
	}
	profile->sites.count = 0;
	profile_derive_ranges(profile);
	free(inside);
}

char *splits_describe_setting(const char *setting)
{
	char *copy = xstrdup(setting), *rest = copy, *text = xstrdup(""), *field;

	while ((field = strsep(&rest, "; \t\r\n,"))) {
		if (starts_with(field, "function="))
			xappendf(&text, "%s%s", *text ? " " : "", field + strlen("function="));
		else if (starts_with(field, "key=") && unescape(field))
			xappendf(&text, ":%s", field + strlen("key="));
	}
	free(copy);
	if (*text)
		return text;
	/* Such as "mixed", after a merge. */
	free(text);
	return xstrdup(setting);
}
