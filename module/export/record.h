/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the lines of the two proc formats. */
#ifndef PM_EXPORT_RECORD_H
#define PM_EXPORT_RECORD_H

#include "buffer.h"

/* A record of the dump. Fields that are 0 or empty are left out. */
void pm_record_begin(struct pm_buffer *buf, const char *type);
void pm_record_u64(struct pm_buffer *buf, const char *key, u64 value);
void pm_record_s64(struct pm_buffer *buf, const char *key, s64 value);
void pm_record_text(struct pm_buffer *buf, const char *key, const char *text);
void pm_record_end(struct pm_buffer *buf);
void pm_record_bucket(struct pm_buffer *buf, const char *owner, u32 id, u64 lo, u64 hi, u64 count,
		      u64 sum);

/**
 * struct pm_metric_row - One number, ready for either format.
 * @name: Its name.
 * @label: What the slots of its array distinguish, or NULL.
 * @slot: Its slot in that array, or NULL.
 * @kind: "counter", "gauge", "max" or "histogram".
 * @unit: Its unit, or NULL.
 * @group: Who owns it.
 * @help: Its description.
 * @value: The number; an s64 for a gauge.
 * @sum: A histogram's sum of samples.
 */
struct pm_metric_row {
	const char *name;
	const char *label;
	const char *slot;
	const char *kind;
	const char *unit;
	const char *group;
	const char *help;
	u64 value;
	u64 sum;
};

/**
 * struct pm_metric_sink - Where metrics are printed.
 * @buf: The snapshot's text.
 * @dump: True for the dump, false for the table that people read.
 * @last_id: The id of the latest metric.
 */
struct pm_metric_sink {
	struct pm_buffer *buf;
	bool dump;
	u32 last_id;
};

void pm_sink_title(struct pm_metric_sink *sink, const char *title);
void pm_sink_metric(struct pm_metric_sink *sink, const struct pm_metric_row *row);

/* A CPU's share of the latest metric; only the dump shows it. */
void pm_sink_cpu(struct pm_metric_sink *sink, unsigned int cpu, s64 value);

/* A bucket of the histogram @name, the latest metric. @hi is included. */
void pm_sink_bucket(struct pm_metric_sink *sink, const char *name, u64 lo, u64 hi,
		    u64 count, u64 sum);

#endif
