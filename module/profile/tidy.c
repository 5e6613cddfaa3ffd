// SPDX-License-Identifier: GPL-2.0
#include <linux/rcupdate.h>
#include <linux/sched.h>

#include "capture.h"
#include "dials.h"
#include "profile.h"
#include "tidy.h"

/* The profile that has @index, if it has figures in @shard; else NULL. */
static struct kp_profile *owner_in(const struct kp_core *core, const struct kp_shard *shard,
				   unsigned int index)
{
	struct kp_profile *profile = index < KP_PROFILES ? READ_ONCE(core->profiles[index]) : NULL;

	return profile && kp_profile_is_in(profile, shard) ? profile : NULL;
}

static void fold_tally(struct kp_core *core, const struct kp_shard *shard,
		       const struct kp_tally *tally)
{
	struct kp_share *shares = core->cpus[tally->cpu]->shares;
	unsigned int index;

	if (owner_in(core, shard, tally->index)) {
		kp_node_share(tally->node, &tally->stat);
		shares[tally->index].folded_entered += tally->entered;
	}
	kp_for_each_index(index, tally->unserved)
		if (owner_in(core, shard, index))
			shares[index].folded_skipped += tally->entered;
}

static void fold_block(const struct kp_block *block)
{
	struct kp_value *value = kp_block_value(block);
	u32 bin;

	for (bin = 0; bin < KP_BLOCK_BINS; bin++) {
		if (!block->bins[bin])
			continue;
		atomic64_add(block->bins[bin], &block->func->histogram->bins[block->key.ip + bin]);
		if (value)
			atomic64_add(block->bins[bin], &value->bins[block->key.ip + bin]);
	}
}

/* Adds the figures of a retired shard to the sums that all CPUs share. */
static void fold(struct kp_core *core, const struct kp_shard *shard)
{
	const struct kp_tally *tally;
	const struct kp_block *block;
	u32 i;

	kp_pool_for_each(tally, i, &shard->tallies) {
		if (tally->node)
			fold_tally(core, shard, tally);
		cond_resched();
	}
	kp_pool_for_each(block, i, &shard->blocks)
		if (block->func && owner_in(core, shard, block->index))
			fold_block(block);
}

/* Takes the retired shards out of the list, and returns them. */
static struct kp_shard *unlink_retired(struct kp_core *core)
{
	struct kp_shard *shard, *retired = NULL, **link = &core->shards;

	mutex_lock(&core->grow_lock);
	while ((shard = *link)) {
		if (shard->serial == core->serial) {
			link = &shard->next;
			continue;
		}
		*link = shard->next;
		shard->next = retired;
		retired = shard;
	}
	mutex_unlock(&core->grow_lock);
	return retired;
}

/* A release walks the chains with no lock, so an entry that was ever in one must stay. */
static bool was_never_live(const void *entry)
{
	return !((const struct kp_resource *)entry)->acquired;
}

static void trim_counters(struct kp_profile *profile)
{
	struct kp_resources *resources = &profile->resources;
	struct kp_share *share;
	struct kp_cpu *cpu;

	if (!kp_pool_count(&profile->sites.pool) && !resources->chains)
		return;
	/* An update that began while a counter still fed the profile has preemption off. */
	synchronize_rcu_expedited();
	kp_pool_trim(&profile->sites.pool, NULL);
	if (profile->demand.resource_counters) {
		kp_pool_trim(&resources->entries, was_never_live);
		return;
	}
	kp_for_each_cpu(cpu, profile->core)
		for (share = &cpu->shares[profile->index]; share->spare_resources;)
			kp_pool_put(&resources->entries, kp_resources_get_entry(resources, share));
	kp_pool_trim(&resources->entries, NULL);
	if (!kp_pool_used(&resources->entries))
		kp_resources_empty(resources);
}

static void trim_profile(struct kp_profile *profile)
{
	const struct kp_demand *demand = &profile->demand;

	if (!demand->functions) {
		kp_pool_trim(&profile->tree.nodes, NULL);
		kp_pool_trim(&profile->tree.histograms, NULL);
		kp_pool_trim(&profile->rotation.meters, NULL);
		kp_pool_trim(&profile->rotation.sketches, NULL);
	}
	if (!demand->functions || !(demand->traces || (profile->core->tracing & kp_profile_bit(profile))))
		kp_pool_trim(&profile->recorder.chunks, NULL);
	if (!demand->counters || (!demand->functions && !demand->eager_counters))
		trim_counters(profile);
}

static bool has_figures(const struct kp_core *core, const struct kp_task *task)
{
	struct kp_task_sums sums;
	unsigned int index;

	for (index = 0; index < KP_PROFILES; index++) {
		kp_task_sum(task, index, &core->costs, &sums);
		if (kp_task_sums_any(&sums) || sums.overhead)
			return true;
	}
	return false;
}

/* While no hook runs. */
static void trim_tasks(struct kp_core *core)
{
	struct kp_tasks *tasks = &core->tasks;
	struct kp_task *task;
	struct kp_cpu *cpu;
	u32 i;

	kp_for_each_cpu(cpu, core)
		if (cpu->task && !has_figures(core, cpu->task))
			cpu->task = NULL;
	kp_tasks_for_each(task, i, tasks) {
		if (task->id.key && !has_figures(core, task)) {
			kp_tasks_unhash(tasks, task);
			task->id.key = NULL;
			kp_tasks_free(tasks, task);
		}
		cond_resched();
	}
	kp_pool_trim(&tasks->states, NULL);
	for (i = 0; i < KP_STACK_SIZES; i++)
		kp_pool_trim(&tasks->stacks[i], NULL);
	if (!kp_pool_used(&tasks->states))
		kp_tasks_empty(tasks);
}

void kp_core_tidy(struct kp_core *core)
{
	struct kp_shard *next, *shard = unlink_retired(core);
	unsigned int index;
	bool stopped = true, watching = false;

	for (; shard; shard = next) {
		next = shard->next;
		fold(core, shard);
		kp_shard_destroy(shard);
	}
	mutex_lock(&core->grow_lock);
	for (index = 0; index < KP_PROFILES; index++) {
		if (!core->profiles[index])
			continue;
		trim_profile(core->profiles[index]);
		stopped &= !core->profiles[index]->demand.functions;
		watching |= core->profiles[index]->demand.wakeups;
	}
	if (stopped)
		trim_tasks(core);
	if (stopped || (!watching && !core->watching))
		kp_pool_trim(&core->tasks.sleepers, NULL);
	mutex_unlock(&core->grow_lock);
}

/*
 * Due after any change to what a tally was made from: which profiles want a function,
 * its address, their "under" or their trees. The retired shards' figures still count,
 * until kp_core_tidy() moves them to the trees. Each task drops its pointers into them
 * at its next event, which the freeze makes a slow one. The dials rest on the same facts, and
 * on which profiles have a task filter, so they are given out anew too.
 */
void kp_core_retire_shards(struct kp_core *core)
{
	u32 id;

	kp_dials_fold(core);
	core->serial++;
	for (id = 0; id < core->nr_cpus; id++)
		core->cpus[id]->shard = NULL;
}
