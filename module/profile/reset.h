/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Clears one profile's figures, and leaves the other profiles' as they are. Keep
 * snapshots out throughout.
 *
 * Frozen and with grow_lock held, call kp_reset_part() for each CPU's number, on any
 * CPUs at once, and then kp_reset_rest(). Afterwards call kp_reset_finish(), which sleeps.
 */
#ifndef KP_PROFILE_RESET_H
#define KP_PROFILE_RESET_H

#include "profile.h"

void kp_reset_part(struct kp_profile *profile, u32 id, u64 now);
void kp_reset_rest(struct kp_profile *profile);
void kp_reset_finish(struct kp_profile *profile);

#endif
