/* SPDX-License-Identifier: GPL-2.0 */
/* The report of traces. It goes between page_begin() and page_end(). */
#ifndef KPROF_VIEW_TRACES_H
#define KPROF_VIEW_TRACES_H

#include "lib/errnos.h"
#include "view/graph.h"
#include "view/page.h"

/*
 * struct trace_options - which traces to print, and how
 * @chosen: the traced functions, by index; NULL for all
 * @least_ns: the least wall time
 * @failed: only calls that failed
 * @errnos: only with one of these; none for any
 * @samples: only the last call of each function and errno, and the latest of those first.
 *	Otherwise the page's limit takes the slowest, and they stand in the order of time
 */
struct trace_options {
	const bool *chosen;
	u64 least_ns;
	bool failed, samples;
	struct errnos errnos;
	struct graph_options graph;
};

/* Ends in usage_error() if @page has a key to sort by that traces lack. */
void check_traces_order(const struct page *page);
/* Returns how many traces matched, whatever the page's limit. */
size_t print_traces(struct page *page, const struct profile *profile,
		    const struct trace_options *options);

#endif
