// SPDX-License-Identifier: GPL-2.0
/*
 * The entry and exit of a call on arm64. The kernel's ftrace_caller calls on_call(), which
 * replaces the link register with an exit stub, and the stub calls kp_arm64_exit().
 *
 * As x86's trampoline does, these serve the common call themselves, and leave all others to
 * engine/call.c. A frame's slot is the stack pointer at the function's entry.
 */
#include <linux/ftrace.h>

#include "arch/hooks.h"
#include "engine/call.h"
#include "engine/state.h"
#include "kcompat/compat.h"
#include "kcompat/ftrace_regs.h"
#include "profile/fast.h"
#include "profile/result.h"
#include "stubs.h"

#ifdef KP_HAVE_FAST_BACKEND

/* The back end's. A function that calls any other is shared with another tracer. */
static struct ftrace_ops *own_ops __read_mostly;

/*
 * The functions of an entry end in tail calls, so that they pay for no stack frames.
 * They run with interrupts off, and the last one restores them from @irq.
 */
static noinline void enter_slowly(unsigned long ip, struct kp_gate *gate, unsigned long irq,
				  struct ftrace_regs *fregs)
{
	unsigned long sp = kp_arch_fregs(fregs)->sp;
	struct kp_call call = {
		.ip = ip,
		.slot = sp,
		.ret = kp_arch_fregs(fregs)->lr,
		.floor = sp,
		.exit = kp_ftrace_ops_at(ip) == own_ops ? KP_EXIT_NONE : KP_EXIT_SHARED,
		.args = kp_fregs_arguments(fregs),
	};
	const struct kp_task *task;

	if (kp_call_enter(&call)) {
		task = in_nmi() ? gate->cpu->nmi->task : gate->cpu->task;
		kp_arch_fregs(fregs)->lr = kp_stub_of(task, task->top, sp);
	}
	raw_local_irq_restore(irq);
}

static noinline void enter_quickly(unsigned long ip, struct kp_gate *gate, struct ftrace_ops *ops,
				   struct ftrace_regs *fregs, unsigned long irq)
{
	u32 context = IS_ENABLED(CONFIG_PREEMPT_RT) ? kp_context() : preempt_count() & KP_CONTEXT_MASK;
	unsigned long sp = kp_arch_fregs(fregs)->sp, open = gate->open;
	struct kp_frame *frame;
	struct kp_task *task;

	if (unlikely(open != (unsigned long)current || kp_ftrace_ops_at(ip) != ops ||
		     kp_call_is_paused()))
		return enter_slowly(ip, gate, irq, fregs);

	WRITE_ONCE(gate->open, KP_GATE_BUSY);
	barrier();
	task = gate->cpu->task;
	frame = task->top + 1;
	if (unlikely(!kp_fast_enter_as(KP_EXIT_SWAP, gate->cpu, ip, sp, kp_arch_fregs(fregs)->lr, context,
				       kp_clock_tsc()))) {
		WRITE_ONCE(gate->open, open);
		return enter_slowly(ip, gate, irq, fregs);
	}
	kp_arch_fregs(fregs)->lr = kp_stub_of(task, frame, sp);
	barrier();
	WRITE_ONCE(gate->open, open);
	raw_local_irq_restore(irq);
}

/*
 * Counts a call on this CPU's @dial, if that is the function's and has not run down.
 * The gate lacks KP_SKIP_COUNT meanwhile, which keeps an NMI from turning the same dial.
 */
static __always_inline bool count(struct kp_gate *gate, u8 skip, struct kp_dial *dial, u32 tag)
{
	int left;

	/* The compiler then reads both members of the dial with one instruction. */
	OPTIMIZER_HIDE_VAR(dial);
	WRITE_ONCE(gate->skip, KP_SKIP_NONE);
	barrier();
	left = dial->left.counter - 1;
	if (unlikely(dial->tag != tag || left < 0)) {
		WRITE_ONCE(gate->skip, skip);
		return false;
	}
	dial->left.counter = left;
	gate->counted++;
	barrier();
	WRITE_ONCE(gate->skip, skip);
	return true;
}

static __always_inline struct kp_dial *first_dial(const struct kp_gate *gate, unsigned long ip)
{
	return &raw_cpu_ptr(gate->first_dials)->dials[kp_dial_place(kp_tally_ip(ip))];
}

/* Whether one of the tables after the first has counted the call: see profile/dials.h. */
static __always_inline bool count_further(struct kp_gate *gate, unsigned long ip)
{
	struct kp_dial *dial = first_dial(gate, ip);
	u32 table, tag = kp_tally_ip(ip);

	for (table = 1; table < KP_DIAL_TABLES && dial->tag && dial->tag != tag; table++) {
		gate->further++;
		dial = &raw_cpu_ptr(gate->dials->tables[table])->dials[kp_dial_place(tag)];
		if (count(gate, gate->skip, dial, tag))
			return true;
	}
	return false;
}

static noinline void turn_away(unsigned long ip, struct kp_gate *gate, unsigned long irq,
			       struct ftrace_regs *fregs)
{
	if (!((gate->skip & KP_SKIP_COUNT) && count_further(gate, ip)) && !kp_call_skip(ip))
		return enter_slowly(ip, gate, irq, fregs);
	raw_local_irq_restore(irq);
}

static void on_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *fregs)
{
	struct kp_gate *gate;
	unsigned long irq;
	u8 skip;

	raw_local_irq_save(irq);
	gate = raw_cpu_ptr(&kp_gate);
	skip = gate->skip;
	if (!(skip & KP_SKIP_COUNT))
		return skip ? turn_away(ip, gate, irq, fregs) : enter_quickly(ip, gate, ops, fregs, irq);
	if (unlikely(!count(gate, skip, first_dial(gate, ip), kp_tally_ip(ip))))
		return turn_away(ip, gate, irq, fregs);
	raw_local_irq_restore(irq);
}

static noinline unsigned long exit_slowly(unsigned long result, unsigned long sp)
{
	unsigned long ret = (unsigned long)kp_lost_return;

	if (!kp_call_exit(sp, false, result, &ret))
		kp_core_fault(kp_engine.core, "a call returned that had no frame");
	return ret;
}

/* Ends the call that was entered at @sp, and returns its real return address. */
asmlinkage unsigned long kp_arm64_exit(unsigned long result, unsigned long sp)
{
	const struct kp_frame *frame;
	unsigned long irq, ret, open;
	struct kp_gate *gate;
	struct kp_cpu *cpu;
	u64 now;

	raw_local_irq_save(irq);
	now = kp_clock_tsc();
	gate = raw_cpu_ptr(&kp_gate);
	open = gate->open;
	cpu = gate->cpu;
	if (unlikely(open != (unsigned long)current || (kp_may_be_error(result) && cpu->core->checking)))
		goto slowly;

	WRITE_ONCE(gate->open, KP_GATE_BUSY);
	barrier();
	frame = kp_fast_exit_as(KP_EXIT_SWAP, cpu, sp, now);
	if (unlikely(!frame)) {
		WRITE_ONCE(gate->open, open);
		goto slowly;
	}
	ret = frame->ret;
	barrier();
	WRITE_ONCE(gate->open, open);
	raw_local_irq_restore(irq);
	return ret;
slowly:
	raw_local_irq_restore(irq);
	return exit_slowly(result, sp);
}

void kp_arch_prepare(struct ftrace_ops *ops)
{
	own_ops = ops;
	ops->func = on_call;
	kp_engine.stub_start = (unsigned long)kp_stubs;
	kp_engine.stub_size = kp_stubs_end - kp_stubs;
}

#endif
