/* SPDX-License-Identifier: GPL-2.0 */
/* Tells by its name what a function on an allocation's stack has to do with that allocation. */
#ifndef KP_CLIENT_COLLECT_ROLES_H
#define KP_CLIENT_COLLECT_ROLES_H

#include <linux/types.h>

#include "profile/keeper.h"

enum kp_part_played {
	/* Any other function of the kernel itself. */
	KP_PLAYS_NONE,
	/* Any code that is not in the kernel itself, but for the profiler's. */
	KP_PLAYS_MODULE,
	/* A piece that the compiler has split off a function, for its unlikely branches. */
	KP_PLAYS_COLD,
	/* It adds to an xarray, an id allocator or the like, which belongs to its caller. */
	KP_PLAYS_INDEX,
	/* It makes an entry in sysfs. */
	KP_PLAYS_SYSFS,
	/* The entries that it makes there are its keeper's. */
	KP_PLAYS_SYSFS_USER,
	/* The profiler's own code. */
	KP_PLAYS_PROFILER,
	/* What it allocates is its keeper's. */
	KP_PLAYS_CACHE,
	/*
	 * It only allocates for its caller, as kasprintf() does, and as the parts below do.
	 * If it has a keeper, whole pages that it takes are that one's.
	 */
	KP_PLAYS_HELPER,
	/* A way into an allocator. What that takes from another allocator is its keeper's. */
	KP_PLAYS_ALLOCATOR,
	/* An allocator's inner workings. All that they allocate is their keeper's. */
	KP_PLAYS_INSIDE,
};

/**
 * struct kp_cast - What one function is known for.
 * @part: Its &enum kp_part_played.
 * @keeper: The &enum kp_keeper that it belongs to.
 */
struct kp_cast {
	u8 part;
	u8 keeper;
};

/* These are safe in any context in which the kernel could print a symbol. */
struct kp_cast kp_cast_of(unsigned long address);
bool kp_is_cold_part(unsigned long address, const char *function);

#endif
