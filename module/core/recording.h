/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One recording, whole. Its owner serialises the calls that sleep, and
 * "freezes" it for those marked so: no CPU is in a hook or can enter one.
 */
#ifndef PM_CORE_RECORDING_H
#define PM_CORE_RECORDING_H

#include <linux/mutex.h>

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
 * @cpus: Each CPU's view, and after them their NMI twins.
 * @nr_cpus: How many CPUs there are.
 * @limits: See &struct pm_limits.
 * @grow_lock: Guards the growth of pools and arenas, and @demand. It is all
 *	that topping up takes, so that nothing slow can starve the pools.
 * @demand: See &struct pm_demand.
 * @generation: Counts resets, from 1.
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
	struct pm_cpu *cpus;
	u32 nr_cpus;
	struct pm_limits limits;
	struct mutex grow_lock;
	struct pm_demand demand;
	u64 generation;
	u64 shown_overhead;
};

/* Visits the twins too. */
#define pm_for_each_cpu(cpu, rec) \
	for ((cpu) = (rec)->cpus; (cpu) < (rec)->cpus + 2 * (rec)->nr_cpus; (cpu)++)

/* These sleep. */
struct pm_recording *pm_recording_create(const struct pm_limits *limits, u32 nr_cpus, u32 khz);
void pm_recording_destroy(struct pm_recording *rec);
int pm_recording_add_func(struct pm_recording *rec, struct pm_func *func, unsigned long ip);
struct pm_counter *pm_recording_add_counter(struct pm_recording *rec, const char *name,
					    const char *unit, const char *help,
					    enum pm_counter_kind kind, struct pm_error *err);
int pm_recording_expect(struct pm_recording *rec, const struct pm_demand *demand);
int pm_recording_top_up(struct pm_recording *rec);
int pm_recording_reserve_slow(struct pm_recording *rec);
void pm_recording_shrink(struct pm_recording *rec);

/* Only while frozen. */
void pm_recording_set_costs(struct pm_recording *rec, const struct pm_costs *costs);
void pm_recording_set_slow(struct pm_recording *rec, u64 ns);
void pm_recording_set_under(struct pm_recording *rec, bool under);
void pm_recording_abandon(struct pm_recording *rec);

/* A reset: frozen, with grow_lock held, and pm_tree_clear() on every shard. */
void pm_recording_clear(struct pm_recording *rec, u64 now);

/* Safe in any context. The owner is expected to notice, and to stop. */
static inline void pm_recording_fault(struct pm_recording *rec, const char *why)
{
	cmpxchg(&rec->fault, NULL, why);
}

#endif
