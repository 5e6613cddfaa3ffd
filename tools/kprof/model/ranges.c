// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "model/ranges.h"

/* As in module/abi/ranges.c: a hook may really cost a half more, or a sixth less. */
#define BELOW_DIVISOR 2
#define ABOVE_DIVISOR 6

/* Wide ranges matter once their functions hold this part of all functions' totals. */
#define WIDE_PART 0.25

struct range range_of_hooks(u64 overhead_ns, u64 noise_ns)
{
	return (struct range){ sat_add(overhead_ns / BELOW_DIVISOR, noise_ns),
			       sat_add(overhead_ns / ABOVE_DIVISOR, noise_ns) };
}

double profile_call_cost_ns(const struct profile *profile)
{
	static const char *const kinds[][2] = {
		{ "cost_call_inner_ps", "cost_call_outer_ps" },
		{ "cost_swap_inner_ps", "cost_swap_outer_ps" },
		{ "cost_fprobe_inner_ps", "cost_fprobe_outer_ps" },
		{ "cost_kretprobe_inner_ps", "cost_kretprobe_outer_ps" },
	};
	u64 most = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		most = max_u64(most, sat_add(profile_number(profile, kinds[i][0]),
					     profile_number(profile, kinds[i][1])));
	return most / 1000.0;
}

u64 function_self_overhead_ns(const struct function *function, double call_cost_ns)
{
	double hooks = (double)function->times.calls + function->calls_made;

	if (!call_cost_ns)
		return function->times.overhead_ns;
	return min_u64(function->times.overhead_ns, round_u64(hooks * call_cost_ns));
}

static struct range derive(u64 ns, u64 overhead_ns, double noise_ns)
{
	struct range range = range_of_hooks(overhead_ns, round_u64(noise_ns));

	range.below_ns = min_u64(range.below_ns, ns);
	return range;
}

static void derive_total(struct times *times, double noise_floor_ns)
{
	times->range = derive(times->total_ns, times->overhead_ns, times->calls * noise_floor_ns);
}

void profile_derive_ranges(struct profile *profile)
{
	double noise_floor_ns = profile_number(profile, "noise_floor_ns");
	double call_cost_ns = profile_call_cost_ns(profile);
	struct function *f;
	struct node *node;

	vec_for_each(f, &profile->functions) {
		derive_total(&f->times, noise_floor_ns);
		f->self_range = derive(f->times.self_ns, function_self_overhead_ns(f, call_cost_ns),
				       sat_add(f->times.calls, f->calls_made) * noise_floor_ns);
	}
	vec_for_each(node, &profile->nodes)
		derive_total(&node->times, noise_floor_ns);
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
		u64 high_ns = range_high(times->total_ns, times->range);

		all_ns += high_ns;
		if (high_ns - range_low(times->total_ns, times->range) > times->total_ns / 2) {
			wide_ns += high_ns;
			count++;
		}
	}
	return wide_ns >= WIDE_PART * all_ns ? count : 0;
}
