// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

#include "scope.h"

const struct pm_scope *pm_scope __read_mostly;

void pm_identify(struct task_struct *task, struct pm_identity *id)
{
	id->key = task;
	id->born = task->start_time;
	id->stack = (unsigned long)task_stack_page(task);
	id->pid = task->pid;
	memcpy(id->name, task->comm, PM_NAME_SIZE - 1);
	id->name[PM_NAME_SIZE - 1] = '\0';
}

static bool is_listed(struct task_struct *task)
{
	u32 i;

	for (i = 0; i < pm_scope->nr_pids; i++)
		if (pm_scope->pids[i] == task_tgid(task))
			return true;
	return false;
}

static bool in_cgroup(struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	/* Where RCU is not watching, the task is an idle one, which never moves. */
	if (pm_scope->cgroup)
		return cgroup_is_descendant(rcu_dereference_raw(task->cgroups)->dfl_cgrp,
					    pm_scope->cgroup);
#endif
	return true;
}

bool pm_scope_includes(struct task_struct *task, const struct pm_task *record)
{
	if (pm_scope->nr_pids && !(record && record->inherited) && !is_listed(task))
		return false;
	return in_cgroup(task);
}

static bool adopt(struct pm_tasks *tasks, struct task_struct *task)
{
	struct pm_task *record = pm_tasks_find(tasks, task);
	struct pm_identity id;

	if (!record) {
		pm_identify(task, &id);
		record = pm_tasks_add(tasks, &id);
	}
	if (record)
		record->inherited = true;
	return record;
}

/* At a fork. False if @child belongs in scope but no record is free. */
bool pm_scope_inherit(struct pm_tasks *tasks, struct task_struct *parent,
		      struct task_struct *child)
{
	const struct pm_task *record;

	if (!pm_scope || !pm_scope->nr_pids || is_listed(child))
		return true;
	record = pm_tasks_find(tasks, parent);
	return ((record && record->inherited) || is_listed(parent)) ? adopt(tasks, child) : true;
}

void pm_scope_set(struct pm_tasks *tasks, const struct pm_scope *scope, bool new_pids)
{
	struct pm_task *record;
	u32 i;

	pm_scope = scope->cgroup || scope->nr_pids ? scope : NULL;
	if (new_pids)
		pm_tasks_for_each(record, i, tasks)
			record->inherited = false;
}

static bool still_lives(const struct pm_identity *id)
{
	struct task_struct *task = pid_task(find_pid_ns(id->pid, &init_pid_ns), PIDTYPE_PID);

	return task == id->key && task->start_time == id->born;
}

static bool descends_from_listed(struct task_struct *task)
{
	while (task->pid && task->group_leader->start_time >= pm_scope->since) {
		task = rcu_dereference(task->real_parent);
		if (is_listed(task))
			return true;
	}
	return false;
}

/* Makes up for the exits and forks that went unseen while nothing was hooked. */
void pm_scope_catch_up(struct pm_tasks *tasks)
{
	struct task_struct *process, *thread;
	struct pm_task *record;
	u32 i;

	rcu_read_lock();
	pm_tasks_for_each(record, i, tasks)
		if (record->id.key && record->id.pid && !still_lives(&record->id))
			pm_tasks_fold(tasks, record);
	if (pm_scope && pm_scope->nr_pids)
		for_each_process_thread(process, thread)
			if (!thread->exit_state && descends_from_listed(thread))
				adopt(tasks, thread);
	rcu_read_unlock();
}
