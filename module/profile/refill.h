/* SPDX-License-Identifier: GPL-2.0 */
/* Decides how much the pools keep free, and fills them. All of these sleep. */
#ifndef KP_PROFILE_REFILL_H
#define KP_PROFILE_REFILL_H

#include "profile.h"

int kp_core_refill(struct kp_core *core);
bool kp_core_needs_refills(struct kp_core *core);

size_t kp_profile_missing_bytes(struct kp_profile *profile, u32 functions, size_t new_funcs,
				u32 threads);
int kp_profile_expect(struct kp_profile *profile, u32 functions, u32 threads);
void kp_profile_expect_traces(struct kp_profile *profile, bool traces);
void kp_profile_expect_wakeups(struct kp_profile *profile, bool wakeups);
int kp_profile_keep_slow_calls(struct kp_profile *profile, bool keep, struct kp_error *err);
int kp_profile_feed(struct kp_profile *profile, struct kp_counter *counter, struct kp_error *err);
void kp_profile_unfeed(struct kp_profile *profile, struct kp_counter *counter);

#endif
