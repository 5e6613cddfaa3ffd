/* SPDX-License-Identifier: GPL-2.0 */
/* The state of each task that has made a recorded call, with its frame stack. */
#ifndef KP_PROFILE_TASK_H
#define KP_PROFILE_TASK_H

#include <linux/container_of.h>
#include <linux/rculist.h>
#include <linux/rculist_nulls.h>

#include "cost.h"
#include "exited.h"
#include "frame.h"
#include "log.h"
#include "sleeper.h"

/*
 * Besides calls, a stack holds its base, the markers of a softirq and a hard interrupt,
 * and a frame that the trampoline writes before it knows whether the call may have it.
 */
#define KP_MAX_MARKERS		2
#define KP_FRAMES_EXTRA		(KP_MAX_MARKERS + 2)
/* Most tasks never go deeper, and so need 1 KiB of frames rather than 14. */
#define KP_SHALLOW_DEPTH	5
/* The most that &kp_tasks.max_depth can be. */
#define KP_MAX_DEPTH		1024
#define KP_TASK_BITS		14
/* States that are kept ready for new tasks, besides one for each thread and two for each CPU. */
#define KP_SPARE_STATES		1024

/* The sizes of pooled stacks: for one profile's max_depth, and for that of all. */
enum kp_stack_size { KP_STACK_DEEP, KP_STACK_SHARED, KP_STACK_SIZES };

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
	char name[KP_COMM_SIZE];
};

/**
 * struct kp_stack - What lies just before the frames of a stack.
 * @pooled: Its place in its pool, unless it is a task's shallow one.
 * @capacity: The most frames of calls that fit.
 * @cpu: By profile, the CPU time of the task's outermost calls. It is here so that
 *	the fast exit finds it at a fixed distance, as it finds a caller's frame.
 */
struct kp_stack {
	struct kp_pooled pooled;
	u64 capacity;
	s64 cpu[KP_PROFILES];
};

/**
 * union kp_pass - What the trampoline keeps for a task and a profile. Its exit adds 1
 * to both members with one instruction.
 * @room: How many more frames the profile may push without asking the slow path.
 * @calls: Calls that the trampoline has ended, and that are not in &kp_part yet.
 * @word: Both.
 */
union kp_pass {
	struct {
		u64 room:16;
		u64 calls:48;
	};
	u64 word;
};

/**
 * struct kp_part - The rest of one profile's figures of a task.
 * @calls: See &struct kp_task_sums.
 * @not_running: Likewise; without what its open calls still hold.
 * @overhead: Likewise; without the open calls and those in &union kp_pass.
 * @max_depth: See &struct kp_task_sums.
 * @granted: Frames that the stack keeps for the profile: its open calls and its room.
 * @overflows: See &struct kp_task_sums.
 * @unwinds: Likewise.
 */
struct kp_part {
	u64 calls;
	s64 not_running[KP_CAUSES];
	s64 overhead;
	u32 max_depth;
	u32 granted;
	u64 overflows;
	u64 unwinds;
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
 * struct kp_task - A task's state. Only the task itself and interrupts that
 * hit it write here, with interrupts off, but for @woken.
 * @pooled: Its place in the pool.
 * @top: The innermost frame; @base if no call is open.
 * @overhead: The cost of all hooks so far. The task's clock is the real one less this.
 * @id: Who it is. @id.key is NULL while the state is free.
 * @hash: Its hash chain.
 * @base: The frame under all calls, just after a &struct kp_stack.
 * @want: While the gate is open to it, which functions it needs to hear of: see
 *	&kp_gate.want.
 * @out: It is off the CPU with calls open.
 * @paused: It is working for the profiler with calls open.
 * @markers: Markers on the stack.
 * @dials: One more than the index of the last profile whose dials counted its calls, or 0.
 * @burst_left: How many more calls its latest burst may time.
 * @fast_epoch: The gate's epoch when it was last allowed the fast path, or 0.
 * @reserved: Frames that are granted to some profile, or taken by ghosts.
 * @keys: What the frames' keys were made for: see kp_keys_check().
 * @left: While it is @out, when it left the CPU, on its own clock.
 * @left_top: @top at that time.
 * @woken: Since when it has been runnable, on the real clock, or 0.
 * @sleeper: See sleeper.h. It is &kp_unwatched unless a profile tracks wake-ups.
 * @settled: While it is a halted idle task: up to when, on its own clock, that
 *	has been charged.
 * @pause: While it is @paused, how things stood before.
 * @passes: By profile, see &union kp_pass.
 * @headroom: By profile, the least kernel stack left at a call's entry.
 * @swaps: By profile, those calls in @passes that had the "swap" exit.
 * @logs: By profile, the log of its innermost traced call, or &kp_no_log.
 * @parts: By profile, the rest.
 * @shallow: Its first stack.
 * @shallow_frames: That stack's frames.
 */
struct kp_task {
	struct kp_pooled pooled;
	struct kp_frame *top;
	u64 overhead;
	struct kp_identity id;
	struct hlist_nulls_node hash;
	struct kp_frame *base;
	u16 want;
	bool out;
	bool paused;
	u8 markers;
	u8 dials;
	u16 burst_left;
	u32 fast_epoch;
	u32 reserved;
	u64 keys;
	u64 left;
	struct kp_frame *left_top;
	u64 woken;
	struct kp_sleeper *sleeper;
	u64 settled;
	struct kp_pause pause;
	union kp_pass passes[KP_PROFILES];
	unsigned long headroom[KP_PROFILES];
	u64 swaps[KP_PROFILES];
	struct kp_log *logs[KP_PROFILES];
	struct kp_part parts[KP_PROFILES];
	struct kp_stack shallow;
	struct kp_frame shallow_frames[KP_SHALLOW_DEPTH + KP_FRAMES_EXTRA];
};

/*
 * A state can be freed and reused in another chain under a reader's feet. Each
 * chain ends in its own number, so such a reader notices and starts again.
 */
struct kp_task_chain {
	struct hlist_nulls_head head;
	struct kp_lock lock;
};

/**
 * struct kp_tasks - The states of all tasks.
 * @chains: States by key. Look-ups take no lock.
 * @states: Pool of &struct kp_task.
 * @stacks: Pools of stacks, by &enum kp_stack_size.
 * @sleepers: Pool of &struct kp_sleeper.
 * @root: The node of every base frame.
 * @max_depth: The most calls that one task can have open in one profile.
 */
struct kp_tasks {
	struct kp_task_chain *chains;
	struct kp_pool states;
	struct kp_pool stacks[KP_STACK_SIZES];
	struct kp_pool sleepers;
	struct kp_node *root;
	u32 max_depth;
};

static inline struct kp_stack *kp_stack_of(const struct kp_frame *base)
{
	return (struct kp_stack *)base - 1;
}

static inline bool kp_task_in_call(const struct kp_task *task)
{
	return task->top != task->base;
}

/* How many calls it has open in the profile @index. */
static inline u32 kp_task_depth(const struct kp_task *task, unsigned int index)
{
	return task->parts[index].granted - task->passes[index].room;
}

static inline u64 kp_task_clock(const struct kp_task *task, u64 now)
{
	return now - task->overhead;
}

/* Books @ticks, which its clock has been held back by, as overhead of the @profiles. */
static __always_inline void kp_task_blame(struct kp_task *task, u8 profiles, s64 ticks)
{
	unsigned int index;

	kp_for_each_index(index, profiles)
		task->parts[index].overhead += ticks;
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
struct kp_frame *kp_task_frames(const struct kp_task *task, u32 *count);
void kp_task_sum(const struct kp_task *task, unsigned int index, const struct kp_costs *costs,
		 struct kp_task_sums *sums);

/* With interrupts off, and not in an NMI. */
struct kp_task *kp_tasks_add(struct kp_tasks *tasks, const struct kp_identity *id);
void kp_tasks_unhash(struct kp_tasks *tasks, struct kp_task *task);
void kp_tasks_free(struct kp_tasks *tasks, struct kp_task *task);
void kp_task_unwatch(struct kp_tasks *tasks, struct kp_task *task);
void kp_tasks_unwatch(struct kp_tasks *tasks);

/* Only while no hook runs. */
void kp_task_settle(struct kp_task *task, unsigned int index, const struct kp_costs *costs);
void kp_task_clear_part(struct kp_task *task, unsigned int index);

/* Visits free states too: their id.key is NULL. */
#define kp_tasks_for_each(task, i, tasks) kp_pool_for_each(task, i, &(tasks)->states)

#endif
