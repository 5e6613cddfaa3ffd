// SPDX-License-Identifier: GPL-2.0
/* Decides how much a recording's pools keep free, fills them, and gives that back. */
#include <linux/bitmap.h>
#include <linux/err.h>

#include "lib/memory.h"
#include "resource_chain.h"
#include "slow.h"

/* A function's row in the table, with a name of usual length, and its spill. */
#define FUNC_BYTES	(192 + sizeof(struct kp_spill))
/* The hash tables of functions, paths and tasks, and the sums of exited tasks. */
#define TABLE_BYTES	(SZ_1M + SZ_256K)

/* How many objects of @pool should be free. */
struct goal {
	struct kp_pool *pool;
	u32 spare;
};

#define GOALS 6

static u32 online_cpus(const struct kp_profile *profile)
{
	return max_t(u32, bitmap_weight(profile->online, profile->nr_cpus), 1);
}

static struct goal goal(struct kp_pool *pool, bool needed, u32 spare)
{
	return (struct goal){ pool, needed ? spare + kp_pool_used(pool) / 4 : 0 };
}

/* Each pool is filled far enough ahead for a burst between two refills, and further as it is used. */
static void set_goals(struct kp_profile *profile, const struct kp_demand *demand, size_t nr_funcs,
		      struct goal goals[GOALS])
{
	u32 hooked = demand->functions, cpus = online_cpus(profile);
	u32 new_tasks = demand->threads - min(kp_pool_used(&profile->tasks.records), demand->threads);
	u32 uncalled = nr_funcs - min_t(size_t, kp_pool_used(&profile->tree.histograms), nr_funcs);
	bool fed = profile->counters.eager_feeders || (hooked && profile->counters.feeders);

	goals[0] = goal(&profile->tasks.records, hooked, 1024 + 2 * cpus + new_tasks);
	goals[1] = goal(&profile->tasks.stacks, hooked, 2 * cpus + clamp(hooked / 32, 128U, 1024U));
	goals[2] = (struct goal){ &profile->tree.histograms, hooked ? min(uncalled, 2560U) : 0 };
	goals[3] = goal(&profile->tree.nodes, hooked, clamp(hooked * 2, 2048U, 16384U) + 4096);
	goals[4] = goal(&profile->counters.sites, fed, hooked ? 4096 : 256);
	goals[5] = goal(&profile->resources.entries, fed && profile->resources.chains, 65536);
}

/* A CPU that runs out of tallies loses nothing, so many CPUs share one allowance. */
static u32 spare_tallies(const struct kp_profile *profile, const struct kp_demand *demand)
{
	return clamp(demand->functions * 2, 128U, 128 + 8192 / online_cpus(profile));
}

static int give_shard(struct kp_profile *profile, struct kp_cpu *cpu)
{
	struct kp_shard *shard = kp_shard_create(kp_cpu_nid(cpu->id), profile->limits.nodes);

	if (!shard)
		return -ENOMEM;
	shard->next = profile->shards;
	/* Snapshots, and then the CPU's hooks, must see the shard set up. */
	smp_store_release(&profile->shards, shard);
	/* See above. */
	smp_store_release(&cpu->shard, shard);
	return 0;
}

static int give_slow_list(struct kp_cpu *cpu)
{
	/* Pairs with kp_slow_add(). */
	if (!cpu->slow)
		smp_store_release(&cpu->slow, kp_alloc_spare(sizeof(*cpu->slow), kp_cpu_nid(cpu->id)));
	return cpu->slow ? 0 : -ENOMEM;
}

static int fill_cpu(struct kp_profile *profile, struct kp_cpu *cpu, u32 tallies)
{
	if (profile->keeps_slow_calls && (give_slow_list(cpu) || give_slow_list(cpu->nmi)))
		return -ENOMEM;
	if (!cpu->shard && give_shard(profile, cpu))
		return -ENOMEM;
	return kp_shard_fill(cpu->shard, tallies);
}

/* Adds @ret, a count or an error, to @sum. An error stays. */
static int add_result(int sum, int ret)
{
	return sum < 0 ? sum : ret < 0 ? ret : sum + ret;
}

/* The pools come before the shards, as only an empty pool causes a loss. */
static int fill(struct kp_profile *profile)
{
	u32 i, tallies = spare_tallies(profile, &profile->demand);
	struct goal goals[GOALS];
	int added = 0;

	lockdep_assert_held(&profile->grow_lock);
	set_goals(profile, &profile->demand, profile->tree.spills.count, goals);
	for (i = 0; i < GOALS; i++)
		added = add_result(added, kp_pool_fill(goals[i].pool, goals[i].spare));
	if (profile->demand.functions && added >= 0)
		for_each_set_bit(i, profile->online, profile->nr_cpus)
			added = add_result(added, fill_cpu(profile, profile->cpus[i], tallies));
	return added;
}

/* Returns how many objects it added, or -ENOMEM. */
int kp_profile_refill(struct kp_profile *profile)
{
	int ret;

	mutex_lock(&profile->grow_lock);
	ret = fill(profile);
	mutex_unlock(&profile->grow_lock);
	return ret;
}

static size_t missing_slow_bytes(const struct kp_profile *profile)
{
	size_t bytes = 0;
	u32 i;

	for_each_set_bit(i, profile->online, profile->nr_cpus)
		bytes += profile->cpus[i]->slow ? 0 : 2 * sizeof(struct kp_slow_list);
	return bytes;
}

/* About what it takes to add @new_funcs functions to the table and then meet @demand. */
size_t kp_profile_missing_bytes(struct kp_profile *profile, const struct kp_demand *demand,
				  size_t new_funcs)
{
	size_t bytes = new_funcs * FUNC_BYTES;
	struct goal goals[GOALS];
	u32 i;

	mutex_lock(&profile->grow_lock);
	set_goals(profile, demand, profile->tree.spills.count + new_funcs, goals);
	for (i = 0; i < GOALS; i++)
		bytes += kp_pool_missing_bytes(goals[i].pool, goals[i].spare);
	for_each_set_bit(i, profile->online, profile->nr_cpus)
		bytes += kp_shard_missing_bytes(profile->cpus[i]->shard, spare_tallies(profile, demand));
	bytes += profile->keeps_slow_calls ? missing_slow_bytes(profile) : 0;
	bytes += profile->tree.chains ? 0 : TABLE_BYTES;
	mutex_unlock(&profile->grow_lock);
	return bytes;
}

/*
 * CPUs that race to a function's first call each take a blank histogram for a
 * moment, which would drain a pool that has just one for each function.
 */
static void hand_out_histograms(struct kp_profile *profile)
{
	struct kp_pool *pool = &profile->tree.histograms;
	struct kp_func *func;
	size_t i;

	if (pool->count - pool->trimmed < profile->tree.spills.count)
		return;
	kp_funcs_for_each(func, i, &profile->funcs)
		if (func->spill)
			kp_tree_histogram(&profile->tree, func);
}

/*
 * Fills the pools for @demand. Hooks may start once this has succeeded. After they
 * have stopped, an empty @demand lets kp_profile_tidy() give the spare memory back.
 */
int kp_profile_expect(struct kp_profile *profile, const struct kp_demand *demand)
{
	int ret = 0;

	mutex_lock(&profile->grow_lock);
	if (demand->functions)
		ret = kp_tasks_reserve(&profile->tasks);
	if (!ret)
		profile->demand = *demand;
	if (!ret && demand->functions) {
		ret = fill(profile);
		hand_out_histograms(profile);
	}
	mutex_unlock(&profile->grow_lock);
	return min(ret, 0);
}

/* Call it before a threshold is set, and with @keep false after it has been cleared. */
int kp_profile_keep_slow_calls(struct kp_profile *profile, bool keep, struct kp_error *err)
{
	int ret = 0;
	u32 i;

	mutex_lock(&profile->grow_lock);
	if (keep) {
		ret = kp_memory_check(missing_slow_bytes(profile), "the lists of slow calls", err);
		for_each_set_bit(i, profile->online, profile->nr_cpus)
			if (!ret && (give_slow_list(profile->cpus[i]) || give_slow_list(profile->cpus[i]->nmi)))
				ret = kp_fail(err, -ENOMEM, "out of memory for the list of slow calls");
	}
	if (!ret)
		profile->keeps_slow_calls = keep;
	mutex_unlock(&profile->grow_lock);
	return ret;
}

static void count_feeder(struct kp_profile *profile, bool eager, int change)
{
	profile->counters.feeders += change;
	WRITE_ONCE(profile->counters.eager_feeders, profile->counters.eager_feeders + eager * change);
}

/* With the feeder counted. */
static int make_room_for(struct kp_profile *profile, const struct kp_counter *counter,
			 struct kp_error *err)
{
	bool resource = counter->kind == KP_COUNTER_RESOURCE;

	if (resource && !profile->resources.chains &&
	    kp_memory_check(KP_RESOURCES_FIRST_BYTES, counter->name, err))
		return -ENOMEM;
	if ((resource && kp_resources_reserve(&profile->resources)) || fill(profile) < 0)
		return kp_fail(err, -ENOMEM, "out of memory for the counter %s", counter->name);
	return 0;
}

/*
 * Finds or adds a counter, for a client that will feed it until
 * kp_profile_put_counter(). An @eager one does so even while nothing is hooked.
 */
struct kp_counter *kp_profile_get_counter(struct kp_profile *profile,
					    const struct kp_counter *wanted, bool eager,
					    struct kp_error *err)
{
	struct kp_counter *counter;

	mutex_lock(&profile->grow_lock);
	counter = kp_counters_get(&profile->counters, wanted->name, wanted->unit, wanted->help,
				  wanted->kind, err);
	if (!IS_ERR(counter)) {
		count_feeder(profile, eager, 1);
		if (make_room_for(profile, counter, err)) {
			count_feeder(profile, eager, -1);
			counter = ERR_PTR(-ENOMEM);
		}
	}
	mutex_unlock(&profile->grow_lock);
	return counter;
}

void kp_profile_put_counter(struct kp_profile *profile, bool eager)
{
	mutex_lock(&profile->grow_lock);
	count_feeder(profile, eager, -1);
	mutex_unlock(&profile->grow_lock);
}

/* Takes the retired shards out of the list, and returns them. */
static struct kp_shard *unlink_retired(struct kp_profile *profile)
{
	struct kp_shard *shard, *retired = NULL, **link = &profile->shards;

	mutex_lock(&profile->grow_lock);
	while ((shard = *link)) {
		if (!shard->retired) {
			link = &shard->next;
			continue;
		}
		*link = shard->next;
		shard->next = retired;
		retired = shard;
	}
	mutex_unlock(&profile->grow_lock);
	return retired;
}

/* Frees the retired shards. Unless a reset retired them, @fold saves their figures. */
void kp_profile_free_shards(struct kp_profile *profile, bool fold)
{
	struct kp_shard *next, *shard = unlink_retired(profile);

	for (; shard; shard = next) {
		next = shard->next;
		if (fold)
			kp_shard_fold(shard);
		kp_shard_destroy(shard);
	}
}

/* A release walks the chains with no lock, so an entry that was ever in one must stay. */
static bool was_never_live(const void *entry)
{
	return !((const struct kp_resource *)entry)->acquired;
}

static void trim_counters(struct kp_profile *profile)
{
	struct kp_resources *resources = &profile->resources;
	struct kp_cpu *cpu;

	kp_pool_trim(&profile->counters.sites, NULL);
	if (profile->counters.feeders) {
		kp_pool_trim(&resources->entries, was_never_live);
		return;
	}
	kp_for_each_cpu(cpu, profile)
		while (cpu->spare_resources)
			kp_pool_put(&resources->entries, kp_chain_get_entry(cpu));
	kp_pool_trim(&resources->entries, NULL);
	if (!kp_pool_used(&resources->entries))
		kp_resources_empty(resources);
}

/* Gives back the memory that no figure is in, and that nothing may need before the next fill. */
void kp_profile_tidy(struct kp_profile *profile)
{
	bool stopped;

	kp_profile_free_shards(profile, true);
	mutex_lock(&profile->grow_lock);
	stopped = !profile->demand.functions;
	if (stopped) {
		kp_pool_trim(&profile->tasks.records, NULL);
		kp_pool_trim(&profile->tasks.stacks, NULL);
		kp_pool_trim(&profile->tree.nodes, NULL);
		kp_pool_trim(&profile->tree.histograms, NULL);
	}
	if (!profile->counters.feeders || (stopped && !profile->counters.eager_feeders))
		trim_counters(profile);
	mutex_unlock(&profile->grow_lock);
}
