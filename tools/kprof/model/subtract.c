// SPDX-License-Identifier: GPL-2.0
/* What happened between two snapshots of one recording. */
#include <math.h>

#include "model/build.h"
#include "model/match.h"
#include "model/ranges.h"
#include "model/schema.h"
#include "model/timing.h"
#include "model/wait_sums.h"

static void subtract_histogram(struct histogram *histogram, const struct histogram *before)
{
	size_t j = 0;

	for (size_t i = 0; i < histogram->count; i++) {
		struct bucket *bucket = &histogram->at[i];

		while (j < before->count && before->at[j].lo < bucket->lo)
			j++;
		if (j < before->count && before->at[j].lo == bucket->lo) {
			bucket->count = sat_sub(bucket->count, before->at[j].count);
			bucket->sum = sat_sub(bucket->sum, before->at[j].sum);
		}
	}
}

static void subtract_metric(struct metric *metric, const struct metric *before)
{
	size_t j = 0;

	/* A client's counter falls only if its module was reloaded, so all of it is new. */
	if (metric->value < before->value && !streq(metric->group, "profiler"))
		return;
	metric->value = sat_sub(metric->value, before->value);
	record_subtract(RECORD_METRIC, metric, before);
	subtract_histogram(&metric->histogram, &before->histogram);
	for (size_t i = 0; i < metric->cpus.count; i++) {
		struct cpu_share *share = &metric->cpus.at[i];

		while (j < before->cpus.count && before->cpus.at[j].cpu < share->cpu)
			j++;
		if (j < before->cpus.count && before->cpus.at[j].cpu == share->cpu)
			share->value = sat_sub(share->value, before->cpus.at[j].value);
	}
}

bool metric_is_sum(const struct metric *metric)
{
	if (streq(metric->group, "profiler") &&
	    (streq(metric->name, "time_ns") || streq(metric->name, "generation")))
		return false;
	return !streq(metric->kind, "gauge") && !streq(metric->kind, "max");
}

bool metric_outlives_reset(const struct metric *metric)
{
	return !streq(metric->group, "profiler") && !streq(metric->group, "tree");
}

static void subtract_metrics(struct profile *profile, const struct profile *before, bool all)
{
	struct metric *metric;
	struct map map = {};

	vec_for_each(metric, &before->metrics)
		*map_slot_text(&map, 0, metric->flat_name, metric->kind) = metric;
	vec_for_each(metric, &profile->metrics) {
		const struct metric *old = map_get_text(&map, 0, metric->flat_name, metric->kind);

		if (old && metric_is_sum(metric) && (all || metric_outlives_reset(metric)))
			subtract_metric(metric, old);
	}
	map_free(&map);
}

void profile_subtract_clients(struct profile *profile, const struct profile *before)
{
	subtract_metrics(profile, before, false);
}

/*
 * The min_* and max_* fields cannot be subtracted, and may come from calls
 * before the interval. No call within it was longer than the last bucket that
 * still has samples, so cap them there.
 */
static void bound_extremes(struct function *function)
{
	u64 longest = function->times.calls ? U64_MAX : 0;
	struct bucket bucket;

	if (histogram_samples(&function->histogram) >= function_timed_calls(function)) {
		vec_for_each(bucket, &function->histogram) {
			if (bucket.count)
				longest = bucket.hi;
		}
	}
	schema_for_each(field, RECORD_FUNCTION) {
		if (starts_with(field->key, "min_") || starts_with(field->key, "max_"))
			field_at(u64, function, field) = min_u64(field_at(u64, function, field),
								 longest);
	}
}

/* The part of @calls that came after a snapshot that had @before of them. */
static double share_since(u64 calls, u64 before)
{
	return calls ? (double)sat_sub(calls, before) / calls : 0;
}

static void subtract_function(struct function *function, const struct function *old, bool estimated)
{
	double share = share_since(function->times.calls, old->times.calls);
	bool sampled = function->untimed;

	record_subtract(RECORD_FUNCTION, function, old);
	/* Estimates are made anew for each snapshot, so self can gain more than total. */
	if (estimated)
		function->times.self_ns = min_u64(function->times.self_ns, function->times.total_ns);
	range_subtract(&function->times.range, old->times.range, function->times.total_ns,
		       sampled ? share : 0);
	range_subtract(&function->self_range, old->self_range, function->times.self_ns,
		       estimated ? share : 0);
	subtract_histogram(&function->histogram, &old->histogram);
	bound_extremes(function);
}

static void subtract_functions(struct profile *profile, const struct profile *before)
{
	struct function **matches = profile_match_functions(profile, before);
	struct function *function;

	vec_for_each(function, &profile->functions) {
		const struct function *old = matches[function->index];

		if (old && function_has_figures(old))
			subtract_function(function, old, profile->system.estimated);
	}
	free(matches);
}

static void subtract_sites(struct profile *profile, const struct profile *before,
			   struct node **matches)
{
	struct map counters = {}, sites = {};
	struct counter *counter;
	struct site *site;

	vec_for_each(counter, &before->counters)
		*map_slot_text(&counters, 0, counter->name, counter->kind) = counter;
	vec_for_each(site, &before->sites)
		*site_slot(&sites, site) = site;
	vec_for_each(site, &profile->sites) {
		struct site key = *site;
		const struct site *old;

		key.counter = map_get_text(&counters, 0, site->counter->name, site->counter->kind);
		key.node = site->node ? matches[site->node->index] : NULL;
		if (!key.counter || !key.node != !site->node)
			continue;
		old = *site_slot(&sites, &key);
		if (!old)
			continue;
		record_subtract(RECORD_SITE, site, old);
		if (streq(site->counter->kind, "sum"))
			site->value = sat_sub(site->value, old->value);
	}
	map_free(&counters);
	map_free(&sites);
}

static void subtract_node(struct node *node, const struct node *old, bool estimated)
{
	struct times *times = &node->times;
	double share = share_since(times->calls, old->times.calls);

	/* An estimate of a path's calls can fall while that of its time grows. */
	share = fmax(share, share_since(times->total_ns, old->times.total_ns));
	record_subtract(RECORD_NODE, node, old);
	range_subtract(&times->range, old->times.range, times->total_ns, estimated ? share : 0);
}

/*
 * Takes one path's part of *@left, which the function has yet to hand out, where
 * *@parts is the sum of this path's @own and that of those to come.
 */
static u64 take_part(u64 own, u64 *parts, u64 *left)
{
	u64 part = own;

	if (*parts > *left)
		part = min_u64(round_u64((double)own / *parts * *left), *left);
	*parts = sat_sub(*parts, own);
	*left = sat_sub(*left, part);
	return part;
}

/*
 * The module shares a function's calls and self time among its paths anew for
 * each snapshot. A path whose share fell reads 0 after the subtraction, so the
 * others together have too much. Scale them down to the function's figures.
 */
static void fit_paths(struct profile *profile)
{
	struct fit {
		u64 calls, calls_left, self_ns, self_left_ns;
	} *fits = xcalloc(profile->functions.count, sizeof(*fits)), *fit;
	struct node *node;

	vec_for_each(node, &profile->nodes) {
		if (!node->function)
			continue;
		fit = &fits[node->function->index];
		*fit = (struct fit){
			sat_add(fit->calls, node->times.calls), node->function->times.calls,
			sat_add(fit->self_ns, node->times.self_ns), node->function->times.self_ns,
		};
	}
	vec_for_each(node, &profile->nodes) {
		struct times *times = &node->times;

		if (!node->function)
			continue;
		fit = &fits[node->function->index];
		times->calls = take_part(times->calls, &fit->calls, &fit->calls_left);
		times->self_ns = take_part(times->self_ns, &fit->self_ns, &fit->self_left_ns);
		times->total_ns = max_u64(times->total_ns, times->self_ns);
	}
	free(fits);
}

/* @nodes has the matches of @profile's nodes in @before. */
static void subtract_errors(struct profile *profile, const struct profile *before,
			    struct node **nodes)
{
	struct error **matches = xcalloc(profile->errors.count, sizeof(*matches));
	struct map errors = {};
	struct error *error;

	vec_for_each(error, &before->errors)
		*error_slot(&errors, error) = error;
	vec_for_each(error, &profile->errors) {
		struct error key = *error;

		key.node = nodes[error->node->index];
		key.from = error->from ? matches[error->from->index] : NULL;
		if (key.node && !key.from == !error->from)
			matches[error->index] = *error_slot(&errors, &key);
		if (matches[error->index])
			record_subtract(RECORD_ERROR, error, matches[error->index]);
	}
	map_free(&errors);
	free(matches);
}

static void subtract_splits(struct profile *profile, const struct profile *before,
			    struct node **nodes)
{
	struct split **matches = xcalloc(profile->splits.count, sizeof(*matches));
	struct function **functions = profile_match_functions(profile, before);
	struct map splits = {}, parts = {};
	struct split_node *part;
	struct split *split;

	vec_for_each(split, &before->splits)
		*split_slot(&splits, split) = split;
	vec_for_each(part, &before->split_nodes)
		*split_node_slot(&parts, part) = part;
	vec_for_each(split, &profile->splits) {
		struct split key = *split, *old;

		key.function = functions[split->function->index];
		old = key.function ? *split_slot(&splits, &key) : NULL;
		matches[split->index] = old;
		if (!old)
			continue;
		record_subtract(RECORD_SPLIT, split, old);
		subtract_histogram(&split->figures.histogram, &old->figures.histogram);
		bound_extremes(&split->figures);
	}
	vec_for_each(part, &profile->split_nodes) {
		struct split_node key = { matches[part->split->index], nodes[part->node->index] };
		const struct split_node *old = key.split && key.node ? *split_node_slot(&parts, &key) : NULL;

		if (old)
			record_subtract(RECORD_SPLIT_NODE, part, old);
	}
	map_free(&splits);
	map_free(&parts);
	free(functions);
	free(matches);
}

static void subtract_tree(struct profile *profile, const struct profile *before)
{
	struct node **matches = profile_match_nodes(profile, before);
	struct node *node;

	vec_for_each(node, &profile->nodes) {
		if (matches[node->index])
			subtract_node(node, matches[node->index], profile->system.estimated);
	}
	if (profile->system.estimated)
		fit_paths(profile);
	subtract_sites(profile, before, matches);
	subtract_errors(profile, before, matches);
	waits_subtract(profile, before, matches);
	if (profile->splits.count)
		subtract_splits(profile, before, matches);
	free(matches);
}

/*
 * Tasks match by pid, since names change. Idle and exited tasks have pid 0, and
 * match by name.
 */
static void **task_slot(struct map *map, u64 pid, const char *name, bool exited)
{
	return map_slot_text(map, pid, pid ? "" : name, exited ? "exited" : "");
}

static void subtract_tasks(struct profile *profile, const struct profile *before)
{
	struct map map = {};
	struct task *task;
	size_t kept = 0;

	vec_for_each(task, &profile->tasks)
		*task_slot(&map, task->pid, task->name, task->exited) = task;
	vec_for_each(task, &before->tasks) {
		struct task *later = *task_slot(&map, task->pid, task->name, task->exited);

		/*
		 * If it has exited since, the module added its figures to the exited
		 * tasks of its name.
		 */
		if (!later || later->calls < task->calls)
			later = *task_slot(&map, 0, task->name, true);
		if (later)
			record_subtract(RECORD_TASK, later, task);
	}
	vec_for_each(task, &profile->tasks) {
		if (task->calls || task->overflows || task->unwinds)
			profile->tasks.at[kept++] = task;
	}
	profile->tasks.count = kept;
	map_free(&map);
}

/* A trace belongs to the interval in which its call ended, and stays whole. */
static void subtract_traces(struct profile *profile, const struct profile *before)
{
	bool *stays = xcalloc(profile->traces.count, sizeof(*stays));
	struct trace *trace;

	vec_for_each(trace, &profile->traces)
		stays[trace->index] = trace->call.time_ns > before->system.time_ns;
	profile_keep_traces(profile, stays);
	free(stays);
}

static int check_related(const struct profile *profile, const struct profile *before)
{
	if (profile->system.load != before->system.load)
		return fail("the module was reloaded between the two snapshots, or they are of different machines or recordings: take both again");
	if (profile->system.generation != before->system.generation)
		return fail("the profile was reset between the two snapshots (generation %llu, then %llu): take both again, with no reset or kprof record in between",
			    before->system.generation, profile->system.generation);
	if (profile->system.time_ns < before->system.time_ns)
		return fail("%s was taken before %s: give the earlier one first", profile->source,
			    before->source);
	return 0;
}

int profile_subtract(struct profile *profile, const struct profile *before)
{
	struct metric *elapsed = profile_metric(profile, "elapsed_ns");
	struct slow_call *slow;
	size_t kept = 0;

	if (check_related(profile, before))
		return EXIT_FAILURE;
	subtract_metrics(profile, before, true);
	subtract_functions(profile, before);
	subtract_tree(profile, before);
	subtract_tasks(profile, before);
	subtract_traces(profile, before);
	vec_for_each(slow, &profile->slow_calls) {
		if (slow->time_ns > before->system.time_ns)
			profile->slow_calls.at[kept++] = slow;
	}
	profile->slow_calls.count = kept;
	profile->system.start_ns = before->system.time_ns;
	if (elapsed)
		elapsed->value = profile_elapsed_ns(profile);
	return 0;
}
