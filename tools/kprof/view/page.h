/* SPDX-License-Identifier: GPL-2.0 */
/* A page is one command's text, CSV or JSON output: a title, tables and the summary. */
#ifndef KPROF_PAGE_H
#define KPROF_PAGE_H

#include "lib/options.h"
#include "view/table.h"

enum style { STYLE_TEXT, STYLE_CSV, STYLE_JSON };

/**
 * struct page - the output of one report
 * @out: the stream
 * @style: from --json and --csv
 * @sort: the key of --sort, or NULL
 * @limit: the most rows of a table to print, or 0 for all
 * @strict: whether losses make page_end() fail
 * @divisor: what page_table() divides sums by, or 0; page_begin() takes it from the slice
 * @json: with STYLE_JSON, the open object, to which a command may add members
 */
struct page {
	FILE *out;
	enum style style;
	const char *sort;
	u64 limit;
	bool strict;
	u64 divisor;
	struct json json;
};

enum { OPTION_JSON = OPTION_FIRST_PAGE, OPTION_CSV, OPTION_STRICT };

#define PAGE_LETTERS "n:s:"
#define PAGE_WORDS							\
	{ "json", no_argument, NULL, OPTION_JSON },			\
	{ "csv", no_argument, NULL, OPTION_CSV },			\
	{ "strict", no_argument, NULL, OPTION_STRICT },			\
	{ "limit", required_argument, NULL, 'n' },			\
	{ "sort", required_argument, NULL, 's' }
#define PAGE_HELP							\
	"  -s, --sort KEY       sort by a column, as --csv names it\n"	\
	"  -n, --limit N        print at most N rows; 0 prints all\n"	\
	"      --json, --csv    print for programs, in nanoseconds and bytes\n" \
	"      --strict         fail if the profiler lost anything\n"

/* Takes one of the options above. */
void page_option(struct page *page, int option);

/* Sorts as the user asked, or else by @usual, if given. Do so before printing. */
void page_sort(const struct page *page, struct table *table, const char *usual);

/* Prints what the profile is of; in JSON, also its metrics and losses. */
void page_begin(struct page *page, const struct profile *profile);
void page_table(struct page *page, struct table *table);
/* Prints one line for people, escaped as by note(). With JSON or CSV it goes to stderr. */
__printf(2, 3) void page_remark(const struct page *page, const char *format, ...);
/* Prints the summary or ends the JSON, and returns the exit status for --strict. */
int page_end(struct page *page, const struct profile *profile);

/*
 * For JSON that is not about one profile, in place of page_begin(). Close the
 * object with json_end().
 */
struct json *page_json_begin(struct page *page);
/* Adds the members that say what summary_print() does, such as "overhead_ns" and "lost". */
void page_json_summary(struct json *json, const struct profile *profile);

#endif
