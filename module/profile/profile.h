/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One recording, whole. Its owner serialises the calls that sleep, and
 * "freezes" it for those marked so: no CPU is in a hook or can enter one.
 */
#ifndef KP_PROFILE_PROFILE_H
#define KP_PROFILE_PROFILE_H

#include <linux/mutex.h>
#include <linux/topology.h>

#include "lib/timebase.h"
#include "cpu.h"
#include "resource.h"

/**
 * struct kp_limits - The sizes to which pools may grow.
 * @depth: Open calls of one task.
 * @tasks: Live tasks that have made a hooked call.
 * @nodes: Call paths.
 * @sites: Pairs of a counter and a path.
 * @resources: Live resources.
 */
struct kp_limits {
	u32 depth;
	u32 tasks;
	u32 nodes;
	u32 sites;
	u32 resources;
};

/**
 * struct kp_demand - What decides how far ahead the pools are filled.
 * @functions: Functions and scopes that are hooked.
 * @threads: Threads on the machine, any of which may make a first call.
 */
struct kp_demand {
	u32 functions;
	u32 threads;
};

/**
 * struct kp_profile - A recording.
 * @under: Only what "under" functions call is in scope. Changes while frozen.
 * @slow_ticks: The threshold for slow calls, or S64_MAX. Changes while frozen.
 * @timebase: The length of a tick.
 * @fault: Why it cannot be trusted any more, or NULL.
 * @funcs: The function table.
 * @tree: The call tree.
 * @tasks: The frame stacks.
 * @counters: The counters on the tree.
 * @resources: The live resources.
 * @cpus: Each possible CPU's view, on its own NUMA node.
 * @nr_cpus: How many those are.
 * @online: A bit for each CPU that may run hooks now. Only those get a shard.
 * @shards: The CPUs' shards and the retired ones. Snapshots walk it with no lock.
 * @keeps_slow_calls: Online CPUs need a &struct kp_slow_list.
 * @limits: See &struct kp_limits.
 * @grow_lock: Guards the growth of the pools and tables, @shards and @demand. It is all
 *	that topping up takes, so that nothing slow can starve the pools.
 * @demand: See &struct kp_demand.
 * @generation: Counts resets, from 1.
 * @reopened: During a reset, the open calls that have begun anew.
 * @shown_overhead: The highest overhead shown so far, in nanoseconds.
 */
struct kp_profile {
	bool under;
	s64 slow_ticks;
	struct kp_timebase timebase;
	const char *fault;
	struct kp_funcs funcs;
	struct kp_tree tree;
	struct kp_tasks tasks;
	struct kp_counters counters;
	struct kp_resources resources;
	struct kp_cpu **cpus;
	u32 nr_cpus;
	const unsigned long *online;
	struct kp_shard *shards;
	bool keeps_slow_calls;
	struct kp_limits limits;
	struct mutex grow_lock;
	struct kp_demand demand;
	u64 generation;
	atomic64_t reopened;
	u64 shown_overhead;
};

/* Visits the twins too. */
#define kp_for_each_cpu(cpu, profile) for ((cpu) = (profile)->cpus[0]; (cpu); (cpu) = (cpu)->next)

static inline int kp_cpu_nid(u32 id)
{
	return id < nr_cpu_ids && cpu_possible(id) ? cpu_to_node(id) : NUMA_NO_NODE;
}

/* These sleep. */
struct kp_profile *kp_profile_create(const struct kp_limits *limits, u32 nr_cpus,
					 const unsigned long *online, u32 khz);
void kp_profile_destroy(struct kp_profile *profile);
struct kp_func *kp_profile_get_func(struct kp_profile *profile, const char *name,
				      const char *module, unsigned int instance);
int kp_profile_add_func(struct kp_profile *profile, struct kp_func *func, unsigned long ip);

/* These sleep too, and are in refill.c. */
size_t kp_profile_missing_bytes(struct kp_profile *profile, const struct kp_demand *demand,
				  size_t new_funcs);
int kp_profile_expect(struct kp_profile *profile, const struct kp_demand *demand);
int kp_profile_refill(struct kp_profile *profile);
int kp_profile_keep_slow_calls(struct kp_profile *profile, bool keep, struct kp_error *err);
struct kp_counter *kp_profile_get_counter(struct kp_profile *profile,
					    const struct kp_counter *wanted, bool eager,
					    struct kp_error *err);
void kp_profile_put_counter(struct kp_profile *profile, bool eager);

/* These sleep, and free what a snapshot points to: keep snapshots out. */
void kp_profile_free_shards(struct kp_profile *profile, bool fold);
void kp_profile_tidy(struct kp_profile *profile);
void kp_profile_shrink(struct kp_profile *profile);

/* Only while frozen. */
void kp_profile_set_costs(struct kp_profile *profile, const struct kp_costs *costs);
void kp_profile_set_slow(struct kp_profile *profile, u64 ns);
void kp_profile_set_under(struct kp_profile *profile, bool under);
void kp_profile_abandon(struct kp_profile *profile);

/* Only while frozen, with grow_lock held. */
void kp_profile_rehash(struct kp_profile *profile);
void kp_profile_retire_shards(struct kp_profile *profile);

/*
 * A reset. Frozen and with grow_lock held, call the first for each CPU's number,
 * on any CPUs at once, and then the second. Afterwards call the third, which sleeps,
 * before any snapshot.
 */
void kp_profile_clear_part(struct kp_profile *profile, u32 id, u64 now);
void kp_profile_clear(struct kp_profile *profile);
void kp_profile_finish_clear(struct kp_profile *profile);

/* Safe in any context. The owner is expected to notice, and to stop. */
static inline void kp_profile_fault(struct kp_profile *profile, const char *why)
{
	cmpxchg(&profile->fault, NULL, why);
}

#endif
