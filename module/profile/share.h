/* SPDX-License-Identifier: GPL-2.0 */
/* What one CPU keeps for one profile, other than tallies. */
#ifndef KP_PROFILE_SHARE_H
#define KP_PROFILE_SHARE_H

#include <linux/types.h>

/* Every way in which an event can go unrecorded. */
enum kp_loss {
	/* Calls that are missing from the function table. */
	KP_LOST_DEPTH,
	KP_LOST_NO_STACK,
	KP_LOST_NO_EXIT,
	KP_LOST_STOPPED,
	KP_LOST_UNSEEN,
	KP_CALL_LOSSES,
	/* Losses that leave the function table's calls exact. */
	KP_LOST_PATHS = KP_CALL_LOSSES,
	KP_LOST_HISTOGRAM,
	KP_LOST_INTERRUPTS,
	KP_LOST_SLOW_CALLS,
	KP_LOST_COUNTS,
	KP_LOST_RESOURCES,
	KP_LOST_DEFERRED,
	KP_LOST_ERRORS,
	KP_LOST_CONDITIONS,
	KP_LOST_TRACES,
	KP_LOST_TRACE_CALLS,
	KP_LOST_WAITS,
	KP_LOSSES
};

/**
 * struct kp_counts - One CPU's counters for one profile.
 * @entered: Calls in scope that began, recorded or not. The fast path counts its
 *	own in their tallies.
 * @lost: By &enum kp_loss.
 * @replaced: Resources acquired under a key that was still live.
 * @ignored_puts: Puts of an object that is held, but not by the code that made them.
 * @guessed_puts: Puts that could have answered any of several sites.
 * @skipped: Calls of the profile's functions that were out of scope.
 * @dropped_traces: Traces that were wanted, and gave way to others.
 */
struct kp_counts {
	u64 entered;
	u64 lost[KP_LOSSES];
	u64 replaced;
	u64 ignored_puts;
	u64 guessed_puts;
	u64 skipped;
	u64 dropped_traces;
};

/* What dials had counted for &kp_counts.entered and &kp_counts.skipped when they were folded. */
struct kp_dialled {
	s64 entered;
	s64 skipped;
};

/**
 * struct kp_share - One CPU's share of one profile. Only that CPU writes here, with
 * interrupts off, unless said otherwise.
 * @counts: Its counters.
 * @folded_entered: What the tallies of its retired shards had for @counts.entered.
 *	Written by whoever folds them.
 * @folded_skipped: Likewise for @counts.skipped.
 * @dialled: Changes while frozen, with &kp_core.grow_lock held.
 * @slow: Its slowest calls, or NULL. The refill thread sets it.
 * @spare_resources: Free entries, so that tracking rarely touches the pool.
 * @nr_spare_resources: How many there are.
 * @in_nmi: It is the share of the CPU's NMIs.
 */
struct kp_share {
	struct kp_counts counts;
	u64 folded_entered;
	u64 folded_skipped;
	struct kp_dialled dialled;
	struct kp_slow_list *slow;
	struct kp_resource *spare_resources;
	u32 nr_spare_resources;
	bool in_nmi;
};

static inline void kp_lose(struct kp_share *share, enum kp_loss why)
{
	share->counts.lost[why]++;
}

/* Counts a call that began but gets no frame. */
static inline void kp_lose_call(struct kp_share *share, enum kp_loss why)
{
	share->counts.entered++;
	kp_lose(share, why);
}

#endif
