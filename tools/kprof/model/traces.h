/* SPDX-License-Identifier: GPL-2.0 */
/* What is derived from a trace: its calls in the order of their starts, and its sums by path. */
#ifndef KPROF_TRACES_H
#define KPROF_TRACES_H

#include "model/profile.h"

/* The parts of a call's wall time. */
enum time_kind { KIND_CPU, KIND_SLEEP, KIND_WAIT, KIND_IRQ, KINDS };

/* "cpu", "sleep", "wait" or "irq". */
const char *kind_name(enum time_kind kind);
void kinds_of_times(u64 ns[KINDS], const struct times *times);
u64 kinds_wall_ns(const u64 ns[KINDS]);

/*
 * struct span - a call or an interrupt, placed on the timeline of its trace
 * @event: NULL for the traced call itself
 * @node: the call's path; NULL for an interrupt
 * @name: the function's label, or "[hardirq]" or "[softirq]"; @full_name has the module too
 * @result: empty for an interrupt
 * @level: how many spans it lies in
 * @size: how many spans it is, together with those inside it, which follow it
 * @start_ns: from the start of the traced call
 * @length_ns: its wall time, cut if it would not fit into its caller
 * @ns: its times as they were measured
 *
 * Taking the hooks' cost out of each time leaves small errors, by which a callee
 * could stick out of its caller. @start_ns and @length_ns are mended so that spans nest.
 */
struct span {
	const struct event *event;
	const struct node *node;
	const char *name, *full_name;
	struct result result;
	u32 level, size;
	u64 start_ns, length_ns;
	u64 ns[KINDS];
};

struct spans {
	struct span *at;
	size_t count, room;
};

/* The traced call and all inside it, each before its callees. Free the vector. */
struct spans trace_spans(const struct trace *trace);

/*
 * struct callee - the calls of one trace on one path, whether listed or summed
 * @parent: the place of its caller in the vector
 * @ns: their times
 * @own_ns: those, less the times of their callees
 */
struct callee {
	const struct node *node;
	u32 parent;
	u64 calls;
	u64 ns[KINDS], own_ns[KINDS];
};

struct callees {
	struct callee *at;
	size_t count, room;
};

/* The first is the traced call, and each comes after its caller. Free the vector. */
struct callees trace_callees(const struct trace *trace);

struct traces {
	const struct trace **at;
	size_t count, room;
};

/* Puts them in the order in which their calls ended. */
void traces_sort_by_time(struct traces *traces);
/* The slowest first. */
void traces_sort_by_length(struct traces *traces);
/* All of a profile's, to be sorted. Free the vector. */
struct traces profile_traces(const struct profile *profile);

/* A call that the list of slow calls has, or that has a @trace, or both. */
struct kept_call {
	const struct slow_call *call;
	const struct trace *trace;
};

struct kept_calls {
	struct kept_call *at;
	size_t count, room;
};

/* Each such call once. Free the vector. */
struct kept_calls profile_kept_calls(const struct profile *profile);

/* Whether the recording had rules for "trace", so that a profile without traces wanted none. */
bool profile_is_tracing(const struct profile *profile);

/* @result as the digits of a JSON number, or "" if it is none. NULL is 0. */
const char *result_digits(const struct result *result);

#endif
