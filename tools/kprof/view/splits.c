// SPDX-License-Identifier: GPL-2.0
#include "lib/errnos.h"
#include "model/naming.h"
#include "model/splits.h"
#include "view/source.h"
#include "view/values.h"
#include "view/views.h"

/* These follow the columns of a function. */
static const struct column value_columns[] = {
	{ "key", "key", CELL_TEXT },
	{ "value", NULL, CELL_TEXT },
	{ "kind", NULL, CELL_TEXT },
	{ "number", NULL, CELL_NUMERAL },
	{ NULL, "value", CELL_TEXT },
};

/* The digits that the value of a number, an enum or a range begins with; else "". */
static const char *number_of(struct arena *arena, const struct split *split)
{
	const char *value = split->value;

	if (streq(split->kind, "text") || streq(split->kind, "cut") ||
	    !strspn(value + (*value == '-'), "0123456789"))
		return "";
	return *value == '-' ? arena_printf(arena, "%lld", strtoll(value, NULL, 10)) :
			       arena_printf(arena, "%llu", strtoull(value, NULL, 10));
}

/* For people. Text has quotes, so that none can pass for a number or for [other]. */
static const char *shown_value(struct arena *arena, const struct split *split)
{
	long long number = strtoll(split->value, NULL, 10);

	if (streq(split->kind, "text") || streq(split->kind, "cut"))
		return arena_printf(arena, "\"%s\"", split->value);
	if (streq(split->kind, "opaque"))
		return arena_printf(arena, "%s (opaque)", split->value);
	if (split->by_result && !*split->symbol && number < 0 && number >= -MAX_ERRNO &&
	    *errno_name(-number).text == 'E')
		return arena_printf(arena, "%s (%s)", split->value, errno_name(-number).text);
	return split_value(split);
}

/* By function and key. Then ranges rise, and other values go by their wall time. */
static int compare_splits(const void *left, const void *right)
{
	const struct split *a = *(struct split **)left, *b = *(struct split **)right;
	bool a_range = streq(a->kind, "range"), b_range = streq(b->kind, "range");
	int order = strcmp(a->function->full_label, b->function->full_label) ?:
		    strcmp(a->key, b->key) ?: b_range - a_range;

	if (!order && a_range)
		order = compare_u64(strtoull(a->value, NULL, 10), strtoull(b->value, NULL, 10));
	return order ?:
	       compare_u64(times_wall_ns(&b->figures.times), times_wall_ns(&a->figures.times)) ?:
	       compare_u64(a->index, b->index);
}

struct splits {
	struct split **at;
	size_t count, room;
};

/* Those that had calls, in order. Free the vector. */
static struct splits sorted_splits(const struct profile *profile, const struct split *chosen)
{
	struct splits splits = {};
	struct split *split;

	vec_for_each(split, &profile->splits) {
		if (split->figures.times.calls && (!chosen || split == chosen))
			vec_push(&splits, split);
	}
	vec_sort(&splits, compare_splits);
	return splits;
}

struct table view_splits(const struct profile *profile, const struct split *chosen)
{
	struct splits splits = sorted_splits(profile, chosen);
	struct table table, figures = view_function_columns();
	struct column *columns;
	struct split *split;

	table = (struct table){ "splits", .width = figures.width + ARRAY_SIZE(value_columns),
				.hidden = figures.hidden };
	columns = arena_alloc(&table.arena, table.width * sizeof(*columns));
	memcpy(columns, figures.columns, figures.width * sizeof(*columns));
	memcpy(columns + figures.width, value_columns, sizeof(value_columns));
	table.columns = columns;

	vec_for_each(split, &splits) {
		const union cell own[ARRAY_SIZE(value_columns)] = {
			TEXT(split->key), TEXT(split_value(split)),
			TEXT(*split->symbol ? "enum" : split->kind),
			TEXT(number_of(&table.arena, split)), TEXT(shown_value(&table.arena, split)),
		};
		struct function function = split->figures;
		union cell cells[MAX_COLUMNS];

		function.source = split->function->source;
		view_add_function(&figures, &function, split->function->times.self_ns,
				  profile_number(profile, "noise_floor_ns"));
		memcpy(cells, figures.rows.at[split_i], figures.width * sizeof(*cells));
		memcpy(cells + figures.width, own, sizeof(own));
		table_add_row(&table, cells, table.width);
		table.rows.at[split_i][table.width + EXTRA_BLANKS] =
			figures.rows.at[split_i][figures.width + EXTRA_BLANKS];
	}
	table_free(&figures);
	free(splits.at);
	table_hide(&table, "source");
	return table;
}

void print_splits(struct page *page, const struct profile *profile, struct table *table)
{
	bool *seen = xcalloc(profile->functions.count, sizeof(*seen));
	const struct split *split;

	page_table(page, table);
	if (!table->rows.count)
		page_remark(page, "No call of a split function has returned.");
	vec_for_each(split, &profile->splits) {
		const struct function *function = split->function;
		u64 missing = seen[function->index] ? 0 : splits_missing_calls(profile, function);

		seen[function->index] = true;
		if (missing)
			page_remark(page, "%llu of the %llu calls of %s are in no row: they began before the split or the reset, never returned, or found no path free.",
				    missing, function->times.calls, function->full_label);
		if (streq(split->kind, "other") && split->figures.times.calls)
			page_remark(page, "%s:%s had too many values, so [other] has the later ones. Try log2() or --when.",
				    function->name, split->key);
	}
	explain_marks(page, table);
	free(seen);
}

int print_split_histograms(struct page *page, struct profile *profile, const char *name,
			   const struct split *chosen)
{
	struct splits splits = sorted_splits(profile, chosen);
	struct profile values = *profile;
	struct split *split;
	int status;

	/* print_histograms() takes every function of that name, so let each value be one. */
	memset(&values.functions, 0, sizeof(values.functions));
	vec_for_each(split, &splits) {
		struct function *figures = &split->figures;

		if (!function_is_named(split->function, name))
			continue;
		figures->name = name;
		figures->label = arena_printf(&profile->arena, "%s:%s=%s", split->function->label,
					      split->key, split_value(split));
		figures->full_label = arena_printf(&profile->arena, "%s with %s %s",
						   split->function->full_label, split->key,
						   shown_value(&profile->arena, split));
		figures->index = values.functions.count;
		vec_push(&values.functions, figures);
	}
	if (values.functions.count)
		status = print_histograms(page, &values, name);
	else
		status = fail("%s has no call of %s with %s value", profile->source, name,
			      chosen ? "that" : "a");
	free(values.functions.at);
	free(splits.at);
	return status;
}
