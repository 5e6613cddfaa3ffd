// SPDX-License-Identifier: GPL-2.0
/* The machine's CPUs, clock and list of processes. */
#include <linux/irqflags.h>
#include <linux/math64.h>
#include <linux/time64.h>

#include "machine.h"

struct machine machine;
struct task_struct *machine_task;
/* The benchmark in tools/testing/bench/live/ puts this where UML has the real count. */
u32 machine_preempt_count __weak;
unsigned long machine_flags = MACHINE_IRQS_ON;

void machine_enter(u32 cpu, u32 preempt_count)
{
	local_irq_save(machine.host_flags);
	machine.cpu = cpu;
	machine_task = machine.running[cpu];
	machine_preempt_count = preempt_count;
	WRITE_ONCE(machine.host, current);
}

void machine_leave(void)
{
	WRITE_ONCE(machine.host, NULL);
	local_irq_restore(machine.host_flags);
}

u64 machine_read_clock(bool by_trampoline)
{
	struct machine_clock *clock = &machine.clock;

	clock->now += clock->lead;
	clock->lead = 0;
	if (by_trampoline) {
		clock->asm_reads++;
		clock->exposed |= !!machine_flags;
	} else {
		clock->now += clock->c_lead + (++clock->c_reads == 2 ? clock->timed : 0);
		clock->c_lead = 0;
	}
	if (clock->c_reads <= 1)
		clock->first = clock->now;
	return clock->now;
}

u64 machine_trampoline_rdtsc(void)
{
	return machine_read_clock(true) - machine.tsc_behind;
}

u64 machine_monotonic_ns(void)
{
	u64 ticks = machine_rdtsc() + machine.tsc_behind;

	return mul_u64_u32_div(ticks, USEC_PER_SEC, machine.khz);
}

/* The first if @task is NULL. As in the kernel, idle tasks are not listed. */
struct task_struct *machine_next_process(struct task_struct *task)
{
	struct task_struct *const *next = machine.tasks;

	while (task && *next++ != task)
		;
	while (*next && !(*next)->pid)
		next++;
	return *next;
}

struct task_struct *machine_find_process(pid_t pid)
{
	struct task_struct *task = machine_next_process(NULL);

	while (task && task->pid != pid)
		task = machine_next_process(task);
	return task;
}
