/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's symbols, and the aliases among them that the module cannot know of, such as those
 * of identical functions that the compiler has folded into one.
 */
#ifndef KPROF_ALIASES_H
#define KPROF_ALIASES_H

#include "model/profile.h"

/* @address is 0 if the kernel hides it. @type is nm's letter, in lower case. */
struct symbol {
	u64 address;
	const char *name;
	char type;
};

struct symbols {
	struct symbol *at;
	size_t count, room;
};

/* All of /proc/kallsyms, in its order, as it was at the first call. */
const struct symbols *kernel_symbols(void);

/*
 * Returns, for the caller to free, @rules with the usual name in place of each alias that their
 * @preview found no match for. Returns NULL if there is no such alias.
 */
char *aliases_resolve(const char *rules, const struct profile *preview);
/* Gives the functions of a snapshot the aliases that have been resolved, so that those find them. */
void aliases_add_resolved(struct profile *profile);

#endif
