/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Compares two sets of calls, such as the slow calls of a function and its other
 * calls, and finds the paths below them that explain the difference in time.
 */
#ifndef KPROF_CAUSES_H
#define KPROF_CAUSES_H

#include "lib/map.h"
#include "model/traces.h"

/* The typical calls or the runs before, and the slow calls or the runs after. */
enum call_set { SET_BASE, SET_OTHER, SETS };

/* A figure in both sets. */
struct pair {
	double in[SETS];
};

/*
 * struct branch - a path from a compared function down, whoever called that
 * @node: only its parent, function, depth and index are set
 * @child: its first child, and @sibling the next
 * @calls: with @own_ns, sums over all calls of a set, until contrast_causes() makes them
 *	means for one call of the compared function
 * @own_ns: its time without that of its callees
 * @all_ns: its mean time with theirs, once contrast_causes() has run
 * @outer_calls: at the top of a path, the compared function's calls
 */
struct branch {
	struct node node;
	struct branch *child, *sibling;
	struct pair calls, own_ns[KINDS], all_ns[KINDS], outer_calls;
};

/* Start it zeroed. It points into the profiles, so free it first. Parents come first in @branches. */
struct contrast {
	VEC(struct branch *) branches;
	struct map branch_of;
	struct arena arena;
};

/* Adds to @set the outermost calls of the functions that are @chosen, by index. */
void contrast_add(struct contrast *contrast, enum call_set set, const struct profile *profile,
		  const bool *chosen);
/* The same, but the traced calls that took @least_ns or more go to SET_OTHER, and the rest to SET_BASE. */
void contrast_add_slow(struct contrast *contrast, const struct profile *profile, const bool *chosen,
		       u64 least_ns);
void contrast_free(struct contrast *contrast);

/*
 * struct cause - one kind of time on one path, in which the sets differ
 * @top: the compared function
 * @branch: the path. The time is that of its callees too, unless they are causes themselves
 * @detour: the outermost function on the path that one set calls far more often, or NULL
 * @ns: the mean time for one call of @top
 * @is_rest: causes of this kind lie below it, and this is what they leave over
 */
struct cause {
	const struct branch *top, *branch, *detour;
	enum time_kind kind;
	struct pair ns;
	bool is_rest;
};

struct causes {
	struct cause *at;
	size_t count, room;
};

/*
 * The causes for each compared function that has calls in SET_OTHER, in no order.
 * No time is in two of them. Call it once, and free the vector.
 */
struct causes contrast_causes(struct contrast *contrast);

/* The mean wall time on a path, after contrast_causes(). */
struct pair branch_wall_ns(const struct branch *branch);

static inline double pair_extra(struct pair pair)
{
	return pair.in[SET_OTHER] - pair.in[SET_BASE];
}

#endif
