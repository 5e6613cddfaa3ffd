/* SPDX-License-Identifier: GPL-2.0 */
/* Feeds clients' counters, resources and scopes to the running task's path. */
#ifndef KP_ENGINE_FEED_H
#define KP_ENGINE_FEED_H

#include "profile/counter.h"

struct kp_func;

/* Ignore the event outside hooked calls, and in the module's own allocations. */
#define KP_CLIENT_HOOKED_ONLY 1U

/* Safe in any context. An NMI that cannot be served counts as a loss. */
void kp_client_count(struct kp_counter *counter, s64 value, unsigned int flags);
void kp_client_acquire(struct kp_counter *counter, unsigned long key, u64 size,
		       unsigned long site, unsigned int flags);
void kp_client_release(struct kp_counter *counter, unsigned long key);

/* @cookie is an address on the caller's stack, the same for both calls. */
void kp_client_region_begin(struct kp_func *scope, const void *cookie);
void kp_client_region_end(const void *cookie);

#endif
