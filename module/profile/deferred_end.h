/* SPDX-License-Identifier: GPL-2.0 */
/* Takes the frames of deferred work (see deferred.h) off their stacks. */
#ifndef KP_PROFILE_DEFERRED_END_H
#define KP_PROFILE_DEFERRED_END_H

#include "core.h"

/* The rules of stack.h apply to this. */
void kp_deferred_end(struct kp_cpu *cpu, struct kp_frame *last, u64 now);

/* Only while frozen. */
void kp_deferred_end_all(struct kp_core *core);

#endif
