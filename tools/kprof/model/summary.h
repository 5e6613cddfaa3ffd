/* SPDX-License-Identifier: GPL-2.0 */
/* The caveats that end every report: estimates, losses, removed overhead and partial counts. */
#ifndef KPROF_SUMMARY_H
#define KPROF_SUMMARY_H

#include "model/profile.h"

/* Whether @metric is one of the profiler's lost_* counters. */
bool metric_is_loss(const struct metric *metric);
bool summary_has_losses(const struct profile *profile);

/*
 * Each returns one line for the caller to free, or NULL if there is nothing to
 * say: which times are estimates or missing, and whether the ranges are wide.
 */
char *summary_of_timing(const struct profile *profile);
char *summary_of_ranges(const struct profile *profile);

/* Prints a few lines of printable text, each after @prefix. */
void summary_print(const struct profile *profile, FILE *out, const char *prefix);

/* For --strict: returns 0, or EXIT_FAILURE after saying what was lost. */
int summary_check_strict(const struct profile *profile);

#endif
