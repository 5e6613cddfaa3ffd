// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/rcupdate.h>

#include "profile/manage.h"
#include "profile/tidy.h"
#include "calibrate.h"
#include "dial_memory.h"
#include "engine.h"
#include "events.h"
#include "ips.h"
#include "task_filter.h"
#include "traces.h"

static const struct kp_backend *backend;
static struct kp_calibration calibration;
static struct kp_turned_away __percpu *turned_away;
static enum cpuhp_state hotplug_state;

/* A CPU that comes back starts its idle task on a fresh stack. */
static int on_cpu_dead(unsigned int id)
{
	struct kp_gate *gate = per_cpu_ptr(&kp_gate, id);
	struct kp_cpu *cpu = kp_engine.core->cpus[id];
	struct kp_task *idle;
	unsigned long irq;

	gate->skip = KP_SKIP_NONE;
	if (!kp_engine.running)
		return 0;
	kp_gate_close(gate);
	/* This may end a dead task's calls, which takes the locks that hooks take. */
	local_irq_save(irq);
	kp_switch_offline(cpu, kp_clock_now());
	local_irq_restore(irq);
	idle = gate->idle ? kp_tasks_find(&kp_engine.core->tasks, gate->idle) : NULL;
	if (idle)
		kp_stack_drop_all(cpu, idle);
	return 0;
}

int kp_engine_init(struct kp_core *core)
{
	int ret;

	kp_engine.core = core;
	kp_gates_bind(core);
	turned_away = kp_turned_away_create();
	kp_turned_away = turned_away;
	ret = turned_away ? cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "prof_metrics:dead", NULL,
						      on_cpu_dead) : -ENOMEM;
	if (ret < 0) {
		kp_turned_away_destroy(turned_away);
		return ret;
	}
	hotplug_state = ret;
	return 0;
}

void kp_engine_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	kp_turned_away_destroy(turned_away);
}

const struct kp_backend *kp_engine_backend(void)
{
	return backend;
}

u64 kp_engine_turned_away(unsigned int index)
{
	return kp_turned_away_sum(turned_away, index);
}

static void frozen_start(void *unused)
{
	kp_core_set_costs(kp_engine.core, &calibration.costs[kp_clock.tsc]);
	kp_task_filters_catch_up(kp_engine.core);
	kp_engine.running = true;
}

/* Calibrates, and begins to follow tasks. kp_profile_expect() comes first. */
int kp_engine_start(const struct kp_backend *chosen, struct kp_error *err)
{
	int ret = kp_calibrate(&calibration, chosen, err);

	if (!ret) {
		ret = kp_events_attach(err);
		if (ret)
			chosen->stop();
	}
	if (ret) {
		kp_ips_empty();
		return ret;
	}
	backend = chosen;
	kp_freeze(frozen_start, NULL, NULL);
	return 0;
}

/*
 * Hooks exactly the @count @targets: see &kp_backend.update. The array has room for
 * KP_CALIBRATION_FUNCS more, which stay hooked so that ftrace never sees an empty
 * filter and takes it for all functions.
 */
int kp_engine_hook(struct kp_target *targets, size_t count, struct kp_error *err)
{
	memcpy(targets + count, calibration.targets, sizeof(calibration.targets));
	return backend->update(targets, count + KP_CALIBRATION_FUNCS, err);
}

static void frozen_restore(void *unused)
{
	struct kp_task *task;
	u32 i;

	kp_tasks_for_each(task, i, &kp_engine.core->tasks)
		if (task->id.key && kp_task_in_call(task))
			backend->restore(task);
}

static void frozen_stop(void *unused)
{
	struct kp_core *core = kp_engine.core;
	unsigned int index;

	kp_core_retire_shards(core);
	kp_for_each_index(index, core->running)
		kp_profile_stop(core->profiles[index]);
	kp_core_forget_tasks(core);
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

/* Stops every profile that is still running too. Documentation/locking.rst explains each step. */
void kp_engine_stop(void)
{
	if (!backend)
		return;
	backend->stop();
	if (backend->restore)
		restore_returns();
	if (backend->restored)
		backend->restored();
	kp_traces_detach();
	mutex_lock(&kp_engine.core->grow_lock);
	kp_freeze(frozen_stop, NULL, NULL);
	mutex_unlock(&kp_engine.core->grow_lock);
	kp_events_detach();
	kp_ips_empty();
	backend = NULL;
	kp_dials_trim(kp_engine.core);
}

static void frozen_choose_clock(void *tsc)
{
	kp_clock_use(*(bool *)tsc);
	if (kp_engine.running)
		kp_core_set_costs(kp_engine.core, &calibration.costs[kp_clock.tsc]);
}

void kp_engine_choose_clock(bool allow_tsc)
{
	bool tsc = allow_tsc && kp_clock_tsc_usable();

	/* Hooks that started without the TSC have no costs for it. */
	if (kp_engine.running && !calibration.costs[1].event)
		tsc = false;
	if (tsc != kp_clock.tsc)
		kp_freeze(frozen_choose_clock, NULL, &tsc);
}
