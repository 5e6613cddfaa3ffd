/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Feeds clients' counters, resources and regions to the running task's path in each
 * profile. Safe in any context. An NMI that cannot be served counts as a loss.
 */
#ifndef KP_ENGINE_FEED_H
#define KP_ENGINE_FEED_H

#include "profile/profile.h"

/**
 * struct kp_search - What &kp_counter.locate is asked, with the gate taken.
 * @counter: The resource.
 * @profile: The profile that is to be charged.
 * @top: The task's top frame, of any profile, or NULL.
 * @call: The innermost frame of @profile, or NULL outside its recorded calls.
 * @bulk: Several objects were allocated at once.
 * @unloading: The task is in scope, and may be running a module's exit function.
 * @origin: At first the path of @call and the call site that the allocator named. The search
 *	improves on it. Nothing is charged if it ends with no path.
 */
struct kp_search {
	const struct kp_counter *counter;
	struct kp_profile *profile;
	struct kp_frame *top;
	struct kp_frame *call;
	bool bulk;
	bool unloading;
	struct kp_origin origin;
};

void kp_feed_count(struct kp_counter *counter, s64 value);
void kp_feed_acquire(struct kp_counter *counter, unsigned long key, u64 size,
		     unsigned long call_site);
void kp_feed_release(struct kp_counter *counter, unsigned long key);

/* Acquires @count objects of one @size, with a single search for their origin. */
void kp_feed_acquire_many(struct kp_counter *counter, void *const *objects, size_t count, u64 size,
			  unsigned long call_site);
/* False only if an acquisition made now would surely be ignored. */
bool kp_feed_may_charge(const struct kp_counter *counter);
/* Counts @count acquisitions that went unseen. */
void kp_feed_lose(const struct kp_counter *counter, u64 count);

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
