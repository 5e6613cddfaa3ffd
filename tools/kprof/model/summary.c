// SPDX-License-Identifier: GPL-2.0
#include "lib/escape.h"
#include "lib/numeral.h"
#include "model/inlining.h"
#include "model/deferred.h"
#include "model/ranges.h"
#include "model/shortfall.h"
#include "model/slice.h"
#include "model/summary.h"
#include "model/timing.h"
#include "model/traces.h"

#define PARTIAL_NAMES_SHOWN 12

bool metric_is_loss(const struct metric *metric)
{
	return streq(metric->group, "profiler") && starts_with(metric->name, "lost_");
}

bool summary_has_losses(const struct profile *profile)
{
	struct metric *metric;

	vec_for_each(metric, &profile->metrics) {
		if (metric_is_loss(metric) && metric->value)
			return true;
	}
	return false;
}

static void print_losses(const struct profile *profile, FILE *out, const char *prefix)
{
	struct metric *metric;

	fprintf(out, "%sLost:%s\n", prefix, summary_has_losses(profile) ? "" : " nothing.");
	vec_for_each(metric, &profile->metrics) {
		if (!metric_is_loss(metric) || !metric->value)
			continue;
		printable_printf(out, "%s  %s %llu  %s", prefix, metric->flat_name, metric->value,
				 metric->help);
		putc('\n', out);
	}
}

static int compare_calls(const void *a, const void *b)
{
	const struct function *x = *(struct function **)a, *y = *(struct function **)b;

	return compare_u64(y->times.calls, x->times.calls) ?: strcmp(x->label, y->label);
}

static bool has_reason(const struct function *function)
{
	return function->reason && *function->reason;
}

static void print_unseen(const struct profile *profile, FILE *out, const char *prefix)
{
	struct function *function;
	size_t count = 0;

	vec_for_each(function, &profile->functions) {
		if (!has_reason(function) || count++ >= PARTIAL_NAMES_SHOWN)
			continue;
		printable_printf(out, "%sCalls of %s are missing: %s.", prefix, function->full_label,
				 function->reason);
		putc('\n', out);
	}
	if (count > PARTIAL_NAMES_SHOWN)
		fprintf(out, "%sLikewise for %zu more: kprof report --partial lists them all.\n",
			prefix, count - PARTIAL_NAMES_SHOWN);
}

static void print_partial(const struct profile *profile, FILE *out, const char *prefix)
{
	VEC(struct function *) partial = {};
	struct function *function;
	int column = 80;

	vec_for_each(function, &profile->functions) {
		if (function->partial && !has_reason(function))
			vec_push(&partial, function);
	}
	if (!partial.count)
		return;
	vec_sort(&partial, compare_calls);
	fprintf(out, "%sUnhooked on the way, so that counts are partial and callers have the time:",
		prefix);
	for (size_t i = 0; i < min_u64(partial.count, PARTIAL_NAMES_SHOWN); i++) {
		const char *name = partial.at[i]->full_label;

		if (column + printable_width(name) >= 78) {
			fprintf(out, "\n%s ", prefix);
			column = 1;
		}
		printable_printf(out, " %s", name);
		column += 1 + printable_width(name);
	}
	if (partial.count > PARTIAL_NAMES_SHOWN)
		fprintf(out, "\n%s  and %zu more: kprof report --partial lists them all", prefix,
			partial.count - PARTIAL_NAMES_SHOWN);
	putc('\n', out);
	free(partial.at);
}

char *summary_of_timing(const struct profile *profile)
{
	double calls = 0, timed = 0;
	struct function *function;
	size_t lacking = 0;
	char *line;

	if (profile_lacks_times(profile))
		return xstrdup("Only counts were taken: there are no times. Record with --timing rotate to get them.");
	vec_for_each(function, &profile->functions) {
		calls += function->times.calls;
		timed += function_timed_calls(function);
		lacking += function_lacks_times(function);
	}
	if (!calls || (timed == calls && !profile->system.estimated))
		return NULL;
	line = xasprintf("Estimated: self times and call paths, from the %s of %s calls that were timed. %s",
			 format_count(timed).text, format_count(calls).text,
			 profile->slice && profile->slice->calls_estimated ?
			 "So are the calls and totals below the slice's roots." : "Functions' calls are exact.");
	if (lacking)
		xappendf(&line, " %zu function%s only counts.", lacking,
			 lacking == 1 ? " has" : "s have");
	return line;
}

char *summary_of_ranges(const struct profile *profile)
{
	const char *advice = "Record with --timing rotate, or hook fewer functions";
	size_t count = profile_wide_ranges(profile);

	if (!count)
		return NULL;
	if (streq(profile_timing(profile), "rotate"))
		advice = "Hook fewer functions, or record for longer";
	else if (profile_is_tracing(profile))
		advice = "For truer times of short calls, hook fewer functions";
	else if (streq(profile_setting(profile, "errors"), "1"))
		advice = "For truer times, record with --timing rotate and without errors";
	else if (profile_follows(profile))
		advice = "For truer times, hook fewer functions";
	else if (track_has(profile_setting(profile, "track"), "wakeups"))
		advice = "For truer times, record with --timing rotate and without wakeups";
	else if (track_needs_every_path(profile_setting(profile, "track")))
		advice = "Record with --timing rotate and no memory tracking, or hook fewer functions";
	return xasprintf("Wide ranges: %zu total%s uncertain by over half (kprof report --ranges). %s.",
			 count, count == 1 ? " is" : "s are", advice);
}

/* Prints and frees @line, which may be NULL. */
static void print_line(FILE *out, const char *prefix, char *line)
{
	if (line) {
		printable_printf(out, "%s%s", prefix, line);
		putc('\n', out);
	}
	free(line);
}

void summary_print(const struct profile *profile, FILE *out, const char *prefix)
{
	u64 overhead = profile_number(profile, "overhead_ns");
	struct shortfalls shortfalls = shortfalls_find(profile);
	struct shortfall shortfall;

	if (out != stdout)
		fflush(stdout);
	print_line(out, prefix, summary_of_uncalled(profile));
	print_line(out, prefix, summary_of_inlined(profile));
	for (size_t i = 0; profile->slice && profile->slice->caveats[i]; i++) {
		printable_printf(out, "%s%s", prefix, profile->slice->caveats[i]);
		putc('\n', out);
	}
	print_line(out, prefix, summary_of_timing(profile));
	print_line(out, prefix, summary_of_ranges(profile));
	print_line(out, prefix, summary_of_deferred(profile));
	print_line(out, prefix, summary_of_scope(profile));
	fprintf(out, "%sOverhead removed: %s.\n", prefix,
		overhead ? format_time(overhead).text : "none");
	print_losses(profile, out, prefix);
	print_partial(profile, out, prefix);
	print_unseen(profile, out, prefix);
	vec_for_each(shortfall, &shortfalls)
		print_line(out, prefix, xstrdup(shortfall.text));
	shortfalls_free(&shortfalls);
}

int summary_check_strict(const struct profile *profile)
{
	struct shortfalls shortfalls = shortfalls_find(profile);
	struct shortfall shortfall;
	struct metric *metric;
	char *losses = NULL;
	int status;

	vec_for_each(metric, &profile->metrics) {
		if (metric_is_loss(metric) && metric->value && has_room(losses, 1000))
			xappendf(&losses, " %s=%llu", metric->flat_name, metric->value);
	}
	status = losses ? fail("--strict: %s has losses:%s", profile->source, losses) : 0;
	vec_for_each(shortfall, &shortfalls) {
		if (shortfall.fails && !status)
			status = fail("--strict: %s has less than its rules ask for. %s", profile->source,
				      shortfall.text);
	}
	shortfalls_free(&shortfalls);
	free(losses);
	return status;
}
