/* SPDX-License-Identifier: GPL-2.0 */
/* Reports of waits. Each goes between page_begin() and page_end(). */
#ifndef KPROF_VIEW_WAITS_H
#define KPROF_VIEW_WAITS_H

#include "view/page.h"

/*
 * struct wait_options - which waits to print
 * @chosen: by index, the functions of which one must be on the sleeper's path; NULL for any path
 * @locks: print the whole waits for locks, and not the sleeps by waker
 */
struct wait_options {
	const bool *chosen;
	bool locks;
};

/* Ends in usage_error() if @page has a key to sort by that waits lack. */
void check_waits_order(const struct page *page);
void print_waits(struct page *page, const struct profile *profile, const struct wait_options *options);

/* The sleeps that @trace has kept, in order, with their wakers. @trace may be NULL. */
struct table view_sleeps(const struct trace *trace);

/* For people: the @limit longest waits of each kind that the profile tracks, after an empty line. */
void print_wait_digest(struct page page, const struct profile *profile, u64 limit);

#endif
