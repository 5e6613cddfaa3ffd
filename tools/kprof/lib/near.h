/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the names that a user may have meant. */
#ifndef KPROF_NEAR_H
#define KPROF_NEAR_H

#include "lib/util.h"

#define NEAR_NAMES 5

/*
 * Set @wanted and zero the rest. near_offer() does not copy names, so they must
 * outlive this.
 */
struct near {
	const char *wanted;
	size_t count;
	struct {
		const char *name;
		size_t distance;
	} best[NEAR_NAMES];
};

void near_offer(struct near *near, const char *name);
/* The nearest, best first, for the caller to free; "" if none is near. */
char *near_names(const struct near *near);

#endif
