// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <math.h>

#include "lib/options.h"
#include "lib/text.h"
#include "view/table.h"

#define MAX_COLUMNS 64
/* A longer text pushes its own row out of line, and not the whole table. */
#define MAX_PADDING 48
#define MAX_INDENT 128

#define for_each_column(column, i, table)				\
	for (size_t i = 0; i < (table)->width && ((column) = &(table)->columns[i]); i++)

void table_add_row(struct table *table, const union cell *cells, size_t count)
{
	size_t size = count * sizeof(*cells);
	union cell *row = arena_alloc(&table->arena, size + sizeof(*cells));

	assert(count == table->width && count <= MAX_COLUMNS);
	memcpy(row, cells, size);
	/* A hidden cell with the row's place keeps sorting stable. */
	row[count].number = table->rows.count;
	vec_push(&table->rows, row);
}

const char *table_keep(struct table *table, const char *text)
{
	return arena_strdup(&table->arena, text);
}

void table_free(struct table *table)
{
	free(table->rows.at);
	arena_free(&table->arena);
}

static bool same_but_for_ns(const char *a, const char *b)
{
	while (*a && *a == *b) {
		a++;
		b++;
	}
	return (!*a && (!*b || streq(b, "_ns"))) || (!*b && streq(a, "_ns"));
}

int table_column(const struct table *table, const char *name)
{
	const struct column *column;

	for_each_column(column, i, table) {
		if (column->key && same_but_for_ns(column->key, name))
			return i;
	}
	for_each_column(column, i, table) {
		if (column->title && streq(column->title, name))
			return i;
	}
	return -1;
}

void table_hide(struct table *table, const char *name)
{
	int column = table_column(table, name);

	assert(column >= 0);
	table->hidden |= 1ULL << column;
}

struct order {
	size_t column, width;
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
	int result;

	if (order->kind < CELL_MEAN_TIME)
		result = compare_u64(y.number, x.number);
	else if (order->kind < CELL_TEXT)
		result = compare_reals(y.real, x.real);
	else if (order->kind == CELL_NUMERAL)
		result = compare_reals(atof(y.text), atof(x.text));
	else if (order->kind == CELL_TEXT)
		result = strcmp(x.text, y.text);
	else
		result = compare_u64(x.node ? x.node->index + 1 : 0, y.node ? y.node->index + 1 : 0);
	return result ?: compare_u64(first[order->width].number, second[order->width].number);
}

void table_sort(struct table *table, int column)
{
	struct order order = { column, table->width, table->columns[column].kind };

	if (table->rows.count)
		qsort_r(table->rows.at, table->rows.count, sizeof(*table->rows.at), compare_rows,
			&order);
	for (size_t i = 0; i < table->rows.count; i++)
		table->rows.at[i][table->width].number = i;
}

void table_sort_by(struct table *table, const char *name)
{
	int index = table_column(table, name);
	const struct column *column;
	const char *keys = "";

	if (index >= 0) {
		table_sort(table, index);
		return;
	}
	for_each_column(column, i, table) {
		if (column->key)
			keys = format("%s %s", keys, column->key);
	}
	usage_error("cannot sort by %s; the keys are%s", name, keys);
}

static const char *cell_for_people(enum cell_kind kind, union cell cell)
{
	if (kind >= CELL_MEAN_TIME && kind < CELL_TEXT && !isfinite(cell.real))
		return "-";
	switch (kind) {
	case CELL_COUNT:
		return format_number(cell.number);
	case CELL_TIME:
		return format_time(cell.number);
	case CELL_BYTES:
		return format_bytes(cell.number);
	case CELL_FLAG:
		return cell.number ? "yes" : "no";
	case CELL_MEAN_TIME:
		return format_time(cell.real);
	case CELL_RATE:
		return format_count(cell.real);
	case CELL_PERCENT:
		return format("%.1f%%", cell.real);
	case CELL_CHANGE:
		return format("%+.1f%%", cell.real);
	case CELL_TEXT:
	case CELL_NUMERAL:
		return printable(cell.text);
	default:
		return "";
	}
}

/* Columns as wide as their widest cell, but times all alike. */
static int column_width(const struct table *table, size_t index, size_t rows)
{
	const struct column *column = &table->columns[index];
	int width = strlen(column->title);
	u64 greatest = 0;

	if (column->kind == CELL_COUNT || column->kind == CELL_TIME) {
		for (size_t i = 0; i < rows; i++)
			greatest = max_u64(greatest, table->rows.at[i][index].number);
		width = max_u64(width, strlen(cell_for_people(column->kind,
							      (union cell)NUMBER(greatest))));
		return column->kind == CELL_TIME && greatest ? (int)max_u64(width, 7) : width;
	}
	for (size_t i = 0; i < rows && width < MAX_PADDING; i++)
		width = max_u64(width, text_width(cell_for_people(column->kind,
								  table->rows.at[i][index])));
	return min_u64(width, MAX_PADDING);
}

/* Spaces are held back until text follows, so that no line ends in them. */
static void put_cell(FILE *out, int *spaces, const char *text, int width, bool left)
{
	int padding = width ? sat_sub(width, text_width(text)) : 0;

	if (!left)
		*spaces += padding;
	if (*text) {
		for (; *spaces; --*spaces)
			putc_unlocked(' ', out);
		fputs_unlocked(text, out);
	}
	*spaces += (left ? padding : 0) + 2;
}

static void put_path(FILE *out, const struct node *node, enum style style)
{
	static const struct node *path[DUMP_MAX_DEPTH];
	u32 depth = node_path(node, path);
	size_t size = 1;
	char *joined, *end;

	if (style == STYLE_TEXT) {
		fputs(depth ? "\n      " : "\n      (outside any hooked call)", out);
		for (u32 i = 0; i < depth; i++)
			fprintf(out, "%s%s", i ? " > " : "", printable(node_label(path[i])));
	} else if (style == STYLE_JSON) {
		putc('[', out);
		for (u32 i = 0; i < depth; i++) {
			fputs(i ? ", " : "", out);
			put_json(out, node_label(path[i]));
		}
		putc(']', out);
	} else {
		for (u32 i = 0; i < depth; i++)
			size += strlen(node_label(path[i])) + 1;
		joined = xzalloc(size);
		end = joined;
		for (u32 i = 0; i < depth; i++)
			end = stpcpy(stpcpy(end, i ? ";" : ""), node_label(path[i]));
		put_csv(out, joined);
		free(joined);
	}
}

/* @widths is negative for the columns to leave out. A NULL @row is the titles. */
static void print_text_row(const struct table *table, FILE *out, const int *widths,
			   const union cell *row)
{
	const struct column *column;
	int spaces = 0;

	for_each_column(column, i, table) {
		if (widths[i] < 0)
			continue;
		if (column->kind == CELL_INDENT)
			spaces += row ? 2 * min_u64(row[i].number, MAX_INDENT) : 0;
		else if (column->kind != CELL_PATH)
			put_cell(out, &spaces,
				 row ? cell_for_people(column->kind, row[i]) : column->title,
				 widths[i], column->kind == CELL_TEXT);
		else if (row)
			put_path(out, row[i].node, STYLE_TEXT);
	}
	putc('\n', out);
}

static void print_text(const struct table *table, FILE *out, size_t rows)
{
	const struct column *column;
	int widths[MAX_COLUMNS];
	bool last = true;

	for (size_t i = table->width; i--;) {
		column = &table->columns[i];
		widths[i] = 0;
		if (!column->title || table->hidden >> i & 1) {
			widths[i] = -1;
		} else if (column->kind != CELL_PATH && column->kind != CELL_INDENT) {
			if (!last || column->kind != CELL_TEXT)
				widths[i] = column_width(table, i, rows);
			/* A column of marks, when there are none. */
			if (!widths[i] && !last)
				widths[i] = -1;
			last = false;
		}
	}
	print_text_row(table, out, widths, NULL);
	for (size_t i = 0; i < rows; i++)
		print_text_row(table, out, widths, table->rows.at[i]);
	if (rows < table->rows.count)
		fprintf(out, "(%zu more)\n", table->rows.count - rows);
}

static void put_for_programs(FILE *out, enum style style, enum cell_kind kind, union cell cell)
{
	const char *none = style == STYLE_JSON ? "null" : "";

	if (kind == CELL_FLAG && style == STYLE_JSON)
		fputs(cell.number ? "true" : "false", out);
	else if (kind < CELL_MEAN_TIME)
		fputs_unlocked(format_number(cell.number), out);
	else if (kind < CELL_TEXT)
		fputs(isfinite(cell.real) ? format("%.12g", cell.real) : none, out);
	else if (kind == CELL_NUMERAL)
		fputs(*cell.text ? cell.text : none, out);
	else if (kind == CELL_PATH)
		put_path(out, cell.node, style);
	else if (style == STYLE_JSON)
		put_json(out, cell.text);
	else
		put_csv(out, cell.text);
}

/* A NULL @row is CSV's header. */
static void print_data_row(const struct table *table, FILE *out, enum style style,
			   const union cell *row)
{
	const struct column *column;
	const char *separator = "";

	for_each_column(column, i, table) {
		if (!column->key)
			continue;
		fputs_unlocked(separator, out);
		separator = style == STYLE_JSON ? ", " : ",";
		if (style == STYLE_JSON) {
			putc_unlocked('"', out);
			fputs_unlocked(column->key, out);
			fputs_unlocked("\": ", out);
		}
		if (row)
			put_for_programs(out, style, column->kind, row[i]);
		else
			fputs(column->key, out);
	}
}

void table_print(const struct table *table, FILE *out, enum style style, u64 limit)
{
	size_t rows = min_u64(limit ?: U64_MAX, table->rows.count);

	if (style == STYLE_TEXT) {
		print_text(table, out, rows);
	} else if (style == STYLE_CSV) {
		for (size_t i = 0; i <= rows; i++) {
			print_data_row(table, out, style, i ? table->rows.at[i - 1] : NULL);
			putc('\n', out);
		}
	} else {
		fprintf(out, "\"%s\": [", table->name);
		for (size_t i = 0; i < rows; i++) {
			fputs(i ? ",\n{" : "\n{", out);
			print_data_row(table, out, style, table->rows.at[i]);
			putc('}', out);
		}
		fputs("\n]", out);
	}
}
