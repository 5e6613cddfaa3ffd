// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "away.h"
#include "recording.h"
#include "stack.h"

/* The dying task has run for the last time. Its open calls end when it was last seen. */
void pm_away_bury(struct pm_cpu *cpu)
{
	if (!cpu->dying)
		return;
	cpu->dying = false;
	if (!cpu->task)
		return;
	pm_stack_end_all(cpu, cpu->switched);
	pm_tasks_fold(&cpu->rec->tasks, cpu->task);
	cpu->task = NULL;
}

/* The task @key, which is not cpu->owner, is running here. */
void pm_away_arrive(struct pm_cpu *cpu, const void *key, u64 now)
{
	if (key == cpu->leaving) {
		/* It is still on its way out, so the next one is still waiting. */
		pm_away_leave(cpu, true, cpu->switched);
		cpu->owner = key;
		cpu->leaving = key;
		cpu->task = pm_tasks_find(&cpu->rec->tasks, key);
		return;
	}
	pm_away_bury(cpu);
	/* A CPU that is going offline fires no tracepoint for its last switch. */
	if (cpu->owner != cpu->leaving)
		pm_away_leave(cpu, false, now);
	cpu->leaving = NULL;
	pm_away_hand_over(cpu, key);
}

/* Instead of pm_away_leave() and pm_away_hand_over(): cpu->owner leaves for good. */
void pm_away_die(struct pm_cpu *cpu, u64 now)
{
	cpu->leaving = cpu->owner;
	cpu->switched = now;
	cpu->halted = false;
	cpu->dying = true;
	if (cpu->task)
		pm_tasks_unhash(&cpu->rec->tasks, cpu->task);
}

static u64 clock_less_interrupts(const struct pm_task *task, u64 now)
{
	return pm_task_clock(task, now) - pm_frame_away(task->top, PM_AWAY_SOFTIRQ) -
	       pm_frame_away(task->top, PM_AWAY_HARDIRQ) - pm_frame_away(task->top, PM_AWAY_NMI);
}

/* The running @task begins to work for the profiler. It makes no recorded call until it resumes. */
void pm_away_pause(struct pm_task *task, u64 now)
{
	task->paused = pm_task_in_call(task);
	task->pause = (struct pm_pause){
		.clock = clock_less_interrupts(task, now),
		.sleep = pm_frame_away(task->top, PM_AWAY_SLEEP),
		.wait = pm_frame_away(task->top, PM_AWAY_WAIT),
	};
}

/* Moves all the time since then, but for interrupts, out of its open calls and into overhead. */
void pm_away_resume(struct pm_task *task, u64 now)
{
	struct pm_frame *top = task->top;
	s64 slept, waited;

	if (!task->paused)
		return;
	task->paused = false;
	task->overhead += clock_less_interrupts(task, now) - task->pause.clock;
	slept = pm_frame_away(top, PM_AWAY_SLEEP) - task->pause.sleep;
	waited = pm_frame_away(top, PM_AWAY_WAIT) - task->pause.wait;
	pm_frame_charge(top, PM_AWAY_SLEEP, -slept);
	pm_frame_charge(top, PM_AWAY_WAIT, -waited);
	task->paused_away += slept + waited;
}

/* Nothing runs on @cpu any more. Called from another CPU. */
void pm_away_offline(struct pm_cpu *cpu, u64 now)
{
	pm_away_bury(cpu);
	if (cpu->owner != cpu->leaving)
		pm_away_leave(cpu, false, now);
	cpu->owner = NULL;
	cpu->leaving = NULL;
	cpu->task = NULL;
}

/*
 * Hooked calls can begin and end while the CPU counts as halted, so each event
 * turns the time since the last one into sleep, unless an interrupt had it.
 * A hook's untimed cost is in that time too. Adding it to the overhead sets the
 * task's clock back, and the next settling takes it out of the sleep again.
 */
void pm_away_settle(struct pm_cpu *cpu, u64 now)
{
	struct pm_task *task = cpu->task;

	if (!task)
		return;
	if (pm_task_in_call(task) && pm_frame_level(task->top) == PM_LEVEL_TASK)
		pm_frame_charge(task->top, PM_AWAY_SLEEP, pm_task_clock(task, now) - task->settled);
	task->settled = pm_task_clock(task, now);
}

void pm_away_halt(struct pm_cpu *cpu, bool halted, u64 now)
{
	cpu->halted = halted;
	if (cpu->task)
		cpu->task->settled = pm_task_clock(cpu->task, now);
}

void pm_away_catch_up(struct pm_cpu *cpu, const void *key, u64 now)
{
	if (cpu->owner != key)
		pm_away_arrive(cpu, key, now);
	if (cpu->halted)
		pm_away_settle(cpu, now);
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
