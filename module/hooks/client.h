/* SPDX-License-Identifier: GPL-2.0 */
/* Feeds clients' counters, resources and scopes to the running task's path. */
#ifndef PM_HOOKS_CLIENT_H
#define PM_HOOKS_CLIENT_H

#include "../core/counter.h"

struct pm_func;

/* Ignore the event outside hooked calls, and in the module's own allocations. */
#define PM_CLIENT_HOOKED_ONLY 1U

/* Safe in any context. An NMI that cannot be served counts as a loss. */
void pm_client_count(struct pm_counter *counter, s64 value, unsigned int flags);
void pm_client_acquire(struct pm_counter *counter, unsigned long key, u64 size,
		       unsigned long site, unsigned int flags);
void pm_client_release(struct pm_counter *counter, unsigned long key);

/* @cookie is an address on the caller's stack, the same for both calls. */
void pm_client_scope_begin(struct pm_func *scope, const void *cookie);
void pm_client_scope_end(const void *cookie);

#endif
