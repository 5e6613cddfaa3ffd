// SPDX-License-Identifier: GPL-2.0
/* Decides how much a recording's pools keep free, fills them, and gives that back. */
#include <linux/bitmap.h>
#include <linux/err.h>

#include "bucket.h"
#include "memory.h"
#include "slow.h"

/* A function's row in the table, with a name of usual length, and its spill. */
#define FUNC_BYTES	(192 + sizeof(struct pm_spill))
/* The hash tables of functions, paths and tasks, and the sums of exited tasks. */
#define TABLE_BYTES	(SZ_1M + SZ_256K)

/* How many objects of @pool should be free. */
struct goal {
	struct pm_pool *pool;
	u32 spare;
};

#define GOALS 6

static u32 online_cpus(const struct pm_recording *rec)
{
	return max_t(u32, bitmap_weight(rec->online, rec->nr_cpus), 1);
}

static struct goal goal(struct pm_pool *pool, bool needed, u32 spare)
{
	return (struct goal){ pool, needed ? spare + pm_pool_used(pool) / 4 : 0 };
}

/* Each pool is filled far enough ahead for a burst between two refills, and further as it is used. */
static void set_goals(struct pm_recording *rec, const struct pm_demand *demand, size_t nr_funcs,
		      struct goal goals[GOALS])
{
	u32 hooked = demand->functions, cpus = online_cpus(rec);
	u32 new_tasks = demand->threads - min(pm_pool_used(&rec->tasks.records), demand->threads);
	u32 uncalled = nr_funcs - min_t(size_t, pm_pool_used(&rec->tree.histograms), nr_funcs);
	bool fed = rec->counters.eager_feeders || (hooked && rec->counters.feeders);

	goals[0] = goal(&rec->tasks.records, hooked, 1024 + 2 * cpus + new_tasks);
	goals[1] = goal(&rec->tasks.stacks, hooked, 2 * cpus + clamp(hooked / 32, 128U, 1024U));
	goals[2] = (struct goal){ &rec->tree.histograms, hooked ? min(uncalled, 2560U) : 0 };
	goals[3] = goal(&rec->tree.nodes, hooked, clamp(hooked * 2, 2048U, 16384U) + 4096);
	goals[4] = goal(&rec->counters.sites, fed, hooked ? 4096 : 256);
	goals[5] = goal(&rec->resources.entries, fed && rec->resources.buckets, 65536);
}

/* A CPU that runs out of tallies loses nothing, so many CPUs share one allowance. */
static u32 spare_tallies(const struct pm_recording *rec, const struct pm_demand *demand)
{
	return clamp(demand->functions * 2, 128U, 128 + 8192 / online_cpus(rec));
}

static int give_shard(struct pm_recording *rec, struct pm_cpu *cpu)
{
	struct pm_shard *shard = pm_shard_create(pm_cpu_nid(cpu->id), rec->limits.nodes);

	if (!shard)
		return -ENOMEM;
	shard->next = rec->shards;
	/* Snapshots, and then the CPU's hooks, must see the shard set up. */
	smp_store_release(&rec->shards, shard);
	/* See above. */
	smp_store_release(&cpu->shard, shard);
	return 0;
}

static int give_slow_list(struct pm_cpu *cpu)
{
	/* Pairs with pm_slow_add(). */
	if (!cpu->slow)
		smp_store_release(&cpu->slow, pm_alloc_spare(sizeof(*cpu->slow), pm_cpu_nid(cpu->id)));
	return cpu->slow ? 0 : -ENOMEM;
}

static int fill_cpu(struct pm_recording *rec, struct pm_cpu *cpu, u32 tallies)
{
	if (rec->keeps_slow_calls && (give_slow_list(cpu) || give_slow_list(cpu->nmi)))
		return -ENOMEM;
	if (!cpu->shard && give_shard(rec, cpu))
		return -ENOMEM;
	return pm_shard_fill(cpu->shard, tallies);
}

/* Adds @ret, a count or an error, to @sum. An error stays. */
static int add_result(int sum, int ret)
{
	return sum < 0 ? sum : ret < 0 ? ret : sum + ret;
}

/* The pools come before the shards, as only an empty pool causes a loss. */
static int fill(struct pm_recording *rec)
{
	u32 i, tallies = spare_tallies(rec, &rec->demand);
	struct goal goals[GOALS];
	int added = 0;

	lockdep_assert_held(&rec->grow_lock);
	set_goals(rec, &rec->demand, rec->tree.spills.count, goals);
	for (i = 0; i < GOALS; i++)
		added = add_result(added, pm_pool_fill(goals[i].pool, goals[i].spare));
	if (rec->demand.functions && added >= 0)
		for_each_set_bit(i, rec->online, rec->nr_cpus)
			added = add_result(added, fill_cpu(rec, rec->cpus[i], tallies));
	return added;
}

/* Returns how many objects it added, or -ENOMEM. */
int pm_recording_top_up(struct pm_recording *rec)
{
	int ret;

	mutex_lock(&rec->grow_lock);
	ret = fill(rec);
	mutex_unlock(&rec->grow_lock);
	return ret;
}

static size_t missing_slow_bytes(const struct pm_recording *rec)
{
	size_t bytes = 0;
	u32 i;

	for_each_set_bit(i, rec->online, rec->nr_cpus)
		bytes += rec->cpus[i]->slow ? 0 : 2 * sizeof(struct pm_slow_list);
	return bytes;
}

/* About what it takes to add @new_funcs functions to the table and then meet @demand. */
size_t pm_recording_missing_bytes(struct pm_recording *rec, const struct pm_demand *demand,
				  size_t new_funcs)
{
	size_t bytes = new_funcs * FUNC_BYTES;
	struct goal goals[GOALS];
	u32 i;

	mutex_lock(&rec->grow_lock);
	set_goals(rec, demand, rec->tree.spills.count + new_funcs, goals);
	for (i = 0; i < GOALS; i++)
		bytes += pm_pool_missing_bytes(goals[i].pool, goals[i].spare);
	for_each_set_bit(i, rec->online, rec->nr_cpus)
		bytes += pm_shard_missing_bytes(rec->cpus[i]->shard, spare_tallies(rec, demand));
	bytes += rec->keeps_slow_calls ? missing_slow_bytes(rec) : 0;
	bytes += rec->tree.buckets ? 0 : TABLE_BYTES;
	mutex_unlock(&rec->grow_lock);
	return bytes;
}

/*
 * CPUs that race to a function's first call each take a blank histogram for a
 * moment, which would drain a pool that has just one for each function.
 */
static void hand_out_histograms(struct pm_recording *rec)
{
	struct pm_pool *pool = &rec->tree.histograms;
	struct pm_func *func;
	size_t i;

	if (pool->count - pool->trimmed < rec->tree.spills.count)
		return;
	pm_funcs_for_each(func, i, &rec->funcs)
		if (func->spill)
			pm_tree_histogram(&rec->tree, func);
}

/*
 * Fills the pools for @demand. Hooks may start once this has succeeded. After they
 * have stopped, an empty @demand lets pm_recording_tidy() give the spare memory back.
 */
int pm_recording_expect(struct pm_recording *rec, const struct pm_demand *demand)
{
	int ret = 0;

	mutex_lock(&rec->grow_lock);
	if (demand->functions)
		ret = pm_tasks_reserve(&rec->tasks);
	if (!ret)
		rec->demand = *demand;
	if (!ret && demand->functions) {
		ret = fill(rec);
		hand_out_histograms(rec);
	}
	mutex_unlock(&rec->grow_lock);
	return min(ret, 0);
}

/* Call it before a threshold is set, and with @keep false after it has been cleared. */
int pm_recording_keep_slow_calls(struct pm_recording *rec, bool keep, struct pm_error *err)
{
	int ret = 0;
	u32 i;

	mutex_lock(&rec->grow_lock);
	if (keep) {
		ret = pm_memory_check(missing_slow_bytes(rec), "the lists of slow calls", err);
		for_each_set_bit(i, rec->online, rec->nr_cpus)
			if (!ret && (give_slow_list(rec->cpus[i]) || give_slow_list(rec->cpus[i]->nmi)))
				ret = pm_fail(err, -ENOMEM, "out of memory for the list of slow calls");
	}
	if (!ret)
		rec->keeps_slow_calls = keep;
	mutex_unlock(&rec->grow_lock);
	return ret;
}

static void count_feeder(struct pm_recording *rec, bool eager, int change)
{
	rec->counters.feeders += change;
	WRITE_ONCE(rec->counters.eager_feeders, rec->counters.eager_feeders + eager * change);
}

/* With the feeder counted. */
static int make_room_for(struct pm_recording *rec, const struct pm_counter *counter,
			 struct pm_error *err)
{
	bool resource = counter->kind == PM_COUNTER_RESOURCE;

	if (resource && !rec->resources.buckets &&
	    pm_memory_check(PM_RESOURCES_FIRST_BYTES, counter->name, err))
		return -ENOMEM;
	if ((resource && pm_resources_reserve(&rec->resources)) || fill(rec) < 0)
		return pm_fail(err, -ENOMEM, "out of memory for the counter %s", counter->name);
	return 0;
}

/*
 * Finds or adds a counter, for a client that will feed it until
 * pm_recording_put_counter(). An @eager one does so even while nothing is hooked.
 */
struct pm_counter *pm_recording_get_counter(struct pm_recording *rec,
					    const struct pm_counter *wanted, bool eager,
					    struct pm_error *err)
{
	struct pm_counter *counter;

	mutex_lock(&rec->grow_lock);
	counter = pm_counters_get(&rec->counters, wanted->name, wanted->unit, wanted->help,
				  wanted->kind, err);
	if (!IS_ERR(counter)) {
		count_feeder(rec, eager, 1);
		if (make_room_for(rec, counter, err)) {
			count_feeder(rec, eager, -1);
			counter = ERR_PTR(-ENOMEM);
		}
	}
	mutex_unlock(&rec->grow_lock);
	return counter;
}

void pm_recording_put_counter(struct pm_recording *rec, bool eager)
{
	mutex_lock(&rec->grow_lock);
	count_feeder(rec, eager, -1);
	mutex_unlock(&rec->grow_lock);
}

/* Takes the retired shards out of the list, and returns them. */
static struct pm_shard *unlink_retired(struct pm_recording *rec)
{
	struct pm_shard *shard, *retired = NULL, **link = &rec->shards;

	mutex_lock(&rec->grow_lock);
	while ((shard = *link)) {
		if (!shard->retired) {
			link = &shard->next;
			continue;
		}
		*link = shard->next;
		shard->next = retired;
		retired = shard;
	}
	mutex_unlock(&rec->grow_lock);
	return retired;
}

/* Frees the retired shards. Unless a reset retired them, @fold saves their figures. */
void pm_recording_free_shards(struct pm_recording *rec, bool fold)
{
	struct pm_shard *next, *shard = unlink_retired(rec);

	for (; shard; shard = next) {
		next = shard->next;
		if (fold)
			pm_shard_fold(shard);
		pm_shard_destroy(shard);
	}
}

/* A release walks the chains with no lock, so an entry that was ever in one must stay. */
static bool was_never_live(const void *entry)
{
	return !((const struct pm_resource *)entry)->acquired;
}

static void trim_counters(struct pm_recording *rec)
{
	struct pm_resources *resources = &rec->resources;
	struct pm_cpu *cpu;

	pm_pool_trim(&rec->counters.sites, NULL);
	if (rec->counters.feeders) {
		pm_pool_trim(&resources->entries, was_never_live);
		return;
	}
	pm_for_each_cpu(cpu, rec)
		while (cpu->spare_resources)
			pm_pool_put(&resources->entries, pm_bucket_get_entry(cpu));
	pm_pool_trim(&resources->entries, NULL);
	if (!pm_pool_used(&resources->entries))
		pm_resources_empty(resources);
}

/* Gives back the memory that no figure is in, and that nothing may need before the next fill. */
void pm_recording_tidy(struct pm_recording *rec)
{
	bool stopped;

	pm_recording_free_shards(rec, true);
	mutex_lock(&rec->grow_lock);
	stopped = !rec->demand.functions;
	if (stopped) {
		pm_pool_trim(&rec->tasks.records, NULL);
		pm_pool_trim(&rec->tasks.stacks, NULL);
		pm_pool_trim(&rec->tree.nodes, NULL);
		pm_pool_trim(&rec->tree.histograms, NULL);
	}
	if (!rec->counters.feeders || (stopped && !rec->counters.eager_feeders))
		trim_counters(rec);
	mutex_unlock(&rec->grow_lock);
}
