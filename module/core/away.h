/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Time off the CPU: asleep, queued or halted. The rules of stack.h apply.
 *
 * A switch notes when the old task left. The new one is looked up and charged by
 * pm_away_hand_over(), or else by its first event.
 */
#ifndef PM_CORE_AWAY_H
#define PM_CORE_AWAY_H

#include "recording.h"

void pm_away_die(struct pm_cpu *cpu, u64 now);
void pm_away_bury(struct pm_cpu *cpu);
void pm_away_pause(struct pm_task *task, u64 now);
void pm_away_resume(struct pm_task *task, u64 now);
void pm_away_offline(struct pm_cpu *cpu, u64 now);
void pm_away_halt(struct pm_cpu *cpu, bool halted, u64 now);
void pm_away_settle(struct pm_cpu *cpu, u64 now);
void pm_away_nmi(struct pm_cpu *cpu, s64 ticks);

/* cpu->owner leaves the CPU. */
static __always_inline void pm_away_leave(struct pm_cpu *cpu, bool runnable, u64 now)
{
	struct pm_task *task = cpu->task;

	cpu->leaving = cpu->owner;
	cpu->switched = now;
	cpu->halted = false;
	if (!task || !pm_task_in_call(task))
		return;
	task->left = pm_task_clock(task, now);
	task->left_children = task->top->children;
	task->woken = runnable ? now : 0;
	task->out = true;
}

/*
 * From any CPU. A wake-up can come just before the task's switch, and pm_away_leave()
 * then undoes it. So a task that comes back unwoken has been waiting all along.
 */
static inline void pm_away_wake(struct pm_task *task, u64 now)
{
	/* A preempted task can be woken too, and has been waiting all along. */
	if (!task->woken)
		WRITE_ONCE(task->woken, now);
}

/* Charges the time from when @task left a CPU until @back. */
static __always_inline void pm_away_come_back(struct pm_task *task, u64 back)
{
	struct pm_frame *top = task->top;
	u64 woken = READ_ONCE(task->woken);
	s64 gone, queued;

	/* Calls that it made on its way out ran, and are no part of its absence. */
	gone = pm_task_clock(task, back) - task->left - (top->children - task->left_children);
	gone = max_t(s64, gone, 0);
	/* A @woken of 0 is earlier than any switch. */
	queued = clamp_t(s64, back - woken, 0, gone);
	pm_frame_charge(top, PM_AWAY_WAIT, queued);
	top->away[PM_AWAY_SLEEP] += gone - queued;
	task->out = false;
}

/* After pm_away_leave(): @key is the next task, and began at cpu->switched. */
static __always_inline struct pm_task *pm_away_hand_over(struct pm_cpu *cpu, const void *key)
{
	struct pm_task *task = pm_tasks_find(&cpu->rec->tasks, key);

	cpu->owner = key;
	cpu->task = task;
	if (task && task->out)
		pm_away_come_back(task, cpu->switched);
	return task;
}

void pm_away_arrive(struct pm_cpu *cpu, const void *key, u64 now);
void pm_away_catch_up(struct pm_cpu *cpu, const void *key, u64 now);

/* Every slow event begins with this. */
static inline void pm_away_begin_event(struct pm_cpu *cpu, const void *key, u64 now)
{
	if (unlikely(cpu->owner != key || cpu->halted))
		pm_away_catch_up(cpu, key, now);
}

/* It ends with this, at @now, having cost @cost that is not yet in the overhead. */
static inline void pm_away_end_event(struct pm_cpu *cpu, s64 cost, u64 now)
{
	struct pm_task *task = cpu->task;

	if (cpu->owner == cpu->leaving)
		cpu->switched = now;
	if (task)
		task->overhead += cost;
}

#endif
