/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which functions a user means. Every command takes the module's rules for that, and also the
 * labels that reports print: "name [module]", and "name#2" for one of several.
 */
#ifndef KPROF_NAMING_H
#define KPROF_NAMING_H

#include "lib/map.h"
#include "model/profile.h"

#include "../../../module/symbols/naming.h"

/*
 * struct name_rule - one rule, taken apart
 * @text: as it was given
 * @name: a name, or with @glob a pattern
 * @module: what follows ":mod:", or NULL
 * @number: that after "#", or 0
 * @index: its place in its set
 * @earlier: the set's previous rule that is no pattern and has the same stem
 */
struct name_rule {
	const char *text, *name, *module;
	bool exclude, glob;
	u64 number;
	size_t index;
	struct name_rule *earlier;
};

/* A list of rules, of which the last that matches wins. All zeroes is an empty one. */
struct rule_set {
	VEC(struct name_rule *) rules, globs;
	struct map by_stem;
	struct arena arena;
};

/* Adds the rules in @text, which commas or white space separate. */
void rule_set_add(struct rule_set *set, const char *text);
/* Adds those that @profile was recorded with in @list, such as "filter". */
void rule_set_add_recorded(struct rule_set *set, const struct profile *profile, const char *list);
void rule_set_free(struct rule_set *set);

/* The rule that selects @function, or NULL if none does or a later one takes it out. */
const struct name_rule *rule_set_selects(const struct rule_set *set, const struct function *function);
/* Whether @rule matches @function, be it to select it or to take it out. */
bool name_rule_matches(const struct name_rule *rule, const struct function *function);

/*
 * Returns, for the caller to free, which functions of @profile @text selects, by index. Besides
 * rules, @text may be a label or a region's name, which can hold any character.
 */
bool *functions_selected(const struct profile *profile, const char *text);
/* The same for one function. */
bool function_is_named(const struct function *function, const char *text);

/* @name without the suffixes that the build has added, for the caller to free. */
char *name_stem(const char *name);

/* Sets @alias, an array of KP_SYMBOL_SIZE bytes, to each of @function's in turn. */
#define for_each_alias(alias, function) \
	for (const char *rest_ = (function)->aliases; next_alias(&rest_, alias);)
bool next_alias(const char **rest, char *alias);
/* Gives @function those of @aliases, which commas separate, that it lacks. */
void function_add_aliases(struct profile *profile, struct function *function, const char *aliases);

#endif
