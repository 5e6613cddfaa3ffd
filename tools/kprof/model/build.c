// SPDX-License-Identifier: GPL-2.0
#include "model/build.h"
#include "model/match.h"
#include "model/schema.h"

struct profile *profile_new(const char *source)
{
	struct profile *profile = xzalloc(sizeof(*profile));

	profile->source = arena_strdup(&profile->arena, source);
	return profile;
}

void profile_free(struct profile *profile)
{
	struct recording *recording;
	struct function *function;
	struct metric *metric;
	struct split *split;
	struct trace *trace;

	if (!profile)
		return;
	vec_for_each(metric, &profile->metrics) {
		free(metric->histogram.at);
		free(metric->cpus.at);
	}
	vec_for_each(function, &profile->functions)
		free(function->histogram.at);
	vec_for_each(recording, &profile->recordings) {
		free(recording->settings.at);
		free(recording->first_rules.at);
	}
	vec_for_each(split, &profile->splits)
		free(split->figures.histogram.at);
	vec_for_each(trace, &profile->traces) {
		free(trace->events.at);
		free(trace->sleeps.at);
	}
	free(profile->traces.at);
	free(profile->recordings.at);
	free(profile->settings.at);
	free(profile->rules.at);
	free(profile->builds.at);
	free(profile->metrics.at);
	free(profile->functions.at);
	free(profile->skipped.at);
	free(profile->unmatched.at);
	free(profile->nodes.at);
	free(profile->counters.at);
	free(profile->sites.at);
	free(profile->tasks.at);
	free(profile->inflight.at);
	free(profile->slow_calls.at);
	free(profile->errors.at);
	free(profile->waits.at);
	free(profile->lock_waits.at);
	free(profile->wait_causes.at);
	free(profile->splits.at);
	free(profile->split_nodes.at);
	arena_free(&profile->arena);
	free(profile);
}

struct metric *profile_add_metric(struct profile *profile, const struct metric *metric)
{
	struct metric *copy = record_copy(profile, RECORD_METRIC, metric);

	copy->flat_name = copy->name;
	if (*copy->slot)
		copy->flat_name = arena_printf(&profile->arena, "%s.%s", copy->name, copy->slot);
	copy->index = profile->metrics.count;
	vec_push(&profile->metrics, copy);
	return copy;
}

struct function *profile_add_function(struct profile *profile, const struct function *function)
{
	struct function *copy = record_copy(profile, RECORD_FUNCTION, function);

	copy->index = profile->functions.count;
	vec_push(&profile->functions, copy);
	return copy;
}

struct node *profile_add_node(struct profile *profile, const struct node *node)
{
	struct node *copy = record_copy(profile, RECORD_NODE, node);

	copy->index = profile->nodes.count;
	copy->depth = copy->parent ? copy->parent->depth + 1 : 1;
	copy->length = node_above(copy) ? node_above(copy)->length + 1 : 1;
	vec_push(&profile->nodes, copy);
	return copy;
}

struct counter *profile_add_counter(struct profile *profile, const struct counter *counter)
{
	struct counter *copy = record_copy(profile, RECORD_COUNTER, counter);

	copy->index = profile->counters.count;
	vec_push(&profile->counters, copy);
	return copy;
}

struct error *profile_add_error(struct profile *profile, const struct error *error)
{
	struct error *copy = record_copy(profile, RECORD_ERROR, error);

	copy->index = profile->errors.count;
	vec_push(&profile->errors, copy);
	return copy;
}

struct split *profile_add_split(struct profile *profile, const struct split *split)
{
	struct split *copy = record_copy(profile, RECORD_SPLIT, split);

	copy->index = profile->splits.count;
	vec_push(&profile->splits, copy);
	return copy;
}

struct trace *profile_add_trace(struct profile *profile, const struct trace *trace)
{
	struct trace *copy = record_copy(profile, RECORD_TRACE, trace);

	copy->index = profile->traces.count;
	vec_push(&profile->traces, copy);
	return copy;
}

struct event *profile_add_event(struct profile *profile, const struct event *event)
{
	struct event *copy = record_copy(profile, RECORD_CALL + event->type, event);

	copy->type = event->type;
	copy->kind = copy->kind ?: "";
	copy->result.text = copy->result.text ?: "";
	copy->calls += event->type == EVENT_CALL;
	copy->depth = copy->node->depth + (event->type == EVENT_INTERRUPT) -
		      copy->trace->call.node->depth;
	vec_push(&copy->trace->events, copy);
	return copy;
}

void profile_keep_traces(struct profile *profile, const bool *stays)
{
	struct metric *kept = profile_metric(profile, "traces_kept");
	struct trace *trace;
	size_t count = 0;

	vec_for_each(trace, &profile->traces) {
		if (stays[trace->index]) {
			trace->index = count;
			profile->traces.at[count++] = trace;
		} else {
			free(trace->events.at);
			free(trace->sleeps.at);
		}
	}
	profile->traces.count = count;
	if (kept)
		kept->value = count;
}

void profile_add_split_node(struct profile *profile, struct map *parts,
			    const struct split_node *part)
{
	void **slot = split_node_slot(parts, part);

	if (*slot) {
		record_add(RECORD_SPLIT_NODE, *slot, part);
	} else {
		*slot = record_copy(profile, RECORD_SPLIT_NODE, part);
		vec_push(&profile->split_nodes, *slot);
	}
}

void profile_add_site(struct profile *profile, struct map *sites, const struct site *site)
{
	void **slot = site_slot(sites, site);
	struct site *sum = *slot;

	if (!sum) {
		*slot = record_copy(profile, RECORD_SITE, site);
		vec_push(&profile->sites, *slot);
		return;
	}
	record_add(RECORD_SITE, sum, site);
	if (streq(site->counter->kind, "max"))
		sum->value = max_u64(sum->value, site->value);
	else
		sum->value = sat_add(sum->value, site->value);
}

void signed_add(u64 *value, bool *negative, u64 other, bool other_negative)
{
	if (*negative == other_negative) {
		*value = sat_add(*value, other);
	} else if (*value >= other) {
		*value -= other;
	} else {
		*value = other - *value;
		*negative = other_negative;
	}
	*negative &= *value != 0;
}

static void link_tree(struct profile *profile)
{
	for (size_t i = profile->nodes.count; i--;) {
		struct node *node = profile->nodes.at[i];
		struct node **first = node->parent ? &node->parent->child : &profile->roots;

		node->sibling = *first;
		*first = node;
	}
}

/*
 * Returns a label that only @function has: @wanted, which must live as long as
 * @profile, with "~INDEX" appended if that is in @taken.
 */
static const char *claim_label(struct profile *profile, struct map *taken,
			       struct function *function, const char *wanted)
{
	void **slot = map_slot_text(taken, 0, wanted, "");

	/* Only a client's region, or a name that looks like a label, can collide. */
	while (*slot && *slot != function) {
		wanted = arena_printf(&profile->arena, "%s~%u", wanted, function->index);
		slot = map_slot_text(taken, 0, wanted, "");
	}
	*slot = function;
	return wanted;
}

static void label_functions(struct profile *profile)
{
	struct map taken = {}, owners = {};
	struct function *function;
	struct node *node;

	for (node = profile->roots; node; node = node->sibling) {
		if (!node->function)
			*map_slot_text(&taken, 0, node->name, "") = node;
	}

	/*
	 * @owners maps a name to its function, or to @profile if several
	 * modules have the name.
	 */
	vec_for_each(function, &profile->functions) {
		void **slot = map_slot_text(&owners, 0, function->name, "");
		struct function *owner = *slot;

		if (!owner)
			*slot = function;
		else if (*slot != profile && !streq(owner->module, function->module))
			*slot = profile;
	}

	vec_for_each(function, &profile->functions) {
		const char *name = function->name, *full;

		if (function->instance)
			name = arena_printf(&profile->arena, "%s#%llu", name,
					    function->instance + 1);
		full = name;
		if (*function->module)
			full = arena_printf(&profile->arena, "%s [%s]", name, function->module);
		function->full_label = claim_label(profile, &taken, function, full);
		if (!*function->module || map_get_text(&owners, 0, function->name, "") == profile)
			function->label = function->full_label;
		else
			function->label = claim_label(profile, &taken, function, name);
	}
	map_free(&taken);
	map_free(&owners);
}

static int compare_cpus(const void *a, const void *b)
{
	return compare_u64(((const struct cpu_share *)a)->cpu, ((const struct cpu_share *)b)->cpu);
}

/* Sorts @metric->cpus, and combines the entries of one CPU that a merge leaves. */
static void fold_cpus(struct metric *metric)
{
	struct cpu_share share;
	size_t count = 0;

	vec_sort(&metric->cpus, compare_cpus);
	vec_for_each(share, &metric->cpus) {
		struct cpu_share *last = count ? &metric->cpus.at[count - 1] : NULL;

		if (!last || last->cpu != share.cpu)
			metric->cpus.at[count++] = share;
		else if (streq(metric->kind, "max"))
			last->value = max_u64(last->value, share.value);
		else
			signed_add(&last->value, &last->negative, share.value, share.negative);
	}
	metric->cpus.count = count;
}

void profile_finish(struct profile *profile)
{
	struct metric *metric;

	link_tree(profile);
	label_functions(profile);
	vec_for_each(metric, &profile->metrics)
		fold_cpus(metric);
}
