/* SPDX-License-Identifier: GPL-2.0 */
/* A record for each task that has made a hooked call, with its frame stack. */
#ifndef KP_PROFILE_TASK_H
#define KP_PROFILE_TASK_H

#include <linux/rculist.h>
#include <linux/rculist_nulls.h>

#include "lib/lock.h"
#include "frame.h"

#define KP_NAME_SIZE		16
/* A stack holds its base, its calls, and markers of a softirq and a hard interrupt. */
#define KP_FRAMES_EXTRA		3
/* Most tasks never go deeper, and so need 1 KiB rather than 14. */
#define KP_SHALLOW_DEPTH	5
#define KP_FOLDED_NAMES		1024
#define KP_TASK_BITS		14

/**
 * struct kp_identity - Who a task is.
 * @key: Its task_struct, only ever compared.
 * @born: Its start time, which tells it from a later task at that address.
 * @stack: The lowest address of its kernel stack.
 * @pid: Its pid in the initial namespace.
 * @name: Its name, always terminated.
 */
struct kp_identity {
	const void *key;
	u64 born;
	unsigned long stack;
	pid_t pid;
	char name[KP_NAME_SIZE];
};

/**
 * struct kp_task_sums - A task's figures, in ticks, or those of several.
 * @calls: Calls that returned.
 * @cpu: CPU time of those made by the task itself.
 * @not_running: Time not running, by &enum kp_cause.
 * @overhead: The hooks' cost.
 * @max_depth: The most calls open at once.
 * @max_stack: The most bytes of kernel stack in use at a call's entry.
 * @overflows: Calls that found the frame stack full.
 * @unwinds: Frames dropped because their exit never came.
 * @exited: How many tasks that have exited these are; 0 for a live one.
 */
struct kp_task_sums {
	u64 calls;
	s64 cpu;
	s64 not_running[KP_CAUSES];
	s64 overhead;
	u32 max_depth;
	u32 max_stack;
	u64 overflows;
	u64 unwinds;
	u64 exited;
};

/**
 * struct kp_pause - A task's top frame when the task began to work for the profiler.
 * @clock: The task's clock, less the frame's time in interrupts.
 * @sleep: The frame's time asleep.
 * @wait: Its time on the run queue.
 */
struct kp_pause {
	u64 clock;
	s64 sleep;
	s64 wait;
};

/**
 * struct kp_task - A task's record. Only the task itself and interrupts that
 * hit it write here, with interrupts off, but for @woken.
 * @pooled: Its place in the pool.
 * @top: The innermost frame; @base if no call is open.
 * @deepest: The fast path pushes only below this, the greatest depth so far.
 * @overhead: The hooks' cost so far. The task's clock is the real one less this.
 * @calls: Calls that returned.
 * @headroom: The least kernel stack left at a call's entry.
 * @id: Who it is. @id.key is NULL while the record is free.
 * @hash: Its hash chain.
 * @base: The frame under all calls. Its @children and @not_running are the task's sums.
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
 * @paused_off_cpu: The part of @overhead that it spent off the CPU, and so cost nothing.
 * @overflows: See &struct kp_task_sums.
 * @unwinds: See &struct kp_task_sums.
 * @shallow: Its first stack.
 */
struct kp_task {
	struct kp_pooled pooled;
	struct kp_frame *top;
	struct kp_frame *deepest;
	u64 overhead;
	u64 calls;
	unsigned long headroom;
	struct kp_identity id;
	struct hlist_nulls_node hash;
	struct kp_frame *base;
	struct kp_deep_stack *deep;
	bool out;
	bool paused;
	u8 markers;
	u32 pass;
	u64 left;
	s64 left_children;
	u64 woken;
	u64 settled;
	struct kp_pause pause;
	s64 paused_off_cpu;
	u64 overflows;
	u64 unwinds;
	struct kp_frame shallow[KP_SHALLOW_DEPTH + KP_FRAMES_EXTRA];
};

struct kp_deep_stack {
	struct kp_pooled pooled;
	struct kp_frame frames[];
};

/**
 * struct kp_folded - The sums of all exited tasks of one name.
 * @lock: Guards the rest against other writers.
 * @name: Their name.
 * @sums: Their sums. The entry is free while @sums.exited is 0.
 */
struct kp_folded {
	struct kp_lock lock;
	char name[KP_NAME_SIZE];
	struct kp_task_sums sums;
};

/*
 * A record can be freed and reused in another chain under a reader's feet. Each
 * chain ends in its own number, so such a reader notices and starts again.
 */
struct kp_task_chain {
	struct hlist_nulls_head head;
	struct kp_lock lock;
};

/**
 * struct kp_tasks - The records of one recording.
 * @chains: Records by key. Look-ups take no lock.
 * @folded: KP_FOLDED_NAMES entries by name, and one more for all other names.
 * @records: Pool of &struct kp_task.
 * @stacks: Pool of &struct kp_deep_stack.
 * @root: The path of every base frame.
 * @max_depth: The most calls that one task can have open.
 */
struct kp_tasks {
	struct kp_task_chain *chains;
	struct kp_folded *folded;
	struct kp_pool records;
	struct kp_pool stacks;
	struct kp_node *root;
	u32 max_depth;
};

static inline bool kp_task_in_call(const struct kp_task *task)
{
	return task->top != task->base;
}

static inline u32 kp_task_depth(const struct kp_task *task)
{
	return task->top - task->base - task->markers;
}

static inline u64 kp_task_clock(const struct kp_task *task, u64 now)
{
	return now - task->overhead;
}

static __always_inline u32 kp_task_hash(const void *key)
{
	return hash_32((unsigned long)key, KP_TASK_BITS);
}

/* Safe in any context. */
static __always_inline struct kp_task *kp_tasks_find(const struct kp_tasks *tasks, const void *key)
{
	u32 hash = kp_task_hash(key);
	struct hlist_nulls_node *pos;
	struct kp_task *task;

	do {
		hlist_nulls_for_each_entry_rcu(task, pos, &tasks->chains[hash].head, hash)
			if (likely(READ_ONCE(task->id.key) == key))
				return task;
	} while (unlikely(get_nulls_value(pos) != hash));
	return NULL;
}

/* These sleep, and the caller keeps them apart. */
void kp_tasks_init(struct kp_tasks *tasks, struct kp_node *root, u32 max_tasks, u32 max_depth);
int kp_tasks_reserve(struct kp_tasks *tasks);
void kp_tasks_empty(struct kp_tasks *tasks);

/* Safe in any context. */
struct kp_task *kp_tasks_take(struct kp_tasks *tasks, const struct kp_identity *id);
bool kp_task_deepen(struct kp_tasks *tasks, struct kp_task *task);
struct kp_frame *kp_task_frames(const struct kp_tasks *tasks, const struct kp_task *task,
				u32 *count);
void kp_task_sum(const struct kp_tasks *tasks, const struct kp_task *task,
		 struct kp_task_sums *sums);

/* With interrupts off, and not in an NMI. */
struct kp_task *kp_tasks_add(struct kp_tasks *tasks, const struct kp_identity *id);
void kp_tasks_unhash(struct kp_tasks *tasks, struct kp_task *task);
void kp_tasks_fold(struct kp_tasks *tasks, struct kp_task *task);

/* Only while no hook runs. */
u64 kp_tasks_clear(struct kp_tasks *tasks, u32 slice, u32 slices, u64 now);

/* Visits free records too: their id.key is NULL. */
#define kp_tasks_for_each(task, i, tasks) kp_pool_for_each(task, i, &(tasks)->records)

#endif
