// SPDX-License-Identifier: GPL-2.0
/*
 * What happened inside a folded call, such as an allocation, moves to its caller.
 * What describes the call itself, such as its result, goes away with it.
 */
#include "model/build.h"
#include "model/cut.h"
#include "model/errors.h"
#include "model/match.h"
#include "model/schema.h"

/* Empties a vector of the profile, and yields what it held. The caller frees that. */
#define vec_take(vec) ({				\
	typeof(*(vec)) taken_ = *(vec);			\
	memset(vec, 0, sizeof(taken_));			\
	taken_;						\
})

static void cut_sites(struct cut *cut)
{
	typeof(cut->profile->sites) old = vec_take(&cut->profile->sites);
	struct map sites = {};
	struct site *site;

	vec_for_each(site, &old) {
		struct place place = cut_place(cut, site->node);

		site->node = place.node;
		if (place.lot != LOT_OUTSIDE)
			profile_add_site(cut->profile, &sites, site);
	}
	map_free(&sites);
	free(old.at);
}

/* Whether a call of @function on the path *@node stays. If so, it moves to the new tree. */
static bool keep_call(const struct cut *cut, const struct function *function, struct node **node)
{
	struct place place = cut_place(cut, *node);

	if (place.lot != LOT_KEPT || !function || !cut->kept[function->index])
		return false;
	*node = place.node;
	return true;
}

static void cut_slow_calls(struct cut *cut)
{
	typeof(cut->profile->slow_calls) old = vec_take(&cut->profile->slow_calls);
	struct slow_call *call;

	vec_for_each(call, &old) {
		if (keep_call(cut, call->function, &call->node))
			vec_push(&cut->profile->slow_calls, call);
	}
	free(old.at);
}

static void cut_open_calls(struct cut *cut)
{
	typeof(cut->profile->inflight) old = vec_take(&cut->profile->inflight);
	struct inflight *call;
	u64 depth = 0;

	vec_for_each(call, &old) {
		if (call->depth <= 1)
			depth = 0;
		if (!keep_call(cut, call->function, &call->node))
			continue;
		call->depth = ++depth;
		vec_push(&cut->profile->inflight, call);
	}
	free(old.at);
}

static void cut_events(struct cut *cut, struct trace *trace)
{
	typeof(trace->events) old = vec_take(&trace->events);
	struct event *event;

	vec_for_each(event, &old) {
		struct place place = cut_place(cut, event->node);
		bool is_interrupt = event->type == EVENT_INTERRUPT;

		if (!place.node || (place.lot != LOT_KEPT && !is_interrupt) ||
		    place.node->depth + is_interrupt <= trace->call.node->depth) {
			if (event->type == EVENT_SUMMED)
				trace->summed = sat_sub(trace->summed, event->calls);
			continue;
		}
		event->node = place.node;
		event->depth = event->node->depth + is_interrupt - trace->call.node->depth;
		vec_push(&trace->events, event);
	}
	free(old.at);
}

static void cut_traces(struct cut *cut)
{
	bool *stays = xcalloc(cut->profile->traces.count, sizeof(*stays));
	struct trace *trace;

	vec_for_each(trace, &cut->profile->traces) {
		stays[trace->index] = keep_call(cut, trace->call.function, &trace->call.node);
		if (stays[trace->index])
			cut_events(cut, trace);
		else
			cut->traces_left_out++;
	}
	profile_keep_traces(cut->profile, stays);
	free(stays);
}

/*
 * struct link - how an old error leads down to one of the slice
 * @error: the first that is kept, or NULL
 * @passed: each folded call on the way only passed that errno on
 * @at_once: each of them passed its errno on, or converted it at once
 */
struct link {
	struct error *error;
	bool passed, at_once;
};

static void cut_errors(struct cut *cut)
{
	typeof(cut->profile->errors) old = vec_take(&cut->profile->errors);
	struct link *links = xcalloc(old.count, sizeof(*links));
	struct map errors = {};
	struct error *error;

	vec_for_each(error, &old) {
		struct link link = error->from ? links[error->from->index] : (struct link){};
		struct place place = cut_place(cut, error->node);
		struct error copy = *error;
		void **slot;

		link.passed &= !error_begins(error);
		link.at_once &= error->at_once || !error_begins(error);
		links[error->index] = link;
		if (place.lot != LOT_KEPT)
			continue;
		/* An errno that changed and changed back did not come from that callee. */
		if (link.error && (link.error->node->depth <= place.node->depth ||
				   (!link.passed && link.error->number == error->number)))
			link.error = NULL;
		copy.node = place.node;
		copy.from = link.error;
		copy.at_once = link.error && link.at_once && !link.passed;
		slot = error_slot(&errors, &copy);
		if (*slot)
			record_add(RECORD_ERROR, *slot, &copy);
		else
			*slot = profile_add_error(cut->profile, &copy);
		links[error->index] = (struct link){ *slot, true, true };
	}
	map_free(&errors);
	free(links);
	free(old.at);
}

static bool is_recursive(const struct node *node)
{
	for (const struct node *outer = node->parent; outer; outer = outer->parent) {
		if (outer->function == node->function)
			return true;
	}
	return false;
}

static bool was_rebuilt(const struct cut *cut, const struct function *function)
{
	return function->left_out ||
	       (function->unknown & UNKNOWN_SPREAD && (cut->under || cut->from_paths));
}

/*
 * A value's figures follow its function's. If those were rebuilt from paths, so are
 * these. That fails for a recursive call, whose path holds its caller's value too.
 */
static void cut_splits(struct cut *cut)
{
	struct profile *profile = cut->profile;
	typeof(profile->split_nodes) parts = vec_take(&profile->split_nodes);
	bool *unclear = xcalloc(profile->functions.count, sizeof(*unclear));
	struct split_node *part;
	struct split *split;
	struct map map = {};

	vec_for_each(split, &profile->splits) {
		if (was_rebuilt(cut, split->function)) {
			split->figures.times = (struct times){};
			split->figures.unknown |= UNKNOWN_SPREAD;
		}
		if (split->function->unknown & UNKNOWN_SELF_EXTREMES)
			split->figures.unknown |= UNKNOWN_SELF | UNKNOWN_SELF_EXTREMES;
	}
	vec_for_each(part, &parts) {
		struct function *function = part->split->function;
		struct place place = cut_place(cut, part->node);

		if (place.lot != LOT_KEPT)
			continue;
		if (part->node->function == function && was_rebuilt(cut, function)) {
			times_add(&part->split->figures.times, &part->times);
			unclear[function->index] |= is_recursive(part->node);
		}
		part->node = place.node;
		profile_add_split_node(profile, &map, part);
	}
	vec_for_each(split, &profile->splits) {
		if (unclear[split->function->index]) {
			split->figures.times = (struct times){};
			cut->splits_left_out++;
		}
	}
	map_free(&map);
	free(unclear);
	free(parts.at);
}

static void cut_party(const struct cut *cut, struct party *party)
{
	struct place place = cut_place(cut, party->node);
	bool has_call = place.node && place.node->function;

	party->node = place.lot == LOT_KEPT || has_call ? place.node : NULL;
}

/* A sleep outside the slice stays, as one outside any recorded call, since chains lead through it. */
static void cut_wait(const struct cut *cut, struct wait *wait)
{
	cut_party(cut, &wait->sleeper);
	cut_party(cut, &wait->waker);
	cut_party(cut, &wait->holder);
}

static void cut_waits(struct cut *cut)
{
	struct wait *wait;

	vec_for_each(wait, &cut->profile->waits)
		cut_wait(cut, wait);
	vec_for_each(wait, &cut->profile->lock_waits)
		cut_wait(cut, wait);
}

void cut_records(struct cut *cut)
{
	cut_sites(cut);
	cut_slow_calls(cut);
	cut_open_calls(cut);
	cut_traces(cut);
	cut_errors(cut);
	cut_splits(cut);
	cut_waits(cut);
}
