// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/string.h>

#include "lib/memory.h"
#include "profile.h"
#include "slow.h"
#include "stack.h"

/* A view and its twin. A power of two, so that the allocator aligns it. */
#define VIEW_BYTES roundup_pow_of_two(2 * sizeof(struct kp_cpu))

static int add_cpu(struct kp_profile *profile, u32 id)
{
	struct kp_cpu *cpu, *pair = kp_alloc_node(VIEW_BYTES, kp_cpu_nid(id));

	if (!pair)
		return -ENOMEM;
	for (cpu = pair; cpu < pair + 2; cpu++) {
		cpu->profile = profile;
		cpu->id = id;
		cpu->in_nmi = cpu != pair;
		cpu->nmi = pair + 1;
		cpu->to_ns = profile->timebase.to_ns;
	}
	pair->next = pair->nmi;
	if (id)
		profile->cpus[id - 1]->nmi->next = pair;
	profile->cpus[id] = pair;
	return 0;
}

/* @online must outlast the recording. NULL if memory is short. */
struct kp_profile *kp_profile_create(const struct kp_limits *limits, u32 nr_cpus,
					 const unsigned long *online, u32 khz)
{
	struct kp_profile *profile = kp_alloc(sizeof(*profile));
	u32 id;

	if (!profile)
		return NULL;
	profile->cpus = kp_alloc(nr_cpus * sizeof(*profile->cpus));
	if (!profile->cpus) {
		kp_free(profile, sizeof(*profile));
		return NULL;
	}
	profile->nr_cpus = nr_cpus;
	profile->online = online;
	profile->limits = *limits;
	profile->timebase = kp_timebase(khz);
	profile->generation = 1;
	mutex_init(&profile->grow_lock);
	kp_tree_init(&profile->tree, limits->nodes);
	/* What CPUs hold for themselves does not count against the limits. */
	kp_tasks_init(&profile->tasks, &profile->tree.roots[KP_LEVEL_TASK], limits->tasks + nr_cpus,
		      limits->depth);
	kp_counters_init(&profile->counters, limits->sites);
	kp_resources_init(&profile->resources, limits->resources + nr_cpus * KP_RESOURCE_CACHE);
	for (id = 0; id < nr_cpus; id++) {
		if (add_cpu(profile, id)) {
			kp_profile_destroy(profile);
			return NULL;
		}
	}
	kp_profile_set_slow(profile, 0);
	return profile;
}

static void free_slow_lists(struct kp_profile *profile)
{
	struct kp_cpu *cpu;

	kp_for_each_cpu(cpu, profile) {
		kp_free(cpu->slow, sizeof(*cpu->slow));
		cpu->slow = NULL;
	}
}

void kp_profile_destroy(struct kp_profile *profile)
{
	struct kp_shard *shard;
	u32 id;

	if (!profile)
		return;
	for (shard = profile->shards; shard; shard = shard->next)
		shard->retired = true;
	kp_profile_free_shards(profile, false);
	free_slow_lists(profile);
	kp_resources_empty(&profile->resources);
	kp_counters_destroy(&profile->counters);
	kp_tasks_empty(&profile->tasks);
	kp_tree_empty(&profile->tree);
	kp_funcs_purge(&profile->funcs, false);
	mutex_destroy(&profile->grow_lock);
	for (id = 0; id < profile->nr_cpus; id++)
		kp_free(profile->cpus[id], VIEW_BYTES);
	kp_free(profile->cpus, profile->nr_cpus * sizeof(*profile->cpus));
	kp_free(profile, sizeof(*profile));
}

/* kp_funcs_get(), but safe while a snapshot copies the table. */
struct kp_func *kp_profile_get_func(struct kp_profile *profile, const char *name,
				      const char *module, unsigned int instance)
{
	struct kp_func *func;

	mutex_lock(&profile->grow_lock);
	func = kp_funcs_get(&profile->funcs, name, module, instance);
	mutex_unlock(&profile->grow_lock);
	return func;
}

/*
 * Makes @func ready to be hooked at @ip. If it had nodes under another address
 * or exit, kp_profile_rehash() must follow.
 */
int kp_profile_add_func(struct kp_profile *profile, struct kp_func *func, unsigned long ip)
{
	int ret;

	mutex_lock(&profile->grow_lock);
	ret = kp_tree_reserve(&profile->tree, func);
	mutex_unlock(&profile->grow_lock);
	if (!ret && !func->ip)
		kp_funcs_place(&profile->funcs, func, ip);
	return ret;
}

static void retire_shard(struct kp_cpu *cpu)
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
		kp_frame_charge(cpu->task->top, KP_CAUSE_WAIT, 0);
}

/* Their figures still count, until kp_profile_tidy() moves them to the tree. */
void kp_profile_retire_shards(struct kp_profile *profile)
{
	u32 id;

	for (id = 0; id < profile->nr_cpus; id++)
		retire_shard(profile->cpus[id]);
}

/* After a function has changed its address or exit, by which nodes and tallies are found. */
void kp_profile_rehash(struct kp_profile *profile)
{
	kp_tree_rehash(&profile->tree);
	kp_profile_retire_shards(profile);
}

/* A threshold of 0 keeps none. Any other needs kp_profile_keep_slow_calls(). */
void kp_profile_set_slow(struct kp_profile *profile, u64 ns)
{
	u64 first_block_ns = kp_bin_low(KP_BLOCK_BINS);
	struct kp_cpu *cpu;

	profile->slow_ticks = ns ? kp_ns_to_ticks(&profile->timebase, ns) + 1 : S64_MAX;
	kp_for_each_cpu(cpu, profile)
		cpu->fast_limit = min_t(s64, profile->slow_ticks,
					div64_u64(first_block_ns << KP_TIMEBASE_SHIFT, cpu->to_ns));
}

void kp_profile_set_costs(struct kp_profile *profile, const struct kp_costs *costs)
{
	struct kp_cpu *cpu;

	kp_for_each_cpu(cpu, profile)
		cpu->costs = *costs;
}

/* Call it whenever the set of "under" functions has changed. */
void kp_profile_set_under(struct kp_profile *profile, bool under)
{
	struct kp_task *task;
	u32 i;

	profile->under = under;
	kp_tasks_for_each(task, i, &profile->tasks)
		if (task->id.key)
			kp_stack_rescope(task, under);
}

/* Drops all open calls, which must be sure to return without their frames. */
void kp_profile_abandon(struct kp_profile *profile)
{
	struct kp_task *task;
	struct kp_cpu *cpu;
	u32 i;

	kp_tasks_for_each(task, i, &profile->tasks)
		if (task->id.key)
			kp_stack_abandon(profile->cpus[0], task, KP_LOST_STOPPED);
	kp_for_each_cpu(cpu, profile) {
		if (cpu->in_nmi)
			continue;
		cpu->task = NULL;
		cpu->owner = NULL;
		cpu->leaving = NULL;
		cpu->halted = false;
	}
}

static void clear_cpu(struct kp_cpu *cpu, u64 now)
{
	cpu->counts = (struct kp_cpu_counts){};
	cpu->switched = now;
	if (cpu->slow)
		cpu->slow->count = 0;
}

/* All that grows with the number of CPUs is done here, where they share the work. */
void kp_profile_clear_part(struct kp_profile *profile, u32 id, u64 now)
{
	struct kp_cpu *cpu = profile->cpus[id];

	clear_cpu(cpu, now);
	clear_cpu(cpu->nmi, now);
	retire_shard(cpu);
	atomic64_add(kp_tasks_clear(&profile->tasks, id, profile->nr_cpus, now), &profile->reopened);
}

void kp_profile_clear(struct kp_profile *profile)
{
	struct kp_func *func;
	size_t i;

	kp_counters_clear(&profile->counters);
	kp_resources_clear(&profile->resources);
	kp_tree_prune(&profile->tree);
	kp_funcs_for_each(func, i, &profile->funcs) {
		kp_tree_clear_func(func);
		func->partial = false;
		func->unseen = NULL;
		func->shown_self = 0;
		func->shown_total = 0;
	}
	profile->cpus[0]->counts.entered = atomic64_xchg(&profile->reopened, 0);
	profile->shown_overhead = 0;
	profile->generation++;
}

void kp_profile_finish_clear(struct kp_profile *profile)
{
	kp_profile_free_shards(profile, false);
	kp_counters_sweep(&profile->counters);
	/* If this fails, the CPUs use the shared sums until a later one does not. */
	kp_profile_refill(profile);
}

/*
 * Gives back the memory of a recording that was cleared with nothing hooked.
 * Paths that hold live resources keep the tree alive.
 */
void kp_profile_shrink(struct kp_profile *profile)
{
	struct kp_cpu *cpu;

	mutex_lock(&profile->grow_lock);
	kp_for_each_cpu(cpu, profile)
		cpu->task = NULL;
	free_slow_lists(profile);
	kp_tasks_empty(&profile->tasks);
	if (!kp_pool_used(&profile->tree.nodes)) {
		kp_tree_empty(&profile->tree);
		kp_funcs_purge(&profile->funcs, true);
	}
	mutex_unlock(&profile->grow_lock);
}
