// SPDX-License-Identifier: GPL-2.0
#include "export/html_data.h"

#include "export/html_traces.h"
#include "export/names.h"
#include "export/paths.h"
#include "lib/errnos.h"
#include "lib/json.h"
#include "model/deferred.h"
#include "model/inlining.h"
#include "model/ranges.h"
#include "model/errors.h"
#include "model/shortfall.h"
#include "model/slice.h"
#include "model/splits.h"
#include "model/summary.h"
#include "model/timing.h"
#include "model/traces.h"

/* Names go through name_as_text(), as those of struct frame have, so that they match. */
static void put_text(struct json *json, const char *key, const char *text)
{
	char *plain = name_as_text(text);

	json_string(json, key, plain);
	free(plain);
}

#define NUMBER(json, object, field) json_number(json, #field, (object)->field)
#define TEXT(json, object, field) put_text(json, #field, (object)->field)

/* Writes the profile's vector of pointers as a list of objects. */
#define LIST(json, key, vec, put_fields) do {			\
	json_array(json, key, JSON_INLINE);			\
	for (size_t i = 0; i < (vec)->count; i++) {		\
		json_object(json, NULL, JSON_INLINE);		\
		put_fields(json, (vec)->at[i]);			\
		json_end(json);					\
	}							\
	json_end(json);						\
} while (0)

static void put_buckets(struct json *json, const struct histogram *histogram)
{
	struct bucket bucket;

	json_array(json, "buckets", JSON_INLINE);
	vec_for_each(bucket, histogram) {
		json_array(json, NULL, JSON_INLINE);
		json_number(json, NULL, bucket.lo);
		json_number(json, NULL, bucket.hi);
		json_number(json, NULL, bucket.count);
		json_end(json);
	}
	json_end(json);
}

static void put_spread(struct json *json, const struct function *function)
{
	put_buckets(json, function->unknown & UNKNOWN_SPREAD ? &(struct histogram){} : &function->histogram);
}

static void put_times(struct json *json, const struct times *times)
{
	NUMBER(json, times, self_ns);
	NUMBER(json, times, total_ns);
	NUMBER(json, times, sleep_ns);
	NUMBER(json, times, wait_ns);
	json_number(json, "irq_ns", times_irq_ns(times));
}

static void put_range(struct json *json, const char *key, u64 ns, struct range range)
{
	json_array(json, key, JSON_INLINE);
	json_number(json, NULL, range_low(ns, range));
	json_number(json, NULL, range_high(ns, range));
	json_end(json);
}

static void put_percentiles(struct json *json, const struct function *function)
{
	if (function_lacks_samples(function))
		return;
	json_number(json, "p50_ns", function_percentile(function, 50));
	json_number(json, "p99_ns", function_percentile(function, 99));
	NUMBER(json, function, max_ns);
}

/* What is unknown is left out, and the page shows nothing there. */
static void put_function_times(struct json *json, const struct function *function)
{
	const struct times *times = &function->times;

	if (function_lacks_times(function))
		return;
	put_times(json, times);
	put_range(json, "total_range", times->total_ns, times->range);
	put_range(json, "self_range", times->self_ns, function->self_range);
	put_percentiles(json, function);
}

static void put_functions(struct json *json, const struct profile *profile)
{
	u64 noise_floor_ns = profile_number(profile, "noise_floor_ns");
	bool *on_tree = xcalloc(profile->functions.count, sizeof(*on_tree));
	const struct function *function;
	const struct node *node;

	vec_for_each(node, &profile->nodes) {
		if (node->function)
			on_tree[node->function->index] = true;
	}
	json_array(json, "functions", JSON_INLINE);
	vec_for_each(function, &profile->functions) {
		if (!function_has_figures(function) && !on_tree[function->index])
			continue;
		json_object(json, NULL, JSON_INLINE);
		put_text(json, "label", function->full_label);
		TEXT(json, function, module);
		NUMBER(json, function, partial);
		json_number(json, "noisy", function_is_noise(function, noise_floor_ns));
		NUMBER(json, &function->times, calls);
		json_number(json, "timed_calls", function_timed_calls(function));
		json_number(json, "estimated", function_is_estimated(function));
		if (function_is_inlined(function))
			TEXT(json, function, inlined_in);
		put_function_times(json, function);
		put_spread(json, function);
		json_end(json);
	}
	json_end(json);
	free(on_tree);
}

/* Most values are 0 on most paths, so they are listed as path, share, path, ... */
static void put_value(struct json *json, const struct paths *paths, const struct value *value)
{
	struct weight weight = paths_weight(paths, value);

	json_object(json, NULL, JSON_INLINE);
	TEXT(json, value, name);
	TEXT(json, value, unit);
	json_array(json, "pairs", JSON_INLINE);
	for (size_t i = 0; i < paths->list.count; i++) {
		if (weight.own[i]) {
			json_number(json, NULL, i);
			json_number(json, NULL, weight.own[i]);
		}
	}
	json_end(json);
	json_end(json);
	free(weight.own);
}

/* By label. The page may be shared, so it gets the short paths, which hide the user's own. */
static void put_sources(struct json *json, const struct paths *paths)
{
	struct frame frame;

	json_object(json, "sources", JSON_INLINE);
	vec_for_each(frame, &paths->frames) {
		char *place;

		if (!frame.source)
			continue;
		place = xasprintf("%s:%llu", frame.source->short_file, frame.source->line);
		put_text(json, frame.name, place);
		free(place);
	}
	json_end(json);
}

/* The nodes' own inclusive times. Where a call is still open, they are less than their parts. */
static void put_inclusive(struct json *json, const struct profile *profile)
{
	const struct node *node;

	json_object(json, "inclusive", JSON_INLINE);
	json_array(json, "total_ns", JSON_INLINE);
	vec_for_each(node, &profile->nodes)
		json_number(json, NULL, node->times.total_ns);
	json_end(json);
	json_array(json, "off_cpu_ns", JSON_INLINE);
	vec_for_each(node, &profile->nodes)
		json_number(json, NULL, sat_add(node->times.sleep_ns, node->times.wait_ns));
	json_end(json);
	json_end(json);
}

static void put_tree(struct json *json, struct profile *profile)
{
	/* The mark keeps a waker's frames out of its functions' callers and callees. */
	struct paths *paths = paths_new(profile, "by ");
	struct frame frame;
	struct path path;

	json_array(json, "frames", JSON_INLINE);
	vec_for_each(frame, &paths->frames)
		json_string(json, NULL, frame.name);
	json_end(json);

	put_sources(json, paths);
	json_object(json, "paths", JSON_INLINE);
	json_array(json, "parent", JSON_INLINE);
	vec_for_each(path, &paths->list) {
		if (path.parent == NO_PARENT)
			json_signed(json, NULL, 1, true);
		else
			json_number(json, NULL, path.parent);
	}
	json_end(json);
	json_array(json, "frame", JSON_INLINE);
	vec_for_each(path, &paths->list)
		json_number(json, NULL, path.frame);
	json_end(json);
	put_inclusive(json, profile);
	json_end(json);

	json_array(json, "values", JSON_INLINE);
	for (const struct value *value = value_list(profile); value->name; value++) {
		if (value->additive)
			put_value(json, paths, value);
	}
	json_end(json);
	paths_free(paths);
}

static void put_metric(struct json *json, const struct metric *metric)
{
	/* A string, since JavaScript's numbers have only 53 bits. */
	char *value = xasprintf("%s%llu", metric->negative ? "-" : "", metric->value);

	put_text(json, "name", metric->flat_name);
	TEXT(json, metric, kind);
	TEXT(json, metric, unit);
	TEXT(json, metric, weight);
	TEXT(json, metric, group);
	TEXT(json, metric, help);
	json_string(json, "value", value);
	json_number(json, "loss", metric_is_loss(metric) && metric->value);
	put_buckets(json, &metric->histogram);
	free(value);
}

static void put_task(struct json *json, const struct task *task)
{
	TEXT(json, task, name);
	NUMBER(json, task, pid);
	NUMBER(json, task, exited);
	NUMBER(json, task, calls);
	NUMBER(json, task, cpu_ns);
	NUMBER(json, task, sleep_ns);
	NUMBER(json, task, wait_ns);
	NUMBER(json, task, irq_ns);
	NUMBER(json, task, overhead_ns);
	NUMBER(json, task, max_depth);
	NUMBER(json, task, max_stack_bytes);
}

static void put_slow_call(struct json *json, struct kept_call kept)
{
	const struct slow_call *call = kept.call;

	put_text(json, "label", call->function ? call->function->full_label : "?");
	TEXT(json, call, name);
	NUMBER(json, call, pid);
	NUMBER(json, call, wall_ns);
	put_times(json, &call->times);
	if (call->node)
		json_number(json, "path", call->node->index);
	if (call->woken)
		html_put_waker(json, call->woken);
	if (kept.trace)
		json_number(json, "trace", kept.trace->index);
}

static void put_slow_calls(struct json *json, const struct profile *profile)
{
	struct kept_calls calls = profile_kept_calls(profile);

	LIST(json, "slow", &calls, put_slow_call);
	html_put_traces(json, profile);
	free(calls.at);
}

static void put_inflight(struct json *json, const struct inflight *call)
{
	put_text(json, "label", call->function ? call->function->full_label : "?");
	TEXT(json, call, name);
	TEXT(json, call, state);
	NUMBER(json, call, pid);
	NUMBER(json, call, depth);
	NUMBER(json, call, elapsed_ns);
}

static void put_fate(struct json *json, struct fate fate)
{
	put_text(json, "label", node_full_label(fate.origin));
	put_text(json, "reached", node_full_label(fate.reached));
	json_string(json, "errno", errno_name(fate.number).text);
	json_string(json, "outcome", outcome_name(fate.outcome));
	NUMBER(json, &fate, count);
	NUMBER(json, &fate, guessed);
	NUMBER(json, &fate, inferred);
	json_number(json, "path", fate.origin->index);
	if (fate.became)
		json_string(json, "became", errno_name(fate.became).text);
	if (!fate.cause)
		return;
	json_string(json, "cause_errno", errno_name(fate.cause->number).text);
	put_text(json, "cause", node_full_label(fate.cause->node));
	NUMBER(json, &fate, at_once);
}

static void put_errors(struct json *json, const struct profile *profile)
{
	struct fates fates = errors_fates(profile);

	if (profile_counts_errors(profile))
		LIST(json, "errors", &fates, put_fate);
	free(fates.at);
}

static void put_split(struct json *json, const struct split *split)
{
	put_text(json, "label", split->function->full_label);
	TEXT(json, split, key);
	put_text(json, "value", split_value(split));
	NUMBER(json, &split->figures.times, calls);
	put_times(json, &split->figures.times);
	put_percentiles(json, &split->figures);
	put_spread(json, &split->figures);
}

static void put_rule(struct json *json, const struct rule *rule)
{
	TEXT(json, rule, list);
	TEXT(json, rule, text);
}

static void put_setting(struct json *json, const struct setting *setting)
{
	TEXT(json, setting, name);
	TEXT(json, setting, value);
}

static void put_skipped(struct json *json, const struct skipped *skipped)
{
	TEXT(json, skipped, name);
	TEXT(json, skipped, module);
	TEXT(json, skipped, reason);
}

/* Adds and frees @line, which may be NULL. */
static void put_caveat(struct json *json, char *line)
{
	if (line)
		json_string(json, NULL, line);
	free(line);
}

static void put_timing(struct json *json, const struct profile *profile)
{
	struct shortfalls shortfalls = shortfalls_find(profile);
	struct shortfall shortfall;

	put_text(json, "timing", profile_timing(profile));
	json_number(json, "estimated", profile_is_estimated(profile));
	json_number(json, "lacks_times", profile_lacks_times(profile));
	json_number(json, "is_slice", !!profile->slice);
	json_number(json, "per_calls", profile_per_calls(profile));
	json_array(json, "caveats", JSON_INLINE);
	vec_for_each(shortfall, &shortfalls) {
		if (shortfall.fails)
			put_text(json, NULL, shortfall.text);
	}
	shortfalls_free(&shortfalls);
	put_caveat(json, summary_of_inlined(profile));
	for (size_t i = 0; profile->slice && profile->slice->caveats[i]; i++)
		put_text(json, NULL, profile->slice->caveats[i]);
	put_caveat(json, summary_of_timing(profile));
	put_caveat(json, summary_of_ranges(profile));
	put_caveat(json, summary_of_deferred(profile));
	put_caveat(json, summary_of_scope(profile));
	json_end(json);
}

static void put_profile(struct json *json, struct profile *profile)
{
	json_object(json, NULL, JSON_INLINE);
	json_object(json, "system", JSON_INLINE);
	TEXT(json, &profile->system, host);
	TEXT(json, &profile->system, release);
	TEXT(json, &profile->system, machine);
	NUMBER(json, &profile->system, cpus);
	json_number(json, "elapsed_ns", profile_elapsed_ns(profile));
	json_number(json, "overhead_ns", profile_number(profile, "overhead_ns"));
	json_end(json);

	put_timing(json, profile);
	put_functions(json, profile);
	put_tree(json, profile);
	LIST(json, "metrics", &profile->metrics, put_metric);
	LIST(json, "tasks", &profile->tasks, put_task);
	put_slow_calls(json, profile);
	LIST(json, "inflight", &profile->inflight, put_inflight);
	put_errors(json, profile);
	LIST(json, "splits", &profile->splits, put_split);
	LIST(json, "rules", &profile->rules, put_rule);
	LIST(json, "settings", &profile->settings, put_setting);
	LIST(json, "skipped", &profile->skipped, put_skipped);
	json_end(json);
}

void html_data_write(FILE *out, const char *title, struct profile *const *profiles,
		     size_t count)
{
	struct json json = { out, .in_html = true };

	json_object(&json, NULL, JSON_INLINE);
	put_text(&json, "title", title);
	json_array(&json, "profiles", JSON_INLINE);
	for (size_t i = 0; i < count; i++)
		put_profile(&json, profiles[i]);
	json_end(&json);
	json_end(&json);
}
