/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_PROFILE_CPU_H
#define KP_PROFILE_CPU_H

#include "task.h"

/* Every way in which an event can go unrecorded. */
enum kp_loss {
	/* Calls that are missing from the function table. */
	KP_LOST_DEPTH,
	KP_LOST_NO_STACK,
	KP_LOST_NO_EXIT,
	KP_LOST_TASK_EXIT,	/* always 0; scripts may still read it */
	KP_LOST_STOPPED,
	KP_LOST_UNSEEN,
	KP_CALL_LOSSES,
	/* Losses that leave the function table's calls exact. */
	KP_LOST_PATHS = KP_CALL_LOSSES,
	KP_LOST_HISTOGRAM,
	KP_LOST_INTERRUPTS,
	KP_LOST_SLOW_CALLS,
	KP_LOST_COUNTS,
	KP_LOST_RESOURCES,
	KP_LOSSES
};

/**
 * struct kp_cost - What hooking one call costs, in ticks, beyond what is timed.
 * @inner: Between the clock reads of its entry and exit.
 * @outer: Before the first and after the second: only its callers pay this.
 * @timed: What the timed part usually comes to. Only for showing.
 */
struct kp_cost {
	s64 inner;
	s64 outer;
	s64 timed;
};

/**
 * struct kp_costs - A calibration, in ticks.
 * @call: By &enum kp_exit, on the path that each normally takes.
 * @slow_entry: What differs from @call when an entry that could have been fast is
 *	not. It can be negative, as the timed part replaces work that @call includes.
 * @slow_exit: Likewise for an exit.
 * @missed: What a slow entry costs on top of that if it first looked for a tally in vain.
 * @refused: The untimed part of an entry that pushes no frame.
 * @event: The untimed part of any other event.
 * @skipped: A call that is out of scope.
 * @noise: How far a call's corrected time may be off.
 */
struct kp_costs {
	struct kp_cost call[KP_EXITS];
	struct kp_cost slow_entry;
	struct kp_cost slow_exit;
	s64 missed;
	s64 refused;
	s64 event;
	s64 skipped;
	s64 noise;
};

/**
 * struct kp_cpu_counts - One CPU's counters.
 * @entered: Calls in scope that began, recorded or not.
 * @lost: By &enum kp_loss.
 * @replaced: Resources acquired under a key that was still live.
 * @skipped: Calls out of scope.
 * @skipped_inside: Those of them whose cost is already in a task's overhead.
 */
struct kp_cpu_counts {
	u64 entered;
	u64 lost[KP_LOSSES];
	u64 replaced;
	u64 skipped;
	u64 skipped_inside;
};

/**
 * struct kp_cpu - One CPU's view of a recording. Only that CPU writes here,
 * with interrupts off. NMIs cannot be held off, so they have a twin of their own.
 * @task: The record of @owner, or NULL if it has none.
 * @shard: Its own sums, or NULL. The refill thread sets it, and it is cleared only
 *	while the hooks are frozen. A twin never has one.
 * @fast_limit: A call this long, in ticks, leaves by the slow path.
 * @to_ns: A copy of the timebase's.
 * @counts: Its counters.
 * @costs: The calibration in force.
 * @profile: The recording.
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
 * @next: For kp_for_each_cpu().
 * @slow: Its slowest calls, or NULL.
 * @spare_resources: Free entries, so that tracking rarely touches the pool.
 * @nr_spare_resources: How many there are.
 */
struct kp_cpu {
	struct kp_task *task;
	struct kp_shard *shard;
	s64 fast_limit;
	u64 to_ns;
	struct kp_cpu_counts counts;
	struct kp_costs costs;
	struct kp_profile *profile;
	const void *owner;
	const void *leaving;
	u64 switched;
	bool dying;
	bool halted;
	bool in_nmi;
	u32 id;
	struct kp_cpu *nmi;
	struct kp_cpu *next;
	struct kp_slow_list *slow;
	struct kp_resource *spare_resources;
	u32 nr_spare_resources;
} __aligned(128);

static inline void kp_lose(struct kp_cpu *cpu, enum kp_loss why)
{
	cpu->counts.lost[why]++;
}

/* Counts a call that began but gets no frame. */
static inline void kp_lose_call(struct kp_cpu *cpu, enum kp_loss why)
{
	cpu->counts.entered++;
	kp_lose(cpu, why);
}

#endif
