/* SPDX-License-Identifier: GPL-2.0 */
/* What the engine knows of a call at its entry. */
#ifndef KP_PROFILE_ENTRY_H
#define KP_PROFILE_ENTRY_H

#include "func.h"

/**
 * struct kp_call - A call that is beginning.
 * @ip: The function's address in the function tables.
 * @slot: Where its return address is; for a region, its cookie.
 * @ret: Its return address.
 * @site: Where it was called from. That is @ret, unless an exit stub stands in for it.
 * @floor: Frames on the task's stack with a slot below this have provably
 *	returned. That is @slot, since a tail call reuses its caller's; one more
 *	if this is known to be no tail call; 0 if nothing is known.
 * @context: The preempt count under KP_CONTEXT_MASK.
 * @exit: How its return will be seen, or 0 for the function's usual way.
 * @args: Its arguments, for kp_argument(). NULL for a region.
 * @lead: What its hook cost before it read the clock, beyond the usual &kp_cost.outer.
 */
struct kp_call {
	unsigned long ip;
	unsigned long slot;
	unsigned long ret;
	unsigned long site;
	unsigned long floor;
	u32 context;
	enum kp_exit exit;
	s64 lead;
	const unsigned long *args;
};

#endif
