/* SPDX-License-Identifier: GPL-2.0 */
/* How far the truth may lie from each time of a snapshot. Documentation/time.rst has the rule. */
#ifndef KP_ABI_RANGES_H
#define KP_ABI_RANGES_H

#include "figures.h"

/* By how many nanoseconds the clock readings of so many @calls may have moved their time. */
s64 kp_reading_doubt(const struct kp_snapshot *snap, u64 calls);

/* Likewise for the hooks of the calls inside them, in a profile with estimates. */
s64 kp_callee_doubt(const struct kp_snapshot *snap, u64 timed, u64 counted);

/* How far the range for such a @doubt is moved down, as hooks are more often dearer than cheaper. */
s64 kp_callee_skew(s64 doubt);

/* Last of all. Until then, @total_above and @self_above hold only the errors of estimating. */
void kp_snapshot_add_ranges(struct kp_snapshot *snap);

/* Whether the ranges of the functions that have most of the time are wider than half of it. */
bool kp_ranges_are_wide(const struct kp_snapshot *snap);

#endif
