// SPDX-License-Identifier: GPL-2.0
/* Copies all of a snapshot but the tree. */
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/sort.h>

#include "lib/memory.h"
#include "snapshot.h"

static s64 shown(const struct kp_snapshot *snap, s64 ticks)
{
	return kp_ticks_to_shown_ns(&snap->profile->timebase, ticks);
}

static void show_not_running(const struct kp_snapshot *snap, s64 not_running[KP_CAUSES])
{
	int why;

	for (why = 0; why < KP_CAUSES; why++)
		not_running[why] = shown(snap, not_running[why]);
}

/* @view is the next in the array, with its sums in ticks. */
static void add_task(struct kp_snapshot *snap, struct kp_task_view *view, const char *name)
{
	memcpy(view->name, name, KP_NAME_SIZE - 1);
	view->sums.cpu = shown(snap, view->sums.cpu);
	view->sums.overhead = shown(snap, view->sums.overhead);
	show_not_running(snap, view->sums.not_running);
	snap->overhead += view->sums.overhead;
	snap->tasks.count++;
}

static int copy_folded(struct kp_snapshot *snap)
{
	const struct kp_folded *folded = snap->profile->tasks.folded;
	int i;

	for (i = 0; folded && i <= KP_FOLDED_NAMES; i++) {
		struct kp_task_view *view;

		if (!READ_ONCE(folded[i].sums.exited))
			continue;
		if (kp_array_reserve(&snap->tasks, 1))
			return -ENOMEM;
		view = &snap->tasks.at[snap->tasks.count];
		*view = (struct kp_task_view){ .sums = folded[i].sums };
		add_task(snap, view, folded[i].name);
	}
	return 0;
}

static int copy_open_calls(struct kp_snapshot *snap, const struct kp_task *task)
{
	const struct kp_frame *frame;
	u32 count, depth = 0;

	if (kp_array_reserve(&snap->open, snap->profile->tasks.max_depth + KP_FRAMES_EXTRA))
		return -ENOMEM;
	for (frame = kp_task_frames(&snap->profile->tasks, task, &count); count--; frame++) {
		struct kp_open_call *call = &snap->open.at[snap->open.count];

		/* The task may be running, and reusing this frame. */
		call->node = READ_ONCE(frame->node);
		call->func = READ_ONCE(frame->flags) & KP_FRAME_SPILLED ? READ_ONCE(frame->func) :
									  call->node->func;
		if (!call->func)
			continue;
		call->task = snap->tasks.count;
		call->depth = ++depth;
		call->elapsed = shown(snap, snap->now - READ_ONCE(frame->entered));
		snap->open.count++;
	}
	return 0;
}

/* A record has the name that its task had at its first call. */
static void update_name(struct kp_identity *id)
{
	struct task_struct *task;

	rcu_read_lock();
	task = id->pid ? pid_task(find_pid_ns(id->pid, &init_pid_ns), PIDTYPE_PID) : NULL;
	if (task == id->key)
		memcpy(id->name, task->comm, KP_NAME_SIZE - 1);
	rcu_read_unlock();
}

static int copy_task(struct kp_snapshot *snap, const struct kp_task *task)
{
	struct kp_task_view *view;
	struct kp_identity id;

	if (!READ_ONCE(task->id.key))
		return 0;
	/* Pairs with kp_tasks_take(). */
	smp_rmb();
	if (kp_array_reserve(&snap->tasks, 1) || copy_open_calls(snap, task))
		return -ENOMEM;
	id = task->id;
	view = &snap->tasks.at[snap->tasks.count];
	kp_task_sum(&snap->profile->tasks, task, &view->sums);
	if (!view->sums.max_depth && !view->sums.overflows &&
	    !(snap->open.count && snap->open.at[snap->open.count - 1].task == snap->tasks.count)) {
		snap->overhead += shown(snap, view->sums.overhead);
		return 0;
	}
	if (id.key)
		update_name(&id);
	view->pid = id.pid;
	if (!READ_ONCE(task->out))
		view->state = "running";
	else
		view->state = READ_ONCE(task->woken) ? "waiting" : "sleeping";
	add_task(snap, view, id.name);
	return 0;
}

static u64 count_exited(const struct kp_tasks *tasks)
{
	u64 exited = 0;
	int i;

	for (i = 0; tasks->folded && i <= KP_FOLDED_NAMES; i++)
		exited += READ_ONCE(tasks->folded[i].sums.exited);
	return exited;
}

/*
 * In this order, a task that exits meanwhile is never counted twice. It may be
 * in neither list, so copy again, but not for as long as a fork storm lasts.
 */
static int copy_tasks(struct kp_snapshot *snap)
{
	const struct kp_tasks *tasks = &snap->profile->tasks;
	const struct kp_task *task;
	int tries = 3;
	u64 exited;
	u32 i;

	do {
		exited = count_exited(tasks);
		snap->tasks.count = 0;
		snap->open.count = 0;
		snap->overhead = 0;
		if (copy_folded(snap))
			return -ENOMEM;
		kp_tasks_for_each(task, i, tasks) {
			if (copy_task(snap, task))
				return -ENOMEM;
			cond_resched();
		}
	} while (exited != count_exited(tasks) && --tries);
	return 0;
}

static int slowest_first(const void *a, const void *b)
{
	const struct kp_slow_call *left = a, *right = b;

	return (left->wall < right->wall) - (left->wall > right->wall);
}

static int copy_slow_calls(struct kp_snapshot *snap)
{
	const struct kp_cpu *cpu;
	u32 i;

	kp_for_each_cpu(cpu, snap->profile) {
		for (i = 0; cpu->slow && i < READ_ONCE(cpu->slow->count); i++) {
			struct kp_slow_call *call;

			if (kp_array_reserve(&snap->slow, 1))
				return -ENOMEM;
			call = &snap->slow.at[snap->slow.count];
			if (!kp_slow_read(cpu->slow, i, call))
				continue;
			call->total = shown(snap, call->total);
			call->self = shown(snap, call->self);
			show_not_running(snap, call->not_running);
			call->wall = call->total + call->not_running[KP_CAUSE_SLEEP] +
				     call->not_running[KP_CAUSE_WAIT] + kp_irq_time(call->not_running);
			snap->slow.count++;
		}
	}
	sort(snap->slow.at, snap->slow.count, sizeof(*snap->slow.at), slowest_first, NULL);
	return 0;
}

/* Fills in each site's oldest resource, while the views are by pool index. */
static void find_oldest(struct kp_snapshot *snap, u32 nr_sites)
{
	const struct kp_resource *entry;
	u32 i;

	kp_pool_for_each(entry, i, &snap->profile->resources.entries) {
		/* Pairs with kp_resource_acquire(). */
		const struct kp_site *site = smp_load_acquire(&entry->site);
		s64 age = snap->now - READ_ONCE(entry->acquired);

		if (site && site->pooled.index < nr_sites &&
		    age > (s64)snap->sites.at[site->pooled.index].oldest)
			snap->sites.at[site->pooled.index].oldest = age;
		if (!(i % 4096))
			cond_resched();
	}
}

static int copy_sites(struct kp_snapshot *snap)
{
	const struct kp_pool *pool = &snap->profile->counters.sites;
	u32 i, count = kp_pool_count(pool);
	const struct kp_site *site;

	if (kp_array_reserve(&snap->sites, count))
		return -ENOMEM;
	find_oldest(snap, count);
	kp_pool_for_each(site, i, pool) {
		struct kp_site_view view = { .site = site };
		u64 releases;

		if (i >= count)
			break;
		/* Pairs with the compare-and-swap that linked it. */
		if (!smp_load_acquire(&site->linked))
			continue;
		releases = atomic64_read_acquire(&site->releases);
		view.events = atomic64_read(&site->events);
		view.value = max_t(s64, atomic64_read(&site->value), 0);
		if (site->counter->kind == KP_COUNTER_PEAK ||
		    site->counter->kind == KP_COUNTER_RESOURCE)
			view.peak = max_t(u64, atomic64_read(&site->peak), view.value);
		if (site->counter->kind == KP_COUNTER_RESOURCE) {
			view.live = view.events - releases;
			view.total = atomic64_read(&site->total);
			view.largest = atomic64_read(&site->largest);
			view.oldest = view.live ? shown(snap, snap->sites.at[i].oldest) : 0;
		}
		snap->sites.at[snap->sites.count++] = view;
	}
	return 0;
}

/* After the sites, so that each of those has its counter here. */
static int list_counters(struct kp_snapshot *snap)
{
	struct kp_profile *profile = snap->profile;
	const struct kp_counter *counter;
	int ret;

	mutex_lock(&profile->grow_lock);
	ret = kp_array_reserve(&snap->counters, profile->counters.count);
	if (!ret)
		list_for_each_entry(counter, &profile->counters.all, list)
			snap->counters.at[snap->counters.count++] = counter;
	mutex_unlock(&profile->grow_lock);
	return ret;
}

static void sum_counts(struct kp_snapshot *snap)
{
	struct kp_cpu_counts *counts = &snap->counts;
	struct kp_profile *profile = snap->profile;
	const struct kp_cpu *cpu;
	int why;

	kp_for_each_cpu(cpu, profile) {
		counts->entered += READ_ONCE(cpu->counts.entered);
		for (why = 0; why < KP_LOSSES; why++)
			counts->lost[why] += READ_ONCE(cpu->counts.lost[why]);
		counts->replaced += READ_ONCE(cpu->counts.replaced);
		counts->skipped_inside += READ_ONCE(cpu->counts.skipped_inside);
		counts->skipped += READ_ONCE(cpu->counts.skipped);
	}
	snap->overhead += shown(snap, (counts->skipped - counts->skipped_inside) *
				      profile->cpus[0]->costs.skipped);
	profile->shown_overhead = max(profile->shown_overhead, snap->overhead);
	snap->overhead = profile->shown_overhead;
}

struct kp_snapshot *kp_snapshot_take(struct kp_profile *profile, u64 now)
{
	struct kp_snapshot *snap = kp_alloc(sizeof(*snap));

	if (!snap)
		return NULL;
	snap->profile = profile;
	snap->now = now;
	if (copy_tasks(snap) || copy_slow_calls(snap) || copy_sites(snap) || list_counters(snap) ||
	    kp_snapshot_sum_tree(snap)) {
		kp_snapshot_free(snap);
		return NULL;
	}
	sum_counts(snap);
	return snap;
}

void kp_snapshot_free(struct kp_snapshot *snap)
{
	struct kp_func_view *view;

	if (!snap)
		return;
	kp_array_for_each(view, &snap->funcs)
		kp_free(view->spilled, sizeof(*view->spilled));
	kp_array_free(&snap->funcs);
	kp_array_free(&snap->nodes);
	kp_array_free(&snap->blocks);
	kp_array_free(&snap->tasks);
	kp_array_free(&snap->open);
	kp_array_free(&snap->slow);
	kp_array_free(&snap->counters);
	kp_array_free(&snap->sites);
	kp_free(snap, sizeof(*snap));
}
