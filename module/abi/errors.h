/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot's errors: see profile/trail.h. */
#ifndef KP_ABI_ERRORS_H
#define KP_ABI_ERRORS_H

#include "profile/trail.h"
#include "figures.h"

/**
 * struct kp_trail_view - A trail's figures.
 * @trail: The trail, or NULL if its id is not in use.
 * @origin: The trail at which its errno began.
 * @count: Calls that failed so.
 * @passed: Of those, the ones whose errno a caller returned too.
 */
struct kp_trail_view {
	const struct kp_trail *trail;
	const struct kp_trail *origin;
	u64 count;
	u64 passed;
};

/* Before the tree is summed, so that the snapshot has each trail's node. */
int kp_snapshot_copy_trails(struct kp_snapshot *snap);

static inline bool kp_trail_is_guess(const struct kp_trail *trail)
{
	return kp_result_is_guess(trail->node->func->result, trail->node->func->name);
}

#endif
