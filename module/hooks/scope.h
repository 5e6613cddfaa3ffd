/* SPDX-License-Identifier: GPL-2.0 */
/* Which tasks are recorded. */
#ifndef PM_HOOKS_SCOPE_H
#define PM_HOOKS_SCOPE_H

#include <linux/sched.h>

#include "../core/task.h"

#define PM_MAX_PIDS 256

/**
 * struct pm_scope - The chosen tasks: those that pass both tests. Whoever sets
 * it holds the references.
 * @cgroup: They are in this cgroup or below it; NULL for any.
 * @since: When @pids was set, on the monotonic clock.
 * @nr_pids: Entries in @pids; 0 for any process.
 * @pids: They belong to one of these processes, or to a child born after @since.
 */
struct pm_scope {
	struct cgroup *cgroup;
	u64 since;
	u32 nr_pids;
	struct pid *pids[PM_MAX_PIDS];
};

/* NULL if all are. Changes while frozen. */
extern const struct pm_scope *pm_scope;

/* With interrupts off. @record is that of @task, or NULL. */
bool pm_scope_includes(struct task_struct *task, const struct pm_task *record);
bool pm_scope_inherit(struct pm_tasks *tasks, struct task_struct *parent,
		      struct task_struct *child);
void pm_identify(struct task_struct *task, struct pm_identity *id);

/* Only while frozen. */
void pm_scope_set(struct pm_tasks *tasks, const struct pm_scope *scope, bool new_pids);
void pm_scope_catch_up(struct pm_tasks *tasks);

#endif
