/* SPDX-License-Identifier: GPL-2.0 */
/* Reports of errors and of splits. Each goes between page_begin() and page_end(). */
#ifndef KPROF_VALUES_H
#define KPROF_VALUES_H

#include "lib/errnos.h"
#include "view/page.h"

/*
 * struct error_options - which errors to print
 * @numbers: the errnos; none for all
 * @handled_limit: the most handled errors to print for people, or 0. It adds to the page's limit.
 */
struct error_options {
	struct errnos numbers;
	u64 handled_limit;
};

/* Ends in usage_error() if @page has a key to sort by that errors lack. */
void check_errors_order(const struct page *page);
void print_errors(struct page *page, const struct profile *profile,
		  const struct error_options *options);

/* A row for each value, or only for @chosen unless that is NULL. Needs splits_complete(). */
struct table view_splits(const struct profile *profile, const struct split *chosen);
/* Prints such a table, and says what it lacks. */
void print_splits(struct page *page, const struct profile *profile, struct table *table);

/* As print_histograms(), with one for each value of the function @name, or for @chosen. */
int print_split_histograms(struct page *page, struct profile *profile, const char *name,
			   const struct split *chosen);

/* Follows a table of leaks, if a pair's references are among them. */
void explain_pairs(const struct page *page, const struct profile *profile);

#endif
