// SPDX-License-Identifier: GPL-2.0
#include <linux/stop_machine.h>

#include "gate.h"
#include "scope.h"

DEFINE_PER_CPU_ALIGNED(struct pm_gate, pm_gate);
atomic_t pm_gate_epoch __read_mostly = ATOMIC_INIT(1);
struct task_struct *pm_refiller __read_mostly, *pm_calibrator;
atomic_t pm_freezes __read_mostly;
bool pm_under_map[PM_UNDER_SLOTS] __read_mostly;

/* Skipped calls cost a little too, which matters if they ran inside recorded ones. */
void pm_gate_settle_skipped(struct pm_event *event)
{
	struct pm_cpu *cpu = event->cpu;
	u64 skipped = event->gate->skipped;

	event->gate->skipped = 0;
	cpu->counts.skipped += skipped;
	if (cpu->owner == current && cpu->task && pm_task_in_call(cpu->task)) {
		cpu->task->overhead += skipped * cpu->costs.skipped;
		cpu->counts.skipped_inside += skipped;
	}
}

bool pm_event_in_scope(struct pm_event *event)
{
	struct pm_gate *gate = event->gate;
	struct pm_cpu *cpu = event->cpu;
	u32 epoch;

	if (likely(!pm_scope))
		return true;
	if (cpu->in_nmi)
		return pm_scope_includes(current);
	epoch = atomic_read_acquire(&pm_gate_epoch);
	if (gate->judged != current || gate->epoch != epoch) {
		gate->in_scope = pm_scope_includes(current);
		gate->judged = current;
		gate->epoch = epoch;
	}
	return gate->in_scope;
}

/* With the gate taken. It also brings the gate's copies up to date. */
void pm_gate_set_skip(struct pm_gate *gate, bool skip)
{
	struct pm_gate_copy *copy = &gate->copy;
	const struct pm_cpu *cpu = gate->cpu;
	/* Pairs with give_shard(). */
	const struct pm_shard *shard = smp_load_acquire(&cpu->shard);

	if (likely(shard)) {
		copy->chains = shard->table.chains;
		copy->chain_mask = shard->table.mask * sizeof(*copy->chains);
	}
	if (unlikely(!gate->copied)) {
		copy->fast_limit = cpu->fast_limit;
		copy->to_ns = cpu->to_ns;
		copy->call = cpu->costs.call[PM_EXIT_CALL];
		copy->swap = cpu->costs.call[PM_EXIT_SWAP];
		gate->copied = true;
	}
	gate->skip = skip;
	gate->quick = !skip && shard && pm_clock.tsc;
}

void pm_event_steer(struct pm_event *event)
{
	u32 epoch = atomic_read_acquire(&pm_gate_epoch);
	struct pm_cpu *cpu = event->cpu;
	bool in_scope;

	if (cpu->in_nmi)
		return;
	/* A dying idle task's calls may return after its frames have been dropped. */
	if (unlikely(!cpu_online(cpu->id))) {
		event->open = 0;
		event->gate->skip = false;
		return;
	}
	in_scope = pm_event_in_scope(event);
	event->open = 0;
	if (in_scope && pm_stack_may_be_fast(cpu) &&
	    !(pm_is_working() && pm_frame_level(cpu->task->top) == PM_LEVEL_TASK)) {
		pm_gate_copy_task(event->gate, current, cpu->task);
		event->open = (unsigned long)current | (pm_clock.tsc ? 0 : PM_GATE_NO_TSC);
	}
	if (cpu->task)
		cpu->task->pass = event->open ? epoch : 0;
	/* Nothing checks whom @skip is for, so it must not outlast a switch. */
	pm_gate_set_skip(event->gate,
			 (!in_scope || pm_stack_outside(cpu)) && cpu->owner != cpu->leaving);
}

void pm_gate_close(struct pm_gate *gate)
{
	gate->skip = false;
	gate->judged = NULL;
	gate->copied = false;
	gate->quick = false;
	WRITE_ONCE(gate->open, 0);
}

/* Only while nothing is hooked that could be called. */
void pm_gates_bind(struct pm_recording *rec)
{
	int cpu;

	for_each_possible_cpu(cpu)
		WRITE_ONCE(per_cpu(pm_gate, cpu).cpu, rec->cpus[cpu]);
}

/* The kernel's stop_sched_class is not exported, and its threads pass for the highest FIFO. */
static bool is_cpu_stopper(void)
{
	return (current->flags & PF_KTHREAD) && current->nr_cpus_allowed == 1 &&
	       current->rt_priority == MAX_RT_PRIO - 1;
}

bool pm_is_working_slowly(void)
{
	if (atomic_read(&pm_freezes) && is_cpu_stopper())
		return true;
	return current != READ_ONCE(pm_calibrator) && pm_own_task();
}

struct freeze {
	void (*once)(void *arg);
	void (*each)(void *arg, u32 cpu);
	void *arg;
	atomic_t arrived;
	atomic_t next;
	atomic_t ready;
	atomic_t done;
};

static void wait_until(atomic_t *count, int wanted)
{
	while (atomic_read_acquire(count) < wanted)
		cpu_relax();
}

/* stop_machine() holds off all but NMIs, and the gate turns those away. */
static int freeze_cpu(void *data)
{
	struct pm_gate *gate = raw_cpu_ptr(&pm_gate);
	int cpus = num_online_cpus();
	struct freeze *freeze = data;
	u32 cpu;

	WRITE_ONCE(gate->open, PM_GATE_BUSY);
	WRITE_ONCE(gate->nmi_busy, true);
	gate->skip = false;
	gate->cpu->counts.skipped += xchg(&gate->skipped, 0);
	/* The task before this one may have died, and its stack is about to be freed. */
	if (gate->cpu->dying)
		pm_away_arrive(gate->cpu, current, pm_clock_now());

	atomic_inc_return(&freeze->arrived);
	wait_until(&freeze->arrived, cpus);
	while (freeze->each && (cpu = atomic_fetch_inc(&freeze->next)) < nr_cpu_ids)
		freeze->each(freeze->arg, cpu);
	if (atomic_inc_return(&freeze->ready) == cpus) {
		freeze->once(freeze->arg);
		atomic_inc(&pm_gate_epoch);
		atomic_set_release(&freeze->done, 1);
	}
	wait_until(&freeze->done, 1);

	pm_gate_close(gate);
	WRITE_ONCE(gate->nmi_busy, false);
	return 0;
}

void pm_freeze(void (*once)(void *arg), void (*each)(void *arg, u32 cpu), void *arg)
{
	struct freeze freeze = { .once = once, .each = each, .arg = arg };

	/* The new epoch sends the stopper threads to the slow path, which leaves them out. */
	atomic_inc(&pm_freezes);
	atomic_inc_return(&pm_gate_epoch);
	stop_machine(freeze_cpu, &freeze, cpu_online_mask);
	atomic_dec(&pm_freezes);
}
