// SPDX-License-Identifier: GPL-2.0
/* A table for programs: the columns that have a key, as CSV or JSON. */
#include <math.h>

#include "lib/escape.h"
#include "lib/numeral.h"
#include "model/waits.h"
#include "view/table.h"

static void put_csv_path(FILE *out, const struct node *node)
{
	const struct node *path[DUMP_MAX_DEPTH];
	u32 depth = node_path(node, path);
	char *joined, *end;
	size_t size = 1;

	for (u32 i = 0; i < depth; i++)
		size += strlen(node_label(path[i])) + 1;
	joined = xzalloc(size);
	end = joined;
	for (u32 i = 0; i < depth; i++)
		end = stpcpy(stpcpy(end, i ? ";" : ""), node_label(path[i]));
	put_csv(out, joined);
	free(joined);
}

static void put_csv_inliners(FILE *out, const struct source *source)
{
	char *joined = NULL;

	while (source && (source = source->caller))
		xappendf(&joined, "%s%s %s:%llu", joined ? ";" : "", source->function, source->file,
			 source->line);
	put_csv(out, joined ?: "");
	free(joined);
}

static void put_csv_waker(FILE *out, const struct wait *wait)
{
	char *waker = wait_describe_waker(wait);

	put_csv(out, waker);
	free(waker);
}

static void put_csv_cell(FILE *out, enum cell_kind kind, union cell cell)
{
	if (kind < CELL_MEAN_TIME)
		fputs_unlocked(format_number(cell.number).text, out);
	else if (kind < CELL_TEXT && isfinite(cell.real))
		fprintf(out, "%.12g", cell.real);
	else if (kind == CELL_TEXT)
		put_csv(out, cell.text);
	else if (kind == CELL_NUMERAL)
		fputs(cell.text, out);
	else if (kind == CELL_PATH)
		put_csv_path(out, cell.node);
	else if (kind == CELL_INLINERS)
		put_csv_inliners(out, cell.source);
	else if (kind == CELL_WAKER && cell.wait)
		put_csv_waker(out, cell.wait);
}

/* With a NULL @row it prints the header. */
static void put_csv_row(FILE *out, const struct table *table, const union cell *row)
{
	const struct column *column;
	const char *separator = "";

	for_each_column(column, i, table) {
		if (!column->key || column->kind == CELL_TABLE)
			continue;
		fputs_unlocked(separator, out);
		separator = ",";
		if (!row)
			fputs(column->key, out);
		else if (!table_is_blank(table, row, i))
			put_csv_cell(out, column->kind, row[i]);
	}
	putc('\n', out);
}

void table_print_csv(const struct table *table, FILE *out, u64 limit)
{
	put_csv_row(out, table, NULL);
	for (size_t i = 0; i < table_rows_shown(table, limit); i++)
		put_csv_row(out, table, table->rows.at[i]);
}

static void put_json_path(struct json *json, const char *key, const struct node *node)
{
	const struct node *path[DUMP_MAX_DEPTH];
	u32 depth = node_path(node, path);

	json_array(json, key, JSON_INLINE);
	for (u32 i = 0; i < depth; i++)
		json_string(json, NULL, node_label(path[i]));
	json_end(json);
}

static void put_json_inliners(struct json *json, const char *key, const struct source *source)
{
	json_array(json, key, JSON_INLINE);
	while (source && (source = source->caller)) {
		json_object(json, NULL, JSON_INLINE);
		json_string(json, "function", source->function);
		json_string(json, "file", source->file);
		json_number(json, "line", source->line);
		json_end(json);
	}
	json_end(json);
}

static void put_json_rows(struct json *json, const char *key, const struct table *table, u64 limit);

static void put_json_cell(struct json *json, const struct column *column, union cell cell)
{
	if (column->kind == CELL_FLAG)
		json_bool(json, column->key, cell.number);
	else if (column->kind < CELL_MEAN_TIME)
		json_number(json, column->key, cell.number);
	else if (column->kind < CELL_TEXT)
		json_real(json, column->key, cell.real);
	else if (column->kind == CELL_TEXT)
		json_string(json, column->key, cell.text);
	else if (column->kind == CELL_NUMERAL)
		json_digits(json, column->key, cell.text);
	else if (column->kind == CELL_INLINERS)
		put_json_inliners(json, column->key, cell.source);
	else if (column->kind == CELL_WAKER)
		wait_put_waker(json, column->key, cell.wait);
	else if (column->kind == CELL_TABLE)
		put_json_rows(json, column->key, cell.table, 0);
	else
		put_json_path(json, column->key, cell.node);
}

static void put_json_rows(struct json *json, const char *key, const struct table *table, u64 limit)
{
	const struct column *column;

	json_array(json, key, JSON_LINES);
	for (size_t row = 0; row < table_rows_shown(table, limit); row++) {
		json_object(json, NULL, JSON_INLINE);
		for_each_column(column, i, table) {
			if (column->key && table_is_blank(table, table->rows.at[row], i))
				json_real(json, column->key, NAN);
			else if (column->key)
				put_json_cell(json, column, table->rows.at[row][i]);
		}
		json_end(json);
	}
	json_end(json);
}

void table_print_json(const struct table *table, struct json *json, u64 limit)
{
	put_json_rows(json, table->name, table, limit);
}
