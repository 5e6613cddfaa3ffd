/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What all profiles share: the tasks with their frame stacks, and each CPU's view.
 * Its owner serialises the calls that sleep, and "freezes" it for those marked so:
 * no CPU is then in a hook or can enter one.
 */
#ifndef KP_PROFILE_CORE_H
#define KP_PROFILE_CORE_H

#include <linux/mutex.h>
#include <linux/topology.h>

#include "lib/timebase.h"
#include "counter.h"
#include "share.h"
#include "task.h"

/**
 * struct kp_limits - The sizes to which pools may grow. All but @tasks are for each profile.
 * @depth: Open calls of one task.
 * @tasks: Live tasks that have made a recorded call.
 * @nodes: Call paths.
 * @sites: Pairs of a counter and a path.
 * @resources: Live resources.
 * @trace_mb: MiB for the logs of traced calls.
 */
struct kp_limits {
	u32 depth;
	u32 tasks;
	u32 nodes;
	u32 sites;
	u32 resources;
	u32 trace_mb;
};

/**
 * struct kp_cpu - One CPU's view. Only that CPU writes here, with interrupts off.
 * NMIs cannot be held off, so they have a view of their own.
 * @task: The state of @owner, or NULL if it has none.
 * @shard: Its own sums, or NULL. The refill thread sets it, and it is cleared only
 *	while frozen. An NMI's view never has one.
 * @core: The core.
 * @owner: The key of the task that last ran a hook here. As switches can go
 *	unseen it is only a cache: compare it with the current task.
 * @leaving: The key of the task that the last switch was from. It runs a little
 *	longer, and may make hooked calls meanwhile.
 * @switched: When that task was last seen, which is when the next one began.
 * @dying: That task has left for good. It stays @owner, and keeps @task, until
 *	the next task's first event, so that its last calls have their true paths.
 * @halted: The CPU is idle and halted, but for interrupts.
 * @offline: The CPU was offline at its last exit, and so must leave @shard alone:
 *	a freeze does not stop it.
 * @in_nmi: This is the view of its NMIs.
 * @id: The CPU's number.
 * @random: The state of its random numbers, or 0.
 * @nmi: The view of its NMIs.
 * @next: For kp_for_each_cpu().
 * @shares: By profile.
 */
struct kp_cpu {
	struct kp_task *task;
	struct kp_shard *shard;
	struct kp_core *core;
	const void *owner;
	const void *leaving;
	u64 switched;
	bool dying;
	bool halted;
	bool offline;
	bool in_nmi;
	u32 id;
	u32 random;
	struct kp_cpu *nmi;
	struct kp_cpu *next;
	struct kp_share shares[KP_PROFILES];
};

/**
 * struct kp_follower - What engine/follow_fast.h needs of the only profile that follows.
 * @tickets: See &struct kp_profile.
 * @handoffs: Likewise.
 * @bit: Its kp_profile_bit(), or 0 if none or several follow.
 * @index: Its index.
 */
struct kp_follower {
	struct kp_tickets *tickets;
	struct kp_handoffs *handoffs;
	u16 bit;
	unsigned long index;
};

/**
 * struct kp_core - The core. The members down to @profiles change only while frozen.
 * @running: The profiles that record calls now.
 * @under: Those profiles that record only what their "under" functions call.
 * @filtered: The profiles, running or not, that have a task filter.
 * @following: The running profiles that follow deferred work: see deferred.h.
 * @counting: Those that do not time every call.
 * @checking: Those that count errors: see trail.h.
 * @splitting: Those that have a split function: see capture.h.
 * @pairing: Those that have a function of a pair: see pair.h.
 * @tracing: Those that have traced functions.
 * @watching: The profiles, running or not, that track wake-ups: see wait.h.
 * @locking: Those that track locks.
 * @serial: Raised whenever the shards are retired, from 1.
 * @follower: See &struct kp_follower.
 * @costs: The calibration in force.
 * @timebase: The length of a tick.
 * @fast_limits: By profile: a call this long, in ticks, leaves by the slow path. The
 *	last is the least of them.
 * @profiles: By index, or NULL. Changes with @grow_lock held too.
 * @roots: By level, the nodes of frames that belong to no profile.
 * @tasks: The frame stacks.
 * @cpus: Each possible CPU's view, on its own NUMA node.
 * @nr_cpus: How many those are.
 * @online: A bit for each CPU that may run hooks now. Only those get a shard.
 * @limits: See &struct kp_limits.
 * @fault: Why the figures cannot be trusted any more, or NULL.
 * @grow_lock: Guards the growth of all pools and tables, and the rest of this struct.
 *	It is all that a refill takes, so that nothing slow can starve the pools.
 * @shards: The CPUs' shards and the retired ones. Snapshots walk it with no lock.
 * @dials: By index, or NULL. Each profile in @counting has them.
 * @counters: What clients count on the trees.
 * @shared_stacks: Several profiles have run at once since none did.
 * @threads: Threads on the machine when hooks last changed; any may make a first call.
 */
struct kp_core {
	u8 running;
	u8 under;
	u8 filtered;
	u8 following;
	u8 counting;
	u8 checking;
	u8 splitting;
	u8 pairing;
	u8 tracing;
	u8 watching;
	u8 locking;
	u64 serial;
	struct kp_follower follower;
	struct kp_costs costs;
	struct kp_timebase timebase;
	s64 fast_limits[KP_PROFILES + 1];
	struct kp_profile *profiles[KP_PROFILES];
	struct kp_node roots[KP_LEVELS];
	struct kp_tasks tasks;
	struct kp_cpu **cpus;
	u32 nr_cpus;
	const unsigned long *online;
	struct kp_limits limits;
	const char *fault;
	struct mutex grow_lock;
	struct kp_shard *shards;
	struct kp_dials *dials[KP_PROFILES];
	struct kp_counters counters;
	bool shared_stacks;
	u32 threads;
};

/* Visits the views of NMIs too. */
#define kp_for_each_cpu(cpu, core) for ((cpu) = (core)->cpus[0]; (cpu); (cpu) = (cpu)->next)

/* The profiles that want only some of their functions' calls. */
static inline u8 kp_core_scoped(const struct kp_core *core)
{
	return core->under | core->filtered;
}

static inline int kp_cpu_nid(u32 id)
{
	return id < nr_cpu_ids && cpu_possible(id) ? cpu_to_node(id) : NUMA_NO_NODE;
}

/* These sleep. A core is destroyed after its profiles. */
struct kp_core *kp_core_create(const struct kp_limits *limits, u32 nr_cpus,
			       const unsigned long *online, u32 khz);
void kp_core_destroy(struct kp_core *core);

/* Only while frozen. */
void kp_core_set_costs(struct kp_core *core, const struct kp_costs *costs);
void kp_core_forget_tasks(struct kp_core *core);

/* Safe in any context. The owner is expected to notice, and to stop. */
static inline void kp_core_fault(struct kp_core *core, const char *why)
{
	cmpxchg(&core->fault, NULL, why);
}

/* Counts a call that gets no frame in any of the @profiles. */
static inline void kp_lose_calls(struct kp_cpu *cpu, u8 profiles, enum kp_loss why)
{
	unsigned int index;

	kp_for_each_index(index, profiles)
		kp_lose_call(&cpu->shares[index], why);
}

/* Counts a loss that is no call in each of the @profiles. */
static inline void kp_lose_in_each(struct kp_cpu *cpu, u8 profiles, enum kp_loss why)
{
	unsigned int index;

	kp_for_each_index(index, profiles)
		kp_lose(&cpu->shares[index], why);
}

/* Counts @calls as out of scope for each of the @profiles. */
static inline void kp_skip_calls(struct kp_cpu *cpu, u8 profiles, u64 calls)
{
	unsigned int index;

	kp_for_each_index(index, profiles)
		cpu->shares[index].counts.skipped += calls;
}

#endif
