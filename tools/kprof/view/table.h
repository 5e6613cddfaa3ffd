/* SPDX-License-Identifier: GPL-2.0 */
/* A table that can be sorted, and printed for people, as CSV or as JSON. */
#ifndef KPROF_TABLE_H
#define KPROF_TABLE_H

#include "lib/json.h"
#include "model/profile.h"

/* As many as struct table's @hidden has bits. */
#define MAX_COLUMNS 64

enum cell_kind {
	/* .number */
	CELL_COUNT,
	CELL_TIME,
	CELL_BYTES,
	CELL_FLAG,
	CELL_INDENT,	/* levels by which the next cell moves right */
	/* .real, which is NAN if there is no figure */
	CELL_MEAN_TIME,
	CELL_MEAN_BYTES,
	CELL_SHARE,	/* a count that was divided, and may be far below 1 */
	CELL_RATE,
	CELL_PERCENT,
	CELL_CHANGE,	/* a percentage with its sign */
	/* .text */
	CELL_TEXT,
	CELL_NUMERAL,	/* a number that is written out already; "" for none */
	/* .node; people get it on a line of its own, so it comes last */
	CELL_PATH,
	/* .source, of which it shows the callers; likewise */
	CELL_INLINERS,
	/* .wait, which may be NULL, and of which it shows the waker; likewise */
	CELL_WAKER,
	/* .table, from table_nest(). People get its rows below this one, and CSV lacks it. */
	CELL_TABLE,
};

union cell {
	u64 number;
	double real;
	const char *text;
	const struct node *node;
	const struct source *source;
	const struct wait *wait;
	const struct table *table;
};

/*
 * struct column - a column
 * @key: its name in CSV and JSON; NULL to show it to people only
 * @title: its name for people; NULL to show it to programs only
 */
struct column {
	const char *key, *title;
	enum cell_kind kind;
};

/*
 * struct table - rows of cells
 * @name: its key in JSON
 * @hidden: a bit for each column that table_print_text() leaves out
 * @estimated: a bit for each column whose title says that it holds estimates
 * @nested: the tables in its cells
 * @arena: for text that lives as long as the table
 */
struct table {
	const char *name;
	const struct column *columns;
	size_t width;
	u64 hidden, estimated;
	VEC(union cell *) rows;
	VEC(struct table *) nested;
	struct arena arena;
};

#define TABLE(name_, columns_) \
	((struct table){ .name = name_, .columns = columns_, .width = ARRAY_SIZE(columns_) })

#define NUMBER(value) { .number = (value) }
#define REAL(value) { .real = (value) }
#define TEXT(value) { .text = (value) }

#define for_each_column(column, i, table)				\
	for (size_t i = 0; i < (table)->width && ((column) = &(table)->columns[i]); i++)

/* Adds a row, given one of the above for each column. */
#define table_add(table, ...)						\
	table_add_row(table, (union cell[]){ __VA_ARGS__ },		\
		      sizeof((union cell[]){ __VA_ARGS__ }) / sizeof(union cell))
void table_add_row(struct table *table, const union cell *cells, size_t count);

/*
 * Says that the last row has no figure in a column, which then prints as "-",
 * null or nothing, and sorts last. table_blank_times() does so for every time
 * and percentage.
 */
void table_blank(struct table *table, const char *name);
void table_blank_times(struct table *table);

/* After a row's cells come its position, and a bit for each cell that is blank. */
enum { EXTRA_POSITION, EXTRA_BLANKS, EXTRA_CELLS };

static inline bool table_is_blank(const struct table *table, const union cell *row, size_t column)
{
	return row[table->width + EXTRA_BLANKS].number >> column & 1;
}

/*
 * Adds a column of numbers before the one at @position. @figure gives each row's number.
 * The column's texts must live as long as the table.
 */
void table_insert_column(struct table *table, size_t position, struct column column,
			 u64 (*figure)(const struct table *table, const union cell *row, void *data),
			 void *data);

/* A copy of @text that lives as long as the table. */
const char *table_keep(struct table *table, const char *text);

/* Gives @inner to @table, for a cell of it, and returns where it is now. */
struct table *table_nest(struct table *table, struct table inner);

/* Whether @name is @key, or @key without its final "_ns". */
bool key_matches(const char *key, const char *name);

/* The index of the column with this key ("_ns" is optional) or title, or -1. */
int table_column(const struct table *table, const char *name);
void table_hide(struct table *table, const char *name);
void table_show(struct table *table, const char *name);
/* Marks a column as holding estimates, or every column of times and percentages. */
void table_estimate(struct table *table, const char *name);
void table_estimate_times(struct table *table);
/* Sorts numbers in descending and text in ascending order. Equal rows keep their order. */
void table_sort(struct table *table, int column);
/* table_sort() by a name that the user gave. An unknown name ends in usage_error(). */
void table_sort_by(struct table *table, const char *name);

/* Divides each column of sums, which then holds .real. */
void table_divide(struct table *table, u64 divisor);

/* The number of rows, but at most @limit unless that is 0. */
size_t table_rows_shown(const struct table *table, u64 limit);

/* These print the first table_rows_shown() rows. */
void table_print_text(const struct table *table, FILE *out, u64 limit);
void table_print_csv(const struct table *table, FILE *out, u64 limit);
/* Adds the rows to the open object, as an array under the table's name. */
void table_print_json(const struct table *table, struct json *json, u64 limit);

void table_free(struct table *table);

#endif
