// SPDX-License-Identifier: GPL-2.0
#include <linux/stop_machine.h>

#include "profile/deferred_end.h"
#include "profile/manage.h"
#include "profile/rotation.h"
#include "gate.h"
#include "state.h"
#include "task_filter.h"

DEFINE_PER_CPU_ALIGNED(struct kp_gate, kp_gate);
atomic_t kp_gate_epoch __read_mostly = ATOMIC_INIT(1);
struct task_struct *kp_refiller __read_mostly, *kp_calibrator;
atomic_t kp_freezes __read_mostly;

/* The calls that were turned away cost a little too, which matters inside recorded ones. */
static void settle_skipped(struct kp_cpu *cpu, u64 skipped, u64 looked_up)
{
	const struct kp_costs *costs = &cpu->core->costs;

	/* kp_turned_away has the others, by function. */
	if (skipped)
		kp_skip_calls(cpu, cpu->core->running, skipped);
	if (cpu->owner == current && cpu->task && kp_task_in_call(cpu->task))
		cpu->task->overhead += skipped * costs->skipped + looked_up * costs->looked_up;
}

/* The calls that dials have counted are the task's, and their cost leaves its open calls. */
static void settle_counted(struct kp_gate *gate, u64 counted, u64 further, u64 now)
{
	const struct kp_core *core = gate->cpu->core;
	struct kp_task *task = gate->cpu->task;
	s64 cost, calls_worth = counted * KP_COUNTED_SCALE + further * core->costs.further;

	if (!calls_worth || !task || !task->dials || !(core->running & BIT(task->dials - 1)))
		return;
	cost = DIV_ROUND_CLOSEST(calls_worth * kp_pace_counted(&gate->pace, &core->costs, now),
				 KP_COUNTED_SCALE * KP_COUNTED_SCALE);
	task->overhead += cost;
	task->parts[task->dials - 1].overhead += cost;
	task->parts[task->dials - 1].calls += counted;
}

static u8 covering_profiles(struct kp_event *event)
{
	u8 running = event->cpu->core->running;
	struct kp_gate *gate = event->gate;
	u32 epoch;

	/* The task filters are not those of calibration's profiles. */
	if (likely(!(kp_filtered & running)) || current == READ_ONCE(kp_calibrator))
		return running;
	if (event->cpu->in_nmi)
		return kp_task_filters_cover(current, running);
	epoch = atomic_read_acquire(&kp_gate_epoch);
	if (gate->cached_for != current || gate->epoch != epoch) {
		gate->covered = kp_task_filters_cover(current, running);
		gate->cached_for = current;
		gate->epoch = epoch;
	}
	return gate->covered;
}

void kp_event_begin(struct kp_event *event, u64 now)
{
	struct kp_gate *gate = event->gate;
	struct kp_cpu *cpu = event->cpu;

	event->now = now;
	if (likely(!cpu->in_nmi)) {
		if (unlikely(gate->skipped | gate->looked_up | gate->counted | gate->further)) {
			settle_skipped(cpu, gate->skipped, gate->looked_up);
			settle_counted(gate, gate->counted, gate->further, now);
			gate->skipped = 0;
			gate->looked_up = 0;
			gate->counted = 0;
			gate->further = 0;
		}
		/* The gate may have been opened for the next task. */
		if (unlikely(cpu->owner != current)) {
			event->open = 0;
			event->count = 0;
		}
		kp_switch_begin_event(cpu, current, now);
	}
	event->covered = covering_profiles(event);
	event->blamed = event->covered;
	if (cpu->task && kp_keys_check(cpu, event->covered))
		event->open &= KP_GATE_BUSY;
}

static void copy_limits(struct kp_gate_copy *copy, const struct kp_core *core)
{
	unsigned int index;

	memcpy(copy->true_limits, core->fast_limits, sizeof(copy->true_limits));
	memcpy(copy->fast_limits, core->fast_limits, sizeof(copy->fast_limits));
	kp_for_each_index(index, core->checking & core->running) {
		copy->fast_limits[index] = S64_MIN;
		copy->fast_limits[KP_PROFILES] = S64_MIN;
	}
	copy->checked = core->costs.checked;
	copy->logged = core->costs.logged;
	copy->longest = kp_longest_fast_call(core);
	for (index = 0; index < KP_PROFILES; index++)
		copy->logged_limits[index] = core->checking & BIT(index) ? S64_MIN : copy->longest;
}

/* Only the slow way chooses dials, and logs the sleeps of traced calls. */
static enum kp_switch_way best_switch(const struct kp_core *core)
{
	if ((core->counting & core->running) || (core->watching & core->tracing))
		return KP_SWITCH_SLOW;
	return core->watching ? KP_SWITCH_WATCHED : KP_SWITCH_FAST;
}

/* With the gate taken. It also brings the gate's copies up to date. */
void kp_gate_set_skip(struct kp_gate *gate, enum kp_skip skip)
{
	const struct kp_core *core = gate->cpu->core;
	/* Pairs with give_shard(). */
	const struct kp_shard *shard = smp_load_acquire(&gate->cpu->shard);
	struct kp_gate_copy *copy = &gate->copy;

	if (likely(shard)) {
		copy->chains = shard->table.chains;
		copy->chain_mask = shard->table.mask * sizeof(*copy->chains);
	}
	if (unlikely(!gate->copied)) {
		copy->to_ns = core->timebase.to_ns;
		copy->call = core->costs.call[KP_EXIT_CALL];
		copy->swap = core->costs.call[KP_EXIT_SWAP];
		copy->twin = core->costs.twin;
		copy->passed = core->costs.passed;
		copy_limits(copy, core);
		gate->best_switch = best_switch(core);
		gate->copied = true;
	}
	gate->skip = skip;
	gate->fast_switch = !skip && shard && kp_clock.tsc ? gate->best_switch : KP_SWITCH_SLOW;
}

/* For a gate that stays closed, where the profiles in @want are as in &kp_gate.want. */
static enum kp_skip choose_skip(const struct kp_cpu *cpu, u16 want)
{
	u8 running = cpu->core->running;

	/* If the task is leaving, the next one is about to run and no event would tell the gate. */
	if ((want && want == running) || cpu->owner == cpu->leaving)
		return KP_SKIP_NONE;
	return want || (running & (running - 1)) ? KP_SKIP_BY_IP : KP_SKIP_ALL;
}

static void point_at_dials(struct kp_gate *gate, unsigned int index)
{
	gate->dials = gate->cpu->core->dials[index];
	gate->first_dials = gate->dials->tables[0];
}

/*
 * Returns whether dials may count the task's calls, of which the profiles in @inside want any,
 * and sets &kp_task.dials if so. Only one profile's can: see others_need_to_see() in dials.c.
 */
static bool choose_dials(const struct kp_cpu *cpu, u8 inside)
{
	const struct kp_core *core = cpu->core;
	u8 scoped = inside & kp_core_scoped(core), able = (scoped ?: inside) & core->counting;
	struct kp_task *task = cpu->task;
	unsigned int index;

	if (!task || !able || (scoped & (scoped - 1)) || cpu->owner == cpu->leaving)
		return false;
	index = __ffs(able);
	if (kp_is_in_burst(task, kp_frame_of(task->top, index)))
		return false;
	/* An interrupt is outside the "under" that it hit, and dials cannot tell. */
	if ((core->under & able) && (kp_context() & ~task->top->context))
		return false;
	task->dials = index + 1;
	return true;
}

/* Opens the gate to the dials or to the fast path, if either may serve the task. */
static void choose_way(struct kp_event *event, u8 inside)
{
	struct kp_gate *gate = event->gate;
	struct kp_cpu *cpu = event->cpu;
	struct kp_task *task = cpu->task;

	if (unlikely(inside & cpu->core->counting)) {
		/* Nothing tells the gate when an interrupt returns to a task that works for us. */
		if (!kp_is_working() && choose_dials(cpu, inside)) {
			point_at_dials(gate, task->dials - 1);
			event->count = KP_SKIP_COUNT;
			return;
		}
		if (!(inside & ~cpu->core->counting))
			return;
	}
	/* A spilled frame and its callees have no tallies, so the fast path would only search in vain. */
	if (inside && kp_stack_may_be_fast(cpu) && !(task->top->flags & KP_FRAME_SPILLED) &&
	    !(kp_is_working() && kp_frame_level(task->top) == KP_LEVEL_TASK)) {
		kp_gate_copy_task(gate, current, task);
		task->want = gate->want;
		event->open = (unsigned long)current | (kp_clock.tsc ? 0 : KP_GATE_NO_TSC);
	}
}

/*
 * Both tasks make calls before the next event. If the same dials may count them all, they
 * stay in use; otherwise the next call takes the slow path, which finds out whose it is.
 */
void kp_event_steer_switch(struct kp_event *event, struct task_struct *next, bool was_counting)
{
	const struct kp_core *core = event->cpu->core;
	struct kp_task *task = event->cpu->task;
	struct kp_gate *gate = event->gate;

	event->open = 0;
	event->count = 0;
	if (task && task->dials) {
		point_at_dials(gate, task->dials - 1);
		if (was_counting && core->running == BIT(task->dials - 1) && !core->under &&
		    next != READ_ONCE(kp_refiller) && !atomic_read(&kp_nr_owners) &&
		    !atomic_read(&kp_freezes) && kp_task_filters_cover(next, core->running) &&
		    !kp_is_in_burst(task, kp_frame_of(task->top, task->dials - 1)))
			event->count = KP_SKIP_COUNT;
	}
	kp_gate_set_skip(gate, event->count ? KP_SKIP_BY_IP : KP_SKIP_NONE);
}

void kp_event_steer(struct kp_event *event)
{
	u32 epoch = atomic_read_acquire(&kp_gate_epoch);
	struct kp_gate *gate = event->gate;
	struct kp_cpu *cpu = event->cpu;
	struct kp_task *task = cpu->task;
	u8 scope, outside, inside;

	if (cpu->in_nmi)
		return;
	event->open = 0;
	event->count = 0;
	/* A dying idle task's calls may return after its frames have been dropped. */
	if (unlikely(!cpu_online(cpu->id))) {
		gate->skip = KP_SKIP_NONE;
		return;
	}
	/* A task filter may have changed its verdict since the event began. */
	if (unlikely(kp_filtered) && gate->epoch != epoch) {
		event->covered = covering_profiles(event);
		if (task)
			kp_keys_check(cpu, event->covered);
	}
	while (task && unlikely(task->top->flags & KP_FRAME_OVER))
		kp_deferred_end(cpu, task->top, event->now);
	scope = kp_scope(cpu, event->covered);
	outside = kp_stack_outside(cpu, scope);
	inside = scope & ~outside;
	gate->want = inside | outside << KP_PROFILES;
	choose_way(event, inside);
	if (task)
		task->fast_epoch = event->open ? epoch : 0;
	if (unlikely(event->count))
		kp_gate_set_skip(gate, KP_SKIP_BY_IP);
	else
		kp_gate_set_skip(gate, event->open ? KP_SKIP_NONE : choose_skip(cpu, gate->want));
}

void kp_gate_close(struct kp_gate *gate)
{
	gate->skip = KP_SKIP_NONE;
	gate->cached_for = NULL;
	gate->copied = false;
	gate->fast_switch = KP_SWITCH_SLOW;
	gate->pace.counted = 0;
	WRITE_ONCE(gate->open, 0);
}

/* Only while nothing is hooked that could be called. */
void kp_gates_bind(struct kp_core *core)
{
	int cpu;

	for_each_possible_cpu(cpu)
		WRITE_ONCE(per_cpu(kp_gate, cpu).cpu, core->cpus[cpu]);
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

/* A task that was preempted on its way to a dial may go on anywhere, and must find a table. */
static void point_all_at_dials(const struct kp_core *core)
{
	int cpu;

	if (core->counting)
		for_each_possible_cpu(cpu)
			point_at_dials(per_cpu_ptr(&kp_gate, cpu), __ffs(core->counting));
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
	settle_skipped(gate->cpu, xchg(&gate->skipped, 0), xchg(&gate->looked_up, 0));
	gate->skip = KP_SKIP_NONE;
	settle_counted(gate, xchg(&gate->counted, 0), xchg(&gate->further, 0), kp_clock_now());
	/* The task before this one may have died, and its stack is about to be freed. */
	if (gate->cpu->dying)
		kp_switch_arrive(gate->cpu, current, kp_clock_now());

	atomic_inc_return(&freeze->arrived);
	wait_until(&freeze->arrived, cpus);
	while (freeze->each && (cpu = atomic_fetch_inc(&freeze->next)) < nr_cpu_ids)
		freeze->each(freeze->arg, cpu);
	if (atomic_inc_return(&freeze->ready) == cpus) {
		freeze->once(freeze->arg);
		point_all_at_dials(gate->cpu->core);
		kp_engine_settle();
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
