// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "model/ranges.h"

/*
 * These are the shares of module/abi/ranges.c. A time may be too long or too
 * short by a share of the overhead that was removed from it, and each call's
 * readings of the clock may be off by a share of one call's cost.
 */
#define TOO_LONG 0.5
#define TOO_SHORT 0.16
#define READINGS 0.2

struct range range_of_hooks(u64 overhead_ns, u64 calls, double call_cost_ns)
{
	double readings_ns = READINGS * call_cost_ns * calls;

	return (struct range){ round_u64(TOO_LONG * overhead_ns + readings_ns),
			       round_u64(TOO_SHORT * overhead_ns + readings_ns) };
}

double profile_call_cost_ns(const struct profile *profile)
{
	static const char *const kinds[][2] = {
		{ "cost_swap_inner_ps", "cost_swap_outer_ps" },
		{ "cost_fprobe_inner_ps", "cost_fprobe_outer_ps" },
		{ "cost_kretprobe_inner_ps", "cost_kretprobe_outer_ps" },
		{ "cost_call_inner_ps", "cost_call_outer_ps" },
	};
	u64 cost_ps = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds) && !cost_ps; i++)
		cost_ps = sat_add(profile_number(profile, kinds[i][0]),
				  profile_number(profile, kinds[i][1]));
	return cost_ps / 1000.0;
}

u64 function_self_overhead_ns(const struct function *function, double call_cost_ns)
{
	if (!call_cost_ns)
		return function->times.overhead_ns;
	return min_u64(function->times.overhead_ns, round_u64(function->calls_made * call_cost_ns));
}

static struct range derive(u64 ns, u64 overhead_ns, u64 calls, double call_cost_ns)
{
	struct range range = range_of_hooks(overhead_ns, calls, call_cost_ns);

	range.below_ns = min_u64(range.below_ns, ns);
	return range;
}

static void derive_total(struct times *times, double call_cost_ns)
{
	times->range = derive(times->total_ns, times->overhead_ns, times->calls, call_cost_ns);
}

void profile_derive_ranges(struct profile *profile)
{
	double call_cost_ns = profile_call_cost_ns(profile);
	struct function *f;
	struct node *node;

	vec_for_each(f, &profile->functions) {
		derive_total(&f->times, call_cost_ns);
		f->self_range = derive(f->times.self_ns, function_self_overhead_ns(f, call_cost_ns),
				       f->times.calls, call_cost_ns);
	}
	vec_for_each(node, &profile->nodes)
		derive_total(&node->times, call_cost_ns);
	profile->system.ranges = 1;
}

/*
 * The hooks' part of a width grows with the calls, so it can be subtracted. The
 * sample's part grows with their square root, so a difference would understate it.
 */
static u64 subtract_width(u64 width, u64 before, double share)
{
	return max_u64(sat_sub(width, before), round_u64(width * sqrt(fmin(share, 1))));
}

void range_subtract(struct range *range, struct range before, u64 ns, double share)
{
	range->below_ns = min_u64(subtract_width(range->below_ns, before.below_ns, share), ns);
	range->above_ns = subtract_width(range->above_ns, before.above_ns, share);
}

size_t profile_wide_ranges(const struct profile *profile)
{
	double all_ns = 0, wide_ns = 0;
	struct function *function;
	size_t count = 0;

	vec_for_each(function, &profile->functions) {
		const struct times *times = &function->times;

		all_ns += times->total_ns;
		if (sat_add(times->range.below_ns, times->range.above_ns) > times->total_ns / 2) {
			wide_ns += times->total_ns;
			count++;
		}
	}
	return wide_ns > all_ns / 2 ? count : 0;
}
