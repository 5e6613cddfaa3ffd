/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the lines of the two proc formats. */
#ifndef KP_LIB_LINE_H
#define KP_LIB_LINE_H

#include "buffer.h"

/* A record of the dump. Fields that are 0 or empty are left out. */
void kp_line_begin(struct kp_buffer *buf, const char *type);
void kp_line_u64(struct kp_buffer *buf, const char *key, u64 value);
void kp_line_s64(struct kp_buffer *buf, const char *key, s64 value);
void kp_line_text(struct kp_buffer *buf, const char *key, const char *text);
void kp_line_end(struct kp_buffer *buf);
void kp_line_bin(struct kp_buffer *buf, const char *owner, u32 id, u64 lo, u64 hi, u64 count,
		      u64 sum);

/**
 * struct kp_metric_row - One number, ready for either format.
 * @name: Its name.
 * @label: What the slots of its array distinguish, or NULL.
 * @slot: Its slot in that array, or NULL.
 * @kind: "counter", "gauge", "max" or "histogram".
 * @unit: Its unit, or NULL.
 * @group: Who owns it.
 * @help: Its description.
 * @value: The number; an s64 for a gauge.
 * @sum: A histogram's sum of samples.
 * @weight: For a histogram that adds up weights in place of samples, their unit; else NULL.
 */
struct kp_metric_row {
	const char *name;
	const char *label;
	const char *slot;
	const char *kind;
	const char *unit;
	const char *group;
	const char *help;
	u64 value;
	u64 sum;
	const char *weight;
};

/**
 * struct kp_metric_sink - Where metrics are printed.
 * @buf: The snapshot's text.
 * @dump: True for the dump, false for the table that people read.
 * @last_id: The id of the latest metric.
 * @last_weight: Its &kp_metric_row.weight.
 */
struct kp_metric_sink {
	struct kp_buffer *buf;
	bool dump;
	u32 last_id;
	const char *last_weight;
};

void kp_sink_title(struct kp_metric_sink *sink, const char *title);
void kp_sink_metric(struct kp_metric_sink *sink, const struct kp_metric_row *row);

/* A CPU's share of the latest metric; only the dump shows it. */
void kp_sink_cpu(struct kp_metric_sink *sink, unsigned int cpu, s64 value);

/* A bucket of the histogram @name, the latest metric. @hi is included. */
void kp_sink_bin(struct kp_metric_sink *sink, const char *name, u64 lo, u64 hi,
		    u64 count, u64 sum);

#endif
