/* SPDX-License-Identifier: GPL-2.0 */
/* A profile's figures of the tasks that have exited, added up by name. */
#ifndef KP_PROFILE_EXITED_H
#define KP_PROFILE_EXITED_H

#include "lib/lock.h"
#include "stat.h"

#define KP_COMM_SIZE	16
#define KP_EXITED_NAMES	1024

/**
 * struct kp_task_sums - A task's figures in one profile, in ticks, or those of several.
 * @calls: Calls that ended.
 * @cpu: CPU time of those made by the task itself.
 * @not_running: Time not running while one of them was open, by &enum kp_cause.
 * @overhead: The cost of their hooks.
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
 * struct kp_exited_name - The sums of all exited tasks of one name.
 * @lock: Guards the rest against other writers.
 * @name: Their name.
 * @sums: Their sums. The entry is free while @sums.exited is 0.
 */
struct kp_exited_name {
	struct kp_lock lock;
	char name[KP_COMM_SIZE];
	struct kp_task_sums sums;
};

/* The last entry is for all names that found no other. */
struct kp_exited {
	struct kp_exited_name names[KP_EXITED_NAMES + 1];
};

/* Whether the task has made a call that the profile wanted. */
static inline bool kp_task_sums_any(const struct kp_task_sums *sums)
{
	return sums->max_depth || sums->overflows || sums->calls;
}

/* With interrupts off, and not in an NMI. */
void kp_exited_add(struct kp_exited *exited, const char name[KP_COMM_SIZE],
		   const struct kp_task_sums *sums);

#endif
