// SPDX-License-Identifier: GPL-2.0
/*
 * A function's untimed calls are taken to have lasted as long as its samples. That needs no
 * tree. fit.c then shares them out over its paths.
 */
#include <linux/math.h>

#include "profile/dials.h"
#include "estimate.h"
#include "fit.h"

/* The range of an estimate is so many standard errors on each side. */
#define STANDARD_ERRORS 2

static void add_dial(void *data, struct kp_func *func, u32 cpu, s64 calls, u8 unserved)
{
	struct kp_snapshot *snap = data;

	if (func->index == snap->profile->index) {
		snap->funcs.at[func->id].untimed += calls;
		snap->cpus.at[cpu].entered += calls;
	} else if (unserved & kp_profile_bit(snap->profile)) {
		snap->cpus.at[cpu].skipped += calls;
	}
}

void kp_snapshot_count_untimed(struct kp_snapshot *snap)
{
	const struct kp_core *core = snap->profile->core;
	const struct kp_dialled *dialled;
	const struct kp_meter *meter;
	struct kp_func_view *view;
	struct kp_floor *floor;
	u32 id;

	for (id = 0; id < core->nr_cpus; id++) {
		dialled = &core->cpus[id]->shares[snap->profile->index].dialled;
		snap->cpus.at[id].entered += dialled->entered;
		snap->cpus.at[id].skipped += dialled->skipped;
	}
	kp_dials_visit(core, add_dial, snap);
	kp_array_for_each(view, &snap->funcs) {
		/* A dial reads one too many for a moment, when it runs down. */
		floor = &snap->floors->funcs.at[view->func->id];
		floor->untimed = max_t(s64, floor->untimed,
				       view->untimed + atomic64_read(&view->func->untimed));
		view->untimed = floor->untimed;
		meter = READ_ONCE(view->func->meter);
		view->samples = meter ? atomic64_read(&meter->samples) : 0;
		snap->untimed += view->untimed;
		snap->estimated |= view->untimed || view->samples;
	}
}

/* @sum was of @of calls. Returns what @calls would have come to. */
static s64 scaled(s64 sum, u64 calls, u64 of)
{
	return sum > 0 ? mul_u64_u64_div_u64(sum, calls, of) : 0;
}

static void guess_from_samples(const struct kp_snapshot *snap, struct kp_func_view *view,
			       struct kp_figures *guess)
{
	const struct kp_timebase *base = &snap->profile->core->timebase;
	const struct kp_meter *meter = view->func->meter;
	const struct kp_stat *sums = &meter->sums;
	u64 error, weight = max_t(s64, READ_ONCE(sums->calls), 1);
	int why;

	guess->total = scaled(kp_ticks_to_ns(base, READ_ONCE(sums->total)), guess->calls, weight);
	guess->overhead = scaled(kp_ticks_to_ns(base, READ_ONCE(sums->span)), guess->calls, weight) -
			  guess->total;
	for (why = 0; why < KP_CAUSES; why++) {
		guess->not_running[why] = scaled(kp_ticks_to_ns(base, READ_ONCE(sums->not_running[why])),
						 guess->calls, weight);
		guess->overhead -= guess->not_running[why];
	}
	guess->overhead = max_t(s64, guess->overhead, 0);

	error = (u64)int_sqrt64(atomic64_read(&meter->scatter)) << KP_SCATTER_SHIFT / 2;
	/* A few samples say little about their own scatter. */
	guess->total_above = STANDARD_ERRORS * scaled(kp_ticks_to_ns(base, error), guess->calls, weight) +
			     div64_u64(guess->total, view->samples);

	view->min_total = min(view->min_total, READ_ONCE(sums->min_slow));
	view->min_wall = min(view->min_wall, READ_ONCE(sums->min_wall));
	view->max_total = max(view->max_total, READ_ONCE(sums->max_total));
	view->max_wall = max(view->max_wall, READ_ONCE(sums->max_wall));
}

/* Before its first sample, or under timing=off, only the calls that were all timed can tell. */
static void guess_from_exact_calls(const struct kp_figures *exact, struct kp_figures *guess)
{
	if (!exact->calls)
		return;
	guess->total = scaled(exact->total, guess->calls, exact->calls);
	guess->overhead = scaled(exact->overhead, guess->calls, exact->calls);
	guess->total_above = guess->total;
}

int kp_snapshot_estimate(struct kp_snapshot *snap)
{
	size_t bytes = snap->funcs.count * sizeof(struct kp_figures);
	struct kp_figures *guesses, *guess;
	struct kp_func_view *view;
	int ret;

	if (!snap->estimated)
		return 0;
	guesses = kp_alloc(bytes);
	if (!guesses)
		return -ENOMEM;
	kp_array_for_each(view, &snap->funcs) {
		guess = &guesses[view->func->id];
		guess->calls = view->untimed + view->samples;
		if (view->samples)
			guess_from_samples(snap, view, guess);
		else if (guess->calls)
			guess_from_exact_calls(&view->sums, guess);
		view->shown |= guess->calls;
	}
	ret = kp_snapshot_fit(snap, guesses);
	kp_free(guesses, bytes);
	return ret;
}
