// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>

#include "line.h"

#define NAME_WIDTH	28
#define VALUE_WIDTH	14

static void put(struct kp_buffer *buf, const char *text)
{
	kp_buffer_write(buf, text, strlen(text));
}

void kp_line_begin(struct kp_buffer *buf, const char *type)
{
	put(buf, type);
}

/* A large dump is mostly these, and printf would take most of its time. */
void kp_line_u64(struct kp_buffer *buf, const char *key, u64 value)
{
	char *end = buf->scratch + sizeof(buf->scratch), *start = end;
	size_t length = strlen(key);

	if (!value)
		return;
	for (; value; value /= 10)
		*--start = '0' + value % 10;
	*--start = '=';
	start = memcpy(start - length, key, length);
	*--start = ' ';
	kp_buffer_write(buf, start, end - start);
}

void kp_line_s64(struct kp_buffer *buf, const char *key, s64 value)
{
	if (value)
		kp_buffer_printf(buf, " %s=%lld", key, value);
}

void kp_line_text(struct kp_buffer *buf, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	kp_buffer_printf(buf, " %s=", key);
	kp_buffer_escape(buf, text, false);
}

void kp_line_end(struct kp_buffer *buf)
{
	put(buf, "\n");
	buf->lines++;
}

void kp_sink_title(struct kp_metric_sink *sink, const char *title)
{
	if (sink->dump)
		return;
	put(sink->buf, "\n# ");
	kp_buffer_escape(sink->buf, title, true);
	put(sink->buf, "\n");
}

static bool is_signed(const struct kp_metric_row *row)
{
	return !strcmp(row->kind, "gauge");
}

/* Pads from the name, which began at @start, to the end of the value's column. */
static void put_value(struct kp_buffer *buf, size_t start, u64 value, bool is_signed)
{
	int width = NAME_WIDTH + VALUE_WIDTH - min_t(size_t, buf->length - start,
						     NAME_WIDTH + VALUE_WIDTH);

	kp_buffer_printf(buf, is_signed ? " %*lld " : " %*llu ", width, value);
}

static void print_row(struct kp_buffer *buf, const struct kp_metric_row *row)
{
	size_t start = buf->length;

	kp_buffer_escape(buf, row->name, false);
	if (row->slot) {
		put(buf, ".");
		kp_buffer_escape(buf, row->slot, false);
	}
	put_value(buf, start, row->value, is_signed(row));
	kp_buffer_escape(buf, row->help && *row->help ? row->help : row->name, true);
	put(buf, "\n");
	if (strcmp(row->kind, "histogram"))
		return;
	start = buf->length;
	kp_buffer_printf(buf, "%s.sum", row->name);
	put_value(buf, start, row->sum, false);
	put(buf, row->weight ? "Sum of each value times its weight\n" : "Sum of the samples\n");
}

void kp_sink_metric(struct kp_metric_sink *sink, const struct kp_metric_row *row)
{
	struct kp_buffer *buf = sink->buf;

	sink->last_id++;
	sink->last_weight = row->weight;
	if (!sink->dump) {
		print_row(buf, row);
		return;
	}
	kp_line_begin(buf, "metric");
	kp_line_u64(buf, "id", sink->last_id);
	kp_line_text(buf, "name", row->name);
	kp_line_text(buf, "label", row->label);
	kp_line_text(buf, "slot", row->slot);
	kp_line_text(buf, "kind", row->kind);
	kp_line_text(buf, "unit", row->unit);
	kp_line_text(buf, "weight", row->weight);
	kp_line_text(buf, "group", row->group);
	if (is_signed(row))
		kp_line_s64(buf, "value", row->value);
	else
		kp_line_u64(buf, "value", row->value);
	kp_line_u64(buf, "sum", row->sum);
	kp_line_text(buf, "help", row->help);
	kp_line_end(buf);
}

void kp_sink_cpu(struct kp_metric_sink *sink, unsigned int cpu, s64 value)
{
	if (!sink->dump || !value)
		return;
	kp_line_begin(sink->buf, "cpu");
	kp_buffer_printf(sink->buf, " metric=%u cpu=%u value=%lld", sink->last_id, cpu, value);
	kp_line_end(sink->buf);
}

void kp_line_bin(struct kp_buffer *buf, const char *owner, u32 id, u64 lo, u64 hi, u64 count,
		      u64 sum)
{
	kp_line_begin(buf, "bucket");
	kp_line_u64(buf, owner, id);
	kp_line_u64(buf, "lo", lo);
	kp_line_u64(buf, "hi", hi);
	kp_line_u64(buf, "count", count);
	kp_line_u64(buf, "sum", sum);
	kp_line_end(buf);
}

void kp_sink_bin(struct kp_metric_sink *sink, const char *name, u64 lo, u64 hi,
		    u64 count, u64 sum)
{
	struct kp_buffer *buf = sink->buf;
	size_t start = buf->length;

	if (sink->dump) {
		kp_line_bin(buf, "metric", sink->last_id, lo, hi, count, sum);
		return;
	}
	if (!count)
		return;
	if (hi == U64_MAX)
		kp_buffer_printf(buf, "%s.%llu+", name, lo);
	else
		kp_buffer_printf(buf, "%s.%llu-%llu", name, lo, hi);
	put_value(buf, start, count, false);
	if (sink->last_weight)
		kp_buffer_printf(buf, "Weight in this range, in %s\n", sink->last_weight);
	else if (sum)
		kp_buffer_printf(buf, "Samples in this range, which add up to %llu\n", sum);
	else
		put(buf, "Samples in this range\n");
}
