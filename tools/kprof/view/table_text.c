// SPDX-License-Identifier: GPL-2.0
/* A table for people, in aligned columns. */
#include <math.h>

#include "lib/escape.h"
#include "lib/numeral.h"
#include "model/waits.h"
#include "view/table.h"

/* The widest that a column gets. A longer cell shifts the rest of its own row only. */
#define MAX_PADDING 48
#define MAX_INDENT 128
#define NESTED_MARGIN 8

static struct numeral format_figure(enum cell_kind kind, union cell cell)
{
	if (kind >= CELL_MEAN_TIME && !isfinite(cell.real))
		return (struct numeral){ "-" };
	switch (kind) {
	case CELL_TIME:
		return format_time(cell.number);
	case CELL_BYTES:
		return format_bytes(cell.number);
	case CELL_FLAG:
		return cell.number ? (struct numeral){ "yes" } : (struct numeral){ "no" };
	case CELL_MEAN_TIME:
		return format_time(cell.real);
	case CELL_MEAN_BYTES:
		return format_bytes(cell.real);
	case CELL_SHARE:
		return cell.real < 0.1 ? numeral_printf("%.2g", cell.real) : format_count(cell.real);
	case CELL_RATE:
		return format_count(cell.real);
	case CELL_PERCENT:
		return numeral_printf("%.1f%%", cell.real);
	case CELL_CHANGE:
		return numeral_printf("%+.1f%%", cell.real);
	default:
		return format_number(cell.number);
	}
}

static int cell_width(enum cell_kind kind, union cell cell)
{
	return printable_width(kind < CELL_TEXT ? format_figure(kind, cell).text : cell.text);
}

static struct numeral title_of(const struct table *table, size_t index)
{
	return numeral_printf("%s%s", table->columns[index].title,
			      table->estimated >> index & 1 ? "(e)" : "");
}

/* The width of the widest cell. Counts and times need only their greatest value formatted. */
static int column_width(const struct table *table, size_t index, size_t rows)
{
	const struct column *column = &table->columns[index];
	int width = strlen(title_of(table, index).text);
	u64 greatest = 0;

	if (column->kind == CELL_COUNT || column->kind == CELL_TIME) {
		for (size_t i = 0; i < rows; i++)
			greatest = max_u64(greatest, table->rows.at[i][index].number);
		width = max_u64(width, cell_width(column->kind, (union cell)NUMBER(greatest)));
		return column->kind == CELL_TIME && greatest ? (int)max_u64(width, 7) : width;
	}
	for (size_t i = 0; i < rows && width < MAX_PADDING; i++)
		width = max_u64(width, cell_width(column->kind, table->rows.at[i][index]));
	return min_u64(width, MAX_PADDING);
}

/* Spaces are held back until text follows, so that no line ends in them. */
static void put_cell(FILE *out, int *spaces, const char *text, int width, bool left)
{
	int padding = width ? sat_sub(width, printable_width(text)) : 0;

	if (!left)
		*spaces += padding;
	if (*text) {
		for (; *spaces; --*spaces)
			putc_unlocked(' ', out);
		put_printable(out, text);
	}
	*spaces += (left ? padding : 0) + 2;
}

static void put_text_path(FILE *out, const struct node *node)
{
	const struct node *path[DUMP_MAX_DEPTH];
	u32 depth = node_path(node, path);

	fputs(depth ? "\n      " : "\n      (outside any hooked call)", out);
	for (u32 i = 0; i < depth; i++)
		printable_printf(out, "%s%s", i ? " > " : "", node_label(path[i]));
}

static void put_text_inliners(FILE *out, const struct source *source)
{
	for (; source && source->caller; source = source->caller) {
		putc('\n', out);
		printable_printf(out, "      %s is inlined in %s at %s:%llu", source->function,
				 source->caller->function, source->caller->short_file,
				 source->caller->line);
	}
}

static void put_text_waker(FILE *out, const struct wait *wait)
{
	const struct node *path[DUMP_MAX_DEPTH];
	u32 depth = node_path(wait->waker.node, path);
	char *waker = wait_describe_waker(wait);

	fputs("\n      ", out);
	if (*wait->lock)
		printable_printf(out, "waited for %s, ", wait->lock);
	printable_printf(out, "woken by %s", waker);
	for (u32 i = 0; i < depth; i++)
		printable_printf(out, "%s%s", i ? " > " : " in ", node_label(path[i]));
	free(waker);
}

static void print_rows(const struct table *table, FILE *out, size_t rows, int margin);

/* @widths is negative for the columns to leave out. A NULL @row is the titles. */
static void print_text_row(const struct table *table, FILE *out, const int *widths,
			   const union cell *row, int spaces)
{
	const struct table *nested = NULL;
	const struct column *column;

	for_each_column(column, i, table) {
		bool left = column->kind == CELL_TEXT;

		if (widths[i] < 0)
			continue;
		if (column->kind == CELL_INDENT) {
			spaces += row ? 2 * min_u64(row[i].number, MAX_INDENT) : 0;
		} else if (column->kind == CELL_PATH) {
			if (row)
				put_text_path(out, row[i].node);
		} else if (column->kind == CELL_INLINERS) {
			put_text_inliners(out, row ? row[i].source : NULL);
		} else if (column->kind == CELL_WAKER) {
			if (row && row[i].wait)
				put_text_waker(out, row[i].wait);
		} else if (column->kind == CELL_TABLE) {
			nested = row ? row[i].table : NULL;
		} else if (!row) {
			put_cell(out, &spaces, title_of(table, i).text, widths[i], left);
		} else if (table_is_blank(table, row, i)) {
			put_cell(out, &spaces, "-", widths[i], left);
		} else if (column->kind < CELL_TEXT) {
			put_cell(out, &spaces, format_figure(column->kind, row[i]).text, widths[i],
				 left);
		} else {
			put_cell(out, &spaces, row[i].text, widths[i], left);
		}
	}
	putc('\n', out);
	if (nested)
		print_rows(nested, out, nested->rows.count, NESTED_MARGIN);
}

/* A nested table has a @margin, and no titles. */
static void print_rows(const struct table *table, FILE *out, size_t rows, int margin)
{
	const struct column *column;
	int widths[MAX_COLUMNS];
	bool last = true;

	for (size_t i = table->width; i--;) {
		column = &table->columns[i];
		widths[i] = 0;
		if (!column->title || table->hidden >> i & 1) {
			widths[i] = -1;
		} else if (column->kind < CELL_PATH && column->kind != CELL_INDENT) {
			if (!last || column->kind != CELL_TEXT)
				widths[i] = column_width(table, i, rows);
			/*
			 * Leave out a column with no title and no text, such as unused
			 * marks.
			 */
			if (!widths[i] && !last)
				widths[i] = -1;
			last = false;
		}
	}
	if (!margin)
		print_text_row(table, out, widths, NULL, 0);
	for (size_t i = 0; i < rows; i++)
		print_text_row(table, out, widths, table->rows.at[i], margin);
}

void table_print_text(const struct table *table, FILE *out, u64 limit)
{
	size_t rows = table_rows_shown(table, limit);

	print_rows(table, out, rows, 0);
	if (rows < table->rows.count)
		fprintf(out, "(%zu more)\n", table->rows.count - rows);
}
