/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The setting "pair": functions that get or put a reference, with an expression for the object.
 * Their calls always take the slow path. references.h keeps the counts.
 */
#ifndef KP_PROFILE_PAIR_H
#define KP_PROFILE_PAIR_H

#include "core.h"
#include "entry.h"

/* The rules of stack.h apply. The first two are for a function with &kp_func.paired. */
bool kp_pairs_put(struct kp_cpu *cpu, const struct kp_func *func, const struct kp_call *call,
		  struct kp_frame *caller);
void kp_pairs_enter(struct kp_cpu *cpu, struct kp_frame *frame, const struct kp_call *call);

/* Before kp_stack_leave(), for the call whose last frame is @last. */
void kp_pairs_leave(struct kp_cpu *cpu, struct kp_frame *last, unsigned long result,
		    unsigned long call_site, u64 now);

#endif
