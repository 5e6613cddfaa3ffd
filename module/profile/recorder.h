/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flight recorder, for the setting "trace". A call of a traced function takes a log (see
 * log.h), and the calls inside it are flagged so that their exits write there. When it ends,
 * the log is kept if the call was slow or failed, and otherwise goes back to the pool.
 *
 * Whether a frame is flagged depends on its path alone, so its tally can say so too. The rules
 * of stack.h apply, unless said otherwise.
 */
#ifndef KP_PROFILE_RECORDER_H
#define KP_PROFILE_RECORDER_H

#include "core.h"
#include "kept.h"

void kp_recorder_init(struct kp_recorder *recorder, u32 megabytes);

/* For the new @frame of a profile in &kp_core.tracing, whose calling frame is @caller or NULL. */
void kp_recorder_enter(struct kp_cpu *cpu, struct kp_frame *frame, const struct kp_frame *caller);

/* For a frame with KP_FRAME_RECORDED that has ended with @result, or whose end was not seen. */
void kp_recorder_leave(struct kp_cpu *cpu, struct kp_frame *frame, s64 wall, s64 total,
		       unsigned long result, u64 now);
void kp_recorder_drop(struct kp_task *task, struct kp_frame *frame);

/* An interrupt of @cpu_time, whose first frame was @boundary, has ended above such a frame. */
void kp_recorder_interrupt(struct kp_cpu *cpu, const struct kp_frame *boundary, s64 cpu_time);

/* Only while frozen. The first is due when a profile's traced functions have changed. */
void kp_recorder_start(struct kp_profile *profile, bool tracing);
u32 kp_recorder_forget_task(struct kp_task *task, unsigned int index);
void kp_recorder_rewind_task(struct kp_task *task, unsigned int index);
void kp_recorder_clear(struct kp_recorder *recorder);

/*
 * For a snapshot, with interrupts on. The first fills @logs with the kept ones and returns how
 * many they are. Those stay as they are until the second.
 */
u32 kp_recorder_pin(struct kp_recorder *recorder, struct kp_log **logs);
void kp_recorder_unpin(struct kp_recorder *recorder, struct kp_log **logs, u32 count);

#endif
