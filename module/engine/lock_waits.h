/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the waits inside recorded calls apart by lock, for track=locks. Safe in any context. */
#ifndef KP_ENGINE_LOCK_WAITS_H
#define KP_ENGINE_LOCK_WAITS_H

#include <linux/types.h>

/*
 * The current task begins to wait for a sleeping lock. @kind is a constant of this module's.
 * Returns what to give to kp_lock_wait_end() as @mark.
 */
s64 kp_lock_wait_begin(unsigned long lock, const char *kind);

/* Any wait has ended after @ns. One that cannot sleep has KP_NO_SLEEP for its @mark. */
void kp_lock_wait_end(unsigned long lock, const char *kind, u64 ns, s64 mark);

#define KP_NO_SLEEP S64_MAX

#endif
