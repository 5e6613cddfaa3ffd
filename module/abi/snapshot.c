// SPDX-License-Identifier: GPL-2.0
/* Copies all of a snapshot but the tree. */
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/sort.h>

#include "lib/memory.h"
#include "profile/recorder.h"
#include "profile/ticket.h"
#include "errors.h"
#include "snapshot.h"
#include "splits.h"
#include "sums.h"
#include "waits.h"

static s64 shown(const struct kp_snapshot *snap, s64 ticks)
{
	return kp_ticks_to_shown_ns(&snap->profile->core->timebase, ticks);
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
	memcpy(view->name, name, KP_COMM_SIZE - 1);
	view->sums.cpu = shown(snap, view->sums.cpu);
	view->sums.overhead = shown(snap, view->sums.overhead);
	show_not_running(snap, view->sums.not_running);
	snap->overhead += view->sums.overhead;
	snap->tasks.count++;
}

static int copy_exited(struct kp_snapshot *snap)
{
	const struct kp_exited *exited = READ_ONCE(snap->profile->exited);
	int i;

	for (i = 0; exited && i <= KP_EXITED_NAMES; i++) {
		struct kp_task_view *view;

		if (!READ_ONCE(exited->names[i].sums.exited))
			continue;
		if (kp_array_reserve(&snap->tasks, 1))
			return -ENOMEM;
		view = &snap->tasks.at[snap->tasks.count];
		*view = (struct kp_task_view){ .sums = exited->names[i].sums };
		add_task(snap, view, exited->names[i].name);
	}
	return 0;
}

static int copy_open_calls(struct kp_snapshot *snap, const struct kp_task *task)
{
	unsigned int index = snap->profile->index;
	const struct kp_frame *frame;
	u32 count, depth = 0;

	frame = kp_task_frames(task, &count);
	if (kp_array_reserve(&snap->open, count))
		return -ENOMEM;
	for (; count--; frame++) {
		struct kp_open_call *call = &snap->open.at[snap->open.count];

		/* The task may be running, and reusing this frame. */
		call->node = READ_ONCE(frame->node);
		if (call->node->index != index)
			continue;
		call->func = call->node->func ?: READ_ONCE(frame->func);
		if (!call->func || call->func->index != index)
			continue;
		call->task = snap->tasks.count;
		call->depth = ++depth;
		call->elapsed = shown(snap, snap->now - READ_ONCE(frame->entered));
		snap->open.count++;
	}
	return 0;
}

/* A task's state has the name that the task had at its first call. */
static void update_name(struct kp_identity *id)
{
	struct task_struct *task;

	rcu_read_lock();
	task = id->pid ? pid_task(find_pid_ns(id->pid, &init_pid_ns), PIDTYPE_PID) : NULL;
	if (task == id->key)
		memcpy(id->name, task->comm, KP_COMM_SIZE - 1);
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
	kp_task_sum(task, snap->profile->index, &snap->profile->core->costs, &view->sums);
	if (!kp_task_sums_any(&view->sums) &&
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

static u64 count_exited(const struct kp_profile *profile)
{
	const struct kp_exited *exited = READ_ONCE(profile->exited);
	u64 count = 0;
	int i;

	for (i = 0; exited && i <= KP_EXITED_NAMES; i++)
		count += READ_ONCE(exited->names[i].sums.exited);
	return count;
}

/*
 * In this order, a task that exits meanwhile is never counted twice. It may be
 * in neither list, so copy again, but not for as long as a fork storm lasts.
 */
static int copy_tasks(struct kp_snapshot *snap)
{
	const struct kp_tasks *tasks = &snap->profile->core->tasks;
	const struct kp_task *task;
	int tries = 3;
	u64 exited;
	u32 i;

	do {
		exited = count_exited(snap->profile);
		snap->tasks.count = 0;
		snap->open.count = 0;
		snap->overhead = 0;
		if (copy_exited(snap))
			return -ENOMEM;
		kp_tasks_for_each(task, i, tasks) {
			if (copy_task(snap, task))
				return -ENOMEM;
			cond_resched();
		}
	} while (exited != count_exited(snap->profile) && --tries);
	return 0;
}

static int slowest_first(const void *a, const void *b)
{
	const struct kp_slow_call *left = a, *right = b;

	return (left->wall < right->wall) - (left->wall > right->wall);
}

/* Turns the times of a copy of @call into nanoseconds, but for its @ended. */
void kp_snapshot_show_call(const struct kp_snapshot *snap, struct kp_slow_call *call)
{
	call->total = shown(snap, call->total);
	call->self = shown(snap, call->self);
	call->woken = shown(snap, call->woken);
	show_not_running(snap, call->not_running);
	call->wall = call->total + call->not_running[KP_CAUSE_SLEEP] +
		     call->not_running[KP_CAUSE_WAIT] + kp_irq_time(call->not_running);
}

static int earliest_first(const void *a, const void *b)
{
	u64 left = (*(struct kp_log **)a)->call.ended, right = (*(struct kp_log **)b)->call.ended;

	return (left > right) - (left < right);
}

/* Pinning is all that a snapshot ever writes to a profile, and changes none of its figures. */
static struct kp_recorder *recorder_of(const struct kp_snapshot *snap)
{
	return &snap->profile->core->profiles[snap->profile->index]->recorder;
}

static void pin_traces(struct kp_snapshot *snap)
{
	snap->nr_traces = kp_recorder_pin(recorder_of(snap), snap->traces);
	sort(snap->traces, snap->nr_traces, sizeof(*snap->traces), earliest_first, NULL);
}

static int copy_slow_calls(struct kp_snapshot *snap)
{
	const struct kp_slow_list *list;
	const struct kp_cpu *cpu;
	u32 i;

	kp_for_each_cpu(cpu, snap->profile->core) {
		list = READ_ONCE(cpu->shares[snap->profile->index].slow);
		for (i = 0; list && i < READ_ONCE(list->count); i++) {
			struct kp_slow_call *call;

			if (kp_array_reserve(&snap->slow, 1))
				return -ENOMEM;
			call = &snap->slow.at[snap->slow.count];
			if (!kp_slow_read(list, i, call))
				continue;
			kp_snapshot_show_call(snap, call);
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
		/* Pairs with kp_chain_add(). */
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
	const struct kp_pool *pool = &snap->profile->sites.pool;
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
	struct kp_core *core = snap->profile->core;
	const struct kp_counter *counter;
	int ret;

	mutex_lock(&core->grow_lock);
	ret = kp_array_reserve(&snap->counters, core->counters.count);
	list_for_each_entry(counter, &core->counters.all, list)
		if (!ret && (counter->listed & kp_profile_bit(snap->profile)))
			snap->counters.at[snap->counters.count++] = counter;
	mutex_unlock(&core->grow_lock);
	return ret;
}

static void add_counts(struct kp_counts *to, const struct kp_counts *from)
{
	int why;

	to->entered += READ_ONCE(from->entered);
	for (why = 0; why < KP_LOSSES; why++)
		to->lost[why] += READ_ONCE(from->lost[why]);
	to->replaced += READ_ONCE(from->replaced);
	to->ignored_puts += READ_ONCE(from->ignored_puts);
	to->guessed_puts += READ_ONCE(from->guessed_puts);
	to->skipped += READ_ONCE(from->skipped);
	to->dropped_traces += READ_ONCE(from->dropped_traces);
}

/* The fast path counts the calls that it begins in their tallies. */
static void count_tallies(struct kp_snapshot *snap, const struct kp_shard *shard)
{
	struct kp_counts *counts = &snap->cpus.at[shard->cpu];
	const struct kp_tally *tally;
	u32 i;

	kp_pool_for_each(tally, i, &shard->tallies) {
		/* Pairs with kp_shard_take_tally(). */
		if (!smp_load_acquire(&tally->node))
			continue;
		if (tally->index == snap->profile->index)
			counts->entered += READ_ONCE(tally->entered);
		if (READ_ONCE(tally->unserved) & kp_profile_bit(snap->profile))
			counts->skipped += READ_ONCE(tally->entered);
	}
	cond_resched();
}

/* After the tree, so that every call which has returned has also been entered. */
static void sum_counts(struct kp_snapshot *snap, u64 turned_away)
{
	const struct kp_core *core = snap->profile->core;
	const struct kp_shard *shard;
	const struct kp_share *share;
	const struct kp_cpu *cpu;
	struct kp_counts *counts;

	kp_for_each_cpu(cpu, core) {
		share = &cpu->shares[snap->profile->index];
		counts = &snap->cpus.at[cpu->id];
		add_counts(counts, &share->counts);
		counts->entered += share->folded_entered;
		counts->skipped += share->folded_skipped;
	}
	/* Pairs with give_shard(). */
	for (shard = smp_load_acquire(&core->shards); shard; shard = shard->next)
		if (kp_profile_is_in(snap->profile, shard))
			count_tallies(snap, shard);
	kp_array_for_each(counts, &snap->cpus)
		add_counts(&snap->counts, counts);

	snap->overhead += shown(snap, snap->counts.skipped * core->costs.skipped +
				      turned_away * core->costs.looked_up);
	if (READ_ONCE(core->checking) & kp_profile_bit(snap->profile))
		snap->overhead += shown(snap, snap->returned * core->costs.checked);
	snap->counts.skipped += turned_away;
	snap->floors->overhead = max(snap->floors->overhead, snap->overhead);
	snap->overhead = snap->floors->overhead;
}

struct kp_snapshot *kp_snapshot_take(const struct kp_profile *profile, struct kp_floors *floors,
				     u64 turned_away, u64 now)
{
	struct kp_snapshot *snap = kp_alloc(sizeof(*snap));

	if (!snap)
		return NULL;
	snap->profile = profile;
	snap->floors = floors;
	snap->now = now;
	pin_traces(snap);
	if (kp_array_reserve(&snap->cpus, profile->core->nr_cpus) || copy_tasks(snap) ||
	    copy_slow_calls(snap) || copy_sites(snap) || list_counters(snap) ||
	    kp_snapshot_copy_trails(snap) || kp_snapshot_copy_splits(snap) ||
	    kp_snapshot_copy_waits(snap) || kp_snapshot_sum_tree(snap)) {
		kp_snapshot_free(snap);
		return NULL;
	}
	snap->cpus.count = profile->core->nr_cpus;
	sum_counts(snap, turned_away);
	mutex_lock(&profile->core->grow_lock);
	snap->pending = kp_tickets_count_due(profile->tickets);
	mutex_unlock(&profile->core->grow_lock);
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
	kp_recorder_unpin(recorder_of(snap), snap->traces, snap->nr_traces);
	kp_array_free(&snap->trails);
	kp_array_free(&snap->waits);
	kp_snapshot_free_splits(snap);
	kp_array_free(&snap->counters);
	kp_array_free(&snap->sites);
	kp_array_free(&snap->builds);
	kp_array_free(&snap->cpus);
	kp_free(snap, sizeof(*snap));
}
