// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/rcupdate.h>

#include "events.h"
#include "gate.h"
#include "run.h"
#include "scope.h"
#include "traces.h"

struct pm_run pm_run __read_mostly;
static enum cpuhp_state hotplug_state;

/* A CPU that comes back starts its idle task on a fresh stack. */
static int on_cpu_dead(unsigned int id)
{
	struct pm_gate *gate = per_cpu_ptr(&pm_gate, id);
	struct pm_cpu *cpu = pm_run.rec->cpus[id];
	struct pm_task *idle;

	gate->skip = false;
	if (!pm_run.running)
		return 0;
	pm_gate_close(gate);
	pm_away_offline(cpu, pm_clock_now());
	idle = gate->idle ? pm_tasks_find(&pm_run.rec->tasks, gate->idle) : NULL;
	if (idle)
		pm_stack_abandon(cpu, idle, PM_LOST_NO_EXIT);
	return 0;
}

int pm_run_init(struct pm_recording *rec)
{
	int ret;

	pm_run.rec = rec;
	pm_gates_bind(rec);
	ret = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "prof_metrics:dead", NULL,
					on_cpu_dead);
	if (ret < 0)
		return ret;
	hotplug_state = ret;
	return 0;
}

void pm_run_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}

static void frozen_start(void *unused)
{
	pm_recording_set_costs(pm_run.rec, &pm_run.calibration.costs[pm_clock.tsc]);
	pm_tree_rehash(&pm_run.rec->tree);
	pm_scope_catch_up(&pm_run.rec->tasks);
	pm_run.running = true;
}

/* Leaves @backend ready for its update(). pm_recording_expect() comes first. */
int pm_run_start(const struct pm_backend *backend, struct pm_error *err)
{
	int ret = pm_calibrate(&pm_run.calibration, backend, err);

	if (ret)
		return ret;
	ret = pm_events_attach(err);
	if (ret) {
		backend->stop();
		pm_calibration_release(&pm_run.calibration);
		return ret;
	}
	pm_run.backend = backend;
	pm_freeze(frozen_start, NULL, NULL);
	return 0;
}

static void frozen_restore(void *unused)
{
	struct pm_task *task;
	u32 i;

	pm_tasks_for_each(task, i, &pm_run.rec->tasks)
		if (task->id.key && pm_task_in_call(task))
			pm_run.backend->restore(task);
}

static void frozen_stop(void *unused)
{
	pm_recording_abandon(pm_run.rec);
	pm_run.running = false;
}

/* Waits until no task is still in code that it was preempted in, or idling in. */
static void wait_for_stubs(void)
{
#ifdef CONFIG_TASKS_RUDE_RCU
	synchronize_rcu_tasks_rude();
#endif
	synchronize_rcu_tasks();
}

/*
 * A task that is preempted in function_graph's entry may have read a stub's address
 * from its return slot, and so saves it after the first pass has restored the slot.
 * The wait lets it finish. The second pass finds the address in function_graph's
 * record, from where it moves only to be returned to.
 */
static void restore_returns(void)
{
	int pass;

	for (pass = 0; pass < 2; pass++) {
		pm_freeze(frozen_restore, NULL, NULL);
		wait_for_stubs();
	}
}

/* Documentation/locking.rst gives the reason for each step. */
void pm_run_stop(void)
{
	if (!pm_run.backend)
		return;
	pm_run.backend->stop();
	if (pm_run.backend->restore)
		restore_returns();
	pm_traces_detach();
	pm_freeze(frozen_stop, NULL, NULL);
	pm_events_detach();
	pm_calibration_release(&pm_run.calibration);
	pm_run.backend = NULL;
}

static void frozen_choose_clock(void *tsc)
{
	pm_clock_use(*(bool *)tsc);
	if (pm_run.running)
		pm_recording_set_costs(pm_run.rec, &pm_run.calibration.costs[pm_clock.tsc]);
}

void pm_run_choose_clock(bool allow_tsc)
{
	bool tsc = allow_tsc && pm_clock_tsc_usable();

	/* A run that began without the TSC has no costs for it. */
	if (pm_run.running && !pm_run.calibration.costs[1].event)
		tsc = false;
	if (tsc != pm_clock.tsc)
		pm_freeze(frozen_choose_clock, NULL, &tsc);
}

/* Calls that the kernel's mechanisms dropped, since the module was loaded. */
u64 pm_run_missed(void)
{
	const struct pm_backend *const *backend;
	u64 missed = 0;

	for (backend = pm_backends; *backend; backend++)
		if ((*backend)->missed)
			missed += (*backend)->missed();
	return missed;
}
