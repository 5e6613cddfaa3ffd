/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One recording, whole. Its owner serialises the calls that sleep, and
 * "freezes" it for those marked so: no CPU is in a hook or can enter one.
 */
#ifndef PM_CORE_RECORDING_H
#define PM_CORE_RECORDING_H

#include <linux/mutex.h>
#include <linux/topology.h>

#include "cpu.h"
#include "resource.h"
#include "timebase.h"

/**
 * struct pm_limits - The sizes to which pools may grow.
 * @depth: Open calls of one task.
 * @tasks: Live tasks that have made a hooked call.
 * @nodes: Call paths.
 * @sites: Pairs of a counter and a path.
 * @resources: Live resources.
 */
struct pm_limits {
	u32 depth;
	u32 tasks;
	u32 nodes;
	u32 sites;
	u32 resources;
};

/**
 * struct pm_demand - What decides how far ahead the pools are filled.
 * @functions: Functions and scopes that are hooked.
 * @threads: Threads on the machine, any of which may make a first call.
 */
struct pm_demand {
	u32 functions;
	u32 threads;
};

/**
 * struct pm_recording - A recording.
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
 * @keeps_slow_calls: Online CPUs need a &struct pm_slow_list.
 * @limits: See &struct pm_limits.
 * @grow_lock: Guards the growth of the pools and tables, @shards and @demand. It is all
 *	that topping up takes, so that nothing slow can starve the pools.
 * @demand: See &struct pm_demand.
 * @generation: Counts resets, from 1.
 * @reopened: During a reset, the open calls that have begun anew.
 * @shown_overhead: The highest overhead shown so far, in nanoseconds.
 */
struct pm_recording {
	bool under;
	s64 slow_ticks;
	struct pm_timebase timebase;
	const char *fault;
	struct pm_funcs funcs;
	struct pm_tree tree;
	struct pm_tasks tasks;
	struct pm_counters counters;
	struct pm_resources resources;
	struct pm_cpu **cpus;
	u32 nr_cpus;
	const unsigned long *online;
	struct pm_shard *shards;
	bool keeps_slow_calls;
	struct pm_limits limits;
	struct mutex grow_lock;
	struct pm_demand demand;
	u64 generation;
	atomic64_t reopened;
	u64 shown_overhead;
};

/* Visits the twins too. */
#define pm_for_each_cpu(cpu, rec) for ((cpu) = (rec)->cpus[0]; (cpu); (cpu) = (cpu)->next)

static inline int pm_cpu_nid(u32 id)
{
	return id < nr_cpu_ids && cpu_possible(id) ? cpu_to_node(id) : NUMA_NO_NODE;
}

/* These sleep. */
struct pm_recording *pm_recording_create(const struct pm_limits *limits, u32 nr_cpus,
					 const unsigned long *online, u32 khz);
void pm_recording_destroy(struct pm_recording *rec);
struct pm_func *pm_recording_get_func(struct pm_recording *rec, const char *name,
				      const char *module, unsigned int instance);
int pm_recording_add_func(struct pm_recording *rec, struct pm_func *func, unsigned long ip);

/* These sleep too, and are in refill.c. */
size_t pm_recording_missing_bytes(struct pm_recording *rec, const struct pm_demand *demand,
				  size_t new_funcs);
int pm_recording_expect(struct pm_recording *rec, const struct pm_demand *demand);
int pm_recording_top_up(struct pm_recording *rec);
int pm_recording_keep_slow_calls(struct pm_recording *rec, bool keep, struct pm_error *err);
struct pm_counter *pm_recording_get_counter(struct pm_recording *rec,
					    const struct pm_counter *wanted, bool eager,
					    struct pm_error *err);
void pm_recording_put_counter(struct pm_recording *rec, bool eager);

/* These sleep, and free what a snapshot points to: keep snapshots out. */
void pm_recording_free_shards(struct pm_recording *rec, bool fold);
void pm_recording_tidy(struct pm_recording *rec);
void pm_recording_shrink(struct pm_recording *rec);

/* Only while frozen. */
void pm_recording_set_costs(struct pm_recording *rec, const struct pm_costs *costs);
void pm_recording_set_slow(struct pm_recording *rec, u64 ns);
void pm_recording_set_under(struct pm_recording *rec, bool under);
void pm_recording_abandon(struct pm_recording *rec);

/* Only while frozen, with grow_lock held. */
void pm_recording_rehash(struct pm_recording *rec);
void pm_recording_retire_shards(struct pm_recording *rec);

/*
 * A reset. Frozen and with grow_lock held, call the first for each CPU's number,
 * on any CPUs at once, and then the second. Afterwards call the third, which sleeps,
 * before any snapshot.
 */
void pm_recording_clear_part(struct pm_recording *rec, u32 id, u64 now);
void pm_recording_clear(struct pm_recording *rec);
void pm_recording_finish_clear(struct pm_recording *rec);

/* Safe in any context. The owner is expected to notice, and to stop. */
static inline void pm_recording_fault(struct pm_recording *rec, const char *why)
{
	cmpxchg(&rec->fault, NULL, why);
}

#endif
