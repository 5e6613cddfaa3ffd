// SPDX-License-Identifier: GPL-2.0
#include <linux/stop_machine.h>

#include "gate.h"
#include "task_filter.h"

DEFINE_PER_CPU_ALIGNED(struct kp_gate, kp_gate);
atomic_t kp_gate_epoch __read_mostly = ATOMIC_INIT(1);
struct task_struct *kp_refiller __read_mostly, *kp_calibrator;
atomic_t kp_freezes __read_mostly;
bool kp_under_map[KP_UNDER_SLOTS] __read_mostly;

/* Skipped calls cost a little too, which matters if they ran inside recorded ones. */
void kp_gate_settle_skipped(struct kp_event *event)
{
	struct kp_cpu *cpu = event->cpu;
	u64 skipped = event->gate->skipped;

	event->gate->skipped = 0;
	cpu->counts.skipped += skipped;
	if (cpu->owner == current && cpu->task && kp_task_in_call(cpu->task)) {
		cpu->task->overhead += skipped * cpu->costs.skipped;
		cpu->counts.skipped_inside += skipped;
	}
}

bool kp_event_in_scope(struct kp_event *event)
{
	struct kp_gate *gate = event->gate;
	struct kp_cpu *cpu = event->cpu;
	u32 epoch;

	if (likely(!kp_task_filter))
		return true;
	if (cpu->in_nmi)
		return kp_task_filter_includes(current);
	epoch = atomic_read_acquire(&kp_gate_epoch);
	if (gate->cached_for != current || gate->epoch != epoch) {
		gate->in_scope = kp_task_filter_includes(current);
		gate->cached_for = current;
		gate->epoch = epoch;
	}
	return gate->in_scope;
}

/* With the gate taken. It also brings the gate's copies up to date. */
void kp_gate_set_skip(struct kp_gate *gate, bool skip)
{
	struct kp_gate_copy *copy = &gate->copy;
	const struct kp_cpu *cpu = gate->cpu;
	/* Pairs with give_shard(). */
	const struct kp_shard *shard = smp_load_acquire(&cpu->shard);

	if (likely(shard)) {
		copy->chains = shard->table.chains;
		copy->chain_mask = shard->table.mask * sizeof(*copy->chains);
	}
	if (unlikely(!gate->copied)) {
		copy->fast_limit = cpu->fast_limit;
		copy->to_ns = cpu->to_ns;
		copy->call = cpu->costs.call[KP_EXIT_CALL];
		copy->swap = cpu->costs.call[KP_EXIT_SWAP];
		gate->copied = true;
	}
	gate->skip = skip;
	gate->quick = !skip && shard && kp_clock.tsc;
}

void kp_event_steer(struct kp_event *event)
{
	u32 epoch = atomic_read_acquire(&kp_gate_epoch);
	struct kp_cpu *cpu = event->cpu;
	bool in_scope;

	if (cpu->in_nmi)
		return;
	/* A dying idle task's calls may return after its frames have been dropped. */
	if (unlikely(!cpu_online(cpu->id))) {
		event->open = 0;
		event->gate->skip = false;
		return;
	}
	in_scope = kp_event_in_scope(event);
	event->open = 0;
	if (in_scope && kp_stack_may_be_fast(cpu) &&
	    !(kp_is_working() && kp_frame_level(cpu->task->top) == KP_LEVEL_TASK)) {
		kp_gate_copy_task(event->gate, current, cpu->task);
		event->open = (unsigned long)current | (kp_clock.tsc ? 0 : KP_GATE_NO_TSC);
	}
	if (cpu->task)
		cpu->task->pass = event->open ? epoch : 0;
	/* Nothing checks whom @skip is for, so it must not outlast a switch. */
	kp_gate_set_skip(event->gate,
			 (!in_scope || kp_stack_outside(cpu)) && cpu->owner != cpu->leaving);
}

void kp_gate_close(struct kp_gate *gate)
{
	gate->skip = false;
	gate->cached_for = NULL;
	gate->copied = false;
	gate->quick = false;
	WRITE_ONCE(gate->open, 0);
}

/* Only while nothing is hooked that could be called. */
void kp_gates_bind(struct kp_profile *profile)
{
	int cpu;

	for_each_possible_cpu(cpu)
		WRITE_ONCE(per_cpu(kp_gate, cpu).cpu, profile->cpus[cpu]);
}

/* The kernel's stop_sched_class is not exported, and its threads pass for the highest FIFO. */
static bool is_cpu_stopper(void)
{
	return (current->flags & PF_KTHREAD) && current->nr_cpus_allowed == 1 &&
	       current->rt_priority == MAX_RT_PRIO - 1;
}

bool kp_is_working_slowly(void)
{
	if (atomic_read(&kp_freezes) && is_cpu_stopper())
		return true;
	return current != READ_ONCE(kp_calibrator) && kp_own_task();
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
	struct kp_gate *gate = raw_cpu_ptr(&kp_gate);
	int cpus = num_online_cpus();
	struct freeze *freeze = data;
	u32 cpu;

	WRITE_ONCE(gate->open, KP_GATE_BUSY);
	WRITE_ONCE(gate->nmi_busy, true);
	gate->skip = false;
	gate->cpu->counts.skipped += xchg(&gate->skipped, 0);
	/* The task before this one may have died, and its stack is about to be freed. */
	if (gate->cpu->dying)
		kp_switch_arrive(gate->cpu, current, kp_clock_now());

	atomic_inc_return(&freeze->arrived);
	wait_until(&freeze->arrived, cpus);
	while (freeze->each && (cpu = atomic_fetch_inc(&freeze->next)) < nr_cpu_ids)
		freeze->each(freeze->arg, cpu);
	if (atomic_inc_return(&freeze->ready) == cpus) {
		freeze->once(freeze->arg);
		atomic_inc(&kp_gate_epoch);
		atomic_set_release(&freeze->done, 1);
	}
	wait_until(&freeze->done, 1);

	kp_gate_close(gate);
	WRITE_ONCE(gate->nmi_busy, false);
	return 0;
}

void kp_freeze(void (*once)(void *arg), void (*each)(void *arg, u32 cpu), void *arg)
{
	struct freeze freeze = { .once = once, .each = each, .arg = arg };

	/* The new epoch sends the stopper threads to the slow path, which leaves them out. */
	atomic_inc(&kp_freezes);
	atomic_inc_return(&kp_gate_epoch);
	stop_machine(freeze_cpu, &freeze, cpu_online_mask);
	atomic_dec(&kp_freezes);
}
