/* SPDX-License-Identifier: GPL-2.0 */
/* Holds the running profiler's cost down by unhooking tiny, hot functions. */
#ifndef KPROF_BUDGET_H
#define KPROF_BUDGET_H

#include "lib/util.h"

struct budget;

/*
 * @share is the cost allowed, such as 0.1, over the CPU time of the machine's
 * own work. Returns NULL, after saying why, if the filter cannot be written.
 */
struct budget *budget_start(double share);

/*
 * Checks the cost if that is due, and unhooks what it must. It copes with
 * resets and new filters. Returns the nanoseconds until it is due again.
 */
u64 budget_poll(struct budget *budget);

/*
 * Says how the budget fared, and frees it. With @rehook it takes its rules out
 * of the filter, and leaves those of others.
 */
void budget_stop(struct budget *budget, bool rehook);

#endif
