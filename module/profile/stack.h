/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Entry and exit in full. All of these work on cpu->task, with interrupts off
 * and never two at once on one struct kp_cpu. Their length varies, so the
 * caller times them and adds that to the task's overhead.
 */
#ifndef KP_PROFILE_STACK_H
#define KP_PROFILE_STACK_H

#include <linux/preempt.h>

#include "cpu.h"

/* The bits of the preempt count that make up a context. */
#define KP_CONTEXT_MASK (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET)

/**
 * struct kp_call - A call that is beginning.
 * @ip: The function's address in the function table.
 * @slot: Where its return address is; for a scope, its cookie.
 * @ret: Its return address.
 * @floor: Frames on the task's stack with a slot below this have provably
 *	returned. That is @slot, since a tail call reuses its caller's; one more
 *	if this is known to be no tail call; 0 if nothing is known.
 * @context: The preempt count under KP_CONTEXT_MASK.
 * @exit: How its return will be seen, or 0 for the function's usual way.
 */
struct kp_call {
	unsigned long ip;
	unsigned long slot;
	unsigned long ret;
	unsigned long floor;
	u32 context;
	enum kp_exit exit;
};

struct kp_frame *kp_stack_enter(struct kp_cpu *cpu, const struct kp_call *call, u64 now);
struct kp_frame *kp_stack_find(const struct kp_task *task, unsigned long slot, bool scope);
void kp_stack_leave(struct kp_cpu *cpu, struct kp_frame *frame, u64 now);
void kp_stack_end_all(struct kp_cpu *cpu, u64 now);
void kp_stack_mark(struct kp_cpu *cpu, enum kp_level level, u32 context, u64 now);
void kp_stack_unmark(struct kp_cpu *cpu, enum kp_level level, u64 now);
void kp_stack_abandon(struct kp_cpu *cpu, struct kp_task *task, enum kp_loss why);
void kp_stack_rescope(struct kp_task *task, bool under);
bool kp_stack_outside(const struct kp_cpu *cpu);
bool kp_stack_may_be_fast(const struct kp_cpu *cpu);

#endif
