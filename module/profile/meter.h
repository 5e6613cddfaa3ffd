/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a profile keeps when it does not time every call. rotation.h says how calls are chosen,
 * and abi/estimate.c turns these sums into figures.
 */
#ifndef KP_PROFILE_METER_H
#define KP_PROFILE_METER_H

#include "tree.h"

#define KP_ROUTE_BITS	15
#define KP_ROUTE_BYTES	(sizeof(struct kp_node *) << KP_ROUTE_BITS)
/* &kp_meter.scatter drops so many bits of each square, so that it cannot overflow. */
#define KP_SCATTER_SHIFT 8

/* The setting "timing". */
enum kp_timing {
	KP_TIMING_ALL,
	KP_TIMING_ROTATE,
	KP_TIMING_OFF,
	KP_TIMINGS
};

/**
 * struct kp_meter - One function's samples, from all CPUs, and what decides its next ones.
 * The members down to @wound only steer, so CPUs may overwrite each other's updates.
 * @pooled: Its place in its pool.
 * @func: The function; NULL while it is free.
 * @node: The path of its last call whose path was not guessed from a sample, or NULL.
 * @credit: While this is above 0, every call is timed. In ticks.
 * @last: When its last timed call ended.
 * @seen: The calls that its timed ones have stood for.
 * @interval: The mean number of calls that a sample is to stand for.
 * @owed: The calls that its next burst will stand for.
 * @wound: The last call that was timed left a dial wound up, so that calls may pass unseen
 *	even if there is @credit by now.
 * @samples: How many samples have ended.
 * @scatter: The sum of the squares of their weighted distances from the mean CPU time.
 * @sums: Their figures, each multiplied by its weight. The extremes are not.
 */
struct kp_meter {
	struct kp_pooled pooled;
	struct kp_func *func;
	struct kp_node *node;
	s64 credit;
	u64 last;
	u64 seen;
	u32 interval;
	u32 owed;
	bool wound;
	atomic64_t samples;
	atomic64_t scatter;
	struct kp_stat sums;
};

/**
 * struct kp_sketch - What is known of the untimed calls on one path. All sums are weighted.
 * @pooled: Its place in its pool.
 * @node: The path; NULL while it is free.
 * @guessed_calls: The calls of samples, whose path is a guess.
 * @guessed_total: Their CPU time.
 * @calls: The calls seen in bursts.
 * @total: Their CPU time.
 * @self: That less their callees'.
 * @not_running: The time not running of both kinds, by &enum kp_cause.
 */
struct kp_sketch {
	struct kp_pooled pooled;
	struct kp_node *node;
	atomic64_t guessed_calls;
	atomic64_t guessed_total;
	atomic64_t calls;
	atomic64_t total;
	atomic64_t self;
	atomic64_t not_running[KP_CAUSES];
};

/**
 * struct kp_rotation - The part of a profile that is for calls which are not timed.
 * @timing: Its &enum kp_timing. Changes while frozen, as does @routes.
 * @sampling: Since the last reset, it has stopped timing every call of some function.
 * @allowance_spent: Up to when, in ticks, the allowance for early calls has been used.
 * @routes: By a hash of a call site and its callee, a path on which that call was seen.
 *	NULL unless it rotates.
 * @bodies: See bodies.h.
 * @meters: Pool of &struct kp_meter.
 * @sketches: Pool of &struct kp_sketch.
 */
struct kp_rotation {
	enum kp_timing timing;
	bool sampling;
	u64 allowance_spent;
	struct kp_node **routes;
	struct kp_bodies *bodies;
	struct kp_pool meters;
	struct kp_pool sketches;
};

/* Whether every call of @func gets a frame now. If not, one may be open unseen. */
static inline bool kp_func_is_framed(const struct kp_func *func)
{
	const struct kp_meter *meter = READ_ONCE(func->meter);

	return !meter || READ_ONCE(meter->credit) > 0 || func->under || func->always_timed ||
	       kp_func_is_region(func);
}

/* Safe in any context. Each gives its object one if need be, and returns NULL if none is free. */
struct kp_meter *kp_meter_of(struct kp_rotation *rotation, struct kp_func *func, s64 credit, u64 now);
struct kp_sketch *kp_sketch_of(struct kp_rotation *rotation, struct kp_node *node);

void kp_rotation_init(struct kp_rotation *rotation, u32 max_nodes);

/* Only while frozen: forgets all samples, and every pointer to a node. */
void kp_rotation_clear(struct kp_rotation *rotation);

/* After that, while the profile is stopped: gives back all memory but @routes and @bodies. */
void kp_rotation_empty(struct kp_rotation *rotation);

#endif
