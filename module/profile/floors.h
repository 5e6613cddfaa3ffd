/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The highest figures that readers of a profile have been shown. Times are signed sums
 * with noise in them, and a published counter must not fall. These belong to whoever
 * takes the snapshots, so that taking one writes nothing to the profile.
 */
#ifndef KP_PROFILE_FLOORS_H
#define KP_PROFILE_FLOORS_H

#include "lib/array.h"

/* A function's self and total time, in nanoseconds, and its calls that were only counted. */
struct kp_floor {
	s64 self;
	s64 total;
	s64 untimed;
};

/*
 * All zeroes, these are empty. Empty them when the profile is reset.
 * @funcs: By the function's id.
 * @overhead: Of the whole profile, in nanoseconds.
 */
struct kp_floors {
	KP_DECLARE_ARRAY(struct kp_floor, funcs);
	u64 overhead;
};

static inline void kp_floors_empty(struct kp_floors *floors)
{
	kp_array_free(&floors->funcs);
	*floors = (struct kp_floors){};
}

#endif
