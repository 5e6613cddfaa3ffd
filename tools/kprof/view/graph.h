/* SPDX-License-Identifier: GPL-2.0 */
/* One trace for people, indented as ftrace's function_graph is. */
#ifndef KPROF_GRAPH_H
#define KPROF_GRAPH_H

#include "model/traces.h"

/*
 * struct graph_options - what to show of a trace
 * @depth: the most levels below the traced call
 * @failures: open only the calls in which something failed
 */
struct graph_options {
	u64 depth;
	bool failures;
};

void print_graph(FILE *out, const struct trace *trace, const struct graph_options *options);

#endif
