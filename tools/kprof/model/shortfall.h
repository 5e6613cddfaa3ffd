/* SPDX-License-Identifier: GPL-2.0 */
/* Where the rules of a recording selected nothing, or less than was meant, and why. */
#ifndef KPROF_SHORTFALL_H
#define KPROF_SHORTFALL_H

#include "model/profile.h"

/*
 * struct shortfall - one of them
 * @text: a sentence, which starts with "Not hooked: "
 * @fails: it fails --strict. What only the rule "*" selected in vain does not
 */
struct shortfall {
	char *text;
	bool fails;
};

struct shortfalls {
	struct shortfall *at;
	size_t count, room;
};

/* There are only a few, since the last of a kind counts the rest. */
struct shortfalls shortfalls_find(const struct profile *profile);
void shortfalls_free(struct shortfalls *shortfalls);

#endif
