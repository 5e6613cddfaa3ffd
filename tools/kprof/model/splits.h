/* SPDX-License-Identifier: GPL-2.0 */
/* Figures by value, and the settings "split" and "when". */
#ifndef KPROF_SPLITS_H
#define KPROF_SPLITS_H

#include "model/profile.h"

/* The value as people and programs see it: an enum's has its name. */
static inline const char *split_value(const struct split *split)
{
	return *split->symbol ? split->symbol : split->value;
}

/* Fills in all of each split's @figures that the dump does not give. Call it before any view. */
void splits_complete(struct profile *profile);

/* The calls of @function that are in none of its values. */
u64 splits_missing_calls(const struct profile *profile, const struct function *function);

/* The split that the user means by "VALUE" or "FUNC=VALUE". If none, it says why and returns NULL. */
struct split *splits_choose(const struct profile *profile, const char *text);

/* Leaves in the tree only the calls that had the value of @split, and all below them. */
void splits_narrow_tree(struct profile *profile, const struct split *split);

/* The expressions in a setting, as "FUNC:EXPR FUNC:EXPR", for the caller to free. */
char *splits_describe_setting(const char *setting);

#endif
