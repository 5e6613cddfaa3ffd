// SPDX-License-Identifier: GPL-2.0
#include "lib/map.h"
#include "lib/numeral.h"
#include "model/traces.h"

const char *kind_name(enum time_kind kind)
{
	static const char *const names[KINDS] = { "cpu", "sleep", "wait", "irq" };

	return names[kind];
}

void kinds_of_times(u64 ns[KINDS], const struct times *times)
{
	ns[KIND_CPU] = times->total_ns;
	ns[KIND_SLEEP] = times->sleep_ns;
	ns[KIND_WAIT] = times->wait_ns;
	ns[KIND_IRQ] = times_irq_ns(times);
}

u64 kinds_wall_ns(const u64 ns[KINDS])
{
	return sat_add(sat_add(ns[KIND_CPU], ns[KIND_SLEEP]), sat_add(ns[KIND_WAIT], ns[KIND_IRQ]));
}

static void add_event_times(u64 ns[KINDS], const struct event *event)
{
	ns[KIND_CPU] = sat_add(ns[KIND_CPU], event->total_ns);
	ns[KIND_SLEEP] = sat_add(ns[KIND_SLEEP], event->sleep_ns);
	ns[KIND_WAIT] = sat_add(ns[KIND_WAIT], event->wait_ns);
	ns[KIND_IRQ] = sat_add(ns[KIND_IRQ], event->irq_ns);
}

static struct span span_of_call(const struct node *node, struct result result)
{
	return (struct span){ .node = node, .name = node_label(node), .full_name = node_full_label(node),
			      .result = result, .size = 1 };
}

static struct span span_of_event(const struct event *event)
{
	struct span span = span_of_call(event->node, event->result);

	if (event->type == EVENT_INTERRUPT) {
		span.node = NULL;
		span.name = streq(event->kind, "softirq") ? "[softirq]" : "[hardirq]";
		span.full_name = span.name;
	}
	span.event = event;
	span.start_ns = event->start_ns;
	add_event_times(span.ns, event);
	return span;
}

/* Whether @inner, which ended just before the call @outer or one of its callees, lies in it. */
static bool lies_in(const struct event *inner, const struct event *outer)
{
	const struct node *node = inner->node;

	if (outer->type != EVENT_CALL || inner->depth <= outer->depth)
		return false;
	/* A call whose exit was lost has no event, so depths alone would not tell. */
	while (node->depth > outer->node->depth)
		node = node->parent;
	return node == outer->node;
}

/* The spans in the order in which they ended, with their sizes. */
static struct spans spans_by_end(const struct trace *trace)
{
	struct span span = span_of_call(trace->call.node, trace->result);
	struct spans spans = {};
	struct event *event;

	vec_for_each(event, &trace->events) {
		struct span next;

		if (event->type == EVENT_SUMMED)
			continue;
		next = span_of_event(event);
		while (next.size <= spans.count && lies_in(spans.at[spans.count - next.size].event, event))
			next.size += spans.at[spans.count - next.size].size;
		vec_push(&spans, next);
	}
	kinds_of_times(span.ns, &trace->call.times);
	span.size = spans.count + 1;
	vec_push(&spans, span);
	return spans;
}

/* Copies the span @from and those inside it, which stand before it, to @to and after it. */
static void put_in_order(const struct span *from, struct span *to, u32 level)
{
	*to = *from;
	to->level = level;
	for (u32 done = 1; done < from->size; done += (from - done)->size)
		put_in_order(from - done, to + from->size - done - (from - done)->size + 1, level + 1);
}

/* Makes the spans inside @outer nest, by moving them if that is enough, and else by cutting them. */
static void fit_inside(struct span *outer)
{
	u64 free_ns = outer->start_ns, end_ns = outer->start_ns + outer->length_ns, needed_ns = 0;
	struct span *span;

	for (span = outer + 1; span < outer + outer->size; span += span->size)
		needed_ns = sat_add(needed_ns, kinds_wall_ns(span->ns));
	for (span = outer + 1; span < outer + outer->size; span += span->size) {
		span->start_ns = max_u64(min_u64(span->start_ns, sat_sub(end_ns, needed_ns)), free_ns);
		span->length_ns = min_u64(kinds_wall_ns(span->ns), end_ns - span->start_ns);
		needed_ns = sat_sub(needed_ns, kinds_wall_ns(span->ns));
		free_ns = span->start_ns + span->length_ns;
	}
}

struct spans trace_spans(const struct trace *trace)
{
	struct spans ended = spans_by_end(trace);
	struct spans spans = { xcalloc(ended.count, sizeof(*spans.at)), ended.count, ended.count };

	put_in_order(&ended.at[ended.count - 1], spans.at, 0);
	free(ended.at);
	spans.at[0].length_ns = kinds_wall_ns(spans.at[0].ns);
	for (size_t i = 0; i < spans.count; i++)
		fit_inside(&spans.at[i]);
	return spans;
}

/* Finds or adds the callee of @node. @places maps a node's index to its place, which is never 0. */
static u32 place_of(struct callees *callees, struct map *places, const struct node *node)
{
	size_t place = (size_t)map_get(places, node->index);
	struct callee callee = { node };

	if (place || node->depth <= callees->at[0].node->depth)
		return place;
	callee.parent = place_of(callees, places, node->parent);
	*map_slot(places, node->index) = (void *)callees->count;
	vec_push(callees, callee);
	return callees->count - 1;
}

struct callees trace_callees(const struct trace *trace)
{
	struct callee top = { trace->call.node, .calls = 1 };
	struct callees callees = {};
	struct map places = {};
	struct event *event;

	kinds_of_times(top.ns, &trace->call.times);
	vec_push(&callees, top);
	vec_for_each(event, &trace->events) {
		u32 place;

		/* The calls that an interrupt hit have its time. */
		if (event->type == EVENT_INTERRUPT)
			continue;
		place = place_of(&callees, &places, event->node);
		callees.at[place].calls = sat_add(callees.at[place].calls, event->calls);
		add_event_times(callees.at[place].ns, event);
	}
	map_free(&places);

	/* Until the loop reaches a callee, its own_ns holds the sum of its callees' times. */
	for (size_t i = callees.count; i--;) {
		struct callee *callee = &callees.at[i], *parent = &callees.at[callee->parent];

		for (enum time_kind kind = 0; kind < KINDS; kind++) {
			/* A path whose own calls were omitted took at least what its callees did. */
			if (!callee->calls)
				callee->ns[kind] = callee->own_ns[kind];
			callee->own_ns[kind] = sat_sub(callee->ns[kind], callee->own_ns[kind]);
			if (i)
				parent->own_ns[kind] = sat_add(parent->own_ns[kind], callee->ns[kind]);
		}
	}
	return callees;
}

static int earliest_first(const void *a, const void *b)
{
	const struct trace *x = *(struct trace **)a, *y = *(struct trace **)b;

	return compare_u64(x->call.time_ns, y->call.time_ns) ?: compare_u64(x->index, y->index);
}

static int slowest_first(const void *a, const void *b)
{
	const struct trace *x = *(struct trace **)a, *y = *(struct trace **)b;

	return compare_u64(y->call.wall_ns, x->call.wall_ns) ?: earliest_first(a, b);
}

void traces_sort_by_time(struct traces *traces)
{
	vec_sort(traces, earliest_first);
}

void traces_sort_by_length(struct traces *traces)
{
	vec_sort(traces, slowest_first);
}

struct traces profile_traces(const struct profile *profile)
{
	struct traces traces = {};
	struct trace *trace;

	vec_for_each(trace, &profile->traces)
		vec_push(&traces, trace);
	return traces;
}

static void **call_slot(struct map *map, const struct slow_call *call)
{
	return map_slot_text(map, call->time_ns, format_number(call->pid).text,
			     numeral_printf("%llu %u", call->wall_ns, call->node->index).text);
}

struct kept_calls profile_kept_calls(const struct profile *profile)
{
	struct kept_calls kept = {};
	struct slow_call *call;
	struct map traced = {};
	struct trace *trace;

	vec_for_each(trace, &profile->traces) {
		*call_slot(&traced, &trace->call) = trace;
		vec_push(&kept, ((struct kept_call){ &trace->call, trace }));
	}
	vec_for_each(call, &profile->slow_calls) {
		if (!call->node || !*call_slot(&traced, call))
			vec_push(&kept, ((struct kept_call){ call }));
	}
	map_free(&traced);
	return kept;
}

bool profile_is_tracing(const struct profile *profile)
{
	struct rule *rule;

	vec_for_each(rule, &profile->rules) {
		if (streq(rule->list, "trace"))
			return true;
	}
	return profile->traces.count;
}

const char *result_digits(const struct result *result)
{
	const char *digits = result->text + (*result->text == '-');
	size_t length = strspn(digits, "0123456789");

	if (streq(result->text, "NULL"))
		return "0";
	return length && !digits[length] && (length == 1 || *digits != '0') ? result->text : "";
}
