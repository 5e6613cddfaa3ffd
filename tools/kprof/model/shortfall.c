// SPDX-License-Identifier: GPL-2.0
#include "model/naming.h"
#include "model/shortfall.h"

#define LINES_OF_A_KIND 5

/* How much a user would miss a function that was skipped. */
enum concern { CONCERN_NONE, CONCERN_MENTION, CONCERN_FAIL };

/* Takes over @text. */
static void add(struct shortfalls *shortfalls, bool fails, char *text)
{
	vec_push(shortfalls, ((struct shortfall){ xasprintf("Not hooked: %s.", text), fails }));
	free(text);
}

static void find_unmatched(struct shortfalls *shortfalls, const struct profile *profile)
{
	size_t count = profile->unmatched.count;

	for (size_t i = 0; i < min_u64(count, LINES_OF_A_KIND); i++)
		add(shortfalls, true, xasprintf("%s selected nothing, since %s",
						profile->unmatched.at[i]->text,
						profile->unmatched.at[i]->reason));
	if (count > LINES_OF_A_KIND)
		add(shortfalls, true, xasprintf("%zu more rules selected nothing",
						count - LINES_OF_A_KIND));
}

/* Whether @skipped only runs tracepoints, is a piece of another function, or is the profiler's. */
static bool is_plumbing(const struct skipped *skipped)
{
	return starts_with(skipped->name, "__traceiter_") || strstr(skipped->name, ".cold") ||
	       streq(skipped->module, "prof_metrics");
}

static bool hooks_any(const struct profile *profile, const struct name_rule *rule)
{
	const struct function *function;

	vec_for_each(function, &profile->functions) {
		if (name_rule_matches(rule, function))
			return true;
	}
	return false;
}

/* @fruitful remembers hooks_any() by a rule's index: the rule itself if it does. */
static enum concern concern_of(const struct profile *profile, const struct skipped *skipped,
			       const struct name_rule *rule, struct map *fruitful)
{
	void **slot;

	if (streq(rule->name, "*") && (!rule->module || kp_module_matches(rule->module, streq, "")))
		return skipped->always || is_plumbing(skipped) ? CONCERN_NONE : CONCERN_MENTION;
	if (!rule->glob || !is_plumbing(skipped))
		return CONCERN_FAIL;
	slot = map_slot(fruitful, rule->index);
	if (!*slot)
		*slot = hooks_any(profile, rule) ? (void *)rule : fruitful;
	return *slot == rule ? CONCERN_NONE : CONCERN_FAIL;
}

/* Raises each skipped function's entry in @concerns by what the rules of one list say. */
static void weigh_skipped(const struct profile *profile, const struct rule_set *set,
			  enum concern *concerns, bool *selected)
{
	const struct skipped *skipped;
	struct map fruitful = {};

	vec_for_each(skipped, &profile->skipped) {
		const struct name_rule *rule = rule_set_selects(set, &(struct function){
			.name = skipped->name, .module = skipped->module });

		if (!rule)
			continue;
		selected[skipped_i] = true;
		concerns[skipped_i] = max_u64(concerns[skipped_i],
					      concern_of(profile, skipped, rule, &fruitful));
	}
	map_free(&fruitful);
}

/* Gives one line for each reason for which functions with this @concern were skipped. */
static void report_skipped(struct shortfalls *shortfalls, const struct profile *profile,
			   enum concern *concerns, enum concern concern)
{
	const struct skipped *first, *other;
	size_t lines = 0, left = 0;

	vec_for_each(first, &profile->skipped) {
		size_t alike = 0;
		char *text;

		if (concerns[first_i] != concern)
			continue;
		if (lines++ >= LINES_OF_A_KIND) {
			left++;
			continue;
		}
		vec_for_each(other, &profile->skipped) {
			if (other_i > first_i && concerns[other_i] == concern &&
			    streq(other->reason, first->reason)) {
				concerns[other_i] = CONCERN_NONE;
				alike++;
			}
		}
		text = xasprintf(*first->module ? "%s [%s]" : "%s", first->name, first->module);
		xappendf(&text, ", since %s", first->reason);
		if (alike)
			xappendf(&text, ". Likewise %zu more, which kprof report --skipped lists", alike);
		add(shortfalls, concern == CONCERN_FAIL, text);
	}
	if (left)
		add(shortfalls, concern == CONCERN_FAIL,
		    xasprintf("%zu more functions; kprof report --skipped says why", left));
}

static bool only_excludes(const struct rule_set *set)
{
	const struct name_rule *rule;

	vec_for_each(rule, &set->rules) {
		if (!rule->exclude)
			return false;
	}
	return set->rules.count;
}

struct shortfalls shortfalls_find(const struct profile *profile)
{
	static const char *const lists[] = { "filter", "under", "trace" };
	enum concern *concerns = xcalloc(profile->skipped.count, sizeof(*concerns));
	bool *selected = xcalloc(profile->skipped.count, sizeof(*selected));
	struct shortfalls shortfalls = {};
	const struct skipped *skipped;
	bool excludes = false;

	find_unmatched(&shortfalls, profile);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		struct rule_set set = {};
		const struct name_rule *rule;

		rule_set_add_recorded(&set, profile, lists[i]);
		if (only_excludes(&set))
			add(&shortfalls, true,
			    xasprintf("%s has only rules that take functions out, and so selects nothing. Put '*' first",
				      lists[i]));
		vec_for_each(rule, &set.rules)
			excludes |= rule->exclude;
		weigh_skipped(profile, &set, concerns, selected);
		rule_set_free(&set);
	}
	/* Not a rule but a split or a condition has selected these, or the rules have changed. */
	vec_for_each(skipped, &profile->skipped) {
		if (!selected[skipped_i] && !is_plumbing(skipped))
			concerns[skipped_i] = CONCERN_MENTION;
	}
	report_skipped(&shortfalls, profile, concerns, CONCERN_FAIL);
	report_skipped(&shortfalls, profile, concerns, CONCERN_MENTION);
	if (excludes && !shortfalls.count && !profile->functions.count &&
	    streq(profile_setting(profile, "enable"), "1"))
		add(&shortfalls, true, xstrdup("anything, since later rules take out all that earlier ones select"));
	free(selected);
	free(concerns);
	return shortfalls;
}

void shortfalls_free(struct shortfalls *shortfalls)
{
	for (size_t i = 0; i < shortfalls->count; i++)
		free(shortfalls->at[i].text);
	free(shortfalls->at);
}
