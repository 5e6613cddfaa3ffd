// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <math.h>

#include "lib/options.h"
#include "view/table.h"

void table_add_row(struct table *table, const union cell *cells, size_t count)
{
	size_t size = count * sizeof(*cells);
	union cell *row = arena_alloc(&table->arena, size + EXTRA_CELLS * sizeof(*cells));

	assert(count == table->width && count <= MAX_COLUMNS);
	memcpy(row, cells, size);
	/* qsort_r() is not stable, so an extra cell holds the row's position to break ties. */
	row[count + EXTRA_POSITION].number = table->rows.count;
	vec_push(&table->rows, row);
}

/* Moves the bits from @position on up by one. */
static u64 open_bit(u64 bits, size_t position)
{
	u64 below = (1ULL << position) - 1;

	return (bits & below) | (bits & ~below) << 1;
}

/* Returns a copy of @count items, with a zeroed one at @position. */
static void *open_item(struct arena *arena, const void *items, size_t count, size_t size,
		       size_t position)
{
	char *copy = arena_alloc(arena, (count + 1) * size);

	memcpy(copy, items, position * size);
	memcpy(copy + (position + 1) * size, (const char *)items + position * size,
	       (count - position) * size);
	return copy;
}

void table_insert_column(struct table *table, size_t position, struct column column,
			 u64 (*figure)(const struct table *table, const union cell *row, void *data),
			 void *data)
{
	struct column *columns = open_item(&table->arena, table->columns, table->width,
					   sizeof(*columns), position);

	assert(table->width < MAX_COLUMNS);
	for (size_t i = 0; i < table->rows.count; i++) {
		union cell *row = open_item(&table->arena, table->rows.at[i], table->width + EXTRA_CELLS,
					    sizeof(*row), position);
		u64 *blanks = &row[table->width + 1 + EXTRA_BLANKS].number;

		row[position].number = figure(table, table->rows.at[i], data);
		*blanks = open_bit(*blanks, position);
		table->rows.at[i] = row;
	}
	columns[position] = column;
	table->columns = columns;
	table->width++;
	table->hidden = open_bit(table->hidden, position);
	table->estimated = open_bit(table->estimated, position);
}

const char *table_keep(struct table *table, const char *text)
{
	return arena_strdup(&table->arena, text);
}

struct table *table_nest(struct table *table, struct table inner)
{
	struct table *kept = arena_alloc(&table->arena, sizeof(*kept));

	*kept = inner;
	vec_push(&table->nested, kept);
	return kept;
}

void table_free(struct table *table)
{
	struct table *inner;

	vec_for_each(inner, &table->nested)
		table_free(inner);
	free(table->nested.at);
	free(table->rows.at);
	arena_free(&table->arena);
}

size_t table_rows_shown(const struct table *table, u64 limit)
{
	return min_u64(limit ?: U64_MAX, table->rows.count);
}

bool key_matches(const char *key, const char *name)
{
	return streq(key, name) || (starts_with(key, name) && streq(key + strlen(name), "_ns"));
}

int table_column(const struct table *table, const char *name)
{
	const struct column *column;

	for_each_column(column, i, table) {
		if (column->key &&
		    (key_matches(column->key, name) || key_matches(name, column->key)))
			return i;
	}
	for_each_column(column, i, table) {
		if (column->title && streq(column->title, name))
			return i;
	}
	return -1;
}

static u64 column_bit(const struct table *table, const char *name)
{
	int column = table_column(table, name);

	assert(column >= 0);
	return 1ULL << column;
}

static u64 time_bits(const struct table *table)
{
	const struct column *column;
	u64 bits = 0;

	for_each_column(column, i, table) {
		if (column->kind == CELL_TIME || column->kind == CELL_MEAN_TIME ||
		    column->kind == CELL_PERCENT)
			bits |= 1ULL << i;
	}
	return bits;
}

void table_hide(struct table *table, const char *name)
{
	table->hidden |= column_bit(table, name);
}

void table_show(struct table *table, const char *name)
{
	table->hidden &= ~column_bit(table, name);
}

void table_estimate(struct table *table, const char *name)
{
	table->estimated |= column_bit(table, name);
}

void table_estimate_times(struct table *table)
{
	table->estimated |= time_bits(table);
}

static void blank(struct table *table, u64 bits)
{
	table->rows.at[table->rows.count - 1][table->width + EXTRA_BLANKS].number |= bits;
}

void table_blank(struct table *table, const char *name)
{
	blank(table, column_bit(table, name));
}

void table_blank_times(struct table *table)
{
	blank(table, time_bits(table));
}

struct order {
	const struct table *table;
	size_t column, position;
	enum cell_kind kind;
};

static int compare_reals(double a, double b)
{
	if (isnan(a) || isnan(b))
		return !isnan(a) - !isnan(b);
	return (a > b) - (a < b);
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const union cell *first = *(union cell **)a, *second = *(union cell **)b;
	const struct order *order = context;
	union cell x = first[order->column], y = second[order->column];
	int x_blank = table_is_blank(order->table, first, order->column);
	int y_blank = table_is_blank(order->table, second, order->column), result;

	if (x_blank || y_blank)
		result = x_blank - y_blank;
	else if (order->kind < CELL_MEAN_TIME)
		result = compare_u64(y.number, x.number);
	else if (order->kind < CELL_TEXT)
		result = compare_reals(y.real, x.real);
	else if (order->kind == CELL_NUMERAL)
		result = compare_reals(atof(y.text), atof(x.text));
	else if (order->kind == CELL_TEXT)
		result = strcmp(x.text, y.text);
	else if (order->kind == CELL_INLINERS)
		result = (y.source && y.source->caller) - (x.source && x.source->caller);
	else if (order->kind == CELL_WAKER)
		result = strcmp(x.wait ? x.wait->waker.task : "", y.wait ? y.wait->waker.task : "");
	else if (order->kind == CELL_TABLE)
		result = 0;
	else
		result = compare_u64(x.node ? x.node->index + 1 : 0, y.node ? y.node->index + 1 : 0);
	return result ?: compare_u64(first[order->position].number, second[order->position].number);
}

void table_sort(struct table *table, int column)
{
	struct order order = { table, column, table->width + EXTRA_POSITION,
			       table->columns[column].kind };

	if (table->rows.count)
		qsort_r(table->rows.at, table->rows.count, sizeof(*table->rows.at), compare_rows,
			&order);
	for (size_t i = 0; i < table->rows.count; i++)
		table->rows.at[i][order.position].number = i;
}

void table_sort_by(struct table *table, const char *name)
{
	int index = table_column(table, name);
	const struct column *column;
	char *keys = NULL;

	if (index >= 0) {
		table_sort(table, index);
		return;
	}
	for_each_column(column, i, table) {
		if (column->key)
			xappendf(&keys, " %s", column->key);
	}
	usage_error("cannot sort by %s; the keys are%s", name, keys);
}
