/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a snapshot of a profile. figures.h says what it holds. */
#ifndef KP_ABI_SNAPSHOT_H
#define KP_ABI_SNAPSHOT_H

#include "figures.h"

/* Raises @floors. @turned_away is as in &struct kp_status. NULL if memory is short. */
struct kp_snapshot *kp_snapshot_take(const struct kp_profile *profile, struct kp_floors *floors,
				     u64 turned_away, u64 now);
void kp_snapshot_show_call(const struct kp_snapshot *snap, struct kp_slow_call *call);
void kp_snapshot_free(struct kp_snapshot *snap);

#endif
