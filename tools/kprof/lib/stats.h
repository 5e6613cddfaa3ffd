/* SPDX-License-Identifier: GPL-2.0 */
/* Comparing two small sets of runs. */
#ifndef KPROF_STATS_H
#define KPROF_STATS_H

/* Running sums; start with zeroes. @squares is the sum of squared distances from @mean. */
struct stats {
	double count, mean, squares;
};

void stats_add(struct stats *stats, double value);

/* The relative change of the mean, where 0.1 is +10%. A field that cannot be known is NAN. */
struct change {
	double estimate, low, high;
};

/*
 * @low and @high bound a 95% confidence interval, which takes two runs a side.
 * It is Welch's, with the error of the ratio by the delta method. A first mean
 * below 1 counts as 1. A time cannot fall by more than all of it, so @low is at least -1.
 */
struct change stats_compare(const struct stats *before, const struct stats *after);

#endif
