/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Time off the CPU: asleep, queued or halted. The rules of stack.h apply.
 *
 * A switch notes when the old task left. The new one is looked up and charged by
 * kp_switch_hand_over(), or else by its first event.
 */
#ifndef KP_PROFILE_SWITCH_H
#define KP_PROFILE_SWITCH_H

#include "profile.h"

void kp_switch_die(struct kp_cpu *cpu, u64 now);
void kp_switch_bury(struct kp_cpu *cpu);
void kp_switch_pause(struct kp_task *task, u64 now);
void kp_switch_resume(struct kp_task *task, u64 now);
void kp_switch_offline(struct kp_cpu *cpu, u64 now);
void kp_switch_halt(struct kp_cpu *cpu, bool halted, u64 now);
void kp_switch_settle(struct kp_cpu *cpu, u64 now);
void kp_switch_nmi(struct kp_cpu *cpu, s64 ticks);

/* cpu->owner leaves the CPU. */
static __always_inline void kp_switch_leave(struct kp_cpu *cpu, bool runnable, u64 now)
{
	struct kp_task *task = cpu->task;

	cpu->leaving = cpu->owner;
	cpu->switched = now;
	cpu->halted = false;
	if (!task || !kp_task_in_call(task))
		return;
	task->left = kp_task_clock(task, now);
	task->left_children = task->top->children;
	task->woken = runnable ? now : 0;
	task->out = true;
}

/*
 * From any CPU. A wake-up can come just before the task's switch, and kp_switch_leave()
 * then undoes it. So a task that comes back unwoken has been waiting all along.
 */
static inline void kp_switch_wake(struct kp_task *task, u64 now)
{
	/* A preempted task can be woken too, and has been waiting all along. */
	if (!task->woken)
		WRITE_ONCE(task->woken, now);
}

/* Charges the time from when @task left a CPU until @back. */
static __always_inline void kp_switch_come_back(struct kp_task *task, u64 back)
{
	struct kp_frame *top = task->top;
	u64 woken = READ_ONCE(task->woken);
	s64 gone, queued;

	/* Calls that it made on its way out ran, and are no part of its absence. */
	gone = kp_task_clock(task, back) - task->left - (top->children - task->left_children);
	gone = max_t(s64, gone, 0);
	/* A @woken of 0 is earlier than any switch. */
	queued = clamp_t(s64, back - woken, 0, gone);
	kp_frame_charge(top, KP_CAUSE_WAIT, queued);
	top->not_running[KP_CAUSE_SLEEP] += gone - queued;
	task->out = false;
}

/* After kp_switch_leave(): @key is the next task, and began at cpu->switched. */
static __always_inline struct kp_task *kp_switch_hand_over(struct kp_cpu *cpu, const void *key)
{
	struct kp_task *task = kp_tasks_find(&cpu->profile->tasks, key);

	cpu->owner = key;
	cpu->task = task;
	if (task && task->out)
		kp_switch_come_back(task, cpu->switched);
	return task;
}

void kp_switch_arrive(struct kp_cpu *cpu, const void *key, u64 now);
void kp_switch_catch_up(struct kp_cpu *cpu, const void *key, u64 now);

/* Every slow event begins with this. */
static inline void kp_switch_begin_event(struct kp_cpu *cpu, const void *key, u64 now)
{
	if (unlikely(cpu->owner != key || cpu->halted))
		kp_switch_catch_up(cpu, key, now);
}

/* It ends with this, at @now, having cost @cost that is not yet in the overhead. */
static inline void kp_switch_end_event(struct kp_cpu *cpu, s64 cost, u64 now)
{
	struct kp_task *task = cpu->task;

	if (cpu->owner == cpu->leaving)
		cpu->switched = now;
	if (task)
		task->overhead += cost;
}

#endif
