// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "lib/stats.h"

void stats_add(struct stats *stats, double value)
{
	double distance = value - stats->mean;

	stats->count++;
	stats->mean += distance / stats->count;
	stats->squares += distance * (value - stats->mean);
}

/*
 * The t that Student's distribution stays within 95% of the time. With
 * t = sqrt(freedom) * tan(angle), its density is a power of cos(angle), which
 * is integrated until the sum gets there.
 */
static double student_95(double freedom)
{
	double scale = 2 * exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) / sqrt(M_PI);
	double step = 0.01 / sqrt(freedom), angle = 0, left = 0.95;

	for (;; angle += step) {
		double density = scale * pow(cos(angle + step / 2), freedom - 1);

		if (density * step >= left)
			return sqrt(freedom) * tan(angle + left / density);
		left -= density * step;
	}
}

static double variance_of_mean(const struct stats *stats)
{
	return stats->squares / (stats->count - 1) / stats->count;
}

struct change stats_compare(const struct stats *before, const struct stats *after)
{
	struct change change = { NAN, NAN, NAN };
	double base = fmax(before->mean, 1), first, second, part, margin = 0;

	if (!before->count || !after->count)
		return change;
	change.estimate = (after->mean - before->mean) / base;
	if (before->count < 2 || after->count < 2)
		return change;

	first = variance_of_mean(before) * pow(after->mean / base, 2);
	second = variance_of_mean(after);
	if (first + second > 0) {
		part = first / (first + second);
		margin = student_95(1 / (part * part / (before->count - 1) +
					 (1 - part) * (1 - part) / (after->count - 1))) *
			 sqrt(first + second) / base;
	}
	change.low = fmax(change.estimate - margin, -1);
	change.high = change.estimate + margin;
	return change;
}
