// SPDX-License-Identifier: GPL-2.0
#include "export/html_traces.h"

#include "export/names.h"
#include "lib/errnos.h"
#include "lib/map.h"
#include "model/handovers.h"
#include "model/traces.h"
#include "model/waits.h"

/* The slowest traces get their spans until the page has this many, which take some 6 MB. */
#define MAX_SPANS 200000

/* Each name and result is written once. @place_of maps it to its place in @list, plus 1. */
struct texts {
	VEC(char *) list;
	struct map place_of;
};

static void put_text(struct json *json, struct texts *texts, const char *text, const char *more)
{
	void **slot = map_slot_text(&texts->place_of, 0, text, more);

	if (!*slot) {
		char *plain = name_as_text(text);

		vec_push(&texts->list, xasprintf("%s%s%s", plain, *more ? " " : "", more));
		*slot = (void *)texts->list.count;
		free(plain);
	}
	json_number(json, NULL, (size_t)*slot - 1);
}

/* One flat array, with the numbers of each span in the order of SPAN_FIELDS in timeline.js. */
static void put_spans(struct json *json, struct texts *texts, const struct trace *trace)
{
	struct spans spans = trace_spans(trace);

	json_array(json, "spans", JSON_INLINE);
	for (const struct span *span = spans.at; span < spans.at + spans.count; span++) {
		put_text(json, texts, span->full_name, "");
		put_text(json, texts, span->result.text,
			 span->result.error ? errno_name(span->result.error).text : "");
		json_number(json, NULL, !!span->result.error);
		json_number(json, NULL, span->level);
		json_number(json, NULL, span->start_ns);
		json_number(json, NULL, span->length_ns);
		for (enum time_kind kind = 0; kind < KINDS; kind++)
			json_number(json, NULL, span->ns[kind]);
	}
	json_end(json);
	free(spans.at);
}

static void put_handover(struct json *json, const struct profile *profile, const struct trace *work)
{
	struct handover handover = trace_handover(profile, work);

	json_object(json, "handover", JSON_INLINE);
	json_number(json, "submitter", work->call.submitter);
	json_number(json, "delay_ns", work->call.delay_ns);
	if (handover.from) {
		json_number(json, "from", handover.from->index);
		json_number(json, "at_ns", handover.at_ns);
	}
	json_end(json);
}

static void put_name_of(struct json *json, const char *key, const char *text)
{
	char *plain = name_as_text(text);

	json_string(json, key, plain);
	free(plain);
}

void html_put_waker(struct json *json, const struct wait *wait)
{
	char *waker = wait_describe_waker(wait);

	put_name_of(json, "waker", waker);
	free(waker);
}

static void put_wakeups(struct json *json, const struct trace *trace)
{
	struct sleep *sleep;

	json_number(json, "sleeps", trace->nr_sleeps);
	json_array(json, "wakeups", JSON_INLINE);
	vec_for_each(sleep, &trace->sleeps) {
		json_object(json, NULL, JSON_INLINE);
		json_number(json, "start_ns", sleep->start_ns);
		json_number(json, "sleep_ns", sleep->sleep_ns);
		html_put_waker(json, sleep->wait);
		put_name_of(json, "lock", sleep->wait->lock);
		if (sleep->wait->waker.node)
			json_number(json, "path", sleep->wait->waker.node->index);
		json_end(json);
	}
	json_end(json);
}

/* Returns, for the caller to free, whether each trace's spans fit into the page, by index. */
static bool *choose(const struct profile *profile)
{
	bool *fits = xcalloc(profile->traces.count, sizeof(*fits));
	struct traces traces = profile_traces(profile);
	const struct trace *trace;
	size_t spans = 0;

	traces_sort_by_length(&traces);
	vec_for_each(trace, &traces) {
		fits[trace->index] = spans + trace->events.count < MAX_SPANS;
		spans += fits[trace->index] ? trace->events.count + 1 : 0;
	}
	free(traces.at);
	return fits;
}

void html_put_traces(struct json *json, const struct profile *profile)
{
	bool *fits = choose(profile);
	struct texts texts = {};
	struct trace *trace;
	char *text;

	json_array(json, "traces", JSON_INLINE);
	vec_for_each(trace, &profile->traces) {
		json_object(json, NULL, JSON_INLINE);
		json_number(json, "summed", trace->summed);
		json_number(json, "omitted", trace->omitted);
		if (trace->call.delay_ns)
			put_handover(json, profile, trace);
		put_wakeups(json, trace);
		if (fits[trace->index])
			put_spans(json, &texts, trace);
		json_end(json);
	}
	json_end(json);
	json_array(json, "trace_texts", JSON_INLINE);
	vec_for_each(text, &texts.list) {
		json_string(json, NULL, text);
		free(text);
	}
	json_end(json);
	free(texts.list.at);
	map_free(&texts.place_of);
	free(fits);
}
