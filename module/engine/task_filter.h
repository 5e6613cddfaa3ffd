/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks each profile records. */
#ifndef KP_ENGINE_TASK_FILTER_H
#define KP_ENGINE_TASK_FILTER_H

#include <linux/sched.h>

#include "profile/switch.h"

#define KP_MAX_PIDS 256

/**
 * struct kp_family - Some processes, with all that they start from then on.
 * @since: When they were chosen, on the monotonic clock.
 * @seen_until: Since when forks have gone unseen, while nothing is hooked.
 * @members: A bit for each process id in the initial namespace. A fork sets or clears
 *	the child's, so it needs no memory and an id that is used again is no problem.
 * @nr_pids: Entries in @pids.
 * @pids: The chosen processes, with a reference to each.
 */
struct kp_family {
	u64 since;
	u64 seen_until;
	unsigned long *members;
	u32 nr_pids;
	struct pid *pids[KP_MAX_PIDS];
};

/**
 * struct kp_cgroup_path - A cgroup of version 2, by name, so that one which is
 * removed and made again is still the chosen one.
 * @size: Bytes of the whole.
 * @level: How many names the path has.
 * @names: Those names, innermost first, each ended by a NUL.
 */
struct kp_cgroup_path {
	size_t size;
	int level;
	char names[];
};

/**
 * struct kp_task_filter - The chosen tasks: those that pass both tests.
 * @family: They are in it; NULL for any process.
 * @cgroup: They are in it or below it; NULL for any cgroup.
 */
struct kp_task_filter {
	struct kp_family *family;
	struct kp_cgroup_path *cgroup;
};

/* The profiles that have a task filter. Changes while frozen. */
extern u8 kp_filtered;

/* These sleep, and return an ERR_PTR() with the cause in @err. */
struct kp_family *kp_family_create(char *pids, struct kp_error *err);
struct kp_cgroup_path *kp_cgroup_path_create(const char *path, struct kp_error *err);
void kp_family_destroy(struct kp_family *family);
void kp_cgroup_path_destroy(struct kp_cgroup_path *path);

/* With preemption off. */
u8 kp_task_filters_cover(struct task_struct *task, u8 profiles);
void kp_task_filters_fork(struct task_struct *child);
bool kp_task_filters_adopt_kthread(struct task_struct *kthread);
void kp_identify(struct task_struct *task, struct kp_identity *id);

/* Call it before the tracepoint that calls kp_task_filters_fork() is detached. */
void kp_task_filters_pause(void);

/* Only while frozen. The parts of @filter must last until they are replaced. */
void kp_task_filter_set(unsigned int index, const struct kp_task_filter *filter);
void kp_task_filters_catch_up(struct kp_core *core);

#endif
