// SPDX-License-Identifier: GPL-2.0
/* The dump's records of errors and of splits. */
#include "kcompat/peek.h"
#include "errors.h"
#include "render.h"
#include "splits.h"

/* Room for any value, with the dots after text that was cut. */
#define VALUE_SIZE (KP_TEXT_BYTES + 3)

static void dump_errors(struct kp_buffer *buf, const struct kp_snapshot *snap)
{
	const struct kp_trail_view *view;

	kp_array_for_each(view, &snap->trails) {
		if (!view->trail)
			continue;
		kp_line_begin(buf, "error");
		kp_line_u64(buf, "id", view - snap->trails.at);
		kp_line_u64(buf, "node", kp_node_id(snap->profile, view->trail->node));
		kp_line_u64(buf, "errno", view->trail->errno);
		kp_line_u64(buf, "count", view->count);
		kp_line_u64(buf, "from", view->trail->from);
		kp_line_u64(buf, "at_once", view->trail->at_once);
		kp_line_u64(buf, "guessed", kp_trail_is_guess(view->trail));
		kp_line_end(buf);
	}
}

static const char *format_opaque(const void *data, size_t size, char text[VALUE_SIZE])
{
	snprintf(text, VALUE_SIZE, "%llu", kp_opaque_number(data, size));
	return "opaque";
}

static const char *format_log2(s64 log2, char text[VALUE_SIZE])
{
	if (log2 == KP_LOG2_NEGATIVE)
		strscpy(text, "[negative]", VALUE_SIZE);
	else if (log2 <= 0)
		snprintf(text, VALUE_SIZE, "%d", log2 != KP_LOG2_ZERO);
	else
		snprintf(text, VALUE_SIZE, "%llu-%llu", BIT_ULL(log2), GENMASK_ULL(log2, 0));
	return "range";
}

/* Writes the value at @index into @text, and returns its kind. */
static const char *format_value(const struct kp_split *split, u32 index, char text[VALUE_SIZE])
{
	const struct kp_reading *reading = &split->values[index].reading;
	const struct kp_expr *expr = &split->capture.expr;
	u64 number = reading->number;

	if (index >= KP_VALUES) {
		strscpy(text, index == KP_VALUE_OTHER ? "[other]" : "[unreadable]", VALUE_SIZE);
		return index == KP_VALUE_OTHER ? "other" : "unreadable";
	}
	if (expr->type == KP_TYPE_TEXT) {
		/* No UTF-8 has this byte, and every kernel address has. */
		if (strchr(reading->text, 0xff))
			return format_opaque(reading->words, reading->nr_words * sizeof(long), text);
		snprintf(text, VALUE_SIZE, "%s%s", reading->text, reading->cut ? "..." : "");
		return reading->cut ? "cut" : "text";
	}
	if (expr->log2)
		return format_log2(number, text);
	if (expr->type == KP_TYPE_POINTER ? number && !IS_ERR_VALUE(number) : kp_is_like_address(number))
		return format_opaque(&reading->number, sizeof(number), text);
	snprintf(text, VALUE_SIZE, expr->type == KP_TYPE_UNSIGNED ? "%llu" : "%lld", number);
	return "number";
}

static void put_time(struct kp_buffer *buf, const struct kp_snapshot *snap, const char *key, s64 ticks)
{
	kp_line_u64(buf, key, kp_ticks_to_shown_ns(&snap->profile->core->timebase, ticks));
}

static void put_sums(struct kp_buffer *buf, const struct kp_snapshot *snap, const struct kp_stat *stat)
{
	const s64 *not_running = stat->not_running;

	kp_line_u64(buf, "calls", stat->calls);
	put_time(buf, snap, "self_ns", stat->self);
	put_time(buf, snap, "total_ns", max(stat->total, stat->self));
	put_time(buf, snap, "sleep_ns", not_running[KP_CAUSE_SLEEP]);
	put_time(buf, snap, "wait_ns", not_running[KP_CAUSE_WAIT]);
	put_time(buf, snap, "hardirq_ns", not_running[KP_CAUSE_HARDIRQ]);
	put_time(buf, snap, "softirq_ns", not_running[KP_CAUSE_SOFTIRQ]);
	put_time(buf, snap, "nmi_ns", not_running[KP_CAUSE_NMI]);
	put_time(buf, snap, "overhead_ns", stat->span - stat->total - not_running[KP_CAUSE_SLEEP] -
					   not_running[KP_CAUSE_WAIT] - kp_irq_time(not_running));
}

/* A call can be counted a moment before its extremes are, so each least is kept below its greatest. */
static void put_extremes(struct kp_buffer *buf, const struct kp_snapshot *snap,
			 const struct kp_stat *stat)
{
	s64 max_wall = max(stat->max_wall, stat->max_total);

	put_time(buf, snap, "min_total_ns", min3(stat->min_fast, stat->min_slow, stat->max_total));
	put_time(buf, snap, "max_total_ns", stat->max_total);
	put_time(buf, snap, "min_self_ns", min(stat->min_self, stat->max_self));
	put_time(buf, snap, "max_self_ns", stat->max_self);
	put_time(buf, snap, "min_ns", min3(stat->min_fast, stat->min_wall, max_wall));
	put_time(buf, snap, "max_ns", max_wall);
}

static u32 value_id(const struct kp_snapshot *snap, const struct kp_value *value)
{
	return kp_value_id(snap->splits->splits[value->split], value);
}

static void dump_value(struct kp_buffer *buf, const struct kp_snapshot *snap,
		       const struct kp_split *split, u32 index, const struct kp_value_view *view)
{
	u32 bin, id = value_id(snap, &split->values[index]);
	char text[VALUE_SIZE];

	kp_line_begin(buf, "split");
	kp_line_u64(buf, "id", id);
	kp_line_u64(buf, "function", split->func->id + 1);
	kp_line_text(buf, "key", split->capture.key);
	kp_line_text(buf, "kind", format_value(split, index, text));
	kp_line_text(buf, "value", text);
	kp_line_u64(buf, "enum", split->capture.enum_id);
	kp_line_u64(buf, "by_result", split->capture.expr.source == KP_FROM_RESULT);
	put_sums(buf, snap, &view->stat);
	put_extremes(buf, snap, &view->stat);
	kp_line_end(buf);
	for (bin = 0; bin < KP_BINS; bin++) {
		if (!view->bins[bin])
			continue;
		kp_line_begin(buf, "split_bucket");
		kp_line_u64(buf, "split", id);
		kp_line_u64(buf, "lo", kp_bin_low(bin));
		kp_line_u64(buf, "hi", kp_bin_high(bin));
		kp_line_u64(buf, "count", view->bins[bin]);
		kp_line_end(buf);
	}
}

/* A path is below each value that it has in it, once. */
static void dump_branch(struct kp_buffer *buf, const struct kp_snapshot *snap,
			const struct kp_branch_view *branch)
{
	const struct kp_node *above;

	for (above = branch->node; above->plain; above = above->parent) {
		if (!above->has_value || kp_node_with_value(above->parent, above->value))
			continue;
		kp_line_begin(buf, "split_node");
		kp_line_u64(buf, "split", value_id(snap, above->value));
		kp_line_u64(buf, "node", kp_node_id(snap->profile, branch->node));
		put_sums(buf, snap, &branch->stat);
		kp_line_end(buf);
	}
}

static void dump_splits(struct kp_buffer *buf, const struct kp_snapshot *snap)
{
	const struct kp_splits_view *splits = snap->splits;
	const struct kp_branch_view *branch;
	u32 i, index;

	for (i = 0; i < KP_SPLITS_KEPT; i++)
		for (index = 0; splits->values[i] && index < KP_ALL_VALUES; index++)
			if (splits->values[i][index].shown)
				dump_value(buf, snap, splits->splits[i], index, &splits->values[i][index]);
	kp_array_for_each(branch, &splits->branches)
		if (branch->stat.calls)
			dump_branch(buf, snap, branch);
}

/* After the functions and the nodes. */
void kp_dump_values(struct kp_buffer *buf, const struct kp_snapshot *snap)
{
	dump_errors(buf, snap);
	if (snap->splits)
		dump_splits(buf, snap);
}
