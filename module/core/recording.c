// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/string.h>

#include "memory.h"
#include "recording.h"
#include "slow.h"
#include "stack.h"

/* A view and its twin. A power of two, so that the allocator aligns it. */
#define VIEW_BYTES roundup_pow_of_two(2 * sizeof(struct pm_cpu))

static int add_cpu(struct pm_recording *rec, u32 id)
{
	struct pm_cpu *cpu, *pair = pm_alloc_node(VIEW_BYTES, pm_cpu_nid(id));

	if (!pair)
		return -ENOMEM;
	for (cpu = pair; cpu < pair + 2; cpu++) {
		cpu->rec = rec;
		cpu->id = id;
		cpu->in_nmi = cpu != pair;
		cpu->nmi = pair + 1;
		cpu->to_ns = rec->timebase.to_ns;
	}
	pair->next = pair->nmi;
	if (id)
		rec->cpus[id - 1]->nmi->next = pair;
	rec->cpus[id] = pair;
	return 0;
}

/* @online must outlast the recording. NULL if memory is short. */
struct pm_recording *pm_recording_create(const struct pm_limits *limits, u32 nr_cpus,
					 const unsigned long *online, u32 khz)
{
	struct pm_recording *rec = pm_alloc(sizeof(*rec));
	u32 id;

	if (!rec)
		return NULL;
	rec->cpus = pm_alloc(nr_cpus * sizeof(*rec->cpus));
	if (!rec->cpus) {
		pm_free(rec, sizeof(*rec));
		return NULL;
	}
	rec->nr_cpus = nr_cpus;
	rec->online = online;
	rec->limits = *limits;
	rec->timebase = pm_timebase(khz);
	rec->generation = 1;
	mutex_init(&rec->grow_lock);
	pm_tree_init(&rec->tree, limits->nodes);
	/* What CPUs hold for themselves does not count against the limits. */
	pm_tasks_init(&rec->tasks, &rec->tree.roots[PM_LEVEL_TASK], limits->tasks + nr_cpus,
		      limits->depth);
	pm_counters_init(&rec->counters, limits->sites);
	pm_resources_init(&rec->resources, limits->resources + nr_cpus * PM_RESOURCE_CACHE);
	for (id = 0; id < nr_cpus; id++) {
		if (add_cpu(rec, id)) {
			pm_recording_destroy(rec);
			return NULL;
		}
	}
	pm_recording_set_slow(rec, 0);
	return rec;
}

static void free_slow_lists(struct pm_recording *rec)
{
	struct pm_cpu *cpu;

	pm_for_each_cpu(cpu, rec) {
		pm_free(cpu->slow, sizeof(*cpu->slow));
		cpu->slow = NULL;
	}
}

void pm_recording_destroy(struct pm_recording *rec)
{
	struct pm_shard *shard;
	u32 id;

	if (!rec)
		return;
	for (shard = rec->shards; shard; shard = shard->next)
		shard->retired = true;
	pm_recording_free_shards(rec, false);
	free_slow_lists(rec);
	pm_resources_empty(&rec->resources);
	pm_counters_destroy(&rec->counters);
	pm_tasks_empty(&rec->tasks);
	pm_tree_empty(&rec->tree);
	pm_funcs_purge(&rec->funcs, false);
	mutex_destroy(&rec->grow_lock);
	for (id = 0; id < rec->nr_cpus; id++)
		pm_free(rec->cpus[id], VIEW_BYTES);
	pm_free(rec->cpus, rec->nr_cpus * sizeof(*rec->cpus));
	pm_free(rec, sizeof(*rec));
}

/* pm_funcs_get(), but safe while a snapshot copies the table. */
struct pm_func *pm_recording_get_func(struct pm_recording *rec, const char *name,
				      const char *module, unsigned int instance)
{
	struct pm_func *func;

	mutex_lock(&rec->grow_lock);
	func = pm_funcs_get(&rec->funcs, name, module, instance);
	mutex_unlock(&rec->grow_lock);
	return func;
}

/*
 * Makes @func ready to be hooked at @ip. If it had nodes under another address
 * or exit, pm_recording_rehash() must follow.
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

static void retire_shard(struct pm_cpu *cpu)
{
	if (!cpu->shard)
		return;
	cpu->shard->retired = true;
	cpu->shard = NULL;
	/*
	 * No frame may use its tally again. Being away sends the top frame, and in turn
	 * all below it, to the slow path. Tasks off the CPUs are marked when they come back.
	 */
	if (cpu->task)
		pm_frame_charge(cpu->task->top, PM_AWAY_WAIT, 0);
}

/* Their figures still count, until pm_recording_tidy() moves them to the tree. */
void pm_recording_retire_shards(struct pm_recording *rec)
{
	u32 id;

	for (id = 0; id < rec->nr_cpus; id++)
		retire_shard(rec->cpus[id]);
}

/* After a function has changed its address or exit, by which nodes and tallies are found. */
void pm_recording_rehash(struct pm_recording *rec)
{
	pm_tree_rehash(&rec->tree);
	pm_recording_retire_shards(rec);
}

/* A threshold of 0 keeps none. Any other needs pm_recording_keep_slow_calls(). */
void pm_recording_set_slow(struct pm_recording *rec, u64 ns)
{
	u64 first_block_ns = pm_bucket_low(PM_BLOCK_BINS);
	struct pm_cpu *cpu;

	rec->slow_ticks = ns ? pm_ns_to_ticks(&rec->timebase, ns) + 1 : S64_MAX;
	pm_for_each_cpu(cpu, rec)
		cpu->fast_limit = min_t(s64, rec->slow_ticks,
					div64_u64(first_block_ns << PM_TIMEBASE_SHIFT, cpu->to_ns));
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
			pm_stack_abandon(rec->cpus[0], task, PM_LOST_STOPPED);
	pm_for_each_cpu(cpu, rec) {
		if (cpu->in_nmi)
			continue;
		cpu->task = NULL;
		cpu->owner = NULL;
		cpu->leaving = NULL;
		cpu->halted = false;
	}
}

static void clear_cpu(struct pm_cpu *cpu, u64 now)
{
	cpu->counts = (struct pm_cpu_counts){};
	cpu->switched = now;
	if (cpu->slow)
		cpu->slow->count = 0;
}

/* All that grows with the number of CPUs is done here, where they share the work. */
void pm_recording_clear_part(struct pm_recording *rec, u32 id, u64 now)
{
	struct pm_cpu *cpu = rec->cpus[id];

	clear_cpu(cpu, now);
	clear_cpu(cpu->nmi, now);
	retire_shard(cpu);
	atomic64_add(pm_tasks_clear(&rec->tasks, id, rec->nr_cpus, now), &rec->reopened);
}

void pm_recording_clear(struct pm_recording *rec)
{
	struct pm_func *func;
	size_t i;

	pm_counters_clear(&rec->counters);
	pm_resources_clear(&rec->resources);
	pm_tree_prune(&rec->tree);
	pm_funcs_for_each(func, i, &rec->funcs) {
		pm_tree_clear_func(func);
		func->partial = false;
		func->unseen = NULL;
		func->shown_self = 0;
		func->shown_total = 0;
	}
	rec->cpus[0]->counts.entered = atomic64_xchg(&rec->reopened, 0);
	rec->shown_overhead = 0;
	rec->generation++;
}

void pm_recording_finish_clear(struct pm_recording *rec)
{
	pm_recording_free_shards(rec, false);
	pm_counters_sweep(&rec->counters);
	/* If this fails, the CPUs use the shared sums until a later one does not. */
	pm_recording_top_up(rec);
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
	free_slow_lists(rec);
	pm_tasks_empty(&rec->tasks);
	if (!pm_pool_used(&rec->tree.nodes)) {
		pm_tree_empty(&rec->tree);
		pm_funcs_purge(&rec->funcs, true);
	}
	mutex_unlock(&rec->grow_lock);
}
