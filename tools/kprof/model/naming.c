// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "model/naming.h"

#define MOD ":mod:"
/* Keeps a function's record within DUMP_MAX_LINE, however many dumps are merged. */
#define MAX_ALIAS_BYTES 4000
#define SPACES " \t\r\n"

static bool glob_matches(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, FNM_NOESCAPE);
}

char *name_stem(const char *name)
{
	return xasprintf("%.*s", (int)kp_name_stem(name), name);
}

bool next_alias(const char **rest, char *alias)
{
	size_t length;

	if (!*rest || !**rest)
		return false;
	length = strcspn(*rest, ",");
	snprintf(alias, KP_SYMBOL_SIZE, "%.*s", (int)length, *rest);
	*rest += length + !!(*rest)[length];
	return true;
}

void function_add_aliases(struct profile *profile, struct function *function, const char *aliases)
{
	char alias[KP_SYMBOL_SIZE], known[KP_SYMBOL_SIZE];

	while (has_room(function->aliases, MAX_ALIAS_BYTES) && next_alias(&aliases, alias)) {
		bool is_new = true;

		for_each_alias(known, function)
			is_new &= !streq(known, alias);
		if (is_new)
			function->aliases = arena_printf(&profile->arena, "%s%s%s", function->aliases,
							 *function->aliases ? "," : "", alias);
	}
}

/* The kernel spells with "_" what file names and people spell with "-". */
static char *respell_module(char *module)
{
	bool in_class = false;

	for (char *at = module; *at; at++) {
		if (*at == '[' || *at == ']')
			in_class = *at == '[';
		else if (*at == '-' && !in_class)
			*at = '_';
	}
	return module;
}

/* @text must live in the set's arena. */
static void add_rule(struct rule_set *set, const char *text)
{
	struct name_rule *rule = arena_alloc(&set->arena, sizeof(*rule));
	char *name = arena_strdup(&set->arena, text + (*text == '!'));
	char *module = strstr(name, MOD), *hash, *stem;
	void **slot;

	if (module) {
		*module = '\0';
		rule->module = respell_module(module + strlen(MOD));
	}
	hash = strrchr(name, '#');
	if (hash && hash[1] && !hash[1 + strspn(hash + 1, "0123456789")]) {
		*hash = '\0';
		rule->number = strtoull(hash + 1, NULL, 10);
	}
	rule->text = text;
	rule->name = *name || !module ? name : "*";
	rule->exclude = *text == '!';
	rule->glob = kp_is_glob(rule->name);
	rule->index = set->rules.count;
	vec_push(&set->rules, rule);
	if (rule->glob) {
		vec_push(&set->globs, rule);
		return;
	}
	stem = name_stem(name);
	slot = map_slot_text(&set->by_stem, 0, stem, "");
	rule->earlier = *slot;
	*slot = rule;
	free(stem);
}

void rule_set_add(struct rule_set *set, const char *text)
{
	while (*(text += strspn(text, SPACES ","))) {
		int length = strcspn(text, SPACES ",");
		const char *next = text + length + strspn(text + length, " \t");
		int tag = strcspn(next, SPACES ",");

		/* "name [module]", as ftrace and our reports print it. */
		if (tag > 2 && *next == '[' && strchr(next, ']') == next + tag - 1) {
			add_rule(set, arena_printf(&set->arena, "%.*s" MOD "%.*s", length, text,
						   tag - 2, next + 1));
			text = next + tag;
		} else {
			add_rule(set, arena_printf(&set->arena, "%.*s", length, text));
			text += length;
		}
	}
}

void rule_set_add_recorded(struct rule_set *set, const struct profile *profile, const char *list)
{
	const struct rule *rule;

	vec_for_each(rule, &profile->rules) {
		if (streq(rule->list, list))
			rule_set_add(set, rule->text);
	}
}

void rule_set_free(struct rule_set *set)
{
	free(set->rules.at);
	free(set->globs.at);
	map_free(&set->by_stem);
	arena_free(&set->arena);
}

bool name_rule_matches(const struct name_rule *rule, const struct function *function)
{
	kp_glob_fn *glob = rule->glob ? glob_matches : NULL;
	char alias[KP_SYMBOL_SIZE];

	if ((rule->module && !kp_module_matches(rule->module, glob_matches, function->module)) ||
	    (rule->number && rule->number != function->instance + 1))
		return false;
	for_each_alias(alias, function) {
		if ((!rule->exclude || kp_alias_excludes(alias)) &&
		    kp_name_matches(rule->name, glob, alias))
			return true;
	}
	return kp_name_matches(rule->name, glob, function->name);
}

/* The last rule that matches @function among @last and those that have the stem of @name. */
static const struct name_rule *last_by_name(const struct rule_set *set, const char *name,
					    const struct function *function,
					    const struct name_rule *last)
{
	char *stem = set->by_stem.count ? name_stem(name) : NULL;
	const struct name_rule *rule = stem ? map_get_text(&set->by_stem, 0, stem, "") : NULL;

	free(stem);
	while (rule && !name_rule_matches(rule, function))
		rule = rule->earlier;
	return rule && (!last || rule->index > last->index) ? rule : last;
}

const struct name_rule *rule_set_selects(const struct rule_set *set, const struct function *function)
{
	const struct name_rule *last = NULL;
	char alias[KP_SYMBOL_SIZE];

	for (size_t i = set->globs.count; !last && i--;) {
		if (name_rule_matches(set->globs.at[i], function))
			last = set->globs.at[i];
	}
	last = last_by_name(set, function->name, function, last);
	for_each_alias(alias, function)
		last = last_by_name(set, alias, function, last);
	return last && !last->exclude ? last : NULL;
}

static bool is_selected(const struct rule_set *set, const char *text, const struct function *function)
{
	return streq(function->name, text) || streq(function->label, text) ||
	       streq(function->full_label, text) || rule_set_selects(set, function);
}

bool *functions_selected(const struct profile *profile, const char *text)
{
	bool *chosen = xcalloc(profile->functions.count, sizeof(*chosen));
	const struct function *function;
	struct rule_set set = {};
	bool is_region = false;

	/* A region called "copy in" must not bring the function "copy" with it. */
	vec_for_each(function, &profile->functions)
		is_region |= function->scope && is_selected(&set, text, function) &&
			     strpbrk(text, SPACES ",*?[");
	if (!is_region)
		rule_set_add(&set, text);
	vec_for_each(function, &profile->functions)
		chosen[function->index] = is_selected(&set, text, function);
	rule_set_free(&set);
	return chosen;
}

bool function_is_named(const struct function *function, const char *text)
{
	struct rule_set set = {};
	bool named;

	rule_set_add(&set, text);
	named = is_selected(&set, text, function);
	rule_set_free(&set);
	return named;
}
