/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Time off the CPU: asleep, queued or halted. The rules of stack.h apply.
 *
 * A switch notes when the old task left. The new one is looked up and charged by
 * kp_switch_hand_over(), or else by its first event.
 */
#ifndef KP_PROFILE_SWITCH_H
#define KP_PROFILE_SWITCH_H

#include "core.h"

void kp_switch_arrive(struct kp_cpu *cpu, const void *key, u64 now);
void kp_switch_catch_up(struct kp_cpu *cpu, const void *key, u64 now);
void kp_switch_die(struct kp_cpu *cpu, u64 now);
void kp_switch_offline(struct kp_cpu *cpu, u64 now);
void kp_switch_halt(struct kp_cpu *cpu, bool halted, u64 now);
void kp_switch_nmi(struct kp_cpu *cpu, s64 ticks);
void kp_switch_pause(struct kp_task *task, u64 now);
s64 kp_switch_resume(struct kp_task *task, u64 now);

/* For a task that is on no CPU. */
void kp_switch_charge_so_far(struct kp_task *task, u64 now);
void kp_switch_free_task(struct kp_core *core, struct kp_task *task);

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
	task->left_top = task->top;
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

/* Charges the time from when @task left a CPU until @back; from @woken on, as waiting. */
static __always_inline void kp_switch_charge(struct kp_task *task, u64 woken, u64 back)
{
	s64 gone = max_t(s64, kp_task_clock(task, back) - task->left, 0);
	s64 queued = clamp_t(s64, back - woken, 0, gone);

	kp_frame_charge(task->top, KP_CAUSE_WAIT, queued);
	task->top->not_running[KP_CAUSE_SLEEP] += gone - queued;
}

/* After kp_switch_leave(): @key is the next task, and began at cpu->switched. */
static __always_inline struct kp_task *kp_switch_hand_over(struct kp_cpu *cpu, const void *key)
{
	struct kp_task *task = kp_tasks_find(&cpu->core->tasks, key);

	cpu->owner = key;
	cpu->task = task;
	if (task && task->out) {
		/* A @woken of 0 is earlier than any switch. */
		kp_switch_charge(task, READ_ONCE(task->woken), cpu->switched);
		task->out = false;
	}
	return task;
}

/* Every slow event begins with this. */
static inline void kp_switch_begin_event(struct kp_cpu *cpu, const void *key, u64 now)
{
	if (unlikely(cpu->owner != key || cpu->halted))
		kp_switch_catch_up(cpu, key, now);
}

/*
 * It ends with this, at @now, having cost @cost that is not yet in the overhead. That
 * leaves the task's clock, and is booked to the @profiles that the event was for.
 */
static inline void kp_switch_end_event(struct kp_cpu *cpu, u8 profiles, s64 cost, u64 now)
{
	struct kp_task *task = cpu->task;

	if (cpu->owner == cpu->leaving)
		cpu->switched = now;
	if (!task)
		return;
	task->overhead += cost;
	kp_task_blame(task, profiles, cost);
}

#endif
