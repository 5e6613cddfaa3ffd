// SPDX-License-Identifier: GPL-2.0
#include <linux/cgroup.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

#include "lib/memory.h"
#include "state.h"
#include "task_filter.h"

#define SEPARATORS	", \t\r\n"
#define CGROUP_MOUNT	"/sys/fs/cgroup"
#define MEMBER_BYTES	(BITS_TO_LONGS(PID_MAX_LIMIT) * sizeof(long))

u8 kp_filtered __read_mostly;
static struct kp_task_filter filters[KP_PROFILES] __read_mostly;

#define for_each_family(each, index) \
	kp_for_each_index(index, kp_filtered) \
		for ((each) = filters[index].family; (each); (each) = NULL)

void kp_identify(struct task_struct *task, struct kp_identity *id)
{
	id->key = task;
	id->born = task->start_time;
	id->stack = (unsigned long)task_stack_page(task);
	id->pid = task->pid;
	memcpy(id->name, task->comm, KP_COMM_SIZE - 1);
	id->name[KP_COMM_SIZE - 1] = '\0';
}

static bool is_chosen(const struct kp_family *family, const struct pid *pid)
{
	u32 i;

	for (i = 0; i < family->nr_pids; i++)
		if (family->pids[i] == pid)
			return true;
	return false;
}

/* The number is in the writer's namespace. A thread stands for its process. */
static int add_pid(struct kp_family *family, const char *word, struct kp_error *err)
{
	struct task_struct *task;
	struct pid *pid;
	int number;

	if (kstrtoint(word, 10, &number) || number <= 0)
		return kp_fail(err, -EINVAL, "pids takes process ids, not \"%.40s\"", word);
	if (family->nr_pids == KP_MAX_PIDS)
		return kp_fail(err, -E2BIG, "too many pids: the limit is %d; use a cgroup",
			       KP_MAX_PIDS);
	rcu_read_lock();
	task = pid_task(find_vpid(number), PIDTYPE_PID);
	pid = task ? get_task_pid(task, PIDTYPE_TGID) : NULL;
	rcu_read_unlock();
	if (!pid)
		return kp_fail(err, -ESRCH, "no process has the pid %d", number);
	if (is_chosen(family, pid)) {
		put_pid(pid);
		return 0;
	}
	family->pids[family->nr_pids++] = pid;
	__set_bit(pid_nr(pid), family->members);
	return 0;
}

/* From a list of process ids, which it cuts up. NULL if the list is empty. */
struct kp_family *kp_family_create(char *pids, struct kp_error *err)
{
	struct kp_family *family;
	const char *word;
	int ret = 0;

	if (!pids[strspn(pids, SEPARATORS)])
		return NULL;
	if (kp_memory_check(MEMBER_BYTES, "the pids", err))
		return ERR_PTR(-ENOMEM);
	family = kp_alloc(sizeof(*family));
	if (family)
		family->members = kp_alloc(MEMBER_BYTES);
	if (!family || !family->members)
		ret = kp_fail(err, -ENOMEM, "out of memory for the pids");
	while (!ret && (word = strsep(&pids, SEPARATORS)))
		ret = *word ? add_pid(family, word, err) : 0;
	if (ret) {
		kp_family_destroy(family);
		return ERR_PTR(ret);
	}
	family->since = ktime_get_ns();
	family->seen_until = family->since;
	return family;
}

void kp_family_destroy(struct kp_family *family)
{
	if (!family)
		return;
	while (family->nr_pids)
		put_pid(family->pids[--family->nr_pids]);
	kp_free(family->members, MEMBER_BYTES);
	kp_free(family, sizeof(*family));
}

#ifdef CONFIG_CGROUPS
/* Cgroups of version 2 cannot be renamed, and keep their kernfs node until they are freed. */
static const char *name_at(const struct cgroup *cgroup, int level)
{
	return (const char __force *)cgroup->ancestors[level]->kn->name;
}

/* The cgroup has to exist now, so that a typing mistake is noticed. NULL if @text is empty. */
struct kp_cgroup_path *kp_cgroup_path_create(const char *text, struct kp_error *err)
{
	size_t size = sizeof(struct kp_cgroup_path), mount = str_has_prefix(text, CGROUP_MOUNT);
	struct kp_cgroup_path *path;
	struct cgroup *cgroup;
	char *name;
	int level;

	if (!*text)
		return NULL;
	cgroup = cgroup_get_from_path(text + (text[mount] == '/' || !text[mount] ? mount : 0));
	if (IS_ERR(cgroup)) {
		kp_fail(err, 0, "no cgroup is called %.300s: give a path under the cgroup2 root",
			text);
		return ERR_CAST(cgroup);
	}
	for (level = cgroup->level; level; level--)
		size += strlen(name_at(cgroup, level)) + 1;
	path = kp_alloc(size);
	if (path) {
		path->size = size;
		path->level = cgroup->level;
		for (name = path->names, level = path->level; level; level--)
			name += strscpy(name, name_at(cgroup, level), (char *)path + size - name) + 1;
	}
	cgroup_put(cgroup);
	return path ?: ERR_PTR(kp_fail(err, -ENOMEM, "out of memory for the cgroup"));
}

static bool is_in(struct task_struct *task, const struct kp_cgroup_path *path)
{
	/* Where RCU is not watching, the task is an idle one, which never moves. */
	const struct cgroup *cgroup = rcu_dereference_raw(task->cgroups)->dfl_cgrp;
	const char *theirs, *ours = path->names;
	int level;

	if (cgroup->level < path->level)
		return false;
	for (level = path->level; level; level--) {
		theirs = name_at(cgroup, level);
		do {
			if (*ours != *theirs++)
				return false;
		} while (*ours++);
	}
	return true;
}
#else
struct kp_cgroup_path *kp_cgroup_path_create(const char *text, struct kp_error *err)
{
	if (!*text)
		return NULL;
	return ERR_PTR(kp_fail(err, -EOPNOTSUPP, "cgroup needs a kernel with CONFIG_CGROUPS"));
}

static bool is_in(struct task_struct *task, const struct kp_cgroup_path *path)
{
	return true;
}
#endif

void kp_cgroup_path_destroy(struct kp_cgroup_path *path)
{
	if (path)
		kp_free(path, path->size);
}

static bool is_member(const struct kp_family *family, const struct task_struct *task)
{
	return test_bit(task->tgid, family->members);
}

/* Those of the @profiles that record @task. */
u8 kp_task_filters_cover(struct task_struct *task, u8 profiles)
{
	unsigned int index;

	kp_for_each_index(index, profiles & kp_filtered) {
		const struct kp_task_filter *filter = &filters[index];

		if ((filter->family && !is_member(filter->family, task)) ||
		    (filter->cgroup && !is_in(task, filter->cgroup)))
			profiles &= ~BIT(index);
	}
	return profiles;
}

/* The current task has made @child. A thread needs nothing, as it shares its process's bit. */
void kp_task_filters_fork(struct task_struct *child)
{
	struct kp_family *family;
	unsigned int index;

	if (child->pid && thread_group_leader(child))
		for_each_family(family, index)
			assign_bit(child->tgid, family->members, is_member(family, current));
}

/*
 * kthreadd forks kernel threads on behalf of others, such as vhost's workers before
 * Linux 6.4. A new one sleeps once, until the task that asked for it wakes it. So a
 * member that wakes such a thread has started it. Returns whether @kthread has joined
 * a family.
 */
bool kp_task_filters_adopt_kthread(struct task_struct *kthread)
{
	struct kp_family *family;
	bool joined = false;
	unsigned int index;

	if (kthread->nvcsw > 1 || !in_task())
		return false;
	for_each_family(family, index)
		if (kthread->start_time >= family->since && is_member(family, current))
			joined |= !test_and_set_bit(kthread->tgid, family->members);
	return joined;
}

void kp_task_filters_pause(void)
{
	struct kp_family *family;
	unsigned int index;

	for_each_family(family, index)
		family->seen_until = ktime_get_ns();
}

void kp_task_filter_set(unsigned int index, const struct kp_task_filter *filter)
{
	filters[index] = *filter;
	kp_filtered &= ~BIT(index);
	kp_filtered |= filter->family || filter->cgroup ? BIT(index) : 0;
	kp_engine.core->filtered = kp_filtered;
}

static bool still_lives(const struct kp_identity *id)
{
	struct task_struct *task = pid_task(find_pid_ns(id->pid, &init_pid_ns), PIDTYPE_PID);

	return task == id->key && task->start_time == id->born;
}

/* The bit of a process that was born unseen may be an earlier one's, so ask its ancestors. */
static bool descends_from_member(const struct kp_family *family, struct task_struct *task)
{
	while (task->pid && task->group_leader->start_time >= family->seen_until)
		task = rcu_dereference(task->real_parent);
	return is_member(family, task);
}

/* Makes up for the exits and forks that went unseen while nothing was hooked. */
void kp_task_filters_catch_up(struct kp_core *core)
{
	struct task_struct *process;
	struct kp_family *family;
	struct kp_task *task;
	u32 i;

	rcu_read_lock();
	kp_tasks_for_each(task, i, &core->tasks)
		if (task->id.key && task->id.pid && !still_lives(&task->id))
			kp_switch_free_task(core, task);
	for_each_family(family, i)
		for_each_process(process)
			assign_bit(process->tgid, family->members,
				   descends_from_member(family, process));
	rcu_read_unlock();
}
