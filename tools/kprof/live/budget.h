/* SPDX-License-Identifier: GPL-2.0 */
/* Holds a recording's cost down: by timing fewer calls, then by unhooking hot functions. */
#ifndef KPROF_BUDGET_H
#define KPROF_BUDGET_H

#include "lib/util.h"

struct budget;
struct control;

/*
 * @share is the cost allowed, such as 0.1, over the CPU time of the machine's
 * own work. @control is the recording, as in control.h, and must outlive the
 * budget. With @keep_timing it only unhooks. Returns NULL, after saying why, if
 * the filter cannot be written.
 */
struct budget *budget_start(struct control *control, double share, bool keep_timing);

/*
 * Checks the cost if that is due, and cuts it if it must. It copes with
 * resets and new filters. Returns the nanoseconds until it is due again.
 */
u64 budget_poll(struct budget *budget);

/*
 * Says how the budget fared, restores the timing and frees it. If it had no
 * control, the recording goes on, so it takes its rules out of the filter and
 * leaves those of others.
 */
void budget_stop(struct budget *budget);

#endif
