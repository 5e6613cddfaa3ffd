/* SPDX-License-Identifier: GPL-2.0 */
/* Where the time of slow calls went, and how two sets of calls differ. */
#ifndef KPROF_VIEW_CAUSES_H
#define KPROF_VIEW_CAUSES_H

#include "model/causes.h"
#include "view/page.h"

/*
 * The callees of @trace, which may be NULL, as a cell of @outer. People get the few
 * that hold the time. Programs get all that took 1% of it; *@left_out counts the other paths.
 */
struct table *view_callees(struct table *outer, const struct trace *trace, enum style style,
			   u64 *left_out);

/* Prints why the traced calls of the @chosen functions that took @least_ns or more were slow. */
void print_slow_causes(struct page *page, const struct profile *profile, const bool *chosen,
		       u64 least_ns);

/*
 * The changes from SET_BASE to SET_OTHER, greatest rise first, in the functions that both
 * called, and one of them @least_calls times. *@one_sided counts those that only one called.
 */
struct table view_changes(struct contrast *contrast, struct pair least_calls, size_t *one_sided);
/* Explains the marks that the rows shown of such a table have. */
void explain_causes(const struct page *page, const struct table *table);

#endif
