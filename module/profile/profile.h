/* SPDX-License-Identifier: GPL-2.0 */
/* One recording's figures. manage.h, reset.h and refill.h have what can be done to them. */
#ifndef KP_PROFILE_PROFILE_H
#define KP_PROFILE_PROFILE_H

#include "core.h"
#include "handoffs.h"
#include "kept.h"
#include "meter.h"
#include "resource.h"

/**
 * struct kp_demand - What decides how far ahead a profile's pools are filled.
 * @functions: Functions and regions that it records; 0 while it is stopped.
 * @counters: Clients' counters that feed it.
 * @eager_counters: Those of them that do so outside hooked calls too.
 * @resource_counters: Those of them that count resources.
 * @slow_calls: It keeps slow calls, so online CPUs need a &struct kp_slow_list.
 * @traces: It has rules for "trace", so it needs chunks for logs.
 * @wakeups: It tracks wake-ups, so tasks need a &struct kp_sleeper.
 */
struct kp_demand {
	u32 functions;
	u32 counters;
	u32 eager_counters;
	u32 resource_counters;
	bool slow_calls;
	bool traces;
	bool wakeups;
};

/**
 * struct kp_profile - A profile.
 * @core: What it shares with the others.
 * @index: Its place in &kp_core.profiles.
 * @slow_ticks: The threshold for slow calls, or S64_MAX. Changes while frozen.
 * @funcs: The function table.
 * @tree: The call tree.
 * @rotation: See &struct kp_rotation.
 * @recorder: Its traces.
 * @sites: The counters' figures on the tree.
 * @resources: The live resources.
 * @exited: The figures of tasks that have exited; NULL until it first runs.
 * @trails: Its errors. NULL until "errors" is set, and again after a reset without that.
 * @waits: See wait.h. NULL until it tracks wake-ups or locks, and again after a reset without.
 * @captures: Its splits and conditions; NULL until it has had one.
 * @tickets: Its deferred work that has yet to run. NULL unless it follows. Changes with
 *	&kp_core.grow_lock held, for the sake of snapshots.
 * @handoffs: NULL until it follows, and again after a reset that leaves none in use.
 * @demand: Under &kp_core.grow_lock.
 * @generation: Counts resets, from 1.
 * @since: &kp_core.serial when it was made or last reset. What older shards hold
 *	under its index is void.
 * @reopened: During a reset, the open calls that have begun anew.
 */
struct kp_profile {
	struct kp_core *core;
	unsigned int index;
	s64 slow_ticks;
	struct kp_funcs funcs;
	struct kp_tree tree;
	struct kp_rotation rotation;
	struct kp_recorder recorder;
	struct kp_sites sites;
	struct kp_resources resources;
	struct kp_exited *exited;
	struct kp_trails *trails;
	struct kp_waits *waits;
	struct kp_captures *captures;
	struct kp_tickets *tickets;
	struct kp_handoffs *handoffs;
	struct kp_demand demand;
	u64 generation;
	u64 since;
	atomic64_t reopened;
};

static inline u8 kp_profile_bit(const struct kp_profile *profile)
{
	return BIT(profile->index);
}

static inline bool kp_profile_is_running(const struct kp_profile *profile)
{
	return READ_ONCE(profile->core->running) & kp_profile_bit(profile);
}

/* Whether the tallies and blocks of @shard that have its index are this profile's. */
static inline bool kp_profile_is_in(const struct kp_profile *profile, const struct kp_shard *shard)
{
	return shard->serial >= profile->since;
}

/* The function at @ip if the profile @index, which is running, records it; else NULL. */
static inline struct kp_func *kp_selected_func(const struct kp_core *core, unsigned int index,
					       unsigned long ip)
{
	struct kp_func *func = kp_funcs_find(&core->profiles[index]->funcs, ip);

	return func && func->selected ? func : NULL;
}

/* Whether profile @index records only its "under" functions when called from @caller, or NULL. */
static inline bool kp_is_outside(const struct kp_core *core, unsigned int index,
				 const struct kp_frame *caller)
{
	return (core->under & BIT(index)) && (!caller || (caller->flags & KP_FRAME_OUTSIDE));
}

#endif
