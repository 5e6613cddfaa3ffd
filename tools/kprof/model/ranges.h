/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The range in which a time's true value should lie. It has two causes: the
 * hooks' real cost differs from the calibrated one that was removed, and an
 * estimate rests on a sample of the calls.
 */
#ifndef KPROF_RANGES_H
#define KPROF_RANGES_H

#include "model/profile.h"

static inline u64 range_low(u64 ns, struct range range)
{
	return sat_sub(ns, range.below_ns);
}

static inline u64 range_high(u64 ns, struct range range)
{
	return sat_add(ns, range.above_ns);
}

/*
 * The range of the time of @calls calls, from which @overhead_ns was removed.
 * Its lower end may lie below 0.
 */
struct range range_of_hooks(u64 overhead_ns, u64 calls, double call_cost_ns);

/* The calibrated cost of one timed call, with the most usual kind of exit; 0 if unknown. */
double profile_call_cost_ns(const struct profile *profile);
/* The part of @function's overhead_ns that was removed from its self time for its callees. */
u64 function_self_overhead_ns(const struct function *function, double call_cost_ns);

/* Gives ranges to a profile whose dump had none. */
void profile_derive_ranges(struct profile *profile);

/*
 * Turns @range, of a later snapshot's @ns, into that of the interval since the
 * snapshot that had @before. @share is the interval's part of the calls if the
 * time is an estimate, and else 0.
 */
void range_subtract(struct range *range, struct range before, u64 ns, double share);

/*
 * Counts the functions whose total has a range wider than half its value.
 * Returns 0 unless they hold most of the sum of all totals.
 */
size_t profile_wide_ranges(const struct profile *profile);

#endif
