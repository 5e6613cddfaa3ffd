/* SPDX-License-Identifier: GPL-2.0 */
/* How much of a change in a function's time per call the profiler itself could cause. */
#ifndef KPROF_CHANGE_H
#define KPROF_CHANGE_H

#include "model/profile.h"

/*
 * struct doubt - what is uncertain in one function's time per call, summed over one side's runs
 * @runs: how many were added
 * @hooks: the overhead removed in runs that timed every call, in units of the run's cost
 *	of one call, so that it stays the same if only the calibration differs
 * @cost_ns: that unit
 * @below_ns: with @above_ns, the time's whole range
 * @sample_below_ns: with @sample_above_ns, that range in the runs that have estimates
 */
struct doubt {
	double runs, hooks, cost_ns;
	double below_ns, above_ns, sample_below_ns, sample_above_ns;
};

/* What doubt_add() needs to know of a run. */
struct doubt_run {
	double call_cost_ns;
	bool estimated;
};

struct doubt_run doubt_run_of(const struct profile *profile);
/* Adds one run of @function, which must have calls: its self time if @self, else its total. */
void doubt_add(struct doubt *doubt, const struct doubt_run *run, const struct function *function,
	       bool self);

/*
 * struct margins - by how much the true change may be less or more than the measured one
 * @hooks_down_ns: with @hooks_up_ns, because the hooks' cost is uncertain
 * @sample_down_ns: with @sample_up_ns, because the times are estimates
 */
struct margins {
	double hooks_down_ns, hooks_up_ns, sample_down_ns, sample_up_ns;
};

/*
 * If both sides were timed in the same way (@alike), an error in the hooks' cost
 * cancels out, but for the hooked calls that one side has more. Otherwise each
 * side's whole range counts.
 */
struct margins doubt_margins(const struct doubt *before, const struct doubt *after, bool alike);

#endif
