/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of a profile. They point into it, so free them first. */
#ifndef KPROF_VIEWS_H
#define KPROF_VIEWS_H

#include "model/timing.h"
#include "view/page.h"

enum function_rows { ROWS_WITH_FIGURES, ROWS_ALL, ROWS_PARTIAL };

struct table view_functions(const struct profile *profile, enum function_rows rows);
/* Such a table with no rows, and a row for it. Its self% is a share of @all_ns. */
struct table view_function_columns(void);
void view_add_function(struct table *table, const struct function *function, double all_ns,
		       u64 noise_floor_ns);
/* Shows people the ranges in a table of functions or in the tree. */
void view_show_ranges(struct table *table);
struct table view_modules(const struct profile *profile);
struct table view_tasks(const struct profile *profile);
struct table view_skipped(const struct profile *profile);

/*
 * struct tree_options - how to lay out the call tree
 * @sort: the key that orders siblings
 * @depth: the most levels to show, or 0
 * @least_share: leave out subtrees with less than this part of the whole
 */
struct tree_options {
	const char *sort;
	u64 depth;
	double least_share;
};

struct table view_tree(struct profile *profile, const struct tree_options *options);

/* Who called the functions that are @chosen, by index, or whom they called. */
struct table view_relatives(const struct profile *profile, const bool *chosen, bool callees);

/* Prints the histograms of a function or a metric, and returns the exit status. */
int print_histograms(struct page *page, const struct profile *profile, const char *name);

/* The paths that hold resources. @counter is NULL for all of them. */
struct table view_leaks(const struct profile *profile, const char *counter, u64 least_age_ns);
/* Prints such a table, and the total of each counter in it. */
void print_leaks(struct page *page, struct table *leaks);

/*
 * Returns, for the caller to free, which functions the user means by @name, by
 * index. If none, it says so, suggests others and returns NULL.
 */
bool *choose_functions(const struct profile *profile, const char *name);

/* What a row's marks can say; explain_marks() has the words. */
enum { MARK_NOISE = 1, MARK_PARTIAL = 2, MARK_ESTIMATE = 4, MARK_DOUBT = 8 };

/* The text of a set of marks, such as "~*". */
const char *marks_text(unsigned int marks);
const char *function_marks(const struct function *function, u64 noise_floor_ns);
/* Marks the calls and the times as estimates, in a table of paths or tasks. */
void view_estimate_all(struct table *table);
/* Explains the marks that the rows shown of @table have. */
void explain_marks(const struct page *page, const struct table *table);
/* Says why a profile has no calls, or if they were only counted, no paths. */
void explain_no_calls(const struct page *page, const struct profile *profile);

/* @part over @whole, or NAN. */
double ratio(double part, double whole);

#endif
