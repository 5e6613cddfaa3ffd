/* SPDX-License-Identifier: GPL-2.0 */
/* Adding up and subtracting waits, for read.c, merge.c and subtract.c. */
#ifndef KPROF_WAIT_SUMS_H
#define KPROF_WAIT_SUMS_H

#include "lib/map.h"
#include "model/schema.h"

/* Finds the waits and the causes of one profile again. Start it zeroed. */
struct wait_maps {
	struct map waits, causes;
};

void wait_maps_free(struct wait_maps *maps);

/*
 * These add a record to the profile's one that has the same parties, or else append a copy.
 * @type is RECORD_WAIT or RECORD_LOCK_WAIT.
 */
struct wait *waits_add(struct profile *profile, struct wait_maps *maps, enum record_type type,
		       const struct wait *wait);
void waits_add_cause(struct profile *profile, struct wait_maps *maps, const struct wait_cause *cause);

/*
 * Adds the waits of @part to @sum, in which its nodes are @node_of, by index. Returns the same
 * for its waits, for the caller to free.
 */
struct wait **waits_merge(struct profile *sum, struct wait_maps *maps, const struct profile *part,
			  struct node *const *node_of);

/* @node_of has the matches of @profile's nodes in @before. */
void waits_subtract(struct profile *profile, const struct profile *before, struct node *const *node_of);

#endif
