/* SPDX-License-Identifier: GPL-2.0 */
/* Warns of calls that no hook can see, because the compiler has inlined them. */
#ifndef KPROF_INLINING_H
#define KPROF_INLINING_H

#include "model/profile.h"

/* Returns, for the caller to free, which functions a rule names without a pattern, by index. */
bool *functions_named_by_rules(const struct profile *profile);

/*
 * Each returns a line for the caller to free, or NULL. The first names the functions that debug
 * information shows to be inlined. The second names those that have none, were asked for by
 * name and were never called.
 */
char *summary_of_inlined(const struct profile *profile);
char *summary_of_uncalled(const struct profile *profile);

#endif
