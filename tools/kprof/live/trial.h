/* SPDX-License-Identifier: GPL-2.0 */
/* Profiles a load whose true time is known, to find the profiler's cost and error on this CPU. */
#ifndef KPROF_TRIAL_H
#define KPROF_TRIAL_H

#include "lib/util.h"

#define TRIAL_MODES 3

/*
 * struct trial_mode - the figures of one timing mode, each for one round of the load
 * @timing: the setting's value
 * @calls: the hooked calls
 * @hooked_ns: how long it took
 * @reported_ns: how long the profile says that it takes; NAN if the mode takes no times
 * @low_ns: the range that the profile gives for that, up to @high_ns
 */
struct trial_mode {
	const char *timing;
	double calls, hooked_ns, reported_ns, low_ns, high_ns;
};

/*
 * struct trial - a trial's results
 * @cpu: where it ran
 * @true_ns: how long a round takes with no hooks: the mean of before and after
 * @drift: how much those two differ, as a share of @true_ns
 * @backend: the dump's name for it, as is @clock
 */
struct trial {
	int cpu;
	double true_ns, drift;
	char backend[32], clock[32];
	struct trial_mode modes[TRIAL_MODES];
};

/*
 * Runs the load for @duration_ns in each mode, in a recording of its own, and leaves the process
 * bound to one CPU. On failure it prints the cause.
 */
int trial_run(struct trial *trial, u64 duration_ns);

#endif
