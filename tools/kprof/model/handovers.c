// SPDX-License-Identifier: GPL-2.0
#include "model/deferred.h"
#include "model/handovers.h"
#include "model/traces.h"

static u64 began_ns(const struct trace *trace)
{
	return sat_sub(trace->call.time_ns, trace->call.elapsed_ns);
}

/* Folded work does not lie below the path that deferred it, but that path is deferred work too. */
static bool may_lead_to(const struct node *submitter, const struct node *work)
{
	while (work && work != submitter)
		work = node_above(work);
	return work || node_is_deferred(submitter);
}

/* The innermost trace that the submitting task was in at @when_ns. */
static const struct trace *find_submitter(const struct profile *profile, const struct trace *work,
					  u64 when_ns)
{
	const struct trace *trace, *found = NULL;

	vec_for_each(trace, &profile->traces) {
		if (trace != work && trace->call.pid == work->call.submitter &&
		    began_ns(trace) <= when_ns && when_ns <= trace->call.time_ns &&
		    (!found || began_ns(trace) > began_ns(found)) &&
		    may_lead_to(trace->call.node, work->call.node))
			found = trace;
	}
	return found;
}

static u64 distance(u64 a, u64 b)
{
	return max_u64(a, b) - min_u64(a, b);
}

/*
 * Spans are free of the hooks' cost, and @when_ns is not. So this scales it, and then moves it
 * into the nearest call on the path @origin.
 */
static u64 place_in(const struct trace *trace, const struct node *origin, u64 when_ns)
{
	struct spans spans = trace_spans(trace);
	double share = (double)(when_ns - began_ns(trace)) / max_u64(trace->call.elapsed_ns, 1);
	u64 scaled = min_u64(round_u64(share * spans.at[0].length_ns), sat_sub(spans.at[0].length_ns, 1));
	u64 place = scaled, least = U64_MAX;

	for (const struct span *span = spans.at; origin && span < spans.at + spans.count; span++) {
		u64 inside = span->start_ns + min_u64(sat_sub(scaled, span->start_ns), sat_sub(span->length_ns, 1));

		if (span->node == origin && distance(inside, scaled) < least) {
			least = distance(inside, scaled);
			place = inside;
		}
	}
	free(spans.at);
	return place;
}

struct handover trace_handover(const struct profile *profile, const struct trace *work)
{
	u64 when_ns = sat_sub(began_ns(work), work->call.delay_ns);
	const struct trace *from = work->call.delay_ns ? find_submitter(profile, work, when_ns) : NULL;
	const struct node *root = work->call.node;

	while (root->parent && !root->deferred)
		root = root->parent;
	return (struct handover){ from, from ? place_in(from, root->origin, when_ns) : 0 };
}
