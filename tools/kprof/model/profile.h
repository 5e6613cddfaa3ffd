/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A profile in memory. Documentation/dump-format.rst defines the fields.
 *
 * The profile owns all that it points to. Text is decoded and never NULL, and
 * may hold any byte but NUL: escape it on the way out. An @index is the
 * object's place in the profile's vector, for keeping data beside it.
 */
#ifndef KPROF_PROFILE_H
#define KPROF_PROFILE_H

#include "lib/util.h"

#define DUMP_VERSION 1
#define DUMP_MAX_BYTES (1ULL << 30)	/* after decompression */
#define DUMP_MAX_RECORDS 10000000
#define DUMP_MAX_LINE (64 << 10)
#define DUMP_MAX_DEPTH 4096		/* so recursing over the tree is safe */

/* @ranges is always set once a dump is read: see profile_derive_ranges(). */
struct system {
	const char *release, *machine, *host, *version, *backend, *clock;
	u64 cpus, time_ns, start_ns, realtime_ns, load, generation;
	u64 ranges, estimated;
};

struct setting {
	const char *name, *value;
};

struct rule {
	const char *list, *text;
};

/* The build @id of a module, or of the kernel if @module is empty. */
struct build {
	const char *module, *id;
};

/*
 * struct source - a line of source code. No dump has these: see source/sources.h
 * @file: its path as the compiler saw it; @short_file is the end of that, for people
 * @function: the function that it stands in, or empty
 * @caller: if that was inlined, the line that called it; or else NULL
 */
struct source {
	const char *file, *short_file, *function;
	u64 line;
	struct source *caller;
};

struct bucket {
	u64 lo, hi, count, sum;
};

/* Buckets rise and do not overlap. */
struct histogram {
	struct bucket *at;
	size_t count, room;
};

struct cpu_share {
	u64 cpu, value;
	bool negative;
};

/*
 * struct metric - a number, or one slot of an array of them
 * @kind: "counter", "gauge", "max" or "histogram"
 * @weight: for a histogram that adds up weights in place of samples, their unit; else empty
 * @flat_name: "name", or "name.slot"; unique in the profile
 * @value: the magnitude; only a gauge can be @negative
 * @cpus: in order of CPU
 */
struct metric {
	const char *name, *kind, *unit, *group, *help, *label, *slot, *weight;
	const char *flat_name;
	u64 value, sum;
	bool negative;
	u32 index;
	struct histogram histogram;
	VEC(struct cpu_share) cpus;
};

/* How far the truth may lie below and above a time. */
struct range {
	u64 below_ns, above_ns;
};

/* What functions and call paths both have. @range is that of @total_ns. */
struct times {
	u64 calls, self_ns, total_ns, sleep_ns, wait_ns;
	u64 hardirq_ns, softirq_ns, nmi_ns, overhead_ns;
	struct range range;
};

/* What a slice cannot tell of a function: its histogram and extremes, or its self time's. */
enum { UNKNOWN_SPREAD = 1, UNKNOWN_SELF_EXTREMES = 2, UNKNOWN_SELF = 4 };

/*
 * struct function - a function or a client's named region, perhaps with no calls
 * @label: the shortest name that is unique in the profile: "name", then
 *	"name [module]", with "#2" after the name for instance 1, and so on
 * @full_label: as unique, but always with the module, if it has one
 * @aliases: its other names, with commas between them; see model/naming.h
 * @reason: why it is partial although it stayed hooked, or empty
 * @scope: 1 for a region; the name is the dump's
 * @means: 1 if it stands for a means of deferring work, such as "[work]"
 * @untimed: the calls that were only counted; see model/timing.h
 * @unknown: UNKNOWN_* bits, and @left_out: it is no part of the slice; see model/slice.h
 * @min_ns: 0 in a dump that lacks it, so use function_min_ns()
 * @source: where it is defined, or NULL
 * @inlined_in: the callers that have inlined it, with ", " between them; NULL if that is unknown
 */
struct function {
	const char *name, *aliases, *module, *exit, *reason;
	const char *label, *full_label;
	const struct source *source;
	const char *inlined_in;
	u64 instance, size, scope, means, hooked, partial;
	struct times times;
	struct range self_range;
	u64 untimed, calls_made, min_ns, max_ns;
	u64 min_total_ns, max_total_ns, min_self_ns, max_self_ns;
	struct histogram histogram;
	u32 index, unknown;
	bool left_out;
};

/* @always: no back end would hook it. */
struct skipped {
	const char *name, *module, *reason;
	u64 always;
};

struct unmatched {
	const char *text, *reason;
	u64 waiting;
};

/*
 * struct recording - one of those that /proc/net/prof_status lists
 * @id: 0 for the default recording
 * @pid: of the process that created or borrowed it, or 0; @name is its name
 * @functions: how many it hooks
 * @rules: how many it has in filter and under, of which the file gives @first_rules
 */
struct recording {
	const char *name;
	u64 id, pid, running, functions, rules, calls, lost, overhead_ns, elapsed_ns;
	VEC(struct setting *) settings;
	VEC(struct rule *) first_rules;
};

/*
 * struct node - a call path
 * @parent: NULL for a root; comes earlier in the profile's vector
 * @child: its first child, and @sibling the next, in the dump's order
 * @function: NULL for a named root, such as "[hardirq]", which has a @name
 * @deferred: 1 for a root of deferred work; see model/deferred.h
 * @origin: for such a root, the path that deferred the work, or NULL; comes earlier
 * @callback: for such a root, the function that was deferred, or empty
 * @context: for such a root, "[softirq]" or "[hardirq]" if the work ran in one
 * @depth: 1 for a root
 * @length: how many nodes node_path() gives
 */
struct node {
	struct node *parent, *child, *sibling;
	struct function *function;
	const char *name;
	u64 deferred;
	struct node *origin;
	const char *callback, *context;
	struct times times;
	u32 index, depth, length;
};

/* @kind is "sum", "peak", "max" or "resource". */
struct counter {
	const char *name, *unit, *help, *kind;
	u32 index;
};

/*
 * One for each counter, node and call site. @node is NULL outside any call. @size is that of the
 * function in @at, @build the id of its module, and @source its line or NULL. Allocations are also
 * kept apart by @via, the innermost helper below @at, and by @kept_by: see model/keepers.h.
 */
struct site {
	struct counter *counter;
	struct node *node;
	const char *at, *module, *build, *via, *kept_by;
	const struct source *source;
	u64 size;
	u64 events, value, peak, total, live, largest, oldest_ns;
};

struct task {
	const char *name;
	u64 pid, exited, calls, cpu_ns, sleep_ns, wait_ns, irq_ns, overhead_ns;
	u64 max_depth, max_stack_bytes, overflows, unwinds;
};

/* In both of these, @function and @node can be NULL. */
struct inflight {
	const char *name, *state;
	struct function *function;
	struct node *node;
	u64 pid, depth, elapsed_ns;
};

/*
 * struct party - who slept, woke a task or held a lock
 * @task: a task's name, "[hardirq]" or "[softirq]"; empty if there is no such party
 * @node: its path; NULL if it was in no recorded call
 */
struct party {
	const char *task;
	struct node *node;
};

/*
 * struct wait - the sleeps that one waker ended on one path, or the waits for one lock there
 * @handler: the function of an interrupt, timer or work item that the waker was run for, or empty
 * @lock: the lock's name, or empty; @kind is such as "mutex"
 * @wall_ns: of waits for a lock, which have no waker, all their time; else 0
 * @blind: the wake-ups for which not all of the waker's own sleeps are known
 */
struct wait {
	struct party sleeper, waker, holder;
	const char *handler, *handler_module, *lock, *lock_module, *kind;
	u64 by_interrupt, count, sleep_ns, wall_ns, blind;
	u32 index;
};

/* During the sleeps of @wait, its waker was itself asleep in @cause for so long. */
struct wait_cause {
	struct wait *wait, *cause;
	u64 count, sleep_ns;
};

/* @woken is the wait that took most of its last sleeps, @woken_ns in all, or NULL. */
struct slow_call {
	struct wait *woken;
	u64 woken_ns;
	const char *name;
	struct function *function;
	struct node *node;
	u64 pid, cpu, time_ns, wall_ns;
	u64 elapsed_ns, submitter, delay_ns;
	struct times times;
};

/* What a call returned. @text is a number, "NULL", "pointer" or empty; @error is its errno or 0. */
struct result {
	const char *text;
	u64 error;
};

/* Each is a record of the dump. */
enum event_type { EVENT_CALL, EVENT_INTERRUPT, EVENT_SUMMED };

/*
 * struct event - a callee of a traced call, an interrupt in it, or the sum of short callees
 * @node: its path, which is deeper than the trace's; for an interrupt, that of the call it hit
 * @kind: "hardirq" or "softirq" for an interrupt, whose only time is @irq_ns; else empty
 * @depth: 1 for what lies directly in the traced call
 * @start_ns: from the start of the traced call; a sum has none
 * @calls: 1 for a call, and 0 for an interrupt
 */
struct event {
	enum event_type type;
	struct trace *trace;
	struct node *node;
	const char *kind;
	u64 depth, start_ns, calls, total_ns, sleep_ns, wait_ns, irq_ns;
	struct result result;
};

/* One sleep of a traced call. @start_ns is from the start of that; @waker_pid is 0 for an interrupt. */
struct sleep {
	struct trace *trace;
	struct wait *wait;
	u64 start_ns, sleep_ns, waker_pid;
};

/*
 * struct trace - one call, with what happened inside it; see model/traces.h
 * @call: the traced call, whose function and node are never NULL
 * @summed: the callees that are only in events of type EVENT_SUMMED
 * @omitted: the callees that are in no event
 * @events: calls and interrupts stand in the order in which they ended
 * @nr_sleeps: how often it slept while wake-ups were tracked
 * @sleeps: the longest of those, in no order
 */
struct trace {
	struct slow_call call;
	struct result result;
	u64 summed, omitted;
	VEC(struct event *) events;
	u64 nr_sleeps;
	VEC(struct sleep *) sleeps;
	u32 index;
};

/*
 * struct error - the calls on one path that failed in one way; see model/errors.h
 * @node: their path, which has a function
 * @from: the callee's error that this follows from, or NULL; comes earlier in the
 *	profile's vector, and has a deeper node
 * @number: the errno, from 1 to 4095
 */
struct error {
	struct node *node;
	struct error *from;
	u64 number, count, at_once, guessed;
	u32 index;
};

/*
 * struct split - the calls of a function that had one value
 * @symbol: the name that an enum has for @value, or empty
 * @figures: times, extremes and a histogram; splits_complete() fills in the rest
 */
struct split {
	struct function *function;
	const char *key, *kind, *value, *symbol;
	u64 enum_id, by_result;
	struct function figures;
	u32 index;
};

/* The part of a path's figures that lies in or below the calls of one split. */
struct split_node {
	struct split *split;
	struct node *node;
	struct times times;
};

/*
 * struct profile - one dump
 * @source: the file's name, for messages
 * @source_hint: how to get the debug files that sources_add() missed, or NULL
 * @slice: what profile_slice() did, or NULL. It must know each record that refers to a node
 * @roots: the first root; the others are its siblings
 */
struct profile {
	const char *source, *source_hint;
	struct system system;
	VEC(struct setting *) settings;
	VEC(struct rule *) rules;
	VEC(struct build *) builds;
	VEC(struct metric *) metrics;
	VEC(struct function *) functions;
	VEC(struct skipped *) skipped;
	VEC(struct unmatched *) unmatched;
	VEC(struct recording *) recordings;
	VEC(struct node *) nodes;
	VEC(struct counter *) counters;
	VEC(struct site *) sites;
	VEC(struct task *) tasks;
	VEC(struct inflight *) inflight;
	VEC(struct slow_call *) slow_calls;
	VEC(struct trace *) traces;
	VEC(struct error *) errors;
	VEC(struct wait *) waits;
	VEC(struct wait *) lock_waits;
	VEC(struct wait_cause *) wait_causes;
	VEC(struct split *) splits;
	VEC(struct split_node *) split_nodes;
	struct slice *slice;
	struct node *roots;
	struct arena arena;
};

/*
 * Reads a dump, compressed or not. @path is "-" for stdin. On failure it prints
 * the cause and returns NULL.
 */
struct profile *profile_load(const char *path);
/* Reads a dump from a descriptor, which it closes. */
struct profile *profile_read(int fd, const char *source);
void profile_write(const struct profile *profile, FILE *out);
void profile_free(struct profile *profile);

/* A deep copy, for a caller that subtracts from a snapshot but still needs the original. */
struct profile *profile_copy(const struct profile *profile);
/* Returns the sum of @count profiles, matched by name, or NULL. */
struct profile *profile_merge(struct profile *const *profiles, size_t count);
/*
 * Takes the earlier snapshot @before out of @profile. What is not a sum (gauges,
 * extremes, live resources) stays. Fails if the module was reset or reloaded.
 */
int profile_subtract(struct profile *profile, const struct profile *before);
/* Subtracts only the metrics for which metric_outlives_reset() holds. */
void profile_subtract_clients(struct profile *profile,
			      const struct profile *before);

/* These search in O(n), and return NULL, 0 and "" for a name that the profile lacks. */
struct metric *profile_metric(const struct profile *profile, const char *flat_name);
u64 profile_number(const struct profile *profile, const char *flat_name);
const char *profile_setting(const struct profile *profile, const char *name);
/* Whether the recording had any rule in its "under" list. */
bool profile_has_under(const struct profile *profile);

/* The time that the figures cover. */
u64 profile_elapsed_ns(const struct profile *profile);

/* Whether @function has any calls or time. Reports leave out those that have none. */
bool function_has_figures(const struct function *function);
/* A wall time that no call was shorter than, even in a dump without min_ns. */
u64 function_min_ns(const struct function *function);
/* The wall time that @percent (such as 99.9) of its calls did not exceed, within its extremes. */
u64 function_percentile(const struct function *function, double percent);

static inline bool function_is_inlined(const struct function *function)
{
	return function->inlined_in && *function->inlined_in;
}

u64 histogram_samples(const struct histogram *histogram);
/* The bucket that holds the percentile; all zeroes if there are no samples. */
struct bucket histogram_percentile(const struct histogram *histogram, double percent);

static inline u64 times_irq_ns(const struct times *times)
{
	return sat_add(sat_add(times->hardirq_ns, times->softirq_ns), times->nmi_ns);
}

static inline u64 times_wall_ns(const struct times *times)
{
	return sat_add(sat_add(times->total_ns, times_irq_ns(times)),
		       sat_add(times->sleep_ns, times->wait_ns));
}

void times_add(struct times *sum, const struct times *times);

/* Whether @metric only grows, so that two snapshots of it can be subtracted. */
bool metric_is_sum(const struct metric *metric);
/* Whether @metric belongs to a client module or a collector. A reset clears neither. */
bool metric_outlives_reset(const struct metric *metric);

static inline const char *node_label(const struct node *node)
{
	return node->function ? node->function->label : node->name;
}

static inline const char *node_full_label(const struct node *node)
{
	return node->function ? node->function->full_label : node->name;
}

/* The node before @node on its path: its parent, or the path that deferred it. NULL if none. */
static inline struct node *node_above(const struct node *node)
{
	struct node *above = node->deferred ? node->origin : node->parent;

	return above && above->deferred ? above->origin : above;
}

/* Fills @path from the outermost node down to @node, and returns how many those are. */
u32 node_path(const struct node *node, const struct node *path[DUMP_MAX_DEPTH]);

#endif
