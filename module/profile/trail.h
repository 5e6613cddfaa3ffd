/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Errors, for the setting "errors". A call that fails is counted in a "trail": its path, its
 * errno, and the trail of the callee's error that it follows from, if any. So the chain of
 * trails leads down to where an errno began, and an error was handled as often as its trail
 * was counted and none that follows from it. A call that succeeds has nothing to do.
 */
#ifndef KP_PROFILE_TRAIL_H
#define KP_PROFILE_TRAIL_H

#include "core.h"
#include "result.h"

/* Ids run from 1, and fit a member of &struct kp_pending. */
#define KP_TRAILS	U16_MAX
#define KP_TRAIL_BITS	14

/**
 * struct kp_trail - The calls on one path that failed in one way. Constant but for @next
 * and @count.
 * @node: The path, with no value of a split in it.
 * @count: How many they were. A trail with none is not in use.
 * @next: The next id in its hash chain, which grows at the end by compare-and-swap.
 * @from: The id of the trail that it follows from, which is lower than its own; or 0. If
 *	the two have different errnos, this one's began here.
 * @errno: The errno, as a positive number.
 * @at_once: The errno of @from is another, and no hooked call came between the two returns.
 */
struct kp_trail {
	struct kp_node *node;
	atomic64_t count;
	u32 next;
	u16 from;
	u16 errno;
	bool at_once;
};

/**
 * struct kp_trails - The trails of one profile.
 * @used: The highest id that has been handed out.
 * @chains: The first id of each hash chain, or 0.
 * @at: By id.
 */
struct kp_trails {
	atomic_t used;
	u32 chains[1 << KP_TRAIL_BITS];
	struct kp_trail at[KP_TRAILS + 1];
};

/* Just after kp_stack_leave() has ended the call whose last frame was @last. */
void kp_trails_note(struct kp_cpu *cpu, struct kp_frame *last, unsigned long result);

/* Only while frozen. */
void kp_trails_clear(struct kp_trails *trails);

#endif
