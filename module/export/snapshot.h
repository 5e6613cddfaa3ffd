/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A copy of a recording's figures, summed over the CPUs and in nanoseconds. The
 * CPUs go on meanwhile, so a call that returns during the copy may be in some
 * figures and not yet in others; the next snapshot has it in all. It points into
 * the recording: keep the recording's owner out until it is freed.
 */
#ifndef PM_EXPORT_SNAPSHOT_H
#define PM_EXPORT_SNAPSHOT_H

#include "../core/array.h"
#include "../core/histogram.h"
#include "../core/recording.h"
#include "../core/slow.h"

/**
 * struct pm_figures - Sums of a path or a function. None ends up negative.
 * @calls: Calls that returned.
 * @self: Their own CPU time.
 * @total: That with their callees'.
 * @away: Time not running, by &enum pm_away.
 * @overhead: The hooks' cost inside them.
 */
struct pm_figures {
	u64 calls;
	s64 self;
	s64 total;
	s64 away[PM_AWAYS];
	s64 overhead;
};

/**
 * struct pm_func_view - A function's figures.
 * @func: The function.
 * @sums: Of all its paths.
 * @spilled: Of its calls that got no node, or NULL.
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
 * @blocks: One more than the index of its first &struct pm_block_link, or 0.
 * @gained: Scratch: the self time of those of its paths that have any.
 * @seen: Scratch: how much of that has been passed in sharing out @sums.self.
 */
struct pm_func_view {
	struct pm_func *func;
	struct pm_figures sums;
	struct pm_figures *spilled;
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

/* A CPU's block of a function's histogram, and as &pm_func_view.blocks, the next. */
struct pm_block_link {
	const struct pm_block *block;
	u32 next;
};

struct pm_node_view {
	const struct pm_node *node;
	struct pm_figures sums;
};

/**
 * struct pm_task_view - A task, or the exited tasks of one name.
 * @sums: Its figures, in nanoseconds.
 * @pid: Its pid; 0 if @sums.exited.
 * @name: Its name.
 * @state: "running", "waiting" or "sleeping".
 */
struct pm_task_view {
	struct pm_task_sums sums;
	pid_t pid;
	char name[PM_NAME_SIZE];
	const char *state;
};

/**
 * struct pm_open_call - A call in flight.
 * @task: Its task's index in the snapshot.
 * @depth: 1 for the outermost.
 * @node: Its path.
 * @func: Its function.
 * @elapsed: Since it began.
 */
struct pm_open_call {
	u32 task;
	u32 depth;
	const struct pm_node *node;
	const struct pm_func *func;
	u64 elapsed;
};

/* See &struct pm_site. @oldest is the age of the oldest live resource. */
struct pm_site_view {
	const struct pm_site *site;
	u64 events;
	u64 value;
	u64 peak;
	u64 total;
	u64 live;
	u64 largest;
	u64 oldest;
};

/*
 * A snapshot.
 * @rec: Its recording.
 * @now: When it was taken, in ticks.
 * @funcs: By id.
 * @nodes: Each after its parent.
 * @blocks: The CPUs' parts of the histograms.
 * @roots: The sums of each root's children.
 * @tasks: Exited ones first.
 * @open: By task, outermost first.
 * @slow: Slowest first, in nanoseconds but for their @ended.
 * @counters: The counters on the tree, by id.
 * @sites: Their figures.
 * @counts: The CPUs' counters, summed.
 * @returned: Calls that returned.
 * @overhead: The hooks' cost.
 * @clamped: What was added to functions' self times to keep them from going
 *	below 0 or falling.
 */
struct pm_snapshot {
	struct pm_recording *rec;
	u64 now;
	PM_DECLARE_ARRAY(struct pm_func_view, funcs);
	PM_DECLARE_ARRAY(struct pm_node_view, nodes);
	PM_DECLARE_ARRAY(struct pm_block_link, blocks);
	struct pm_figures roots[PM_ROOTS];
	PM_DECLARE_ARRAY(struct pm_task_view, tasks);
	PM_DECLARE_ARRAY(struct pm_open_call, open);
	PM_DECLARE_ARRAY(struct pm_slow_call, slow);
	PM_DECLARE_ARRAY(const struct pm_counter *, counters);
	PM_DECLARE_ARRAY(struct pm_site_view, sites);
	struct pm_cpu_counts counts;
	u64 returned;
	u64 overhead;
	u64 clamped;
};

/* NULL if memory is short. */
struct pm_snapshot *pm_snapshot_take(struct pm_recording *rec, u64 now);
void pm_snapshot_free(struct pm_snapshot *snap);
void pm_snapshot_histogram(const struct pm_snapshot *snap, const struct pm_func *func,
			   u64 buckets[PM_BUCKETS]);

/* The part of pm_snapshot_take() that sums the tree; it comes last. */
int pm_snapshot_sum_tree(struct pm_snapshot *snap);

static inline s64 pm_irq_time(const s64 away[PM_AWAYS])
{
	return away[PM_AWAY_SOFTIRQ] + away[PM_AWAY_HARDIRQ] + away[PM_AWAY_NMI];
}

#endif
