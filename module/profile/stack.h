/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Entry and exit in full: the slow path. All of these work on cpu->task, after
 * kp_keys_check(), with interrupts off and never two at once on one struct kp_cpu.
 * Their length varies, so the caller times them and adds that to the task's overhead.
 */
#ifndef KP_PROFILE_STACK_H
#define KP_PROFILE_STACK_H

#include <linux/preempt.h>

#include "core.h"
#include "entry.h"

/* The bits of the preempt count that make up a context. */
#define KP_CONTEXT_MASK (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET)

/**
 * struct kp_wanted - The profiles that record a function, and cover the task that calls it.
 * @profiles: Those profiles.
 * @funcs: By index, the function in each of them.
 */
struct kp_wanted {
	u8 profiles;
	struct kp_func *funcs[KP_PROFILES];
};

/* These two need no task. */
void kp_stack_ask(struct kp_cpu *cpu, unsigned long ip, u8 covered, struct kp_wanted *wanted);
u8 kp_stack_outside(const struct kp_cpu *cpu, u8 covered);

struct kp_frame *kp_stack_enter(struct kp_cpu *cpu, const struct kp_call *call,
				const struct kp_wanted *wanted, u64 now);
enum kp_level kp_stack_level(struct kp_cpu *cpu, const struct kp_func *func,
			     const struct kp_call *call);
bool kp_stack_enter_node(struct kp_cpu *cpu, const struct kp_call *call, struct kp_node *node,
			 bool twin, u64 now);
struct kp_frame *kp_stack_find(const struct kp_task *task, unsigned long slot, bool region);
void kp_stack_leave(struct kp_cpu *cpu, struct kp_frame *frame, s64 lead, unsigned long result,
		    u64 now);
void kp_stack_end_all(struct kp_cpu *cpu, u64 now);
void kp_stack_mark(struct kp_cpu *cpu, enum kp_level level, u32 context, u64 now);
void kp_stack_unmark(struct kp_cpu *cpu, enum kp_level level, u64 now);
bool kp_stack_may_be_fast(const struct kp_cpu *cpu);

/* For a @task that is not running, and will never return from its calls. */
void kp_stack_drop_top(struct kp_cpu *cpu, struct kp_task *task);
void kp_stack_drop_all(struct kp_cpu *cpu, struct kp_task *task);

#endif
