// SPDX-License-Identifier: GPL-2.0
/*
 * stop_machine() for the simulated machine. The CPUs of a freeze wait for each other,
 * so each needs a thread. They take turns, and the turn passes on at each cpu_relax().
 */
#include <linux/completion.h>
#include <linux/workqueue.h>

#include "machine.h"

/**
 * struct stopper - One CPU's thread.
 * @work: Runs it.
 * @turn: Completed when it may go on.
 * @busy: It has not finished yet.
 */
struct stopper {
	struct work_struct work;
	struct completion turn;
	bool busy;
};

static struct stopper stoppers[MACHINE_CPUS];
static int (*stop_work)(void *arg);
static void *stop_arg;

static void take_turn(u32 cpu)
{
	wait_for_completion(&stoppers[cpu].turn);
	machine_enter(cpu, 0);
}

/* To the first busy CPU after @cpu, which may be @cpu itself. */
static void pass_turn(u32 cpu)
{
	u32 i;

	for (i = 1; i <= MACHINE_CPUS; i++)
		if (stoppers[(cpu + i) % MACHINE_CPUS].busy)
			return complete(&stoppers[(cpu + i) % MACHINE_CPUS].turn);
}

void machine_relax(void)
{
	u32 cpu = machine.cpu;

	if (!stoppers[cpu].busy)
		return;
	machine_leave();
	pass_turn(cpu);
	take_turn(cpu);
}

static void run_stopper(struct work_struct *work)
{
	u32 cpu = container_of(work, struct stopper, work) - stoppers;

	take_turn(cpu);
	stop_work(stop_arg);
	machine_leave();
	stoppers[cpu].busy = false;
	pass_turn(cpu);
}

/* Sleeps, so call it outside machine_enter(). Each CPU keeps its current task meanwhile. */
int machine_stop(int (*work)(void *arg), void *arg)
{
	static u32 freezes;
	u32 cpu;

	stop_work = work;
	stop_arg = arg;
	for (cpu = 0; cpu < MACHINE_CPUS; cpu++) {
		INIT_WORK(&stoppers[cpu].work, run_stopper);
		init_completion(&stoppers[cpu].turn);
		stoppers[cpu].busy = machine.online & BIT(cpu);
		if (stoppers[cpu].busy)
			queue_work(system_unbound_wq, &stoppers[cpu].work);
	}
	/* Each freeze begins on another CPU. */
	pass_turn(freezes++ % MACHINE_CPUS);
	for (cpu = 0; cpu < MACHINE_CPUS; cpu++)
		flush_work(&stoppers[cpu].work);
	return 0;
}
