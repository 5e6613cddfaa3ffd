// SPDX-License-Identifier: GPL-2.0
/*
 * Makes hooked calls and returns from them: through the trampoline, with puppet.S,
 * or through kp_hook_enter() and kp_hook_exit(), as the other back ends do.
 */
#include "machine/standins.h"

#include "arch/x86/trampoline.h"
#include "engine/events.h"
#include "puppet.h"
#include "rig.h"

#define CALL_OPCODE	0xe8
/* What a probe leaves in a return slot. No code is there. */
#define PROBE_STUB	((unsigned long)probe_text + PUPPET_BYTES / 2)

#define CHECK(rig, condition, what) do {				\
	if (!(condition))						\
		KUNIT_FAIL_AND_ABORT((rig)->test, "at %llu: " what, (rig)->now); \
} while (0)

/* Never run. It is laid out as puppet.S is, for the engine to read call sites from. */
static u8 probe_text[2 * PUPPET_PLACES + 1][PUPPET_BYTES] __aligned(PUPPET_BYTES);

/* The address of the function at @place. Each of the rig's is at its own number at first. */
unsigned long rig_address(struct rig *rig, int place)
{
	if (MACHINE_HAS_TRAMPOLINE && !rig->options.probes)
		return (unsigned long)puppet_functions + place * PUPPET_BYTES;
	return (unsigned long)probe_text[place];
}

/* The direct call of the function at @ip, or with 0 the indirect call. */
static unsigned long site_of(struct rig *rig, unsigned long ip)
{
	return (ip ?: rig_address(rig, PUPPET_PLACES)) + PUPPET_PLACES * PUPPET_BYTES;
}

struct rig_activation *rig_activate(struct rig *rig, struct kp_func *func)
{
	struct rig_task *task = rig->cpu->running;
	struct rig_activation *caller = rig_top(rig);
	void *stack = caller->level ? rig->cpu->irq_stack : task->task->stack;

	CHECK(rig, task->depth < RIG_DEPTH, "the rig's stack is full");
	task->depth++;
	caller[1] = (struct rig_activation){
		.func = func,
		.slot = (unsigned long)stack + THREAD_SIZE - task->depth * RIG_FRAME_BYTES,
		.level = caller->level,
		.context = caller->context,
	};
	return caller + 1;
}

/* Begins the step of an entry or an exit. Interrupts are on in some, and must stay as they are. */
static unsigned long begin_hook(struct rig *rig, s64 lead)
{
	rig_begin_step(rig, lead);
	if (!rig->options.fast)
		raw_cpu_write(kp_gate.open, 0);
	machine_flags = rig->now % 3 && !in_hardirq() ? MACHINE_IRQS_ON : 0;
	return machine_flags;
}

/* Returns whether the slow path served it. */
static bool end_hook(struct rig *rig, unsigned long flags)
{
	const struct machine_clock *clock = &machine.clock;

	rig_end_step(rig);
	CHECK(rig, machine_flags == flags, "a hook changed the interrupt flag");
	CHECK(rig, !clock->exposed, "the trampoline ran with interrupts on");
	if (clock->c_reads)
		rig->served[clock->c_reads > 1 ? RIG_BY_SLOW_C : RIG_BY_FAST_C]++;
	else if (clock->asm_reads)
		rig->served[RIG_BY_ASSEMBLY]++;
	return clock->c_reads > 1;
}

#if MACHINE_HAS_TRAMPOLINE
struct puppet puppet;

static unsigned long some_value(struct rig *rig, int reg)
{
	return (rig->now + reg) * GOLDEN_RATIO_64;
}

/* Returns a bit for each register that the step has changed. */
static unsigned long step(struct rig *rig, unsigned long pc, unsigned long sp)
{
	unsigned long changed = 0;
	int reg;

	/* UML finds the real task from the stack pointer, and a report by KASAN needs that. */
	memcpy((void *)(sp & ~(THREAD_SIZE - 1)), current_thread_info(),
	       offsetofend(struct thread_info, preempt_count));
	puppet.pc = pc;
	puppet.sp = sp;
	puppet.per_cpu = rig->cpu->id * MACHINE_PER_CPU_BYTES;
	for (reg = 0; reg < PUPPET_REGS; reg++)
		puppet.regs[reg] = some_value(rig, reg);
	puppet_step();
	for (reg = 0; reg < PUPPET_REGS; reg++)
		changed |= puppet.regs[reg] != some_value(rig, reg) ? BIT(reg) : 0;
	return changed;
}

/* A frame has been pushed if this rises. */
static u64 calls_with_frames(struct rig *rig)
{
	const struct kp_cpu *view = rig_top(rig)->level == KP_LEVEL_NMI ? rig->cpu->view->nmi :
									  rig->cpu->view;
	const u64 *lost = view->counts.lost;

	return view->counts.entered - lost[KP_LOST_DEPTH] - lost[KP_LOST_NO_STACK] -
	       lost[KP_LOST_UNSEEN];
}

static bool enter_trampoline(struct rig *rig, struct rig_activation *call, s64 lead)
{
	unsigned long *slot = (unsigned long *)call->slot, ip = call->func->ip;
	u64 before = calls_with_frames(rig);
	unsigned long changed, flags;
	enum kp_exit exit;
	bool slow;

	flags = begin_hook(rig, lead);
	puppet.target = ip;
	if (call->tail) {
		call->ret = *slot;
		changed = step(rig, ip, call->slot);
	} else {
		changed = step(rig, call->ret - PUPPET_CALL_BYTES, (unsigned long)(slot + 1));
	}
	slow = end_hook(rig, flags);
	call->sp = puppet.sp;
	call->direct = call->ret == site_of(rig, ip) + PUPPET_CALL_BYTES;
	call->recorded = calls_with_frames(rig) != before;
	exit = call->recorded ? call->func->exit : KP_EXIT_NONE;

	CHECK(rig, puppet.pc == ip + PUPPET_CALL_BYTES, "an entry did not go on to the body");
	CHECK(rig, !(changed & ~BIT(PUPPET_RAX)), "an entry changed a register");
	CHECK(rig, call->sp == (unsigned long)(slot - (exit == KP_EXIT_CALL)),
	      "an entry left the wrong stack pointer");
	CHECK(rig, *slot == (exit == KP_EXIT_SWAP ? (unsigned long)kp_swap_return : call->ret),
	      "an entry left the wrong return address");
	return slow;
}

static bool exit_trampoline(struct rig *rig, const struct rig_activation *call, s64 lead)
{
	unsigned long flags = begin_hook(rig, lead);
	unsigned long changed = step(rig, (unsigned long)puppet_return, call->sp);
	bool slow = end_hook(rig, flags);

	CHECK(rig, puppet.pc == call->ret, "a call returned to the wrong address");
	CHECK(rig, puppet.sp == call->slot + sizeof(long), "an exit left the wrong stack pointer");
	CHECK(rig, !(changed & GENMASK(PUPPET_R14, 0)), "an exit changed a register");
	return slow;
}
#else
#define enter_trampoline	enter_probe
#define exit_trampoline		exit_probe
#endif

static bool enter_probe(struct rig *rig, struct rig_activation *call, s64 lead)
{
	unsigned long *slot = (unsigned long *)call->slot, ip = call->func->ip;
	u8 *site = (u8 *)site_of(rig, ip);
	s32 distance = ip - (unsigned long)(site + PUPPET_CALL_BYTES);
	unsigned long flags;

	site[0] = CALL_OPCODE;
	memcpy(site + 1, &distance, sizeof(distance));
	if (call->tail)
		call->ret = call[-1].ret;
	else
		*slot = call->ret;
	call->sp = call->slot;
	call->direct = IS_ENABLED(CONFIG_X86_64) && *slot == (unsigned long)site + PUPPET_CALL_BYTES;

	flags = begin_hook(rig, lead);
	call->recorded = kp_hook_enter(ip, call->slot, call->ret);
	if (call->recorded)
		*slot = PROBE_STUB;
	return end_hook(rig, flags);
}

static bool exit_probe(struct rig *rig, const struct rig_activation *call, s64 lead)
{
	unsigned long flags = begin_hook(rig, lead);

	if (kp_engine.running)
		kp_hook_exit(call->slot);
	return end_hook(rig, flags);
}

enum rig_fate rig_enter(struct rig *rig, int func, enum rig_how how)
{
	struct rig_activation *call = rig_activate(rig, rig->funcs[func]);
	const struct kp_costs *costs = &rig->costs;
	s64 lead = costs->call[call->func->exit].outer + costs->slow_entry.outer;
	bool slow;

	call->tail = how == RIG_TAIL;
	if (call->tail)
		call->slot = call[-1].sp;
	else
		call->ret = site_of(rig, how == RIG_DIRECT ? call->func->ip : 0) + PUPPET_CALL_BYTES;
	slow = rig->options.probes ? enter_probe(rig, call, lead) : enter_trampoline(rig, call, lead);

	if (call->recorded) {
		rig_run(rig, slow ? costs->slow_entry.inner : 0);
		return RIG_RECORDED;
	}
	rig_run(rig, slow ? costs->refused - lead : costs->skipped);
	return machine.clock.c_reads ? RIG_REFUSED : RIG_TURNED_AWAY;
}

void rig_return(struct rig *rig)
{
	const struct rig_activation *call = rig_top(rig);
	const struct kp_costs *costs = &rig->costs;
	s64 lead = costs->call[call->func->exit].inner + costs->slow_exit.inner;

	if (call->recorded &&
	    (rig->options.probes ? exit_probe(rig, call, lead) : exit_trampoline(rig, call, lead)))
		rig_run(rig, costs->slow_exit.outer);
	rig_escape(rig);
}

/* A whole call, which runs for @ticks. */
void rig_call(struct rig *rig, int func, s64 ticks)
{
	rig_begin(rig, func);
	rig_run(rig, ticks);
	rig_return(rig);
}
