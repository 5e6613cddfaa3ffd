// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "model/change.h"
#include "model/ranges.h"

/* Overhead per call is a fraction, and range_of_hooks() takes whole numbers. */
#define PS_PER_NS 1000.0

struct doubt_run doubt_run_of(const struct profile *profile)
{
	return (struct doubt_run){ profile_call_cost_ns(profile), profile->system.estimated };
}

void doubt_add(struct doubt *doubt, const struct doubt_run *run, const struct function *function,
	       bool self)
{
	struct range range = self ? function->self_range : function->times.range;
	u64 overhead_ns = self ? function_self_overhead_ns(function, run->call_cost_ns) :
				 function->times.overhead_ns;
	double calls = function->times.calls, cost_ns = run->call_cost_ns ?: 1;

	doubt->runs++;
	doubt->cost_ns += cost_ns;
	doubt->below_ns += range.below_ns / calls;
	doubt->above_ns += range.above_ns / calls;
	/*
	 * Once calls go untimed, overhead_ns is mostly the module's slow path, which
	 * times itself. It then says little about what is uncertain, so the range must.
	 */
	if (run->estimated || function->untimed) {
		doubt->sample_below_ns += range.below_ns / calls;
		doubt->sample_above_ns += range.above_ns / calls;
	} else {
		doubt->hooks += overhead_ns / cost_ns / calls;
	}
}

#define MEAN(doubt, field) ((doubt)->field / (doubt)->runs)

struct margins doubt_margins(const struct doubt *before, const struct doubt *after, bool alike)
{
	struct range range;
	double more_ns;

	if (!before->runs || !after->runs)
		return (struct margins){};
	if (!alike)
		return (struct margins){ MEAN(after, below_ns) + MEAN(before, above_ns),
					 MEAN(after, above_ns) + MEAN(before, below_ns) };

	more_ns = (MEAN(after, hooks) - MEAN(before, hooks)) *
		  fmax(MEAN(before, cost_ns), MEAN(after, cost_ns));
	range = range_of_hooks(round_u64(fabs(more_ns) * PS_PER_NS), 0, 0);
	return (struct margins){
		(more_ns > 0 ? range.below_ns : range.above_ns) / PS_PER_NS,
		(more_ns > 0 ? range.above_ns : range.below_ns) / PS_PER_NS,
		MEAN(after, sample_below_ns) + MEAN(before, sample_above_ns),
		MEAN(after, sample_above_ns) + MEAN(before, sample_below_ns),
	};
}
