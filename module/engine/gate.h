/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each CPU's gate into the profiles. It sends a hook down the fast path, the slow one or
 * straight out, and keeps hooks from running inside each other. Documentation/design.rst
 * has a table of its states, and locking.rst explains why hooks need no other lock.
 */
#ifndef KP_ENGINE_GATE_H
#define KP_ENGINE_GATE_H

#include <linux/irqflags.h>
#include <linux/percpu.h>
#include <linux/sched.h>

#include "lib/memory.h"
#include "profile/deferred.h"
#include "profile/dials.h"
#include "profile/keys.h"
#include "profile/stack.h"
#include "profile/switch.h"
#include "clock.h"
#include "pace.h"

/* Bits of &kp_gate.open, below those of a task's address. */
#define KP_GATE_BUSY		1	/* a hook is running, or the CPU is frozen */
#define KP_GATE_NO_TSC		2	/* open, but not to assembly, which knows no other clock */

/* Which calls a closed gate turns away without taking the slow path. */
enum kp_skip {
	KP_SKIP_NONE,
	KP_SKIP_ALL,	/* only one profile runs, and it does not cover the task */
	KP_SKIP_BY_IP,	/* those whose entry in the table of ips has no bit of &kp_gate.want */
};

/* Added to KP_SKIP_BY_IP: first, a call is looked for in &kp_gate.dials. */
#define KP_SKIP_COUNT BIT(7)

/* How a context switch may be served. */
enum kp_switch_way {
	KP_SWITCH_SLOW,
	KP_SWITCH_FAST,
	KP_SWITCH_WATCHED,	/* fast, while a profile tracks wake-ups */
};

/**
 * struct kp_gate_copy - What the trampoline needs of an open gate's CPU and core, where
 * it can reach it without a register.
 * @task: See &struct kp_cpu.
 * @chains: Those of the table of the CPU's shard.
 * @chain_mask: That table's mask, times the size of a pointer.
 * @to_ns: See &struct kp_timebase.
 * @call: The cost of a call with that exit.
 * @swap: Likewise.
 * @twin: See &struct kp_costs.
 * @passed: Likewise.
 * @logged: Likewise.
 * @longest: See kp_longest_fast_call().
 * @logged_limits: Like @fast_limits for a logged call, to which "slow_ns" does not apply.
 * @softirqs: On PREEMPT_RT, the task's softirq count.
 * @fast_limits: As @true_limits, but so low for a profile that counts errors that each of
 *	its exits seems too long. The trampoline looks at the result only then.
 * @true_limits: &kp_core.fast_limits.
 * @checked: See &struct kp_costs.
 */
struct kp_gate_copy {
	struct kp_task *task;
	struct kp_keyed **chains;
	unsigned long chain_mask;
	u64 to_ns;
	struct kp_cost call;
	struct kp_cost swap;
	struct kp_cost twin;
	s64 passed;
	s64 logged;
	s64 longest;
	s64 logged_limits[KP_PROFILES];
	const int *softirqs;
	s64 fast_limits[KP_PROFILES + 1];
	s64 true_limits[KP_PROFILES + 1];
	s64 checked;
};

/**
 * struct kp_gate - One CPU's gate. Only that CPU writes it, with interrupts off.
 * @open: The task that may take the fast path, or 0, and the KP_GATE_* bits.
 * @cpu: Where events go.
 * @skipped: Calls that KP_SKIP_ALL has turned away since the last slow event.
 * @looked_up: Those that KP_SKIP_BY_IP has. They are apart because an interrupt can change @skip
 *	between a hook's look at it and the count.
 * @counted: Calls that @dials have counted since then.
 * @further: Looks at a table of @dials other than the first since then.
 * @first_dials: The first of their tables.
 * @dials: The dials that count the calls of the current task, or last did. A task that was
 *	preempted in the trampoline finds its own here again.
 * @want: In the low byte, the profiles that would record any of their functions now.
 *	In the high byte, those that would record only an "under" function.
 * @skip: An &enum kp_skip, and KP_SKIP_COUNT. Nothing checks whom it is for, so a switch
 *	must set it.
 * @nmi_busy: Like KP_GATE_BUSY, for the CPU's NMIs.
 * @covered: The running profiles whose task filters include @cached_for.
 * @copied: The limits and costs in @copy are current.
 * @fast_switch: How the next context switch may be served. That is @best_switch if @copy is
 *	current, the CPU has a shard, the TSC is in use and @skip is clear. Otherwise it is slow.
 * @best_switch: The &enum kp_switch_way that the profiles' settings allow. Valid with @copied.
 * @copy: See &struct kp_gate_copy.
 * @epoch: kp_gate_epoch when @covered was worked out.
 * @cached_for: See @covered.
 * @idle: This CPU's idle task, once it has a state.
 * @pace: See pace.h.
 * @nmi_began: When the outermost hooked call of an NMI began.
 * @nmi_ended: When the last such call ended.
 * @nmi_charged: What such calls have already taken from the interrupted task.
 */
struct kp_gate {
	unsigned long open;
	struct kp_cpu *cpu;
	u64 skipped;
	u64 looked_up;
	u64 counted;
	u64 further;
	struct kp_dial_table __percpu *first_dials;
	const struct kp_dials *dials;
	u16 want;
	u8 skip;
	bool nmi_busy;
	u8 covered;
	bool copied;
	u8 fast_switch;
	u8 best_switch;
	struct kp_gate_copy copy;
	u32 epoch;
	const void *cached_for;
	const void *idle;
	struct kp_pace pace;
	u64 nmi_began;
	u64 nmi_ended;
	s64 nmi_charged;
};

DECLARE_PER_CPU_ALIGNED(struct kp_gate, kp_gate);

/* Rises with whatever may change which tasks are recorded, or take the fast path. */
extern atomic_t kp_gate_epoch;

/**
 * struct kp_event - One pass through the gate.
 * @gate: This CPU's gate.
 * @cpu: This CPU's view, or in an NMI that of its NMIs.
 * @now: When the event began.
 * @open: What @gate->open is to be afterwards.
 * @irq: The caller's interrupt state.
 * @count: KP_SKIP_COUNT if @gate->skip is to have that afterwards, or 0. It lacks it
 *	meanwhile, so that the calls which a hook makes are not counted.
 * @covered: The running profiles that cover the current task.
 * @blamed: The profiles whose overhead the event is; at first @covered.
 */
struct kp_event {
	struct kp_gate *gate;
	struct kp_cpu *cpu;
	u64 now;
	unsigned long open;
	unsigned long irq;
	u8 count;
	u8 covered;
	u8 blamed;
};

static __always_inline u32 kp_context(void)
{
	return (preempt_count() | softirq_count()) & KP_CONTEXT_MASK;
}

/* The top frame of the current @task, or NULL if the code that is running is not inside it. */
static __always_inline struct kp_frame *kp_running_top(const struct kp_task *task)
{
	struct kp_frame *top = task->top;

	/* An interrupt that no marker or frame stands for is not part of the call. */
	if (unlikely(kp_context() & ~top->context) &&
	    kp_frame_level(top) != (in_hardirq() ? KP_LEVEL_HARDIRQ : KP_LEVEL_SOFTIRQ))
		return NULL;
	return top;
}

/*
 * Takes the gate. False if it is taken: the caller is then the profiler itself
 * or, if in_nmi(), an exception inside an NMI's hook or an NMI on a frozen CPU.
 */
static __always_inline bool kp_gate_take(struct kp_event *event)
{
	struct kp_gate *gate;

	raw_local_irq_save(event->irq);
	gate = raw_cpu_ptr(&kp_gate);
	event->gate = gate;
	event->cpu = gate->cpu;
	event->open = gate->open;
	if (unlikely(in_nmi())) {
		event->cpu = event->cpu->nmi;
		if (gate->nmi_busy)
			goto taken;
		WRITE_ONCE(gate->nmi_busy, true);
	} else {
		if (unlikely(event->open & KP_GATE_BUSY))
			goto taken;
		WRITE_ONCE(gate->open, KP_GATE_BUSY);
	}
	event->count = gate->skip & KP_SKIP_COUNT;
	gate->skip ^= event->count;
	barrier();
	return true;
taken:
	raw_local_irq_restore(event->irq);
	return false;
}

static __always_inline void kp_gate_release(struct kp_event *event)
{
	barrier();
	event->gate->skip |= event->count;
	if (unlikely(event->cpu->in_nmi))
		WRITE_ONCE(event->gate->nmi_busy, false);
	else
		WRITE_ONCE(event->gate->open, event->open);
	raw_local_irq_restore(event->irq);
}

static __always_inline void kp_gate_copy_task(struct kp_gate *gate, struct task_struct *task,
					      struct kp_task *state)
{
	gate->copy.task = state;
#ifdef CONFIG_PREEMPT_RT
	gate->copy.softirqs = &task->softirq_disable_cnt;
#endif
}

void kp_gate_set_skip(struct kp_gate *gate, enum kp_skip skip);

/* Ends a slow context switch to @next, whose state is @event->cpu->task. */
void kp_event_steer_switch(struct kp_event *event, struct task_struct *next, bool was_counting);

/* With the gate taken: makes @event->cpu->task that of the current task, and readies it. */
void kp_event_begin(struct kp_event *event, u64 now);

/* Sets the gate for what follows. Due after an event that changed the top frame. */
void kp_event_steer(struct kp_event *event);

/* Counts the event's length and @untimed as overhead, and releases the gate. */
static __always_inline void kp_event_end(struct kp_event *event, s64 untimed)
{
	unsigned int index;
	u64 now;

	/* Booking the cost to each profile has to come after the clock is read. */
	kp_for_each_index(index, event->blamed & (event->blamed - 1))
		untimed += event->cpu->core->costs.blame;
	now = kp_clock_now();
	kp_switch_end_event(event->cpu, event->blamed, now - event->now + untimed, now);
	kp_gate_release(event);
}

void kp_gates_bind(struct kp_core *core);
void kp_gate_close(struct kp_gate *gate);

/* The thread that refills the pools, and the task that is calibrating, or NULL. */
extern struct task_struct *kp_refiller, *kp_calibrator;
/* How many freezes are under way. */
extern atomic_t kp_freezes;

bool kp_is_working_slowly(void);

/* Whether the current task is working for the profiler: see work.h. */
static __always_inline bool kp_is_working(void)
{
	return current == READ_ONCE(kp_refiller) ||
	       (unlikely(atomic_read(&kp_nr_owners) | atomic_read(&kp_freezes)) &&
		kp_is_working_slowly());
}

static __always_inline bool kp_event_may_be_fast(const struct kp_event *event)
{
	return (event->open & ~KP_GATE_NO_TSC) == (unsigned long)current && !event->cpu->in_nmi;
}

/*
 * While no CPU is in a hook or can enter one, runs @each, if given, for every
 * possible CPU's number, spread over the CPUs; and then @once. Neither may
 * sleep. Every gate is closed afterwards.
 */
void kp_freeze(void (*once)(void *arg), void (*each)(void *arg, u32 cpu), void *arg);

#endif
