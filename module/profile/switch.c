// SPDX-License-Identifier: GPL-2.0
#include "profile.h"
#include "sleeps.h"
#include "stack.h"
#include "switch.h"

/* Files the figures of a task that is gone under its name, and frees its state. */
void kp_switch_free_task(struct kp_core *core, struct kp_task *task)
{
	struct kp_task_sums sums;
	unsigned int index;

	kp_tasks_unhash(&core->tasks, task);
	/* First, so that no snapshot counts the task twice. */
	WRITE_ONCE(task->id.key, NULL);
	for (index = 0; index < KP_PROFILES; index++) {
		/* Only a profile that exists, and has run, has figures. */
		if (!task->parts[index].max_depth && !task->parts[index].overflows &&
		    !task->parts[index].calls)
			continue;
		kp_task_sum(task, index, &core->costs, &sums);
		kp_exited_add(core->profiles[index]->exited, task->id.name, &sums);
	}
	kp_tasks_free(&core->tasks, task);
}

/* The dying task has run for the last time. Its open calls end when it was last seen. */
static void bury(struct kp_cpu *cpu)
{
	if (!cpu->dying)
		return;
	cpu->dying = false;
	if (!cpu->task)
		return;
	kp_stack_end_all(cpu, cpu->switched);
	kp_switch_free_task(cpu->core, cpu->task);
	cpu->task = NULL;
}

/* The task @key, which is not cpu->owner, is running here. */
void kp_switch_arrive(struct kp_cpu *cpu, const void *key, u64 now)
{
	if (key == cpu->leaving) {
		/* It is still on its way out, so the next one is still waiting. */
		kp_switch_leave(cpu, true, cpu->switched);
		cpu->owner = key;
		cpu->leaving = key;
		cpu->task = kp_tasks_find(&cpu->core->tasks, key);
		return;
	}
	bury(cpu);
	/* A CPU that is going offline fires no tracepoint for its last switch. */
	if (cpu->owner != cpu->leaving)
		kp_switch_leave(cpu, false, now);
	cpu->leaving = NULL;
	if (kp_switch_hand_over(cpu, key) && unlikely(cpu->core->watching))
		kp_sleeper_arrive(cpu->core, cpu->task);
}

/* Instead of kp_switch_leave() and kp_switch_hand_over(): cpu->owner leaves for good. */
void kp_switch_die(struct kp_cpu *cpu, u64 now)
{
	cpu->leaving = cpu->owner;
	cpu->switched = now;
	cpu->halted = false;
	cpu->dying = true;
	if (cpu->task)
		kp_tasks_unhash(&cpu->core->tasks, cpu->task);
}

/* Nothing runs on @cpu any more. Called from another CPU. */
void kp_switch_offline(struct kp_cpu *cpu, u64 now)
{
	bury(cpu);
	if (cpu->owner != cpu->leaving)
		kp_switch_leave(cpu, false, now);
	cpu->owner = NULL;
	cpu->leaving = NULL;
	cpu->task = NULL;
}

/* Charges its absence up to @now, as if it had only left then. */
void kp_switch_charge_so_far(struct kp_task *task, u64 now)
{
	if (!task->out)
		return;
	kp_switch_charge(task, task->woken ?: now, now);
	task->left = kp_task_clock(task, now);
}

static u64 clock_less_interrupts(const struct kp_task *task, u64 now)
{
	return kp_task_clock(task, now) - kp_frame_not_running(task->top, KP_CAUSE_SOFTIRQ) -
	       kp_frame_not_running(task->top, KP_CAUSE_HARDIRQ) -
	       kp_frame_not_running(task->top, KP_CAUSE_NMI);
}

/* @task begins to work for the profiler. It makes no recorded call until it resumes. */
void kp_switch_pause(struct kp_task *task, u64 now)
{
	task->paused = kp_task_in_call(task);
	task->pause = (struct kp_pause){
		.clock = clock_less_interrupts(task, now),
		.sleep = kp_frame_not_running(task->top, KP_CAUSE_SLEEP),
		.wait = kp_frame_not_running(task->top, KP_CAUSE_WAIT),
	};
}

/*
 * Takes all the time since then, but for interrupts, off its clock and so out of its
 * open calls. Returns how much of that it spent on a CPU.
 */
s64 kp_switch_resume(struct kp_task *task, u64 now)
{
	struct kp_frame *top = task->top;
	s64 paused, slept, waited;

	if (!task->paused)
		return 0;
	task->paused = false;
	paused = clock_less_interrupts(task, now) - task->pause.clock;
	task->overhead += paused;
	task->left -= paused;
	slept = kp_frame_not_running(top, KP_CAUSE_SLEEP) - task->pause.sleep;
	waited = kp_frame_not_running(top, KP_CAUSE_WAIT) - task->pause.wait;
	kp_frame_charge(top, KP_CAUSE_SLEEP, -slept);
	kp_frame_charge(top, KP_CAUSE_WAIT, -waited);
	return paused - slept - waited;
}

/*
 * Hooked calls can begin and end while the CPU counts as halted, so each event
 * turns the time since the last one into sleep, unless an interrupt had it.
 * A hook's untimed cost is in that time too. Adding it to the overhead sets the
 * task's clock back, and the next settling takes it out of the sleep again.
 */
static void settle_halt(struct kp_task *task, u64 now)
{
	if (kp_task_in_call(task) && kp_frame_level(task->top) == KP_LEVEL_TASK)
		kp_frame_charge(task->top, KP_CAUSE_SLEEP, kp_task_clock(task, now) - task->settled);
	task->settled = kp_task_clock(task, now);
}

void kp_switch_halt(struct kp_cpu *cpu, bool halted, u64 now)
{
	cpu->halted = halted;
	if (cpu->task)
		cpu->task->settled = kp_task_clock(cpu->task, now);
}

void kp_switch_catch_up(struct kp_cpu *cpu, const void *key, u64 now)
{
	if (cpu->owner != key)
		kp_switch_arrive(cpu, key, now);
	if (cpu->halted && cpu->task)
		settle_halt(cpu->task, now);
}

/* An NMI took @ticks from the open calls, between two of their events. */
void kp_switch_nmi(struct kp_cpu *cpu, s64 ticks)
{
	struct kp_task *task = cpu->task;

	if (!task || !kp_task_in_call(task) || task->out)
		return;
	kp_frame_charge(task->top, KP_CAUSE_NMI, ticks);
	if (cpu->halted && kp_frame_level(task->top) == KP_LEVEL_TASK)
		task->top->not_running[KP_CAUSE_SLEEP] -= ticks;
}
