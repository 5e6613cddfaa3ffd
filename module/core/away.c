// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "away.h"
#include "recording.h"
#include "stack.h"

/* Charges the time from when @task left a CPU until @back. */
static void come_back(struct pm_task *task, u64 back)
{
	struct pm_frame *top = task->top;
	u64 woken = READ_ONCE(task->woken);
	s64 gone, queued = 0;

	/* Calls that it made on its way out ran, and are no part of its absence. */
	gone = pm_task_clock(task, back) - task->left - (top->children - task->left_children);
	gone = max_t(s64, gone, 0);
	if (task->runnable)
		queued = gone;
	else if (woken)
		queued = clamp_t(s64, back - woken, 0, gone);
	pm_frame_charge(top, PM_AWAY_WAIT, queued);
	top->away[PM_AWAY_SLEEP] += gone - queued;
	task->out = false;
}

/* The task @key, which is not cpu->owner, is running here. */
void pm_away_arrive(struct pm_cpu *cpu, const void *key, u64 now)
{
	struct pm_task *task = pm_tasks_find(&cpu->rec->tasks, key);

	/* A CPU that is going offline fires no tracepoint for its last switch. */
	if (unlikely(cpu->owner != cpu->leaving))
		pm_away_leave(cpu, false, now);
	cpu->owner = key;
	cpu->leaving = NULL;
	cpu->task = task;
	if (task && task->out)
		come_back(task, cpu->switched);
}

/* cpu->owner has left for good, under its last @name. */
void pm_away_die(struct pm_cpu *cpu, const char name[PM_NAME_SIZE])
{
	struct pm_task *task = cpu->task;

	if (!task)
		return;
	memcpy(task->id.name, name, PM_NAME_SIZE - 1);
	pm_stack_abandon(cpu, task, PM_LOST_TASK_EXIT);
	pm_tasks_fold(&cpu->rec->tasks, task);
	cpu->task = NULL;
}

/* Nothing runs on @cpu any more. Called from another CPU. */
void pm_away_offline(struct pm_cpu *cpu, u64 now)
{
	if (cpu->owner != cpu->leaving)
		pm_away_leave(cpu, false, now);
	cpu->owner = NULL;
	cpu->leaving = NULL;
	cpu->task = NULL;
}

/*
 * Hooked calls can begin and end while the CPU counts as halted, so each event
 * turns the time since the last one into sleep, unless an interrupt had it.
 */
void pm_away_settle(struct pm_cpu *cpu, u64 now)
{
	struct pm_task *task = cpu->task;

	if (task && pm_task_in_call(task) && pm_frame_level(task->top) == PM_LEVEL_TASK)
		pm_frame_charge(task->top, PM_AWAY_SLEEP, pm_task_clock(task, now) - task->settled);
}

/* An NMI took @ticks from the open calls, between two of their events. */
void pm_away_nmi(struct pm_cpu *cpu, s64 ticks)
{
	struct pm_task *task = cpu->task;

	if (!task || !pm_task_in_call(task) || task->out)
		return;
	pm_frame_charge(task->top, PM_AWAY_NMI, ticks);
	if (cpu->halted && pm_frame_level(task->top) == PM_LEVEL_TASK)
		task->top->away[PM_AWAY_SLEEP] -= ticks;
}
