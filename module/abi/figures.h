/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A copy of a profile's figures, summed over the CPUs and in nanoseconds. The
 * CPUs go on meanwhile, so a call that returns during the copy may be in some
 * figures and not yet in others; the next snapshot has it in all. It points into
 * the profile, so hold &kp_control.snapshot_lock until it is freed. Taking one
 * writes nothing to the profile.
 */
#ifndef KP_ABI_FIGURES_H
#define KP_ABI_FIGURES_H

#include <linux/module.h>

#include "lib/array.h"
#include "profile/floors.h"
#include "profile/histogram.h"
#include "profile/profile.h"
#include "profile/slow.h"
#include "symbols/build_id.h"

/**
 * struct kp_figures - Sums of a path or a function. None ends up negative.
 * @calls: Calls that returned.
 * @self: Their own CPU time.
 * @total: That with their callees'.
 * @not_running: Time not running, by &enum kp_cause.
 * @overhead: The hooks' cost inside them.
 * @total_below: How much less than @total the truth may be. See ranges.h.
 * @total_above: How much more.
 * @self_below: Likewise for @self. Only a function has these two in the end.
 * @self_above: See @self_below.
 */
struct kp_figures {
	u64 calls;
	s64 self;
	s64 total;
	s64 not_running[KP_CAUSES];
	s64 overhead;
	s64 total_below;
	s64 total_above;
	s64 self_below;
	s64 self_above;
};

/* Adds the sums that include callees, before they have their ranges. */
static inline void kp_figures_add_inclusive(struct kp_figures *to, const struct kp_figures *from)
{
	int why;

	to->total += from->total;
	to->total_below += from->total_below;
	to->total_above += from->total_above;
	to->overhead += from->overhead;
	for (why = 0; why < KP_CAUSES; why++)
		to->not_running[why] += from->not_running[why];
}

/**
 * struct kp_func_view - A function's figures.
 * @func: The function.
 * @sums: Of all its paths.
 * @spilled: Of its calls that got no node, or NULL.
 * @untimed: Those of its calls that were only counted.
 * @samples: Those that were timed in their place.
 * @calls_made: Hooked calls that it made.
 * @min_wall: The shortest call.
 * @min_total: The least CPU time of a call.
 * @max_total: The greatest.
 * @min_self: The least self time of a call.
 * @max_self: The greatest.
 * @max_wall: The longest call.
 * @refused: Why it is selected but not hooked, or NULL.
 * @hooked: It is hooked.
 * @shown: Some record refers to it, or it is hooked.
 * @blocks: One more than the index of its first &struct kp_block_link, or 0.
 * @gained: Scratch: the self time of those of its paths that have any.
 * @seen: Scratch: how much of that has been passed in sharing out @sums.self.
 */
struct kp_func_view {
	struct kp_func *func;
	struct kp_figures sums;
	struct kp_figures *spilled;
	s64 untimed;
	u64 samples;
	u64 calls_made;
	s64 min_wall;
	s64 min_total;
	s64 max_total;
	s64 min_self;
	s64 max_self;
	s64 max_wall;
	const char *refused;
	bool hooked;
	bool shown;
	u32 blocks;
	u64 gained;
	u64 seen;
};

/* A CPU's block of a function's histogram, and as &kp_func_view.blocks, the next. */
struct kp_block_link {
	const struct kp_block *block;
	u32 next;
};

/**
 * struct kp_node_view - A path's figures.
 * @node: The path.
 * @sums: Its figures.
 * @parent: One more than the index of its caller's view, or 0. Set only for an estimate.
 * @open: It has a call in flight. Likewise.
 */
struct kp_node_view {
	const struct kp_node *node;
	struct kp_figures sums;
	u32 parent;
	bool open;
};

/**
 * struct kp_task_view - A task, or the exited tasks of one name.
 * @sums: Its figures, in nanoseconds.
 * @pid: Its pid; 0 if @sums.exited.
 * @name: Its name.
 * @state: "running", "waiting" or "sleeping".
 */
struct kp_task_view {
	struct kp_task_sums sums;
	pid_t pid;
	char name[KP_COMM_SIZE];
	const char *state;
};

/**
 * struct kp_open_call - A call in flight.
 * @task: Its task's index in the snapshot.
 * @depth: 1 for the outermost.
 * @node: Its path.
 * @func: Its function.
 * @elapsed: Since it began.
 */
struct kp_open_call {
	u32 task;
	u32 depth;
	const struct kp_node *node;
	const struct kp_func *func;
	u64 elapsed;
};

/* See &struct kp_site. @oldest is the age of the oldest live resource. */
struct kp_site_view {
	const struct kp_site *site;
	u64 events;
	u64 value;
	u64 peak;
	u64 total;
	u64 live;
	u64 largest;
	u64 oldest;
};

/* The build id of a module, or of the kernel if @module is empty. */
struct kp_build {
	char module[MODULE_NAME_LEN];
	char id[KP_BUILD_ID_SIZE];
};

/*
 * A snapshot.
 * @profile: Its profile.
 * @floors: The least that it may show.
 * @now: When it was taken, in ticks.
 * @funcs: By id.
 * @nodes: Each after its parent.
 * @blocks: The CPUs' parts of the histograms.
 * @roots: The sums of each root's children.
 * @tasks: Exited ones first.
 * @open: By task, outermost first.
 * @slow: Slowest first, in nanoseconds but for their @ended.
 * @trails: The errors, by id.
 * @waits: The table of waits, by id.
 * @splits: The figures by value, or NULL.
 * @traces: The kept logs, which are pinned.
 * @nr_traces: How many there are.
 * @counters: The counters on the tree, by id.
 * @sites: Their figures.
 * @builds: Of the code that the functions and sites are in. Only a dump has them.
 * @cpus: Each CPU's counters, with those of its NMIs and its tallies.
 * @counts: Their sums.
 * @pending: Followed items that have yet to run.
 * @returned: Calls that returned.
 * @untimed: Those of them that were only counted.
 * @estimated: Some calls do not stand for themselves, so the tree is an estimate.
 * @overhead: The hooks' cost.
 * @clamped: What was added to functions' self times to keep them from going
 *	below 0 or falling.
 */
struct kp_snapshot {
	const struct kp_profile *profile;
	struct kp_floors *floors;
	u64 now;
	KP_DECLARE_ARRAY(struct kp_func_view, funcs);
	KP_DECLARE_ARRAY(struct kp_node_view, nodes);
	KP_DECLARE_ARRAY(struct kp_block_link, blocks);
	struct kp_figures roots[KP_ROOTS];
	KP_DECLARE_ARRAY(struct kp_task_view, tasks);
	KP_DECLARE_ARRAY(struct kp_open_call, open);
	KP_DECLARE_ARRAY(struct kp_slow_call, slow);
	KP_DECLARE_ARRAY(struct kp_trail_view, trails);
	KP_DECLARE_ARRAY(struct kp_wait_view, waits);
	struct kp_splits_view *splits;
	struct kp_log *traces[KP_TRACES];
	u32 nr_traces;
	KP_DECLARE_ARRAY(const struct kp_counter *, counters);
	KP_DECLARE_ARRAY(struct kp_site_view, sites);
	KP_DECLARE_ARRAY(struct kp_build, builds);
	KP_DECLARE_ARRAY(struct kp_counts, cpus);
	struct kp_counts counts;
	u32 pending;
	u64 returned;
	u64 untimed;
	bool estimated;
	u64 overhead;
	u64 clamped;
};

static inline s64 kp_irq_time(const s64 not_running[KP_CAUSES])
{
	return not_running[KP_CAUSE_SOFTIRQ] + not_running[KP_CAUSE_HARDIRQ] + not_running[KP_CAUSE_NMI];
}

#endif
