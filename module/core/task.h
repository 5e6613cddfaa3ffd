/* SPDX-License-Identifier: GPL-2.0 */
/* A record for each task that has made a hooked call, with its frame stack. */
#ifndef PM_CORE_TASK_H
#define PM_CORE_TASK_H

#include <linux/rculist.h>
#include <linux/rculist_nulls.h>

#include "frame.h"
#include "lock.h"

#define PM_NAME_SIZE		16
/* A stack holds its base, its calls, and markers of a softirq and a hard interrupt. */
#define PM_FRAMES_EXTRA		3
/* Most tasks never go deeper, and so need 1 KiB rather than 14. */
#define PM_SHALLOW_DEPTH	5
#define PM_FOLDED_NAMES		1024
#define PM_TASK_BITS		14

/**
 * struct pm_identity - Who a task is.
 * @key: Its task_struct, only ever compared.
 * @born: Its start time, which tells it from a later task at that address.
 * @stack: The lowest address of its kernel stack.
 * @pid: Its pid in the initial namespace.
 * @name: Its name, always terminated.
 */
struct pm_identity {
	const void *key;
	u64 born;
	unsigned long stack;
	pid_t pid;
	char name[PM_NAME_SIZE];
};

/**
 * struct pm_task_sums - A task's figures, in ticks, or those of several.
 * @calls: Calls that returned.
 * @cpu: CPU time of those made by the task itself.
 * @away: Time not running, by &enum pm_away.
 * @overhead: The hooks' cost.
 * @max_depth: The most calls open at once.
 * @max_stack: The most bytes of kernel stack in use at a call's entry.
 * @overflows: Calls that found the frame stack full.
 * @unwinds: Frames dropped because their exit never came.
 * @exited: How many tasks that have exited these are; 0 for a live one.
 */
struct pm_task_sums {
	u64 calls;
	s64 cpu;
	s64 away[PM_AWAYS];
	s64 overhead;
	u32 max_depth;
	u32 max_stack;
	u64 overflows;
	u64 unwinds;
	u64 exited;
};

/**
 * struct pm_pause - A task's top frame when the task began to work for the profiler.
 * @clock: The task's clock, less the frame's time in interrupts.
 * @sleep: The frame's time asleep.
 * @wait: Its time on the run queue.
 */
struct pm_pause {
	u64 clock;
	s64 sleep;
	s64 wait;
};

/**
 * struct pm_task - A task's record. Only the task itself and interrupts that
 * hit it write here, with interrupts off, but for @woken.
 * @pooled: Its place in the pool.
 * @top: The innermost frame; @base if no call is open.
 * @deepest: The fast path pushes only below this, the greatest depth so far.
 * @overhead: The hooks' cost so far. The task's clock is the real one less this.
 * @calls: Calls that returned.
 * @headroom: The least kernel stack left at a call's entry.
 * @id: Who it is. @id.key is NULL while the record is free.
 * @hash: Its hash chain.
 * @base: The frame under all calls. Its @children and @away are the task's sums.
 * @deep: The pooled stack that @base is in, or NULL if it is in @shallow.
 * @out: It is off the CPU with calls open.
 * @paused: It is working for the profiler with calls open.
 * @markers: Markers on the stack.
 * @pass: For the hooks, to note that it may take the fast path; 0 at first.
 * @left: When it left the CPU, on its own clock.
 * @left_children: The top frame's @children at that time.
 * @woken: Since when it has been runnable, on the real clock, or 0.
 * @settled: While it is a halted idle task: up to when, on its own clock, that
 *	has been charged.
 * @pause: While it is @paused, how things stood before.
 * @paused_away: The part of @overhead that it spent off the CPU, and so cost nothing.
 * @overflows: See &struct pm_task_sums.
 * @unwinds: See &struct pm_task_sums.
 * @shallow: Its first stack.
 */
struct pm_task {
	struct pm_pooled pooled;
	struct pm_frame *top;
	struct pm_frame *deepest;
	u64 overhead;
	u64 calls;
	unsigned long headroom;
	struct pm_identity id;
	struct hlist_nulls_node hash;
	struct pm_frame *base;
	struct pm_deep_stack *deep;
	bool out;
	bool paused;
	u8 markers;
	u32 pass;
	u64 left;
	s64 left_children;
	u64 woken;
	u64 settled;
	struct pm_pause pause;
	s64 paused_away;
	u64 overflows;
	u64 unwinds;
	struct pm_frame shallow[PM_SHALLOW_DEPTH + PM_FRAMES_EXTRA];
};

struct pm_deep_stack {
	struct pm_pooled pooled;
	struct pm_frame frames[];
};

/**
 * struct pm_folded - The sums of all exited tasks of one name.
 * @lock: Guards the rest against other writers.
 * @name: Their name.
 * @sums: Their sums. The entry is free while @sums.exited is 0.
 */
struct pm_folded {
	struct pm_lock lock;
	char name[PM_NAME_SIZE];
	struct pm_task_sums sums;
};

/*
 * A record can be freed and reused in another chain under a reader's feet. Each
 * chain ends in its own number, so such a reader notices and starts again.
 */
struct pm_task_bucket {
	struct hlist_nulls_head head;
	struct pm_lock lock;
};

/**
 * struct pm_tasks - The records of one recording.
 * @buckets: Records by key. Look-ups take no lock.
 * @folded: PM_FOLDED_NAMES entries by name, and one more for all other names.
 * @records: Pool of &struct pm_task.
 * @stacks: Pool of &struct pm_deep_stack.
 * @root: The path of every base frame.
 * @max_depth: The most calls that one task can have open.
 */
struct pm_tasks {
	struct pm_task_bucket *buckets;
	struct pm_folded *folded;
	struct pm_pool records;
	struct pm_pool stacks;
	struct pm_node *root;
	u32 max_depth;
};

static inline bool pm_task_in_call(const struct pm_task *task)
{
	return task->top != task->base;
}

static inline u32 pm_task_depth(const struct pm_task *task)
{
	return task->top - task->base - task->markers;
}

static inline u64 pm_task_clock(const struct pm_task *task, u64 now)
{
	return now - task->overhead;
}

static __always_inline u32 pm_task_hash(const void *key)
{
	return hash_32((unsigned long)key, PM_TASK_BITS);
}

/* Safe in any context. */
static __always_inline struct pm_task *pm_tasks_find(const struct pm_tasks *tasks, const void *key)
{
	u32 hash = pm_task_hash(key);
	struct hlist_nulls_node *pos;
	struct pm_task *task;

	do {
		hlist_nulls_for_each_entry_rcu(task, pos, &tasks->buckets[hash].head, hash)
			if (likely(READ_ONCE(task->id.key) == key))
				return task;
	} while (unlikely(get_nulls_value(pos) != hash));
	return NULL;
}

/* These sleep, and the caller keeps them apart. */
void pm_tasks_init(struct pm_tasks *tasks, struct pm_node *root, u32 max_tasks, u32 max_depth);
int pm_tasks_reserve(struct pm_tasks *tasks);
void pm_tasks_empty(struct pm_tasks *tasks);

/* Safe in any context. */
struct pm_task *pm_tasks_take(struct pm_tasks *tasks, const struct pm_identity *id);
bool pm_task_deepen(struct pm_tasks *tasks, struct pm_task *task);
struct pm_frame *pm_task_frames(const struct pm_tasks *tasks, const struct pm_task *task,
				u32 *count);
void pm_task_sum(const struct pm_tasks *tasks, const struct pm_task *task,
		 struct pm_task_sums *sums);

/* With interrupts off, and not in an NMI. */
struct pm_task *pm_tasks_add(struct pm_tasks *tasks, const struct pm_identity *id);
void pm_tasks_unhash(struct pm_tasks *tasks, struct pm_task *task);
void pm_tasks_fold(struct pm_tasks *tasks, struct pm_task *task);

/* Only while no hook runs. */
u64 pm_tasks_clear(struct pm_tasks *tasks, u32 slice, u32 slices, u64 now);

/* Visits free records too: their id.key is NULL. */
#define pm_tasks_for_each(task, i, tasks) pm_pool_for_each(task, i, &(tasks)->records)

#endif
