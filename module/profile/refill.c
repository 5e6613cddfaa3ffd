// SPDX-License-Identifier: GPL-2.0
#include <linux/bitmap.h>

#include "lib/memory.h"
#include "refill.h"
#include "slow.h"

/* A function's row in the table, with a name of usual length, and its spill. */
#define FUNC_BYTES	(128 + sizeof(struct kp_spill))
/* The hash tables of functions, paths and tasks, and the sums of exited tasks. */
#define TABLE_BYTES	(SZ_1M + SZ_256K)
/* Enough for the first calls of a recording, which are all kept. */
#define SPARE_LOG_BYTES	SZ_4M

/**
 * struct survey - A walk over the pools, which fills them or only sizes them up.
 * @fill: Which of the two.
 * @added: Objects added so far, or -ENOMEM.
 * @bytes: What filling would allocate.
 * @functions: Hooked functions, summed over the profiles so far.
 * @profiles: How many of those have any.
 * @wakeups: One that has any tracks wake-ups.
 */
struct survey {
	bool fill;
	int added;
	size_t bytes;
	u32 functions;
	u32 profiles;
	bool wakeups;
};

static u32 online_cpus(const struct kp_core *core)
{
	return max_t(u32, bitmap_weight(core->online, core->nr_cpus), 1);
}

static void note_result(struct survey *survey, int ret)
{
	if (survey->added >= 0)
		survey->added = ret < 0 ? ret : survey->added + ret;
}

static void keep_exactly(struct survey *survey, struct kp_pool *pool, u32 spare)
{
	if (survey->fill)
		note_result(survey, kp_pool_fill(pool, spare));
	else
		survey->bytes += kp_pool_missing_bytes(pool, spare);
}

/* Enough for a burst between two refills, and more as the pool is used. */
static void keep(struct survey *survey, struct kp_pool *pool, u32 spare)
{
	keep_exactly(survey, pool, spare + kp_pool_used(pool) / 4);
}

static int give_slow_list(struct kp_cpu *cpu, unsigned int index)
{
	struct kp_share *share = &cpu->shares[index];

	if (!share->slow)
		/* Pairs with kp_slow_add(). */
		smp_store_release(&share->slow, kp_alloc_spare(sizeof(*share->slow), kp_cpu_nid(cpu->id)));
	return share->slow ? 0 : -ENOMEM;
}

static void survey_slow_lists(struct survey *survey, struct kp_profile *profile)
{
	struct kp_core *core = profile->core;
	u32 id;

	for_each_set_bit(id, core->online, core->nr_cpus) {
		struct kp_cpu *cpu = core->cpus[id];

		if (survey->fill)
			note_result(survey, give_slow_list(cpu, profile->index) ?:
					    give_slow_list(cpu->nmi, profile->index));
		else if (!cpu->shares[profile->index].slow)
			survey->bytes += 2 * sizeof(struct kp_slow_list);
	}
}

/* For @hooked functions, with @new_funcs more in its table. */
static void survey_profile(struct survey *survey, struct kp_profile *profile, u32 hooked,
			   size_t new_funcs)
{
	const struct kp_demand *demand = &profile->demand;
	struct kp_tree *tree = &profile->tree;
	size_t uncalled = tree->spills.count + new_funcs - kp_pool_used(&tree->histograms);

	if (demand->eager_counters || (hooked && demand->counters)) {
		keep(survey, &profile->sites.pool, hooked ? 4096 : 256);
		if (demand->resource_counters)
			keep(survey, &profile->resources.entries, 65536);
	}
	if (!hooked)
		return;
	survey->functions += hooked;
	survey->profiles++;
	survey->wakeups |= demand->wakeups;
	keep_exactly(survey, &tree->histograms, clamp_t(ssize_t, uncalled, 0, 2560));
	keep(survey, &tree->nodes, clamp(hooked * 2, 4096U, 20480U));
	if (profile->rotation.timing == KP_TIMING_ROTATE)
		keep(survey, &profile->rotation.meters, min(hooked, 2560U) + online_cpus(profile->core));
	if (profile->rotation.timing != KP_TIMING_ALL)
		keep(survey, &profile->rotation.sketches, clamp(hooked / 2, 256U, 8192U));
	if (demand->traces)
		keep(survey, &profile->recorder.chunks, SPARE_LOG_BYTES / KP_CHUNK_BYTES);
	if (demand->slow_calls)
		survey_slow_lists(survey, profile);
}

static int give_shard(struct kp_core *core, struct kp_cpu *cpu)
{
	struct kp_shard *shard = kp_shard_create(cpu->id, kp_cpu_nid(cpu->id),
						 core->limits.nodes * 2);

	if (!shard)
		return -ENOMEM;
	shard->serial = core->serial;
	shard->next = core->shards;
	/* Snapshots, and then the CPU's hooks, must see the shard set up. */
	smp_store_release(&core->shards, shard);
	/* See above. */
	smp_store_release(&cpu->shard, shard);
	return 0;
}

/* A CPU that runs out of tallies loses nothing, so many CPUs share one allowance. */
static void survey_shards(struct survey *survey, struct kp_core *core)
{
	u32 id, spare = clamp(survey->functions / 2, 128U, 128 + 8192 / online_cpus(core));

	for_each_set_bit(id, core->online, core->nr_cpus) {
		struct kp_cpu *cpu = core->cpus[id];

		if (!survey->fill)
			survey->bytes += kp_shard_missing_bytes(cpu->shard, spare);
		else if (!cpu->shard && give_shard(core, cpu))
			note_result(survey, -ENOMEM);
		else
			note_result(survey, kp_shard_fill(cpu->shard, spare));
	}
}

/* After the profiles. The shards come last, as only an empty pool causes a loss. */
static void survey_core(struct survey *survey, struct kp_core *core, u32 threads)
{
	u32 cpus = online_cpus(core), deep = 2 * cpus + clamp(survey->functions / 32, 128U, 1024U);
	struct kp_tasks *tasks = &core->tasks;

	if (!survey->functions)
		return;
	keep(survey, &tasks->states,
	     KP_SPARE_STATES + 2 * cpus + threads - min(kp_pool_used(&tasks->states), threads));
	if (survey->wakeups)
		keep(survey, &tasks->sleepers,
		     KP_SPARE_STATES + threads - min(kp_pool_used(&tasks->sleepers), threads));
	keep(survey, &tasks->stacks[KP_STACK_DEEP], deep);
	/* Ghosts can outlast the profile that they were of. */
	if (survey->profiles > 1 || core->shared_stacks)
		keep(survey, &tasks->stacks[KP_STACK_SHARED], deep / 16);
	if (survey->added >= 0)
		survey_shards(survey, core);
}

static int fill(struct kp_core *core)
{
	struct survey survey = { .fill = true };
	struct kp_profile *profile;
	unsigned int index;

	lockdep_assert_held(&core->grow_lock);
	for (index = 0; index < KP_PROFILES; index++) {
		profile = core->profiles[index];
		if (profile)
			survey_profile(&survey, profile, profile->demand.functions, 0);
	}
	core->shared_stacks = survey.profiles > 1 || (core->shared_stacks && survey.profiles);
	survey_core(&survey, core, core->threads);
	return survey.added;
}

/* Returns how many objects it added, or -ENOMEM. */
int kp_core_refill(struct kp_core *core)
{
	int ret;

	mutex_lock(&core->grow_lock);
	ret = fill(core);
	mutex_unlock(&core->grow_lock);
	return ret;
}

/* Whether anything can take from the pools. */
bool kp_core_needs_refills(struct kp_core *core)
{
	const struct kp_profile *profile;
	bool needed = false;
	unsigned int index;

	mutex_lock(&core->grow_lock);
	for (index = 0; index < KP_PROFILES; index++) {
		profile = core->profiles[index];
		needed |= profile && (profile->demand.functions || profile->demand.eager_counters);
	}
	mutex_unlock(&core->grow_lock);
	return needed;
}

/* About what it takes to add @new_funcs to the table, and then for kp_profile_expect(). */
size_t kp_profile_missing_bytes(struct kp_profile *profile, u32 functions, size_t new_funcs,
				u32 threads)
{
	struct survey survey = { .bytes = new_funcs * FUNC_BYTES };
	struct kp_core *core = profile->core;
	struct kp_profile *other;
	unsigned int index;

	mutex_lock(&core->grow_lock);
	for (index = 0; index < KP_PROFILES; index++) {
		other = core->profiles[index];
		if (other && other != profile)
			survey_profile(&survey, other, other->demand.functions, 0);
	}
	survey_profile(&survey, profile, functions, new_funcs);
	survey_core(&survey, core, threads);
	survey.bytes += profile->tree.chains ? 0 : TABLE_BYTES;
	mutex_unlock(&core->grow_lock);
	return survey.bytes;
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
 * Fills the pools for so many hooked @functions, on a machine with so many @threads. The
 * profile may start once this has succeeded. After it has stopped, 0 functions let
 * kp_core_tidy() give the spare memory back.
 */
int kp_profile_expect(struct kp_profile *profile, u32 functions, u32 threads)
{
	struct kp_core *core = profile->core;
	int ret = 0;

	mutex_lock(&core->grow_lock);
	if (functions) {
		profile->exited = profile->exited ?: kp_alloc(sizeof(*profile->exited));
		ret = profile->exited ? kp_tasks_reserve(&core->tasks) : -ENOMEM;
	}
	if (!ret)
		profile->demand.functions = functions;
	if (!ret && functions) {
		core->threads = threads;
		ret = fill(core);
		hand_out_histograms(profile);
	}
	mutex_unlock(&core->grow_lock);
	return min(ret, 0);
}

/* Call it before a threshold is set, and with @keep false when it is cleared. */
int kp_profile_keep_slow_calls(struct kp_profile *profile, bool keep, struct kp_error *err)
{
	struct survey sizes = {}, lists = { .fill = true };
	int ret = 0;

	mutex_lock(&profile->core->grow_lock);
	if (keep) {
		survey_slow_lists(&sizes, profile);
		ret = kp_memory_check(sizes.bytes, "the lists of slow calls", err);
	}
	if (keep && !ret)
		survey_slow_lists(&lists, profile);
	if (lists.added < 0)
		ret = kp_fail(err, -ENOMEM, "out of memory for the list of slow calls");
	if (!ret)
		profile->demand.slow_calls = keep;
	mutex_unlock(&profile->core->grow_lock);
	return ret;
}

/* Call it before kp_profile_expect(). */
void kp_profile_expect_traces(struct kp_profile *profile, bool traces)
{
	mutex_lock(&profile->core->grow_lock);
	profile->demand.traces = traces;
	mutex_unlock(&profile->core->grow_lock);
}

/* Call it before the profile's bit of &kp_core.watching changes. A task that finds no room is counted. */
void kp_profile_expect_wakeups(struct kp_profile *profile, bool wakeups)
{
	mutex_lock(&profile->core->grow_lock);
	profile->demand.wakeups = wakeups;
	if (wakeups)
		fill(profile->core);
	mutex_unlock(&profile->core->grow_lock);
}

static void count_counter(struct kp_demand *demand, const struct kp_counter *counter, int change)
{
	demand->counters += change;
	demand->eager_counters += counter->hooked_only ? 0 : change;
	demand->resource_counters += counter->kind == KP_COUNTER_RESOURCE ? change : 0;
}

/* With the counter in the profile's demand. */
static int make_room_for(struct kp_profile *profile, const struct kp_counter *counter,
			 struct kp_error *err)
{
	bool resource = counter->kind == KP_COUNTER_RESOURCE;

	if (resource && !profile->resources.chains &&
	    kp_memory_check(KP_RESOURCES_FIRST_BYTES, counter->name, err))
		return -ENOMEM;
	if (kp_sites_reserve(&profile->sites) ||
	    (resource && kp_resources_reserve(&profile->resources)) || fill(profile->core) < 0)
		return kp_fail(err, -ENOMEM, "out of memory for the counter %s", counter->name);
	return 0;
}

/* Has the updates of @counter go to @profile too. Harmless if they do already. */
int kp_profile_feed(struct kp_profile *profile, struct kp_counter *counter, struct kp_error *err)
{
	u8 bit = kp_profile_bit(profile);
	int ret = 0;

	mutex_lock(&profile->core->grow_lock);
	if (!(counter->feeds & bit)) {
		count_counter(&profile->demand, counter, 1);
		ret = make_room_for(profile, counter, err);
	}
	if (ret) {
		count_counter(&profile->demand, counter, -1);
	} else {
		counter->listed |= bit;
		/* An update that sees the bit must see the tables. */
		smp_store_release(&counter->feeds, counter->feeds | bit);
	}
	mutex_unlock(&profile->core->grow_lock);
	return ret;
}

/* The figures stay. Harmless if @counter does not feed it. */
void kp_profile_unfeed(struct kp_profile *profile, struct kp_counter *counter)
{
	u8 bit = kp_profile_bit(profile);

	mutex_lock(&profile->core->grow_lock);
	if (counter->feeds & bit)
		count_counter(&profile->demand, counter, -1);
	WRITE_ONCE(counter->feeds, counter->feeds & ~bit);
	mutex_unlock(&profile->core->grow_lock);
}
