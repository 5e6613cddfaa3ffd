/* SPDX-License-Identifier: GPL-2.0 */
/* Filter rules: gathering them, trying them out and explaining misses. */
#ifndef KPROF_RULES_H
#define KPROF_RULES_H

#include "model/profile.h"

#define RULES_MAX_BYTES (16 << 20)
#define RULES_MAX_LINE (1 << 20)

/*
 * Appends @argument to *@rules, which starts as NULL and is the caller's to
 * free. "@FILE" stands for the rules in FILE, and "@-" for those on stdin.
 */
int rules_add(char **rules, const char *argument);

/* What @rules would do as a filter. */
struct profile *rules_preview(const char *rules);

/* aliases_resolve() for @rules that the module has refused. */
char *rules_resolve_aliases(const char *rules);

/* Explains each rule of @preview that matches nothing, and returns how many there are. */
size_t rules_explain_misses(const struct profile *preview);

#endif
