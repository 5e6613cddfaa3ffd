/* SPDX-License-Identifier: GPL-2.0 */
/* The syntax of Prometheus's text format. */
#ifndef KPROF_SERIES_H
#define KPROF_SERIES_H

#include "model/profile.h"

#define NS_DECIMALS 9
#define PS_DECIMALS 12
#define MAX_LABELS 5

/**
 * struct series - a name with its labels
 * @name: without a histogram's suffixes
 * @decimals: values are divided by ten to this power, exactly
 * @labels: up to the first without a name; values may hold any text
 */
struct series {
	const char *name;
	int decimals;
	struct {
		const char *name, *value;
	} labels[MAX_LABELS];
};

void series_put_family(FILE *out, const char *name, const char *type, const char *help);
void series_put(FILE *out, const struct series *series, u64 value);
void series_put_negative(FILE *out, const struct series *series, u64 magnitude);

/* The series of a histogram beside those of its edges: +Inf, _sum and _count. */
#define HISTOGRAM_EXTRA_SERIES 3

/*
 * Writes a bucket for each of the rising @edges. "le" includes its edge, just as
 * a bucket's "hi" does, so edges that end a bucket give exact counts.
 */
void series_put_histogram(FILE *out, const struct series *series,
			  const struct histogram *histogram, u64 sum,
			  const u64 *edges, size_t edge_count);

#endif
