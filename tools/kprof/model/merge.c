// SPDX-License-Identifier: GPL-2.0
/* Adds up profiles of several runs or machines, matching all things by name. */
#include "model/build.h"
#include "model/match.h"
#include "model/naming.h"
#include "model/schema.h"
#include "model/timing.h"
#include "model/traces.h"
#include "model/wait_sums.h"

/* The most events in the traces of a sum, so that it stays a dump that kprof can read. */
#define MAX_EVENTS (DUMP_MAX_RECORDS / 5)

struct merger {
	struct profile *sum;
	struct map settings, rules, metrics, functions, skipped, nodes, counters, sites, tasks;
	struct map builds, unmatched, errors, splits, split_nodes;
	struct wait_maps waits;
	/* A part that was recorded with timing=off, or NULL. */
	const struct profile *counted;

	/* The profile being added, and by index what its objects are in @sum. */
	const struct profile *part;
	struct function **function_of;
	struct node **node_of;
	struct counter **counter_of;
	struct wait **wait_of;
};

static int conflict(const struct merger *merger, const char *name, const char *what)
{
	return fail("cannot merge %s: its %s differs in %s from that of an earlier dump",
		    merger->part->source, name, what);
}

static void merge_text(const char **sum, const char *text)
{
	if (!streq(*sum, text))
		*sum = "mixed";
}

/* Returns false if the two have buckets that overlap without being the same. */
static bool merge_histogram(struct histogram *sum, const struct histogram *other)
{
	struct histogram both = {};
	size_t i = 0, j = 0;
	bool fits = true;

	while (i < sum->count || j < other->count) {
		bool own = j == other->count || (i < sum->count && sum->at[i].lo <= other->at[j].lo);
		struct bucket next = own ? sum->at[i++] : other->at[j++];
		struct bucket *last = both.count ? &both.at[both.count - 1] : NULL;

		if (!last || last->hi < next.lo) {
			vec_push(&both, next);
		} else if (last->lo == next.lo && last->hi == next.hi) {
			last->count = sat_add(last->count, next.count);
			last->sum = sat_add(last->sum, next.sum);
		} else {
			fits = false;
		}
	}
	free(sum->at);
	*sum = both;
	return fits;
}

static void merge_system(struct merger *merger)
{
	const struct system *system = &merger->part->system;
	struct system *sum = &merger->sum->system;

	if (!sum->release) {
		*sum = *(struct system *)record_copy(merger->sum, RECORD_SYSTEM, system);
		sum->time_ns = 0;
		sum->start_ns = 0;
		sum->load = 0;
		sum->generation = 0;
	}
	schema_for_each(field, RECORD_SYSTEM) {
		if (field->type == FIELD_TEXT)
			merge_text(&field_at(const char *, sum, field),
				   field_at(const char *, system, field));
	}
	record_add(RECORD_SYSTEM, sum, system);
	sum->time_ns = sat_add(sum->time_ns, profile_elapsed_ns(merger->part));
}

static void merge_settings(struct merger *merger, bool first)
{
	struct profile *sum = merger->sum;
	struct setting *setting;
	struct unmatched *unmatched;
	struct skipped *skipped;
	struct rule *rule;
	void **slot;

	vec_for_each(setting, &merger->part->settings) {
		slot = map_slot_text(&merger->settings, 0, setting->name, "");
		if (!*slot) {
			*slot = record_copy(sum, RECORD_SETTING, setting);
			vec_push(&sum->settings, *slot);
		}
		merge_text(&((struct setting *)*slot)->value, setting->value);
	}
	vec_for_each(rule, &merger->part->rules) {
		slot = map_slot_text(&merger->rules, 0, rule->list, rule->text);
		if (!*slot || first) {
			*slot = record_copy(sum, RECORD_RULE, rule);
			vec_push(&sum->rules, *slot);
		}
	}
	vec_for_each(unmatched, &merger->part->unmatched) {
		slot = map_slot_text(&merger->unmatched, 0, unmatched->text, "");
		if (!*slot || first) {
			*slot = record_copy(sum, RECORD_UNMATCHED, unmatched);
			vec_push(&sum->unmatched, *slot);
		}
	}
	vec_for_each(skipped, &merger->part->skipped) {
		slot = map_slot_text(&merger->skipped, 0, skipped->name, skipped->module);
		if (!*slot || first) {
			*slot = record_copy(sum, RECORD_SKIPPED, skipped);
			vec_push(&sum->skipped, *slot);
		}
	}
}

/* A function gets its line from the first build of its module. Each site names its own build. */
static void merge_builds(struct merger *merger)
{
	struct build *build;

	vec_for_each(build, &merger->part->builds) {
		void **slot = map_slot_text(&merger->builds, 0, build->module, "");

		if (!*slot) {
			*slot = record_copy(merger->sum, RECORD_BUILD, build);
			vec_push(&merger->sum->builds, *slot);
		}
	}
}

/* Whether a merge keeps the greatest value of @metric, since a sum would mean nothing. */
static bool keeps_greatest(const struct metric *metric)
{
	if (streq(metric->kind, "max"))
		return true;
	return streq(metric->group, "profiler") &&
	       (starts_with(metric->name, "cost_") || starts_with(metric->name, "functions_") ||
		streq(metric->name, "noise_floor_ns") || streq(metric->name, "time_ns") ||
		streq(metric->name, "generation") || streq(metric->name, "nodes"));
}

static int merge_metric(struct merger *merger, const struct metric *metric)
{
	void **slot = map_slot_text(&merger->metrics, 0, metric->flat_name, "");
	struct metric *sum = *slot;
	struct cpu_share share;

	if (!sum) {
		sum = profile_add_metric(merger->sum, metric);
		*slot = sum;
	} else if (!streq(sum->kind, metric->kind) || !streq(sum->unit, metric->unit) ||
		   !streq(sum->weight, metric->weight)) {
		return conflict(merger, metric->flat_name, "kind or unit");
	} else if (keeps_greatest(metric)) {
		sum->value = max_u64(sum->value, metric->value);
	} else {
		signed_add(&sum->value, &sum->negative, metric->value, metric->negative);
		record_add(RECORD_METRIC, sum, metric);
	}
	vec_for_each(share, &metric->cpus)
		vec_push(&sum->cpus, share);
	if (!merge_histogram(&sum->histogram, &metric->histogram))
		return conflict(merger, metric->flat_name, "buckets");
	return 0;
}

/* A function with no timed calls has minima of 0, which must not win in record_add(). */
static void share_minima(struct function *sum, struct function *part)
{
	struct function *idle = function_timed_calls(part) ? sum : part;
	const struct function *busy = function_timed_calls(part) ? part : sum;

	if (function_timed_calls(idle))
		return;
	idle->min_ns = busy->min_ns;
	idle->min_total_ns = busy->min_total_ns;
	idle->min_self_ns = busy->min_self_ns;
}

static int merge_function(struct merger *merger, const struct function *function)
{
	void **slot = function_slot(&merger->functions, function);
	struct function *sum = *slot, part = *function;

	if (!sum) {
		sum = profile_add_function(merger->sum, function);
		*slot = sum;
	} else if (merger->counted && sum->times.calls && part.times.calls &&
		   function_lacks_times(sum) != function_lacks_times(&part)) {
		return fail("cannot merge %s, which has only counts (timing off), with a dump that has times: the times of %s would miss calls",
			    merger->counted->source, function->full_label);
	} else {
		share_minima(sum, &part);
		record_add(RECORD_FUNCTION, sum, &part);
		function_add_aliases(merger->sum, sum, part.aliases);
	}
	merger->function_of[function->index] = sum;
	if (!merge_histogram(&sum->histogram, &function->histogram))
		return conflict(merger, function->full_label, "buckets");
	return 0;
}

static void translate(const struct merger *merger, struct function **function, struct node **node)
{
	if (function && *function)
		*function = merger->function_of[(*function)->index];
	if (*node)
		*node = merger->node_of[(*node)->index];
}

static void merge_node(struct merger *merger, struct node node)
{
	void **slot;

	translate(merger, &node.function, &node.parent);
	translate(merger, NULL, &node.origin);
	/* A root of one name may be deferred in one dump and plain in another. */
	if (node.origin && node.origin->deferred)
		node.origin = node.origin->origin;
	slot = node_slot(&merger->nodes, &node);
	if (*slot)
		record_add(RECORD_NODE, *slot, &node);
	else
		*slot = profile_add_node(merger->sum, &node);
	merger->node_of[node.index] = *slot;
}

static int merge_counter(struct merger *merger, const struct counter *counter)
{
	void **slot = map_slot_text(&merger->counters, 0, counter->name, "");
	struct counter *sum = *slot ?: profile_add_counter(merger->sum, counter);

	*slot = sum;
	merger->counter_of[counter->index] = sum;
	if (!streq(sum->kind, counter->kind) || !streq(sum->unit, counter->unit))
		return conflict(merger, counter->name, "kind or unit");
	return 0;
}

/*
 * Pids of different runs are unrelated, so merge tasks by name, as the module
 * does exited ones.
 */
static void merge_task(struct merger *merger, struct task task)
{
	void **slot = map_slot_text(&merger->tasks, 0, task.name, "");

	task.pid = 0;
	task.exited = task.exited ?: 1;
	if (*slot) {
		record_add(RECORD_TASK, *slot, &task);
	} else {
		*slot = record_copy(merger->sum, RECORD_TASK, &task);
		vec_push(&merger->sum->tasks, *slot);
	}
}

/* Moves a time of the part to the sum's clock, on which the parts follow one another. */
static u64 rebase(const struct merger *merger, u64 time_ns)
{
	return sat_sub(merger->sum->system.time_ns, sat_sub(merger->part->system.time_ns, time_ns));
}

static void translate_wait(const struct merger *merger, struct wait **wait)
{
	if (*wait)
		*wait = merger->wait_of[(*wait)->index];
}

static void merge_trace(struct merger *merger, const struct trace *trace)
{
	struct trace *sum = profile_add_trace(merger->sum, trace);
	struct event *event;
	struct sleep *sleep;

	translate(merger, &sum->call.function, &sum->call.node);
	translate_wait(merger, &sum->call.woken);
	vec_for_each(sleep, &trace->sleeps) {
		sleep = record_copy(merger->sum, RECORD_SLEEP, sleep);
		sleep->trace = sum;
		translate_wait(merger, &sleep->wait);
		vec_push(&sum->sleeps, sleep);
	}
	sum->call.time_ns = rebase(merger, sum->call.time_ns);
	vec_for_each(event, &trace->events) {
		struct event copy = *event;

		copy.trace = sum;
		translate(merger, NULL, &copy.node);
		profile_add_event(merger->sum, &copy);
	}
}

/* Keeps the slowest traces that fit into MAX_EVENTS, and counts the others in traces_dropped. */
static void bound_traces(struct profile *sum)
{
	struct metric *dropped = profile_metric(sum, "traces_dropped");
	bool *stays = xcalloc(sum->traces.count, sizeof(*stays));
	struct traces order = profile_traces(sum);
	const struct trace *trace;
	u64 events = 0;

	traces_sort_by_length(&order);
	vec_for_each(trace, &order) {
		events += trace->events.count;
		stays[trace->index] = events <= MAX_EVENTS;
	}
	if (events > MAX_EVENTS)
		profile_keep_traces(sum, stays);
	if (dropped)
		dropped->value = sat_add(dropped->value, order.count - sum->traces.count);
	free(order.at);
	free(stays);
}

static void merge_calls(struct merger *merger)
{
	struct inflight *inflight;
	struct slow_call *slow;
	struct trace *trace;

	vec_for_each(inflight, &merger->part->inflight) {
		inflight = record_copy(merger->sum, RECORD_INFLIGHT, inflight);
		translate(merger, &inflight->function, &inflight->node);
		vec_push(&merger->sum->inflight, inflight);
	}
	vec_for_each(slow, &merger->part->slow_calls) {
		slow = record_copy(merger->sum, RECORD_SLOW, slow);
		translate(merger, &slow->function, &slow->node);
		translate_wait(merger, &slow->woken);
		slow->time_ns = rebase(merger, slow->time_ns);
		vec_push(&merger->sum->slow_calls, slow);
	}
	vec_for_each(trace, &merger->part->traces)
		merge_trace(merger, trace);
}

static void merge_errors(struct merger *merger)
{
	struct error **error_of = xcalloc(merger->part->errors.count, sizeof(*error_of));
	struct error *error;

	vec_for_each(error, &merger->part->errors) {
		struct error copy = *error;
		void **slot;

		translate(merger, NULL, &copy.node);
		copy.from = error->from ? error_of[error->from->index] : NULL;
		slot = error_slot(&merger->errors, &copy);
		if (*slot)
			record_add(RECORD_ERROR, *slot, &copy);
		else
			*slot = profile_add_error(merger->sum, &copy);
		error_of[error->index] = *slot;
	}
	free(error_of);
}

/* Returns the sum of this value, or NULL if their buckets do not fit. */
static struct split *merge_split(struct merger *merger, struct split split)
{
	struct split *sum;
	void **slot;

	split.function = merger->function_of[split.function->index];
	slot = split_slot(&merger->splits, &split);
	sum = *slot;
	if (!sum) {
		sum = profile_add_split(merger->sum, &split);
		*slot = sum;
	} else {
		share_minima(&sum->figures, &split.figures);
		record_add(RECORD_SPLIT, sum, &split);
		if (!*sum->symbol)
			sum->symbol = arena_strdup(&merger->sum->arena, split.symbol);
	}
	return merge_histogram(&sum->figures.histogram, &split.figures.histogram) ? sum : NULL;
}

static int merge_splits(struct merger *merger)
{
	struct split **split_of = xcalloc(merger->part->splits.count, sizeof(*split_of));
	struct split_node *part;
	struct split *split;
	int status = 0;

	vec_for_each(split, &merger->part->splits) {
		split_of[split->index] = merge_split(merger, *split);
		if (!split_of[split->index])
			status = status ?: conflict(merger, split->key, "buckets");
	}
	vec_for_each(part, &merger->part->split_nodes) {
		struct split_node copy = { split_of[part->split->index], part->node, part->times };

		translate(merger, NULL, &copy.node);
		if (!status)
			profile_add_split_node(merger->sum, &merger->split_nodes, &copy);
	}
	free(split_of);
	return status;
}

static int merge_figures(struct merger *merger)
{
	const struct profile *part = merger->part;
	struct function *function;
	struct counter *counter;
	struct metric *metric;
	struct node *node;
	struct site *site;
	struct task *task;

	vec_for_each(metric, &part->metrics) {
		if (merge_metric(merger, metric))
			return EXIT_FAILURE;
	}
	vec_for_each(function, &part->functions) {
		if (merge_function(merger, function))
			return EXIT_FAILURE;
	}
	vec_for_each(counter, &part->counters) {
		if (merge_counter(merger, counter))
			return EXIT_FAILURE;
	}
	vec_for_each(node, &part->nodes)
		merge_node(merger, *node);
	vec_for_each(site, &part->sites) {
		struct site copy = *site;

		copy.counter = merger->counter_of[site->counter->index];
		translate(merger, NULL, &copy.node);
		profile_add_site(merger->sum, &merger->sites, &copy);
	}
	vec_for_each(task, &part->tasks)
		merge_task(merger, *task);
	merger->wait_of = waits_merge(merger->sum, &merger->waits, part, merger->node_of);
	merge_calls(merger);
	free(merger->wait_of);
	merge_errors(merger);
	return merge_splits(merger);
}

/* A dump with no timing setting means "all", which merge_settings() does not see. */
static void merge_timing(struct merger *merger, struct profile *const *profiles, size_t count)
{
	struct setting *timing = map_get_text(&merger->settings, 0, "timing", "");

	for (size_t i = 0; timing && i < count; i++)
		merge_text(&timing->value, profile_timing(profiles[i]));
}

struct profile *profile_merge(struct profile *const *profiles, size_t count)
{
	struct merger merger = { profile_new("the merged dumps") };
	struct map *maps[] = {
		&merger.settings, &merger.rules, &merger.metrics, &merger.functions,
		&merger.skipped, &merger.nodes, &merger.counters, &merger.sites, &merger.tasks,
		&merger.builds, &merger.unmatched, &merger.errors, &merger.splits, &merger.split_nodes,
	};
	int status = 0;

	for (size_t i = 0; i < count && !status; i++) {
		merger.part = profiles[i];
		if (streq(profile_timing(merger.part), "off"))
			merger.counted = merger.part;
		merger.function_of = xcalloc(merger.part->functions.count, sizeof(void *));
		merger.node_of = xcalloc(merger.part->nodes.count, sizeof(void *));
		merger.counter_of = xcalloc(merger.part->counters.count, sizeof(void *));
		merge_system(&merger);
		merge_settings(&merger, i == 0);
		merge_builds(&merger);
		status = merge_figures(&merger);
		free(merger.function_of);
		free(merger.node_of);
		free(merger.counter_of);
	}
	merge_timing(&merger, profiles, count);
	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		map_free(maps[i]);
	wait_maps_free(&merger.waits);
	if (status) {
		profile_free(merger.sum);
		return NULL;
	}
	if (count > 1)
		bound_traces(merger.sum);
	profile_finish(merger.sum);
	return merger.sum;
}

struct profile *profile_copy(const struct profile *profile)
{
	struct profile *copy = profile_merge((struct profile **)&profile, 1);
	struct slow_call *slow;
	struct trace *trace;
	struct task *task;

	if (!copy)
		return NULL;
	/* profile_merge() rebases times and drops pids, so restore those from @profile. */
	copy->source = arena_strdup(&copy->arena, profile->source);
	copy->system = *(struct system *)record_copy(copy, RECORD_SYSTEM, &profile->system);
	copy->tasks.count = 0;
	vec_for_each(task, &profile->tasks)
		vec_push(&copy->tasks, record_copy(copy, RECORD_TASK, task));
	vec_for_each(slow, &copy->slow_calls)
		slow->time_ns = profile->slow_calls.at[slow_i]->time_ns;
	vec_for_each(trace, &copy->traces)
		trace->call.time_ns = profile->traces.at[trace_i]->call.time_ns;
	return copy;
}
