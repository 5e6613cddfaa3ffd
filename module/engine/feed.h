/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Feeds clients' counters, resources and regions to the running task's path in each
 * profile. Safe in any context. An NMI that cannot be served counts as a loss.
 */
#ifndef KP_ENGINE_FEED_H
#define KP_ENGINE_FEED_H

#include "profile/profile.h"

void kp_feed_count(struct kp_counter *counter, s64 value);
void kp_feed_acquire(struct kp_counter *counter, unsigned long key, u64 size,
		     unsigned long call_site);
void kp_feed_release(struct kp_counter *counter, unsigned long key);

/* In a hook: where the call whose last frame is @frame was made. */
unsigned long kp_feed_call_site(struct kp_frame *frame);

/* Releases in one profile alone, whether or not @counter still feeds it. */
void kp_feed_release_in(struct kp_profile *profile, const struct kp_counter *counter,
			unsigned long key);

/*
 * @region is the address that the profiles know the region by. @cookie is an address on
 * the caller's stack, the same for both calls.
 */
void kp_feed_region_begin(const void *region, const void *cookie);
void kp_feed_region_end(const void *cookie);

#endif
