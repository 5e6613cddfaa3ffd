// SPDX-License-Identifier: GPL-2.0
/*
 * The hooks' cost is taken out as it was calibrated, and a real CPU differs from that by some
 * share of it. The shares below hold the truth for nine in ten functions of the benchmark
 * "silicon". Cold caches make hooks dearer, so a time is more often too long than too short.
 */
#include "ranges.h"

/* In percent of the cost that was taken out of a time. */
#define TOO_LONG	50
#define TOO_SHORT	16
/* In percent of one call's cost: how far the two readings of the clock for it may be off. */
#define READINGS	20
/* In percent of a counted callee's cost, and of a timed one's: the mean of the two sides. */
#define COUNTED		26
#define TIMED		50
/* In percent of that mean: how much the lower side has more, and the upper side less. */
#define SKEW		70

/* That of a call with the most usual exit, in ticks. */
static s64 cost_of_a_call(const struct kp_costs *costs)
{
	return kp_call_cost(costs, KP_EXIT_SWAP) ?: kp_call_cost(costs, KP_EXIT_FPROBE) ?:
	       kp_call_cost(costs, KP_EXIT_KRETPROBE);
}

static s64 percent(s64 ns, unsigned int share)
{
	return div_s64(ns * share, 100);
}

static s64 cost_of_calls(const struct kp_snapshot *snap, u64 calls)
{
	const struct kp_core *core = snap->profile->core;

	return kp_ticks_to_shown_ns(&core->timebase, calls * cost_of_a_call(&core->costs));
}

s64 kp_reading_doubt(const struct kp_snapshot *snap, u64 calls)
{
	return percent(cost_of_calls(snap, calls), READINGS);
}

s64 kp_callee_doubt(const struct kp_snapshot *snap, u64 timed, u64 counted)
{
	const struct kp_core *core = snap->profile->core;
	s64 ticks = counted * core->costs.counted / KP_COUNTED_SCALE;

	return percent(kp_ticks_to_shown_ns(&core->timebase, ticks), COUNTED) +
	       percent(cost_of_calls(snap, timed), TIMED);
}

s64 kp_callee_skew(s64 doubt)
{
	return percent(doubt, SKEW);
}

/*
 * With estimates, most of the cost was the slow path's, which times itself and so leaves
 * little doubt. fit.c has added kp_callee_doubt() in its place.
 */
static s64 calibrated_cost(const struct kp_snapshot *snap, const struct kp_figures *sums)
{
	return snap->estimated ? 0 : sums->overhead;
}

/* So far @sums has its doubt in total_above, and its kp_callee_skew() in total_below. */
static void widen_total(const struct kp_snapshot *snap, struct kp_figures *sums)
{
	s64 either_way = sums->total_above + kp_reading_doubt(snap, sums->calls);
	s64 skew = sums->total_below, cost = calibrated_cost(snap, sums);

	sums->total_below = min(sums->total, either_way + skew + percent(cost, TOO_LONG));
	sums->total_above = either_way - skew + percent(cost, TOO_SHORT);
}

/* A self time has in it the hooks of the function's own calls, and of those that it makes. */
static void widen_self(const struct kp_snapshot *snap, struct kp_func_view *view)
{
	struct kp_figures *sums = &view->sums;
	s64 cost = min(cost_of_calls(snap, view->calls_made), calibrated_cost(snap, sums));
	s64 either_way = sums->self_above + kp_reading_doubt(snap, sums->calls);

	sums->self_below = min(sums->self, either_way + percent(cost, TOO_LONG));
	sums->self_above = min(either_way + percent(cost, TOO_SHORT),
			       sums->total + sums->total_above - sums->self);
}

void kp_snapshot_add_ranges(struct kp_snapshot *snap)
{
	struct kp_func_view *func;
	struct kp_node_view *node;
	int root;

	kp_array_for_each(func, &snap->funcs) {
		if (func->sums.calls == func->untimed)
			continue;
		widen_total(snap, &func->sums);
		widen_self(snap, func);
		if (func->spilled)
			widen_total(snap, func->spilled);
	}
	kp_array_for_each(node, &snap->nodes) {
		func = &snap->funcs.at[node->node->func->id];
		if (func->sums.calls != func->untimed)
			widen_total(snap, &node->sums);
	}
	for (root = 0; root < KP_ROOTS; root++)
		widen_total(snap, &snap->roots[root]);
}

bool kp_ranges_are_wide(const struct kp_snapshot *snap)
{
	const struct kp_func_view *view;
	u64 wide = 0, all = 0;

	kp_array_for_each(view, &snap->funcs) {
		all += view->sums.total;
		if (2 * (view->sums.total_below + view->sums.total_above) > view->sums.total)
			wide += view->sums.total;
	}
	return 2 * wide > all;
}
