// SPDX-License-Identifier: GPL-2.0
#include "model/inlining.h"
#include "model/naming.h"

#define NAMES_SHOWN 5

static void **name_slot(struct map *map, const char *name)
{
	char *stem = name_stem(name);
	void **slot = map_slot_text(map, 0, stem, "");

	free(stem);
	return slot;
}

bool *functions_named_by_rules(const struct profile *profile)
{
	bool *named = xcalloc(profile->functions.count, sizeof(*named));
	const struct function *function;
	struct rule_set names = {};
	const struct rule *rule;

	vec_for_each(rule, &profile->rules) {
		if (*rule->text != '!' && *rule->text != ':' && !kp_is_glob(rule->text))
			rule_set_add(&names, rule->text);
	}
	vec_for_each(function, &profile->functions)
		named[function->index] = rule_set_selects(&names, function);
	rule_set_free(&names);
	return named;
}

/* One that was never called comes first, as that is the most misleading. Then the busiest. */
static int compare_inlined(const void *a, const void *b)
{
	const struct function *x = *(struct function **)a, *y = *(struct function **)b;

	return compare_u64(y->times.calls - 1, x->times.calls - 1) ?: strcmp(x->label, y->label);
}

char *summary_of_inlined(const struct profile *profile)
{
	VEC(const struct function *) inlined = {};
	const struct function *function;
	char *line = NULL;

	vec_for_each(function, &profile->functions) {
		if (function_is_inlined(function))
			vec_push(&inlined, function);
	}
	vec_sort(&inlined, compare_inlined);
	for (size_t i = 0; i < min_u64(inlined.count, NAMES_SHOWN); i++) {
		const char *callers = inlined.at[i]->inlined_in;
		size_t first = strcspn(callers, ","), others = 0;

		for (const char *at = callers; *at; at++)
			others += *at == ',';
		xappendf(&line, "%s%s (in %.*s",
			 i ? ", " : "Inlined in some callers, whose calls are not counted: ",
			 inlined.at[i]->label, (int)first, callers);
		xappendf(&line, others ? " and %zu more)" : ")", others);
	}
	if (inlined.count > NAMES_SHOWN)
		xappendf(&line, " and %zu more functions", inlined.count - NAMES_SHOWN);
	if (line)
		xappendf(&line, ".");
	free(inlined.at);
	return line;
}

char *summary_of_uncalled(const struct profile *profile)
{
	bool *named = functions_named_by_rules(profile);
	const struct function *function;
	const struct inflight *open;
	struct map settled = {};
	char *line = NULL;
	size_t count = 0;

	/* A name is settled if any clone or twin of that name was called, or has been listed. */
	vec_for_each(function, &profile->functions) {
		/* What a slice has cut may have been called outside it. */
		if (named[function->index] && (function_has_figures(function) || function->unknown))
			*name_slot(&settled, function->name) = named;
	}
	vec_for_each(open, &profile->inflight) {
		if (open->function)
			*name_slot(&settled, open->function->name) = named;
	}
	vec_for_each(function, &profile->functions) {
		if (!named[function->index] || function->inlined_in || function->scope ||
		    *name_slot(&settled, function->name))
			continue;
		*name_slot(&settled, function->name) = named;
		if (count++ < NAMES_SHOWN)
			xappendf(&line, "%s%s", line ? ", " : "Never called: ", function->label);
	}
	if (count > NAMES_SHOWN)
		xappendf(&line, " and %zu more", count - NAMES_SHOWN);
	if (line)
		xappendf(&line, ". Callers may have inlined %s, which no hook can see.",
			 count == 1 ? "it" : "them");
	map_free(&settled);
	free(named);
	return line;
}
