/* SPDX-License-Identifier: GPL-2.0 */
/* --pair FUNC:EXPR,FUNC:EXPR: functions that acquire and release a counted resource. */
#ifndef KPROF_PAIRS_H
#define KPROF_PAIRS_H

#include "live/expression.h"

#define PAIR_HELP								\
	"      --pair GET:EXPR,PUT:EXPR  count the references that GET takes and PUT gives\n" \
	"                       back, by the object EXPR, as in fget:ret,fput:file\n"

/* @resource is the index of the first end that counts the same thing, which always acquires. */
struct pair_end {
	struct expression *expression;
	bool releases;
	size_t resource;
};

/* Start it zeroed. Pairs that share an end count one resource. */
struct pairs {
	struct pair_end *at;
	size_t count, room;
};

/* Ends in usage_error() if @text is malformed. */
void pairs_add(struct pairs *pairs, const char *text);
/* Appends them to *@setting, as the setting "pair" takes them. Prints the cause of a failure. */
int pairs_resolve(const struct pairs *pairs, char **setting);
/* The rules that select their functions, for the caller to free; NULL if there is none. */
char *pairs_rules(const struct pairs *pairs);
void pairs_free(struct pairs *pairs);

#endif
