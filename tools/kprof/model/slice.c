// SPDX-License-Identifier: GPL-2.0
#include "lib/near.h"
#include "model/cut.h"
#include "model/naming.h"
#include "model/slice.h"
#include "model/timing.h"

#define RULES_SHOWN_BYTES 120

static int refuse_rule(const struct profile *profile, const char *option, const struct name_rule *rule)
{
	struct near near = { rule->name };
	struct function *function;
	char *names;

	vec_for_each(function, &profile->functions)
		near_offer(&near, function->name);
	names = near_names(&near);
	fail("%s %s matches no function that %s has%s%s", option, rule->text, profile->source,
	     near.count ? ". Near names: " : "", names);
	free(names);
	return EXIT_FAILURE;
}

/* A misspelt rule among several would otherwise change the result in silence. */
static int check_rules(const struct profile *profile, const char *option, const char *text)
{
	struct rule_set set = {};
	struct name_rule *rule;
	int status = 0;

	rule_set_add(&set, text);
	vec_for_each(rule, &set.rules) {
		bool matches = rule->exclude || status;

		for (size_t i = 0; !matches && i < profile->functions.count; i++)
			matches = name_rule_matches(rule, profile->functions.at[i]);
		if (!matches)
			status = refuse_rule(profile, option, rule);
	}
	rule_set_free(&set);
	return status;
}

/* Sets *@chosen, for the caller to free, to the functions that @text selects, by index. */
static int choose(const struct profile *profile, const char *option, const char *text, bool **chosen)
{
	struct function *function;
	bool any = false, by_label = false;

	if (!text)
		return 0;
	*chosen = functions_selected(profile, text);
	vec_for_each(function, &profile->functions) {
		any |= (*chosen)[function->index];
		by_label |= streq(function->name, text) || streq(function->full_label, text);
	}
	if (!by_label && check_rules(profile, option, text))
		return EXIT_FAILURE;
	return any ? 0 : fail("%s %s leaves no function of %s", option, text, profile->source);
}

static u64 calls_of(const struct profile *profile, const bool *chosen)
{
	struct function *function;
	u64 calls = 0;

	vec_for_each(function, &profile->functions)
		calls = sat_add(calls, chosen[function->index] ? function->times.calls : 0);
	return calls;
}

static bool has_paths(const struct profile *profile)
{
	struct node *node;

	vec_for_each(node, &profile->nodes) {
		if (node->function)
			return true;
	}
	return false;
}

/* Returns @rules on one line. A list that begins by taking out begins with everything. */
static char *one_line(struct profile *profile, const char *rules)
{
	char *line, *end;

	if (!rules)
		return NULL;
	rules += strspn(rules, " \t\r\n,");
	line = arena_printf(&profile->arena, "%s%s", *rules == '!' ? "* " : "", rules);
	for (end = line; *end; end++)
		*end = *end == '\n' ? ' ' : *end;
	while (end > line && end[-1] == ' ')
		*--end = '\0';
	return line;
}

static void add_to_title(struct profile *profile, const char *words, const char *rules)
{
	struct slice *slice = profile->slice;

	if (rules)
		slice->title = arena_printf(&profile->arena, "%s%s%s %.*s%s", slice->title,
					    *slice->title ? ", " : "", words, RULES_SHOWN_BYTES, rules,
					    strlen(rules) > RULES_SHOWN_BYTES ? "..." : "");
}

static __printf(2, 3) void add_caveat(struct profile *profile, const char *format, ...)
{
	const char **caveat = profile->slice->caveats;
	va_list args;
	char *text;

	while (*caveat)
		caveat++;
	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	*caveat = arena_strdup(&profile->arena, text);
	free(text);
}

/* The counts in @cut add up over several calls. */
static void cut_once(struct cut *cut, const bool *under, const bool *kept, bool from_paths)
{
	cut->under = under;
	cut->kept = kept;
	cut->from_paths = from_paths;
	cut_tree(cut);
	cut_records(cut);
	free(cut->places);
}

static void describe_cut(struct profile *profile, const struct cut *done)
{
	struct function *function;
	size_t spreadless = 0;

	vec_for_each(function, &profile->functions)
		spreadless += function->unknown & UNKNOWN_SPREAD && function->times.calls;
	add_caveat(profile, "Slice: %s. Tasks, counters, overhead and losses are the whole recording's.",
		   profile->slice->title);
	if (spreadless)
		add_caveat(profile, "No percentiles or extremes for %zu function%s that also ran outside the slice.",
			   spreadless, spreadless == 1 ? "" : "s");
	if (done->unplaced)
		add_caveat(profile, "Left out: %llu function%s with no timed call, and so with no path.",
			   done->unplaced, done->unplaced == 1 ? "" : "s");
	if (done->truncated)
		add_caveat(profile, "The calls under [truncated] have no known caller, so the slice may lack some of their time.");
	if (done->traces_left_out)
		add_caveat(profile, "Left out: %llu trace%s of calls that are not in the slice.",
			   done->traces_left_out, done->traces_left_out == 1 ? "" : "s");
	if (done->splits_left_out)
		add_caveat(profile, "Left out: %llu value%s of a recursive split function, which also ran outside the slice.",
			   done->splits_left_out, done->splits_left_out == 1 ? "" : "s");
	profile->slice->traces_left_out = done->traces_left_out;
}

/*
 * Cuts twice, and counts the calls for --per in between. So these are the calls inside
 * --under, even of a function that the filter then folds.
 */
static int apply(struct profile *profile, const bool *under, bool *filter, const bool *per)
{
	struct slice *slice = profile->slice;
	const struct slice_request *request = &slice->request;
	size_t count = profile->functions.count;
	bool *all = memset(xcalloc(count, sizeof(*all)), true, count);
	u64 everywhere = per ? calls_of(profile, per) : 0, inside;
	struct cut done = { profile };

	if (under || request->from_paths)
		cut_once(&done, under, all, request->from_paths);
	free(all);
	if (under && !has_paths(profile))
		return fail("--under %s: %s has no such call", request->under, profile->source);
	inside = per ? calls_of(profile, per) : 0;
	slice->per_calls = inside ?: everywhere;
	if (per && !slice->per_calls)
		return fail("--per %s: no such call has returned in %s, so there is nothing to divide by",
			    request->per, profile->source);
	/* A means of deferring, such as "[work]", is what sets the work apart from its submitter. */
	for (size_t i = 0; filter && i < count; i++)
		filter[i] |= (under && under[i]) || profile->functions.at[i]->means;
	if (filter)
		cut_once(&done, NULL, filter, false);

	slice->calls_estimated = under && profile->system.estimated;
	if (slice_cuts(request))
		describe_cut(profile, &done);
	if (per)
		add_caveat(profile, "Per call of %.*s: calls and sums are divided by its %llu call%s%s. Percentiles, extremes and overhead are not.",
			   RULES_SHOWN_BYTES, request->per, slice->per_calls,
			   slice->per_calls == 1 ? "" : "s",
			   !under ? "" : inside ? " in the slice" : " in the whole recording");
	return 0;
}

int profile_slice(struct profile *profile, const struct slice_request *given)
{
	bool *under = NULL, *filter = NULL, *per = NULL;
	struct slice_request *request;
	int status;

	if (!slice_cuts(given) && !given->per)
		return 0;
	if (given->under && profile_lacks_times(profile))
		return fail("%s has only counts (timing off), and --under needs call paths. Record with --under, or with --timing rotate",
			    profile->source);
	profile->slice = arena_alloc(&profile->arena, sizeof(*profile->slice));
	request = &profile->slice->request;
	*request = (struct slice_request){ one_line(profile, given->under), one_line(profile, given->filter),
					   one_line(profile, given->per), given->from_paths };
	profile->slice->title = "";
	add_to_title(profile, "under", request->under);
	add_to_title(profile, "only", request->filter);
	add_to_title(profile, "per call of", request->per);

	status = choose(profile, "--under", request->under, &under) ?:
		 choose(profile, "--filter", request->filter, &filter) ?:
		 choose(profile, "--per", request->per, &per) ?:
		 apply(profile, under, filter, per);
	free(under);
	free(filter);
	free(per);
	return status;
}
