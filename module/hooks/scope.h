/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks are recorded. */
#ifndef PM_HOOKS_SCOPE_H
#define PM_HOOKS_SCOPE_H

#include <linux/sched.h>

#include "../core/task.h"

#define PM_MAX_PIDS 256

/**
 * struct pm_family - Some processes, with all that they start from then on.
 * @since: When they were chosen, on the monotonic clock.
 * @seen_until: Since when forks have gone unseen, while nothing is hooked.
 * @members: A bit for each process id in the initial namespace. A fork sets or clears
 *	the child's, so it needs no memory and an id that is used again is no problem.
 * @nr_pids: Entries in @pids.
 * @pids: The chosen processes, with a reference to each.
 */
struct pm_family {
	u64 since;
	u64 seen_until;
	unsigned long *members;
	u32 nr_pids;
	struct pid *pids[PM_MAX_PIDS];
};

/**
 * struct pm_cgroup_path - A cgroup of version 2, by name, so that one which is
 * removed and made again is still the chosen one.
 * @size: Bytes of the whole.
 * @level: How many names the path has.
 * @names: Those names, innermost first, each ended by a NUL.
 */
struct pm_cgroup_path {
	size_t size;
	int level;
	char names[];
};

/**
 * struct pm_scope - The chosen tasks: those that pass both tests.
 * @family: They are in it; NULL for any process.
 * @cgroup: They are in it or below it; NULL for any cgroup.
 */
struct pm_scope {
	struct pm_family *family;
	struct pm_cgroup_path *cgroup;
};

/* NULL if all are. Changes while frozen. */
extern const struct pm_scope *pm_scope;

/* These sleep, and return an ERR_PTR() with the cause in @err. */
struct pm_family *pm_family_create(char *pids, struct pm_error *err);
struct pm_cgroup_path *pm_cgroup_path_create(const char *path, struct pm_error *err);
void pm_family_destroy(struct pm_family *family);
void pm_cgroup_path_destroy(struct pm_cgroup_path *path);

/* With preemption off. */
bool pm_scope_includes(struct task_struct *task);
void pm_scope_fork(struct task_struct *child);
bool pm_scope_adopt_kthread(struct task_struct *kthread);
void pm_identify(struct task_struct *task, struct pm_identity *id);

/* Call it before the tracepoint that calls pm_scope_fork() is detached. */
void pm_scope_pause(void);

/* Only while frozen. */
void pm_scope_set(const struct pm_scope *scope);
void pm_scope_catch_up(struct pm_tasks *tasks);

#endif
