// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/rcupdate.h>

#include "engine.h"
#include "events.h"
#include "gate.h"
#include "task_filter.h"
#include "traces.h"

struct kp_engine kp_engine __read_mostly;
static enum cpuhp_state hotplug_state;

/* A CPU that comes back starts its idle task on a fresh stack. */
static int on_cpu_dead(unsigned int id)
{
	struct kp_gate *gate = per_cpu_ptr(&kp_gate, id);
	struct kp_cpu *cpu = kp_engine.profile->cpus[id];
	struct kp_task *idle;

	gate->skip = false;
	if (!kp_engine.running)
		return 0;
	kp_gate_close(gate);
	kp_switch_offline(cpu, kp_clock_now());
	idle = gate->idle ? kp_tasks_find(&kp_engine.profile->tasks, gate->idle) : NULL;
	if (idle)
		kp_stack_abandon(cpu, idle, KP_LOST_NO_EXIT);
	return 0;
}

int kp_engine_init(struct kp_profile *profile)
{
	int ret;

	kp_engine.profile = profile;
	kp_gates_bind(profile);
	ret = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "prof_metrics:dead", NULL,
					on_cpu_dead);
	if (ret < 0)
		return ret;
	hotplug_state = ret;
	return 0;
}

void kp_engine_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}

static void frozen_start(void *unused)
{
	kp_profile_set_costs(kp_engine.profile, &kp_engine.calibration.costs[kp_clock.tsc]);
	kp_tree_rehash(&kp_engine.profile->tree);
	kp_task_filter_catch_up(&kp_engine.profile->tasks);
	kp_engine.running = true;
}

/* Leaves @backend ready for its update(). kp_profile_expect() comes first. */
int kp_engine_start(const struct kp_backend *backend, struct kp_error *err)
{
	int ret = kp_calibrate(&kp_engine.calibration, backend, err);

	if (ret)
		return ret;
	ret = kp_events_attach(err);
	if (ret) {
		backend->stop();
		kp_calibration_release(&kp_engine.calibration);
		return ret;
	}
	kp_engine.backend = backend;
	kp_freeze(frozen_start, NULL, NULL);
	return 0;
}

static void frozen_restore(void *unused)
{
	struct kp_task *task;
	u32 i;

	kp_tasks_for_each(task, i, &kp_engine.profile->tasks)
		if (task->id.key && kp_task_in_call(task))
			kp_engine.backend->restore(task);
}

static void frozen_stop(void *unused)
{
	kp_profile_abandon(kp_engine.profile);
	kp_engine.running = false;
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
		kp_freeze(frozen_restore, NULL, NULL);
		wait_for_stubs();
	}
}

/* Documentation/locking.rst gives the reason for each step. */
void kp_engine_stop(void)
{
	if (!kp_engine.backend)
		return;
	kp_engine.backend->stop();
	if (kp_engine.backend->restore)
		restore_returns();
	kp_traces_detach();
	kp_freeze(frozen_stop, NULL, NULL);
	kp_events_detach();
	kp_calibration_release(&kp_engine.calibration);
	kp_engine.backend = NULL;
}

static void frozen_choose_clock(void *tsc)
{
	kp_clock_use(*(bool *)tsc);
	if (kp_engine.running)
		kp_profile_set_costs(kp_engine.profile, &kp_engine.calibration.costs[kp_clock.tsc]);
}

void kp_engine_choose_clock(bool allow_tsc)
{
	bool tsc = allow_tsc && kp_clock_tsc_usable();

	/* A run that began without the TSC has no costs for it. */
	if (kp_engine.running && !kp_engine.calibration.costs[1].event)
		tsc = false;
	if (tsc != kp_clock.tsc)
		kp_freeze(frozen_choose_clock, NULL, &tsc);
}

/* Calls that the kernel's mechanisms dropped, since the module was loaded. */
u64 kp_engine_missed(void)
{
	const struct kp_backend *const *backend;
	u64 missed = 0;

	for (backend = kp_backends; *backend; backend++)
		if ((*backend)->missed)
			missed += (*backend)->missed();
	return missed;
}
