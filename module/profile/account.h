/* SPDX-License-Identifier: GPL-2.0 */
/* Adds a call that ends by the slow path to its profile. The rules of stack.h apply. */
#ifndef KP_PROFILE_ACCOUNT_H
#define KP_PROFILE_ACCOUNT_H

#include "core.h"

/* @frame is of cpu->task, and @tally is its tally on this CPU, or NULL. Times are in ticks. */
void kp_account_call(struct kp_cpu *cpu, struct kp_frame *frame, struct kp_tally *tally, s64 wall,
		     s64 total, u64 now);

/* Fills in @call for such a frame. */
void kp_describe_call(const struct kp_cpu *cpu, const struct kp_frame *frame, s64 wall, s64 total,
		      u64 now, struct kp_slow_call *call);

#endif
