// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/string.h>

#include "record.h"

#define NAME_WIDTH	28
#define VALUE_WIDTH	14

static void put(struct pm_buffer *buf, const char *text)
{
	pm_buffer_write(buf, text, strlen(text));
}

void pm_record_begin(struct pm_buffer *buf, const char *type)
{
	put(buf, type);
}

/* A large dump is mostly these, and printf would take most of its time. */
void pm_record_u64(struct pm_buffer *buf, const char *key, u64 value)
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
	pm_buffer_write(buf, start, end - start);
}

void pm_record_s64(struct pm_buffer *buf, const char *key, s64 value)
{
	if (value)
		pm_buffer_printf(buf, " %s=%lld", key, value);
}

void pm_record_text(struct pm_buffer *buf, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	pm_buffer_printf(buf, " %s=", key);
	pm_buffer_escape(buf, text, false);
}

void pm_record_end(struct pm_buffer *buf)
{
	put(buf, "\n");
	buf->lines++;
}

void pm_sink_title(struct pm_metric_sink *sink, const char *title)
{
	if (sink->dump)
		return;
	put(sink->buf, "\n# ");
	pm_buffer_escape(sink->buf, title, true);
	put(sink->buf, "\n");
}

static bool is_signed(const struct pm_metric_row *row)
{
	return !strcmp(row->kind, "gauge");
}

/* Pads from the name, which began at @start, to the end of the value's column. */
static void put_value(struct pm_buffer *buf, size_t start, u64 value, bool is_signed)
{
	int width = NAME_WIDTH + VALUE_WIDTH - min_t(size_t, buf->length - start,
						     NAME_WIDTH + VALUE_WIDTH);

	pm_buffer_printf(buf, is_signed ? " %*lld " : " %*llu ", width, value);
}

static void print_row(struct pm_buffer *buf, const struct pm_metric_row *row)
{
	size_t start = buf->length;

	pm_buffer_escape(buf, row->name, false);
	if (row->slot) {
		put(buf, ".");
		pm_buffer_escape(buf, row->slot, false);
	}
	put_value(buf, start, row->value, is_signed(row));
	pm_buffer_escape(buf, row->help && *row->help ? row->help : row->name, true);
	put(buf, "\n");
	if (strcmp(row->kind, "histogram"))
		return;
	start = buf->length;
	pm_buffer_printf(buf, "%s.sum", row->name);
	put_value(buf, start, row->sum, false);
	put(buf, "Sum of the samples\n");
}

void pm_sink_metric(struct pm_metric_sink *sink, const struct pm_metric_row *row)
{
	struct pm_buffer *buf = sink->buf;

	sink->last_id++;
	if (!sink->dump) {
		print_row(buf, row);
		return;
	}
	pm_record_begin(buf, "metric");
	pm_record_u64(buf, "id", sink->last_id);
	pm_record_text(buf, "name", row->name);
	pm_record_text(buf, "label", row->label);
	pm_record_text(buf, "slot", row->slot);
	pm_record_text(buf, "kind", row->kind);
	pm_record_text(buf, "unit", row->unit);
	pm_record_text(buf, "group", row->group);
	if (is_signed(row))
		pm_record_s64(buf, "value", row->value);
	else
		pm_record_u64(buf, "value", row->value);
	pm_record_u64(buf, "sum", row->sum);
	pm_record_text(buf, "help", row->help);
	pm_record_end(buf);
}

void pm_sink_cpu(struct pm_metric_sink *sink, unsigned int cpu, s64 value)
{
	if (!sink->dump || !value)
		return;
	pm_record_begin(sink->buf, "cpu");
	pm_buffer_printf(sink->buf, " metric=%u cpu=%u value=%lld", sink->last_id, cpu, value);
	pm_record_end(sink->buf);
}

void pm_record_bucket(struct pm_buffer *buf, const char *owner, u32 id, u64 lo, u64 hi, u64 count,
		      u64 sum)
{
	pm_record_begin(buf, "bucket");
	pm_record_u64(buf, owner, id);
	pm_record_u64(buf, "lo", lo);
	pm_record_u64(buf, "hi", hi);
	pm_record_u64(buf, "count", count);
	pm_record_u64(buf, "sum", sum);
	pm_record_end(buf);
}

void pm_sink_bucket(struct pm_metric_sink *sink, const char *name, u64 lo, u64 hi,
		    u64 count, u64 sum)
{
	struct pm_buffer *buf = sink->buf;
	size_t start = buf->length;

	if (sink->dump) {
		pm_record_bucket(buf, "metric", sink->last_id, lo, hi, count, sum);
		return;
	}
	if (!count)
		return;
	if (hi == U64_MAX)
		pm_buffer_printf(buf, "%s.%llu+", name, lo);
	else
		pm_buffer_printf(buf, "%s.%llu-%llu", name, lo, hi);
	put_value(buf, start, count, false);
	if (sum)
		pm_buffer_printf(buf, "Samples in this range, which add up to %llu\n", sum);
	else
		put(buf, "Samples in this range\n");
}
