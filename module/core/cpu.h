/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_CPU_H
#define PM_CORE_CPU_H

#include "task.h"

/* Every way in which an event can go unrecorded. */
enum pm_loss {
	/* Calls that are missing from the function table. */
	PM_LOST_DEPTH,
	PM_LOST_NO_STACK,
	PM_LOST_NO_EXIT,
	PM_LOST_TASK_EXIT,	/* always 0; scripts may still read it */
	PM_LOST_STOPPED,
	PM_LOST_UNSEEN,
	PM_CALL_LOSSES,
	/* Losses that leave the function table's calls exact. */
	PM_LOST_PATHS = PM_CALL_LOSSES,
	PM_LOST_HISTOGRAM,
	PM_LOST_INTERRUPTS,
	PM_LOST_SLOW_CALLS,
	PM_LOST_COUNTS,
	PM_LOST_RESOURCES,
	PM_LOSSES
};

/**
 * struct pm_cost - What hooking one call costs, in ticks, beyond what is timed.
 * @inner: Between the clock reads of its entry and exit.
 * @outer: Before the first and after the second: only its callers pay this.
 * @timed: What the timed part usually comes to. Only for showing.
 */
struct pm_cost {
	s64 inner;
	s64 outer;
	s64 timed;
};

/**
 * struct pm_costs - A calibration, in ticks.
 * @call: By &enum pm_exit, on the path that each normally takes.
 * @slow_entry: What differs from @call when an entry that could have been fast is
 *	not. It can be negative, as the timed part replaces work that @call includes.
 * @slow_exit: Likewise for an exit.
 * @missed: What a slow entry costs on top of that if it first looked for a tally in vain.
 * @refused: The untimed part of an entry that pushes no frame.
 * @event: The untimed part of any other event.
 * @skipped: A call that is out of scope.
 * @noise: How far a call's corrected time may be off.
 */
struct pm_costs {
	struct pm_cost call[PM_EXITS];
	struct pm_cost slow_entry;
	struct pm_cost slow_exit;
	s64 missed;
	s64 refused;
	s64 event;
	s64 skipped;
	s64 noise;
};

/**
 * struct pm_cpu_counts - One CPU's counters.
 * @entered: Calls in scope that began, recorded or not.
 * @lost: By &enum pm_loss.
 * @replaced: Resources acquired under a key that was still live.
 * @skipped: Calls out of scope.
 * @skipped_inside: Those of them whose cost is already in a task's overhead.
 */
struct pm_cpu_counts {
	u64 entered;
	u64 lost[PM_LOSSES];
	u64 replaced;
	u64 skipped;
	u64 skipped_inside;
};

/**
 * struct pm_cpu - One CPU's view of a recording. Only that CPU writes here,
 * with interrupts off. NMIs cannot be held off, so they have a twin of their own.
 * @task: The record of @owner, or NULL if it has none.
 * @shard: Its own sums, or NULL. The refill thread sets it, and it is cleared only
 *	while the hooks are frozen. A twin never has one.
 * @fast_limit: A call this long, in ticks, leaves by the slow path.
 * @to_ns: A copy of the timebase's.
 * @counts: Its counters.
 * @costs: The calibration in force.
 * @rec: The recording.
 * @owner: The key of the task that last ran a hook here. As switches can go
 *	unseen it is only a cache: compare it with the current task.
 * @leaving: The key of the task that the last switch was from. It runs a little
 *	longer, and may make hooked calls meanwhile.
 * @switched: When that task was last seen, which is when the next one began.
 * @dying: That task has left for good. It stays @owner, and keeps @task, until
 *	the next task's first event, so that its last calls have their true paths.
 * @halted: The CPU is idle and halted, but for interrupts.
 * @in_nmi: This is a twin.
 * @id: The CPU's number.
 * @nmi: Its twin.
 * @next: For pm_for_each_cpu().
 * @slow: Its slowest calls, or NULL.
 * @spare_resources: Free entries, so that tracking rarely touches the pool.
 * @nr_spare_resources: How many there are.
 */
struct pm_cpu {
	struct pm_task *task;
	struct pm_shard *shard;
	s64 fast_limit;
	u64 to_ns;
	struct pm_cpu_counts counts;
	struct pm_costs costs;
	struct pm_recording *rec;
	const void *owner;
	const void *leaving;
	u64 switched;
	bool dying;
	bool halted;
	bool in_nmi;
	u32 id;
	struct pm_cpu *nmi;
	struct pm_cpu *next;
	struct pm_slow_list *slow;
	struct pm_resource *spare_resources;
	u32 nr_spare_resources;
} __aligned(128);

static inline void pm_lose(struct pm_cpu *cpu, enum pm_loss why)
{
	cpu->counts.lost[why]++;
}

/* Counts a call that began but gets no frame. */
static inline void pm_lose_call(struct pm_cpu *cpu, enum pm_loss why)
{
	cpu->counts.entered++;
	pm_lose(cpu, why);
}

#endif
