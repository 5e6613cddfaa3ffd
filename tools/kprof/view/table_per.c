// SPDX-License-Identifier: GPL-2.0
/* Divides a table's sums, for --per. */
#include <ctype.h>

#include "view/table.h"

/* Whether the column grows with the work done, unlike a name, a percentile or an extreme. */
static bool is_sum(const struct column *column)
{
	static const char *const labels[] = {
		"id", "parent", "depth", "instance", "pid", "exited", "functions", "line", "per_call_ns",
	};
	const char *key = column->key;

	if (!key || (column->kind != CELL_COUNT && column->kind != CELL_TIME &&
		     column->kind != CELL_BYTES))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		if (streq(key, labels[i]))
			return false;
	}
	return !(key[0] == 'p' && isdigit((unsigned char)key[1])) && !starts_with(key, "min_") &&
	       !starts_with(key, "max_") && !strstr(key, "_peak_") && !strstr(key, "_largest_");
}

void table_divide(struct table *table, u64 divisor)
{
	size_t size = table->width * sizeof(*table->columns);
	struct column *columns = memcpy(arena_alloc(&table->arena, size), table->columns, size);
	union cell *row;

	table->columns = columns;
	for (size_t i = 0; i < table->width; i++) {
		if (!is_sum(&columns[i]))
			continue;
		columns[i].kind = columns[i].kind == CELL_TIME ? CELL_MEAN_TIME :
				  columns[i].kind == CELL_BYTES ? CELL_MEAN_BYTES : CELL_SHARE;
		vec_for_each(row, &table->rows)
			row[i].real = (double)row[i].number / divisor;
	}
}
