/* SPDX-License-Identifier: GPL-2.0 */
/* The writers behind "kprof export". Errors show on the stream. */
#ifndef KPROF_FORMATS_H
#define KPROF_FORMATS_H

#include "model/value.h"

/* Below this, not even the profiler's own figures would fit. */
#define MIN_SERIES 100

/**
 * struct export_options - what to write
 * @value: the figure to show first, or for Prometheus to rank functions by
 * @max_series: for Prometheus, the most series to write
 * @no_histograms: for Prometheus, leave out the functions' histograms
 */
struct export_options {
	const struct value *value;
	u64 max_series;
	bool no_histograms;
};

void write_folded(FILE *out, struct profile *profile, const struct export_options *options);
void write_pprof(FILE *out, struct profile *profile, const struct export_options *options);
void write_callgrind(FILE *out, struct profile *profile, const struct export_options *options);
void write_chrome(FILE *out, struct profile *profile, const struct export_options *options);
void write_prometheus(FILE *out, struct profile *profile, const struct export_options *options);

#endif
