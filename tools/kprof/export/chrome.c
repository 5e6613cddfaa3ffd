// SPDX-License-Identifier: GPL-2.0
/*
 * The traces in the Trace Event Format, which Perfetto and Chrome read: a
 * complete ("X") event for each call and interrupt, on a track for each task.
 */
#include "export/formats.h"
#include "export/names.h"
#include "lib/errnos.h"
#include "lib/json.h"
#include "lib/map.h"
#include "model/handovers.h"
#include "model/summary.h"
#include "model/traces.h"
#include "model/waits.h"

/* The kernel's PID_MAX_LIMIT. Tracks that are no process get ids from here on. */
#define FIRST_FREE_ID (4 << 20)

/* @id serves as both pid and tid. @free_ns is the end of the last trace on it. */
struct track {
	u64 id, free_ns;
	const char *name;
};

/* Where a trace has been put. */
struct place {
	const struct track *track;
	u64 start_ns;
};

/*
 * @track_of finds a track in @tracks, whose memory is in @arena. @places is by a trace's index.
 * @flows is the last id of an arrow. Those of deferred work have their traces' ids.
 */
struct timeline {
	const struct profile *profile;
	struct json json;
	VEC(struct track *) tracks;
	struct place *places;
	struct map track_of;
	struct arena arena;
	u64 flows;
};

/* @number is the pid of a process. Any other track is known by that and its @context. */
static struct track *find_track(struct timeline *timeline, bool is_process, u64 number,
				const char *context)
{
	void **slot = map_slot_text(&timeline->track_of, number, context, is_process ? "" : "cpu");
	struct track *track = *slot;

	if (!track) {
		track = arena_alloc(&timeline->arena, sizeof(*track));
		track->id = is_process ? number : FIRST_FREE_ID + timeline->tracks.count;
		vec_push(&timeline->tracks, track);
		*slot = track;
	}
	return track;
}

/*
 * Calls on one track must nest. So each CPU's idle task, which all have pid 0,
 * and each kind of interrupt on each CPU, has a track of its own.
 */
static struct track *track_of(struct timeline *timeline, const struct slow_call *call)
{
	const struct node *root = call->node;
	struct track *track;
	const char *context;
	bool is_process;

	while (root->parent)
		root = root->parent;
	context = root->function ? "" : root->deferred ? root->context : root->name;
	/* Task work can run inside another traced call of its task. */
	if (root->deferred && root->child && streq(node_label(root->child), "[task_work]"))
		context = "[task_work]";
	is_process = !*context && call->pid;
	track = find_track(timeline, is_process, is_process ? call->pid : call->cpu, context);
	/* A task's last name wins, which is the one after an exec. */
	track->name = *context ? arena_printf(&timeline->arena, "%s on CPU %llu", context, call->cpu) :
				 call->name;
	return track;
}

static void put_text(struct json *json, const char *key, const char *text)
{
	char *plain = name_as_text(text);

	json_string(json, key, plain);
	free(plain);
}

/* The format counts microseconds. */
static struct numeral microseconds(u64 ns)
{
	return numeral_printf("%llu.%03llu", ns / 1000, ns % 1000);
}

/*
 * Readers in JavaScript add "ts" and "dur" as doubles, and drop an event that then ends
 * after its caller by a rounding error. So give the "dur" whose sum is the true end.
 */
static void put_times(struct json *json, u64 start_ns, u64 length_ns)
{
	double start = start_ns / 1e3, end = sat_add(start_ns, length_ns) / 1e3;

	json_digits(json, "ts", microseconds(start_ns).text);
	if (start + length_ns / 1e3 == end)
		json_digits(json, "dur", microseconds(length_ns).text);
	else
		json_digits(json, "dur", numeral_printf("%.17g", end - start).text);
}

static void begin_event(struct json *json, const char *phase, const char *name,
			const struct track *track)
{
	json_object(json, NULL, JSON_INLINE);
	json_string(json, "ph", phase);
	put_text(json, "name", name);
	json_number(json, "pid", track->id);
	json_number(json, "tid", track->id);
}

static void put_arguments(struct json *json, const struct trace *trace, const struct span *span)
{
	static const char *const keys[KINDS] = { "total_ns", "sleep_ns", "wait_ns", "irq_ns" };

	json_object(json, "args", JSON_INLINE);
	for (enum time_kind kind = 0; kind < KINDS; kind++) {
		if (span->ns[kind])
			json_number(json, keys[kind], span->ns[kind]);
	}
	if (*span->result.text)
		put_text(json, "result", span->result.text);
	if (span->result.error)
		json_string(json, "errno", errno_name(span->result.error).text);
	if (!span->level) {
		put_text(json, "task", trace->call.name);
		json_number(json, "cpu", trace->call.cpu);
		if (trace->call.delay_ns) {
			json_number(json, "submitter", trace->call.submitter);
			json_number(json, "delay_ns", trace->call.delay_ns);
		}
		json_number(json, "summed_calls", trace->summed);
		json_number(json, "omitted_calls", trace->omitted);
	}
	json_end(json);
}

static void begin_wakeup_event(struct json *json, const char *phase, const char *name,
			       const struct track *track, u64 ns)
{
	begin_event(json, phase, name, track);
	json_string(json, "cat", "wakeup");
	json_digits(json, "ts", microseconds(ns).text);
}

/*
 * An arrow must start in a slice, and the waker's own calls are in no trace. So it gets one of a
 * nanosecond. That is a "B" and an "E" event, since each "X" is a call or an interrupt.
 */
static void put_wakeup(struct timeline *timeline, const struct sleep *sleep, const struct track *woken,
		       u64 ns)
{
	const struct wait *wait = sleep->wait;
	struct track *track = find_track(timeline, sleep->waker_pid, sleep->waker_pid ?: U64_MAX,
					 sleep->waker_pid ? "" : wait->waker.task);
	const char *name = wait->waker.node ? node_label(wait->waker.node) : wait->handler;
	struct json *json = &timeline->json;

	track->name = track->name ?: wait->waker.task;
	name = arena_printf(&timeline->arena, "wake-up%s%s", *name ? " from " : "", name);
	begin_wakeup_event(json, "B", name, track, ns);
	json_object(json, "args", JSON_INLINE);
	json_number(json, "sleep_ns", sleep->sleep_ns);
	wait_put_json(json, wait);
	json_end(json);
	json_end(json);
	begin_wakeup_event(json, "s", "wake-up", track, ns);
	json_number(json, "id", ++timeline->flows);
	json_end(json);
	begin_wakeup_event(json, "E", name, track, sat_add(ns, 1));
	json_end(json);
	begin_wakeup_event(json, "f", "wake-up", woken, ns);
	json_number(json, "id", timeline->flows);
	/* It ends in the slice that is open then, and not in the next one. */
	json_string(json, "bp", "e");
	json_end(json);
}

/* Only a trace's end is on the machine's clock. The rest is placed by times without the hooks' cost. */
static void put_trace(struct timeline *timeline, const struct trace *trace)
{
	u64 end_ns = sat_sub(trace->call.time_ns, timeline->profile->system.start_ns);
	struct track *track = track_of(timeline, &trace->call);
	struct spans spans = trace_spans(trace);
	u64 start_ns = max_u64(sat_sub(end_ns, spans.at[0].length_ns), track->free_ns);
	struct json *json = &timeline->json;
	struct sleep *sleep;

	timeline->places[trace->index] = (struct place){ track, start_ns };
	track->free_ns = sat_add(start_ns, spans.at[0].length_ns);
	for (const struct span *span = spans.at; span < spans.at + spans.count; span++) {
		begin_event(json, "X", span->name, track);
		put_text(json, "cat", span->node ? module_name(span->node->function->module) : "interrupt");
		put_times(json, sat_add(start_ns, span->start_ns), span->length_ns);
		put_arguments(json, trace, span);
		json_end(json);
	}
	vec_for_each(sleep, &trace->sleeps)
		put_wakeup(timeline, sleep, track,
			   sat_add(start_ns, min_u64(sat_add(sleep->start_ns, sleep->sleep_ns),
						     sat_sub(spans.at[0].length_ns, 1))));
	free(spans.at);
}

static void put_arrow_end(struct json *json, const char *phase, u64 id, const struct track *track,
			  u64 ns)
{
	begin_event(json, phase, "deferred", track);
	json_string(json, "cat", "deferred");
	json_number(json, "id", id);
	json_digits(json, "ts", numeral_printf("%llu.%03llu", ns / 1000, ns % 1000).text);
	/* This binds the arrow to the call that is running then, and not to the next. */
	json_string(json, "bp", "e");
	json_end(json);
}

/* A flow from the call that deferred @work to its start, if the submitter has a trace too. */
static void put_handover(struct timeline *timeline, const struct trace *work)
{
	struct handover handover = trace_handover(timeline->profile, work);
	const struct place *from, *to = &timeline->places[work->index];
	u64 left_ns;

	if (!handover.from)
		return;
	/* A trace is placed by its end and drawn without the hooks' cost, so its calls can seem late. */
	from = &timeline->places[handover.from->index];
	left_ns = max_u64(min_u64(sat_add(from->start_ns, handover.at_ns), to->start_ns), from->start_ns);
	put_arrow_end(&timeline->json, "s", ++timeline->flows, from->track, left_ns);
	put_arrow_end(&timeline->json, "f", timeline->flows, to->track, max_u64(to->start_ns, left_ns));
}

static void put_track_name(struct json *json, const char *key, const struct track *track)
{
	begin_event(json, "M", key, track);
	json_object(json, "args", JSON_INLINE);
	put_text(json, "name", track->name);
	json_end(json);
	json_end(json);
}

static void put_metadata(struct json *json, const struct profile *profile)
{
	struct metric *metric;

	json_string(json, "displayTimeUnit", "ns");
	json_object(json, "otherData", JSON_INLINE);
	put_text(json, "release", profile->system.release);
	put_text(json, "host", profile->system.host);
	vec_for_each(metric, &profile->metrics) {
		if ((metric_is_loss(metric) && metric->value) || starts_with(metric->flat_name, "traces_"))
			json_number(json, metric->flat_name, metric->value);
	}
	json_end(json);
}

void write_chrome(FILE *out, struct profile *profile, const struct export_options *options)
{
	struct timeline timeline = { profile, { out } };
	u64 dropped = profile_number(profile, "traces_dropped"), summed = 0;
	struct json *json = &timeline.json;
	struct traces traces = profile_traces(profile);
	const struct trace *trace;
	struct track *track;

	timeline.flows = traces.count;
	traces_sort_by_time(&traces);
	json_object(json, NULL, JSON_LINES);
	json_array(json, "traceEvents", JSON_LINES);
	timeline.places = xcalloc(traces.count, sizeof(*timeline.places));
	vec_for_each(trace, &traces) {
		put_trace(&timeline, trace);
		summed = sat_add(summed, trace->summed);
	}
	vec_for_each(trace, &traces)
		put_handover(&timeline, trace);
	vec_for_each(track, &timeline.tracks) {
		put_track_name(json, "process_name", track);
		put_track_name(json, "thread_name", track);
	}
	json_end(json);
	put_metadata(json, profile);
	json_end(json);

	if (dropped)
		note("the timeline has the %zu traces that were kept; %llu shorter ones gave way to them",
		     traces.count, dropped);
	if (summed)
		note("%llu short callees were only summed up, so the timeline shows their time as their callers'",
		     summed);
	free(traces.at);
	free(timeline.places);
	free(timeline.tracks.at);
	map_free(&timeline.track_of);
	arena_free(&timeline.arena);
}
