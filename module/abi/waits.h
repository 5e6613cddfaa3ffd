/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot's copy of the table of waits. */
#ifndef KP_ABI_WAITS_H
#define KP_ABI_WAITS_H

#include "profile/wait.h"
#include "figures.h"

/**
 * struct kp_wait_view - An entry's figures, in nanoseconds.
 * @wait: The entry, or NULL if its id is not in use.
 * @count: See &struct kp_wait.
 * @slept: Likewise.
 * @extra: Its &kp_wait.blind or &kp_wait.whole_ns.
 */
struct kp_wait_view {
	const struct kp_wait *wait;
	u64 count;
	u64 slept;
	u64 extra;
};

/* After the slow calls and the traces, which refer to waits, and before the tree. */
int kp_snapshot_copy_waits(struct kp_snapshot *snap);

/* Whether the snapshot has the wait with this @id. */
static inline bool kp_snapshot_has_wait(const struct kp_snapshot *snap, u32 id)
{
	return id < snap->waits.count && snap->waits.at[id].wait;
}

bool kp_waits_are_truncated(const struct kp_snapshot *snap);

#endif
