// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/string.h>

#include "memory.h"
#include "recording.h"
#include "slow.h"
#include "stack.h"

static size_t cpus_bytes(u32 nr_cpus)
{
	/* A power of two, so that the allocator aligns it. */
	return roundup_pow_of_two(2 * nr_cpus * sizeof(struct pm_cpu));
}

struct pm_recording *pm_recording_create(const struct pm_limits *limits, u32 nr_cpus, u32 khz)
{
	struct pm_recording *rec = pm_alloc(sizeof(*rec));
	struct pm_cpu *cpu;

	if (!rec)
		return NULL;
	rec->cpus = pm_alloc(cpus_bytes(nr_cpus));
	if (!rec->cpus) {
		pm_free(rec, sizeof(*rec));
		return NULL;
	}
	rec->nr_cpus = nr_cpus;
	rec->limits = *limits;
	rec->timebase = pm_timebase(khz);
	rec->generation = 1;
	mutex_init(&rec->grow_lock);
	pm_tree_init(&rec->tree, nr_cpus, limits->nodes);
	/* What CPUs hold for themselves does not count against the limits. */
	pm_tasks_init(&rec->tasks, &rec->tree.roots[PM_LEVEL_TASK], limits->tasks + nr_cpus,
		      limits->depth);
	pm_counters_init(&rec->counters, limits->sites);
	pm_resources_init(&rec->resources, limits->resources + nr_cpus * PM_RESOURCE_CACHE);
	pm_for_each_cpu(cpu, rec) {
		cpu->rec = rec;
		cpu->id = (cpu - rec->cpus) % nr_cpus;
		cpu->in_nmi = cpu - rec->cpus >= nr_cpus;
		cpu->nmi = &rec->cpus[nr_cpus + cpu->id];
		cpu->shard = pm_shard_offset(cpu->id);
		cpu->to_ns = rec->timebase.to_ns;
	}
	pm_recording_set_slow(rec, 0);
	return rec;
}

void pm_recording_destroy(struct pm_recording *rec)
{
	struct pm_cpu *cpu;

	if (!rec)
		return;
	pm_for_each_cpu(cpu, rec)
		pm_free(cpu->slow, sizeof(*cpu->slow));
	pm_resources_destroy(&rec->resources);
	pm_counters_destroy(&rec->counters);
	pm_tasks_empty(&rec->tasks);
	pm_tree_empty(&rec->tree);
	pm_funcs_purge(&rec->funcs, false);
	mutex_destroy(&rec->grow_lock);
	pm_free(rec->cpus, cpus_bytes(rec->nr_cpus));
	pm_free(rec, sizeof(*rec));
}

/*
 * Makes @func ready to be hooked at @ip. If it had nodes under another address
 * or exit, pm_tree_rehash() must follow.
 */
int pm_recording_add_func(struct pm_recording *rec, struct pm_func *func, unsigned long ip)
{
	int ret;

	mutex_lock(&rec->grow_lock);
	ret = pm_tree_reserve(&rec->tree, func);
	mutex_unlock(&rec->grow_lock);
	if (!ret && !func->ip)
		pm_funcs_place(&rec->funcs, func, ip);
	return ret;
}

/*
 * Each pool is filled far enough ahead for a burst between two top-ups, and
 * further as it is used. A figure that every CPU has a copy of is divided by
 * their number, which keeps the memory for each CPU within its bound.
 */
static int fill_pools(struct pm_recording *rec)
{
	u32 funcs = rec->demand.functions, cpus = rec->nr_cpus;
	u32 histograms = pm_pool_used(&rec->tree.histograms);
	u32 tasks = pm_pool_used(&rec->tasks.records);
	u32 threads = rec->demand.threads;
	const struct {
		struct pm_pool *pool;
		bool needed;
		u32 spare;
	} pools[] = {
		{ &rec->tasks.records, funcs, 1024 + 2 * cpus + threads - min(tasks, threads) },
		{ &rec->tasks.stacks, funcs, 2 * cpus + clamp(funcs / 32, 128U, 1024U) },
		{ &rec->tree.histograms, funcs && rec->funcs.count > histograms,
		  min_t(u32, rec->funcs.count - histograms, 512 + 4096 / cpus) },
		{ &rec->tree.nodes, funcs, clamp(funcs * 2, 2048U, 16384U) + 8192 / cpus },
		{ &rec->counters.sites, rec->counters.count, funcs ? 4096 : 256 },
		{ &rec->resources.entries, rec->resources.buckets, 65536 },
	};
	int i, ret, added = 0, failure = 0;

	for (i = 0; i < ARRAY_SIZE(pools); i++) {
		struct pm_pool *pool = pools[i].pool;
		u32 more = pool == &rec->tree.histograms ? 0 : pm_pool_used(pool) / 4;

		ret = pools[i].needed ? pm_pool_fill(pool, pools[i].spare + more) : 0;
		if (ret < 0)
			failure = ret;
		else
			added += ret;
	}
	return failure ?: added;
}

/* Returns how many objects it added, or -ENOMEM. */
int pm_recording_top_up(struct pm_recording *rec)
{
	int ret;

	mutex_lock(&rec->grow_lock);
	ret = fill_pools(rec);
	mutex_unlock(&rec->grow_lock);
	return ret;
}

/*
 * CPUs that race to a function's first call each take a blank histogram for a
 * moment, which would drain a pool that has just one for each function.
 */
static void hand_out_histograms(struct pm_recording *rec)
{
	struct pm_func *func;
	size_t i;

	if (pm_pool_count(&rec->tree.histograms) < rec->funcs.count)
		return;
	pm_funcs_for_each(func, i, &rec->funcs)
		pm_tree_histogram(&rec->tree, func);
}

/* Readies the pools and CPUs. Hooks may start once this has succeeded. */
int pm_recording_expect(struct pm_recording *rec, const struct pm_demand *demand)
{
	struct pm_cpu *cpu;
	int ret;

	mutex_lock(&rec->grow_lock);
	ret = demand->functions ? pm_tasks_reserve(&rec->tasks) : 0;
	if (!ret) {
		rec->demand = *demand;
		ret = demand->functions ? fill_pools(rec) : 0;
		hand_out_histograms(rec);
	}
	mutex_unlock(&rec->grow_lock);
	pm_for_each_cpu(cpu, rec)
		cpu->buckets = rec->tree.buckets;
	return min(ret, 0);
}

struct pm_counter *pm_recording_add_counter(struct pm_recording *rec, const char *name,
					    const char *unit, const char *help,
					    enum pm_counter_kind kind, struct pm_error *err)
{
	struct pm_counter *counter;

	mutex_lock(&rec->grow_lock);
	counter = pm_counters_get(&rec->counters, name, unit, help, kind, err);
	if (!IS_ERR(counter) &&
	    ((kind == PM_COUNTER_RESOURCE && pm_resources_reserve(&rec->resources)) ||
	     fill_pools(rec) < 0))
		counter = ERR_PTR(pm_fail(err, -ENOMEM, "out of memory for the counter %s", name));
	mutex_unlock(&rec->grow_lock);
	return counter;
}

int pm_recording_reserve_slow(struct pm_recording *rec)
{
	struct pm_cpu *cpu;

	pm_for_each_cpu(cpu, rec) {
		cpu->slow = cpu->slow ?: pm_alloc(sizeof(*cpu->slow));
		if (!cpu->slow)
			return -ENOMEM;
	}
	return 0;
}

/* A threshold of 0 keeps none. Any other needs pm_recording_reserve_slow(). */
void pm_recording_set_slow(struct pm_recording *rec, u64 ns)
{
	struct pm_cpu *cpu;

	rec->slow_ticks = ns ? pm_ns_to_ticks(&rec->timebase, ns) + 1 : S64_MAX;
	/* The fast path's conversion to nanoseconds must not overflow. */
	pm_for_each_cpu(cpu, rec)
		cpu->fast_limit = min_t(s64, rec->slow_ticks, div64_u64(S64_MAX, cpu->to_ns));
}

void pm_recording_set_costs(struct pm_recording *rec, const struct pm_costs *costs)
{
	struct pm_cpu *cpu;

	pm_for_each_cpu(cpu, rec)
		cpu->costs = *costs;
}

/* Call it whenever the set of "under" functions has changed. */
void pm_recording_set_under(struct pm_recording *rec, bool under)
{
	struct pm_task *task;
	u32 i;

	rec->under = under;
	pm_tasks_for_each(task, i, &rec->tasks)
		if (task->id.key)
			pm_stack_rescope(task, under);
}

/* Drops all open calls, which must be sure to return without their frames. */
void pm_recording_abandon(struct pm_recording *rec)
{
	struct pm_task *task;
	struct pm_cpu *cpu;
	u32 i;

	pm_tasks_for_each(task, i, &rec->tasks)
		if (task->id.key)
			pm_stack_abandon(rec->cpus, task, PM_LOST_STOPPED);
	pm_for_each_cpu(cpu, rec) {
		if (cpu->in_nmi)
			continue;
		cpu->task = NULL;
		cpu->owner = NULL;
		cpu->leaving = NULL;
		cpu->halted = false;
	}
}

void pm_recording_clear(struct pm_recording *rec, u64 now)
{
	struct pm_func *func;
	struct pm_task *task;
	struct pm_cpu *cpu;
	size_t i;

	pm_tasks_clear(&rec->tasks, now);
	pm_counters_clear(&rec->counters);
	pm_resources_clear(&rec->resources);
	pm_tree_prune(&rec->tree);
	pm_funcs_for_each(func, i, &rec->funcs) {
		func->spilled = false;
		func->partial = false;
		func->shown_self = 0;
		func->shown_total = 0;
	}
	pm_for_each_cpu(cpu, rec) {
		cpu->counts = (struct pm_cpu_counts){};
		cpu->switched = now;
		if (cpu->slow)
			memset(cpu->slow, 0, sizeof(*cpu->slow));
	}
	pm_tasks_for_each(task, i, &rec->tasks)
		if (task->id.key)
			rec->cpus->counts.entered += pm_task_depth(task);
	rec->shown_overhead = 0;
	rec->generation++;
}

/*
 * Gives back the memory of a recording that was cleared with nothing hooked.
 * Paths that hold live resources keep the tree alive.
 */
void pm_recording_shrink(struct pm_recording *rec)
{
	struct pm_cpu *cpu;

	mutex_lock(&rec->grow_lock);
	pm_for_each_cpu(cpu, rec)
		cpu->task = NULL;
	pm_tasks_empty(&rec->tasks);
	if (!pm_pool_used(&rec->tree.nodes)) {
		pm_tree_empty(&rec->tree);
		pm_funcs_purge(&rec->funcs, true);
	}
	mutex_unlock(&rec->grow_lock);
}
