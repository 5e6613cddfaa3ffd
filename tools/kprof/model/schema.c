// SPDX-License-Identifier: GPL-2.0
#include "model/schema.h"

#define NAMED(record, key, member, type) \
	{ #key, sizeof(#key) - 1, FIELD_##type, offsetof(struct record, member) }
#define FIELD(record, key, type) NAMED(record, key, key, type)
#define TIME(record, key) NAMED(record, key, times.key, SUM)
#define SPLIT(record)							\
	TIME(record, self_ns), TIME(record, total_ns),			\
	TIME(record, sleep_ns), TIME(record, wait_ns),			\
	TIME(record, hardirq_ns), TIME(record, softirq_ns), TIME(record, nmi_ns)
/* A LEVEL, since range_subtract() knows better than a plain difference. */
#define RANGE(record, time, member)					\
	NAMED(record, time##_below_ns, member.below_ns, LEVEL),		\
	NAMED(record, time##_above_ns, member.above_ns, LEVEL)
#define SIGNED_VALUE(record, member, sign) \
	{ "value", 5, FIELD_SIGNED, offsetof(struct record, member), offsetof(struct record, sign) }

static const struct field system_fields[] = {
	FIELD(system, release, TEXT),
	FIELD(system, machine, TEXT),
	FIELD(system, host, TEXT),
	FIELD(system, version, TEXT),
	FIELD(system, cpus, MAX),
	FIELD(system, time_ns, KEY),
	FIELD(system, start_ns, KEY),
	FIELD(system, realtime_ns, MAX),
	FIELD(system, load, KEY),
	FIELD(system, generation, KEY),
	FIELD(system, backend, TEXT),
	FIELD(system, clock, TEXT),
	FIELD(system, ranges, MAX),
	FIELD(system, estimated, MAX),
};

static const struct field setting_fields[] = {
	FIELD(setting, name, TEXT),
	FIELD(setting, value, TEXT),
};

static const struct field rule_fields[] = {
	FIELD(rule, list, TEXT),
	FIELD(rule, text, TEXT),
};

static const struct field build_fields[] = {
	FIELD(build, module, TEXT),
	NAMED(build, build_id, id, TEXT),
};

static const struct field metric_fields[] = {
	FIELD(metric, name, TEXT),
	FIELD(metric, kind, TEXT),
	FIELD(metric, unit, TEXT),
	FIELD(metric, weight, TEXT),
	FIELD(metric, group, TEXT),
	FIELD(metric, label, TEXT),
	FIELD(metric, slot, TEXT),
	FIELD(metric, help, TEXT),
	SIGNED_VALUE(metric, value, negative),
	FIELD(metric, sum, SUM),
};

static const struct field cpu_fields[] = {
	FIELD(cpu_record, metric, METRIC),
	NAMED(cpu_record, cpu, share.cpu, KEY),
	SIGNED_VALUE(cpu_record, share.value, share.negative),
};

static const struct field function_fields[] = {
	FIELD(function, name, TEXT),
	FIELD(function, module, TEXT),
	FIELD(function, instance, KEY),
	FIELD(function, aliases, TEXT),
	FIELD(function, size, KEY),
	FIELD(function, scope, KEY),
	FIELD(function, means, MAX),
	FIELD(function, hooked, MAX),
	FIELD(function, exit, TEXT),
	FIELD(function, partial, MAX),
	FIELD(function, reason, TEXT),
	TIME(function, calls),
	FIELD(function, calls_made, SUM),
	SPLIT(function),
	TIME(function, overhead_ns),
	FIELD(function, min_total_ns, MIN),
	FIELD(function, max_total_ns, MAX),
	FIELD(function, min_self_ns, MIN),
	FIELD(function, max_self_ns, MAX),
	FIELD(function, min_ns, MIN),
	FIELD(function, max_ns, MAX),
	FIELD(function, untimed, SUM),
	RANGE(function, total, times.range),
	RANGE(function, self, self_range),
};

static const struct field bucket_fields[] = {
	FIELD(bucket_record, function, FUNCTION),
	FIELD(bucket_record, metric, METRIC),
	NAMED(bucket_record, lo, bucket.lo, KEY),
	NAMED(bucket_record, hi, bucket.hi, KEY),
	NAMED(bucket_record, count, bucket.count, SUM),
	NAMED(bucket_record, sum, bucket.sum, SUM),
};

static const struct field skipped_fields[] = {
	FIELD(skipped, name, TEXT),
	FIELD(skipped, module, TEXT),
	FIELD(skipped, reason, TEXT),
	FIELD(skipped, always, KEY),
};

static const struct field unmatched_fields[] = {
	FIELD(unmatched, text, TEXT),
	FIELD(unmatched, waiting, KEY),
	FIELD(unmatched, reason, TEXT),
};

/* No record refers to a recording, and the default one has no id, so id is a plain field. */
static const struct field recording_fields[] = {
	FIELD(recording, id, KEY),
	FIELD(recording, pid, KEY),
	FIELD(recording, name, TEXT),
	FIELD(recording, running, KEY),
	FIELD(recording, functions, KEY),
	FIELD(recording, rules, KEY),
	FIELD(recording, calls, KEY),
	FIELD(recording, lost, KEY),
	FIELD(recording, overhead_ns, KEY),
	FIELD(recording, elapsed_ns, KEY),
};

static const struct field node_fields[] = {
	FIELD(node, parent, NODE),
	FIELD(node, function, FUNCTION),
	FIELD(node, name, TEXT),
	FIELD(node, deferred, KEY),
	FIELD(node, origin, NODE),
	FIELD(node, callback, TEXT),
	FIELD(node, context, TEXT),
	TIME(node, calls),
	SPLIT(node),
	TIME(node, overhead_ns),
	RANGE(node, total, times.range),
};

static const struct field counter_fields[] = {
	FIELD(counter, name, TEXT),
	FIELD(counter, kind, TEXT),
	FIELD(counter, unit, TEXT),
	FIELD(counter, help, TEXT),
};

/* value is KEY because it depends on the counter's kind: profile_add_site() combines it. */
static const struct field site_fields[] = {
	FIELD(site, counter, COUNTER),
	FIELD(site, node, NODE),
	FIELD(site, at, TEXT),
	FIELD(site, module, TEXT),
	FIELD(site, size, KEY),
	NAMED(site, build_id, build, TEXT),
	FIELD(site, events, SUM),
	FIELD(site, value, KEY),
	FIELD(site, peak, LEVEL),
	FIELD(site, total, SUM),
	FIELD(site, live, LEVEL),
	FIELD(site, largest, MAX),
	FIELD(site, oldest_ns, MAX),
	FIELD(site, via, TEXT),
	FIELD(site, kept_by, TEXT),
};

static const struct field task_fields[] = {
	FIELD(task, pid, KEY),
	FIELD(task, name, TEXT),
	FIELD(task, exited, SUM),
	FIELD(task, calls, SUM),
	FIELD(task, cpu_ns, SUM),
	FIELD(task, sleep_ns, SUM),
	FIELD(task, wait_ns, SUM),
	FIELD(task, irq_ns, SUM),
	FIELD(task, overhead_ns, SUM),
	FIELD(task, max_depth, MAX),
	FIELD(task, max_stack_bytes, MAX),
	FIELD(task, overflows, SUM),
	FIELD(task, unwinds, SUM),
};

static const struct field inflight_fields[] = {
	FIELD(inflight, pid, KEY),
	FIELD(inflight, name, TEXT),
	FIELD(inflight, depth, KEY),
	FIELD(inflight, function, FUNCTION),
	FIELD(inflight, node, NODE),
	FIELD(inflight, state, TEXT),
	FIELD(inflight, elapsed_ns, KEY),
};

static const struct field slow_fields[] = {
	FIELD(slow_call, pid, KEY),
	FIELD(slow_call, name, TEXT),
	FIELD(slow_call, cpu, KEY),
	FIELD(slow_call, time_ns, KEY),
	FIELD(slow_call, function, FUNCTION),
	FIELD(slow_call, node, NODE),
	FIELD(slow_call, wall_ns, KEY),
	FIELD(slow_call, elapsed_ns, KEY),
	FIELD(slow_call, submitter, KEY),
	FIELD(slow_call, delay_ns, KEY),
	SPLIT(slow_call),
	FIELD(slow_call, woken, WAIT),
	FIELD(slow_call, woken_ns, KEY),
};

#define TRACED(key, type) NAMED(trace, key, call.key, type)
#define TRACED_TIME(key) NAMED(trace, key, call.times.key, KEY)
#define RESULT(record) NAMED(record, result, result.text, TEXT), NAMED(record, errno, result.error, KEY)
#define EVENT_PLACE FIELD(event, trace, TRACE), FIELD(event, node, NODE)
#define EVENT_TIMES							\
	FIELD(event, total_ns, KEY), FIELD(event, sleep_ns, KEY),	\
	FIELD(event, wait_ns, KEY), FIELD(event, irq_ns, KEY)

static const struct field trace_fields[] = {
	TRACED(pid, KEY),
	TRACED(name, TEXT),
	TRACED(cpu, KEY),
	TRACED(time_ns, KEY),
	TRACED(function, FUNCTION),
	TRACED(node, NODE),
	TRACED(wall_ns, KEY),
	TRACED(elapsed_ns, KEY),
	TRACED(submitter, KEY),
	TRACED(delay_ns, KEY),
	TRACED_TIME(self_ns),
	TRACED_TIME(total_ns),
	TRACED_TIME(sleep_ns),
	TRACED_TIME(wait_ns),
	TRACED_TIME(hardirq_ns),
	TRACED_TIME(softirq_ns),
	TRACED_TIME(nmi_ns),
	RESULT(trace),
	FIELD(trace, summed, KEY),
	FIELD(trace, omitted, KEY),
	TRACED(woken, WAIT),
	TRACED(woken_ns, KEY),
	NAMED(trace, sleeps, nr_sleeps, KEY),
};

static const struct field call_fields[] = {
	EVENT_PLACE,
	FIELD(event, depth, KEY),
	FIELD(event, start_ns, KEY),
	EVENT_TIMES,
	RESULT(event),
};

static const struct field interrupt_fields[] = {
	EVENT_PLACE,
	FIELD(event, depth, KEY),
	FIELD(event, start_ns, KEY),
	NAMED(event, wall_ns, irq_ns, KEY),
	FIELD(event, kind, TEXT),
};

static const struct field summed_fields[] = {
	EVENT_PLACE,
	FIELD(event, calls, KEY),
	EVENT_TIMES,
};

static const struct field sleep_fields[] = {
	FIELD(sleep, trace, TRACE),
	FIELD(sleep, wait, WAIT),
	FIELD(sleep, start_ns, KEY),
	FIELD(sleep, sleep_ns, KEY),
	FIELD(sleep, waker_pid, KEY),
};

#define PARTY(party, task_key, node_key) \
	NAMED(wait, task_key, party.task, TEXT), NAMED(wait, node_key, party.node, NODE)

/* The record "lock_wait" has these too. It uses few of them, and the others read as empty. */
static const struct field wait_fields[] = {
	PARTY(sleeper, name, node),
	FIELD(wait, count, SUM),
	FIELD(wait, sleep_ns, SUM),
	FIELD(wait, wall_ns, SUM),
	FIELD(wait, blind, SUM),
	PARTY(waker, waker, waker_node),
	FIELD(wait, by_interrupt, KEY),
	FIELD(wait, handler, TEXT),
	FIELD(wait, handler_module, TEXT),
	FIELD(wait, lock, TEXT),
	FIELD(wait, lock_module, TEXT),
	FIELD(wait, kind, TEXT),
	PARTY(holder, holder, holder_node),
};

static const struct field wait_cause_fields[] = {
	FIELD(wait_cause, wait, WAIT),
	FIELD(wait_cause, cause, WAIT),
	FIELD(wait_cause, count, SUM),
	FIELD(wait_cause, sleep_ns, SUM),
};

static const struct field error_fields[] = {
	FIELD(error, node, NODE),
	NAMED(error, errno, number, KEY),
	FIELD(error, count, SUM),
	FIELD(error, from, ERROR),
	FIELD(error, at_once, KEY),
	FIELD(error, guessed, MAX),
};

#define FIGURE(key, type) NAMED(split, key, figures.key, type)
#define FIGURE_TIME(key) NAMED(split, key, figures.times.key, SUM)

static const struct field split_fields[] = {
	FIELD(split, function, FUNCTION),
	FIELD(split, key, TEXT),
	FIELD(split, kind, TEXT),
	FIELD(split, value, TEXT),
	FIELD(split, symbol, TEXT),
	NAMED(split, enum, enum_id, KEY),
	FIELD(split, by_result, KEY),
	FIGURE_TIME(calls),
	FIGURE_TIME(self_ns),
	FIGURE_TIME(total_ns),
	FIGURE_TIME(sleep_ns),
	FIGURE_TIME(wait_ns),
	FIGURE_TIME(hardirq_ns),
	FIGURE_TIME(softirq_ns),
	FIGURE_TIME(nmi_ns),
	FIGURE_TIME(overhead_ns),
	FIGURE(min_total_ns, MIN),
	FIGURE(max_total_ns, MAX),
	FIGURE(min_self_ns, MIN),
	FIGURE(max_self_ns, MAX),
	FIGURE(min_ns, MIN),
	FIGURE(max_ns, MAX),
};

static const struct field split_bucket_fields[] = {
	FIELD(split_bucket_record, split, SPLIT),
	NAMED(split_bucket_record, lo, bucket.lo, KEY),
	NAMED(split_bucket_record, hi, bucket.hi, KEY),
	NAMED(split_bucket_record, count, bucket.count, SUM),
};

static const struct field split_node_fields[] = {
	FIELD(split_node, split, SPLIT),
	FIELD(split_node, node, NODE),
	TIME(split_node, calls),
	SPLIT(split_node),
	TIME(split_node, overhead_ns),
};

#define SCHEMA(name, record, has_id) \
	{ #name, name##_fields, ARRAY_SIZE(name##_fields), sizeof(struct record), has_id }

const struct schema schemas[RECORD_TYPES] = {
	[RECORD_NODE] = SCHEMA(node, node, true),
	[RECORD_BUCKET] = SCHEMA(bucket, bucket_record, false),
	[RECORD_FUNCTION] = SCHEMA(function, function, true),
	[RECORD_SITE] = SCHEMA(site, site, false),
	[RECORD_SYSTEM] = SCHEMA(system, system, false),
	[RECORD_SETTING] = SCHEMA(setting, setting, false),
	[RECORD_RULE] = SCHEMA(rule, rule, false),
	[RECORD_BUILD] = SCHEMA(build, build, false),
	[RECORD_METRIC] = SCHEMA(metric, metric, true),
	[RECORD_CPU] = SCHEMA(cpu, cpu_record, false),
	[RECORD_SKIPPED] = SCHEMA(skipped, skipped, false),
	[RECORD_UNMATCHED] = SCHEMA(unmatched, unmatched, false),
	[RECORD_RECORDING] = SCHEMA(recording, recording, false),
	[RECORD_COUNTER] = SCHEMA(counter, counter, true),
	[RECORD_TASK] = SCHEMA(task, task, false),
	[RECORD_INFLIGHT] = SCHEMA(inflight, inflight, false),
	[RECORD_SLOW] = SCHEMA(slow, slow_call, false),
	[RECORD_TRACE] = SCHEMA(trace, trace, true),
	[RECORD_CALL] = SCHEMA(call, event, false),
	[RECORD_INTERRUPT] = SCHEMA(interrupt, event, false),
	[RECORD_SUMMED] = SCHEMA(summed, event, false),
	[RECORD_SLEEP] = SCHEMA(sleep, sleep, false),
	[RECORD_WAIT] = SCHEMA(wait, wait, true),
	[RECORD_LOCK_WAIT] = { "lock_wait", wait_fields, ARRAY_SIZE(wait_fields), sizeof(struct wait) },
	[RECORD_WAIT_CAUSE] = SCHEMA(wait_cause, wait_cause, false),
	[RECORD_ERROR] = SCHEMA(error, error, true),
	[RECORD_SPLIT] = SCHEMA(split, split, true),
	[RECORD_SPLIT_BUCKET] = SCHEMA(split_bucket, split_bucket_record, false),
	[RECORD_SPLIT_NODE] = SCHEMA(split_node, split_node, false),
};

void *record_copy(struct profile *profile, enum record_type type, const void *record)
{
	char *copy = arena_alloc(&profile->arena, schemas[type].size);
	const char *text;

	schema_for_each(field, type) {
		switch (field->type) {
		case FIELD_TEXT:
			text = field_at(const char *, record, field);
			field_at(const char *, copy, field) =
				text && *text ? arena_strdup(&profile->arena, text) : "";
			break;
		case FIELD_FUNCTION ... FIELD_METRIC:
			memcpy(copy + field->offset, (char *)record + field->offset,
			       sizeof(void *));
			break;
		case FIELD_SIGNED:
			copy[field->sign_offset] = ((char *)record)[field->sign_offset];
			field_at(u64, copy, field) = field_at(u64, record, field);
			break;
		default:
			field_at(u64, copy, field) = field_at(u64, record, field);
		}
	}
	return copy;
}

void record_add(enum record_type type, void *sum, const void *record)
{
	schema_for_each(field, type) {
		u64 *number, other;

		if (field->type < FIELD_SUM || field->type > FIELD_MIN)
			continue;
		number = &field_at(u64, sum, field);
		other = field_at(u64, record, field);
		if (field->type == FIELD_MAX)
			*number = max_u64(*number, other);
		else if (field->type == FIELD_MIN)
			*number = min_u64(*number, other);
		else
			*number = sat_add(*number, other);
	}
}

void record_subtract(enum record_type type, void *record, const void *before)
{
	schema_for_each(field, type) {
		if (field->type == FIELD_SUM)
			field_at(u64, record, field) = sat_sub(field_at(u64, record, field),
							       field_at(u64, before, field));
	}
}
