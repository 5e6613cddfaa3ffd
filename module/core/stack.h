/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Entry and exit in full. All of these work on cpu->task, with interrupts off
 * and never two at once on one struct pm_cpu. Their length varies, so the
 * caller times them and adds that to the task's overhead.
 */
#ifndef PM_CORE_STACK_H
#define PM_CORE_STACK_H

#include <linux/preempt.h>

#include "cpu.h"

/* The bits of the preempt count that make up a context. */
#define PM_CONTEXT_MASK (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET)

/**
 * struct pm_call - A call that is beginning.
 * @ip: The function's address in the function table.
 * @slot: Where its return address is; for a scope, its cookie.
 * @ret: Its return address.
 * @floor: Frames on the task's stack with a slot below this have provably
 *	returned. That is @slot, since a tail call reuses its caller's; one more
 *	if this is known to be no tail call; 0 if nothing is known.
 * @context: The preempt count under PM_CONTEXT_MASK.
 * @exit: How its return will be seen, or 0 for the function's usual way.
 */
struct pm_call {
	unsigned long ip;
	unsigned long slot;
	unsigned long ret;
	unsigned long floor;
	u32 context;
	enum pm_exit exit;
};

struct pm_frame *pm_stack_enter(struct pm_cpu *cpu, const struct pm_call *call, u64 now);
struct pm_frame *pm_stack_find(const struct pm_task *task, unsigned long slot, bool scope);
void pm_stack_leave(struct pm_cpu *cpu, struct pm_frame *frame, u64 now);
void pm_stack_end_all(struct pm_cpu *cpu, u64 now);
void pm_stack_mark(struct pm_cpu *cpu, enum pm_level level, u32 context, u64 now);
void pm_stack_unmark(struct pm_cpu *cpu, enum pm_level level, u64 now);
void pm_stack_abandon(struct pm_cpu *cpu, struct pm_task *task, enum pm_loss why);
void pm_stack_rescope(struct pm_task *task, bool under);
bool pm_stack_outside(const struct pm_cpu *cpu);
bool pm_stack_may_be_fast(const struct pm_cpu *cpu);

#endif
