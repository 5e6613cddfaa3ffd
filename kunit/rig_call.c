// SPDX-License-Identifier: GPL-2.0
/*
 * Makes hooked calls and returns from them: through the trampoline, with puppet.S,
 * or through kp_hook_enter() and kp_hook_exit(), as the other back ends do.
 */
#include "machine/standins.h"

#include "arch/x86/trampoline.h"
#include "engine/call.h"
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

/* A function has the same address and exit in all recordings. */
static const struct kp_func *func_of(struct rig *rig, int func)
{
	return rig->recordings[0].funcs[func];
}

/* As with ftrace, a function calls the hooks only while some recording has it. */
static bool is_hooked(struct rig *rig, int func)
{
	unsigned int index;

	kp_for_each_index(index, rig->core->running)
		if (rig->recordings[index].funcs[func]->selected)
			return true;
	return false;
}

/* The direct call of the function at @ip, or with 0 the indirect call. */
static unsigned long site_of(struct rig *rig, unsigned long ip)
{
	return (ip ?: rig_address(rig, PUPPET_PLACES)) + PUPPET_PLACES * PUPPET_BYTES;
}

struct rig_activation *rig_activate(struct rig *rig, int func)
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

/* The cost of a hook up to its first reading of the clock; and what more, if that is by C. */
struct lead {
	s64 any;
	s64 slow;
};

/* Begins the step of an entry or an exit. Interrupts are on in some, and must stay as they are. */
static unsigned long begin_hook(struct rig *rig, struct lead lead)
{
	rig_begin_step(rig);
	machine.clock.lead = lead.any;
	machine.clock.c_lead = lead.slow;
	machine_flags = rig->now % 3 && !in_hardirq() ? MACHINE_IRQS_ON : 0;
	return machine_flags;
}

/* What served the latest entry or exit; RIG_WAYS if it never read the clock. */
static enum rig_way last_way(void)
{
	if (machine.clock.c_reads)
		return machine.clock.c_reads > 1 ? RIG_BY_SLOW_C : RIG_BY_FAST_C;
	return machine.clock.asm_reads ? RIG_BY_ASSEMBLY : RIG_WAYS;
}

static void end_hook(struct rig *rig, unsigned long flags)
{
	rig_end_step(rig);
	CHECK(rig, machine_flags == flags, "a hook changed the interrupt flag");
	CHECK(rig, !machine.clock.exposed, "the trampoline ran with interrupts on");
	if (last_way() != RIG_WAYS)
		rig->served[last_way()]++;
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
	static unsigned long gs_base;
	unsigned long changed = 0;
	int reg;

	if (gs_base != machine.cpu * MACHINE_PER_CPU_BYTES) {
		gs_base = machine.cpu * MACHINE_PER_CPU_BYTES;
		WARN_ON_ONCE(puppet_set_gs(gs_base));
	}
	/* UML finds the real task from the stack pointer, and a report by KASAN needs that. */
	memcpy((void *)(sp & ~(THREAD_SIZE - 1)), current_thread_info(),
	       offsetofend(struct thread_info, preempt_count));
	puppet.pc = pc;
	puppet.sp = sp;
	for (reg = 0; reg < PUPPET_REGS; reg++)
		puppet.regs[reg] = some_value(rig, reg);
	puppet_step();
	for (reg = 0; reg < PUPPET_REGS; reg++)
		changed |= puppet.regs[reg] != some_value(rig, reg) ? BIT(reg) : 0;
	return changed;
}

/* An entry raises this by the frames that it pushes, whatever frames it drops. */
static u64 frames_pushed(struct rig *rig)
{
	const struct kp_task *task = rig_top(rig)->level == KP_LEVEL_NMI ? rig->cpu->view->nmi->task :
				     kp_tasks_find(&rig->core->tasks, rig->cpu->running->task);
	unsigned int index;
	u64 frames = 0;

	for (index = 0; task && index < KP_PROFILES; index++)
		frames += kp_task_depth(task, index) + task->parts[index].unwinds;
	return frames;
}

static void enter_trampoline(struct rig *rig, struct rig_activation *call, struct lead lead)
{
	unsigned long *slot = (unsigned long *)call->slot, ip = func_of(rig, call->func)->ip;
	u64 before = frames_pushed(rig);
	unsigned long changed, flags;
	enum kp_exit exit;

	flags = begin_hook(rig, lead);
	puppet.target = ip;
	if (call->tail) {
		call->ret = *slot;
		changed = step(rig, ip, call->slot);
	} else {
		changed = step(rig, call->ret - PUPPET_CALL_BYTES, (unsigned long)(slot + 1));
	}
	end_hook(rig, flags);
	call->sp = puppet.sp;
	call->direct = call->ret == site_of(rig, ip) + PUPPET_CALL_BYTES;
	call->frames = frames_pushed(rig) - before;
	call->recorded = call->frames;
	exit = call->recorded ? func_of(rig, call->func)->exit : KP_EXIT_NONE;

	CHECK(rig, puppet.pc == ip + PUPPET_CALL_BYTES, "an entry did not go on to the body");
	CHECK(rig, !(changed & ~BIT(PUPPET_RAX)), "an entry changed a register");
	CHECK(rig, call->sp == (unsigned long)(slot - (exit == KP_EXIT_CALL)),
	      "an entry left the wrong stack pointer");
	CHECK(rig, *slot == (exit == KP_EXIT_SWAP ? (unsigned long)kp_swap_return : call->ret),
	      "an entry left the wrong return address");
}

static void exit_trampoline(struct rig *rig, const struct rig_activation *call, struct lead lead)
{
	unsigned long flags = begin_hook(rig, lead);
	unsigned long changed = step(rig, (unsigned long)puppet_return, call->sp);

	end_hook(rig, flags);
	CHECK(rig, puppet.pc == call->ret, "a call returned to the wrong address");
	CHECK(rig, puppet.sp == call->slot + sizeof(long), "an exit left the wrong stack pointer");
	CHECK(rig, !(changed & GENMASK(PUPPET_R15, 0)), "an exit changed a register");
}
#else
#define enter_trampoline	enter_probe
#define exit_trampoline		exit_probe
#endif

static void enter_probe(struct rig *rig, struct rig_activation *call, struct lead lead)
{
	unsigned long *slot = (unsigned long *)call->slot, ip = func_of(rig, call->func)->ip;
	u8 *site = (u8 *)site_of(rig, ip);
	s32 distance = ip - (unsigned long)(site + PUPPET_CALL_BYTES);
	unsigned long flags;

	site[0] = CALL_OPCODE;
	memcpy(site + 1, &distance, sizeof(distance));
	if (!call->tail)
		*slot = call->ret;
	call->sp = call->slot;
	call->direct = IS_ENABLED(CONFIG_X86_64) && *slot == (unsigned long)site + PUPPET_CALL_BYTES;

	flags = begin_hook(rig, lead);
	call->recorded = kp_hook_enter(ip, call->slot, call->ret, rig->arguments);
	if (call->recorded)
		*slot = PROBE_STUB;
	end_hook(rig, flags);
}

static void exit_probe(struct rig *rig, const struct rig_activation *call, struct lead lead)
{
	unsigned long flags = begin_hook(rig, lead);

	kp_hook_exit(call->slot, rig->result);
	end_hook(rig, flags);
}

static const struct kp_gate *ready_gate(struct rig *rig)
{
	struct kp_gate *gate = per_cpu_ptr(&kp_gate, rig->cpu->id);

	if (!rig->options.fast)
		gate->open = 0;
	return gate;
}

/* What it costs to turn a call away, with the gate as it is. */
static s64 cost_of_turning_away(const struct kp_costs *costs, const struct kp_gate *gate)
{
	return !gate->skip ? costs->passed : gate->skip == KP_SKIP_ALL ? costs->skipped : costs->looked_up;
}

static enum rig_fate enter_hooked(struct rig *rig, struct rig_activation *call)
{
	const struct kp_gate *gate = ready_gate(rig);
	const struct kp_costs *costs = &rig->costs;
	bool open = gate->open == (unsigned long)rig->cpu->running->task;
	s64 turning_away = cost_of_turning_away(costs, gate);
	struct lead lead = {
		.any = costs->call[func_of(rig, call->func)->exit].outer,
		.slow = costs->slow_entry.outer + (open ? costs->missed : 0),
	};

	if (rig->options.probes)
		enter_probe(rig, call, lead);
	else
		enter_trampoline(rig, call, lead);

	/* The rest of the hook, after its last reading of the clock. */
	if (last_way() == RIG_WAYS) {
		rig_run(rig, turning_away);
		return call->recorded ? RIG_RECORDED : RIG_TURNED_AWAY;
	}
	if (!call->recorded)
		rig_run(rig, costs->refused - lead.any - lead.slow);
	else if (last_way() == RIG_BY_SLOW_C)
		rig_run(rig, costs->slow_entry.inner);
	else if (last_way() == RIG_BY_ASSEMBLY)
		rig_run(rig, (call->frames - 1) * costs->twin.inner);
	return call->recorded ? RIG_RECORDED : RIG_REFUSED;
}

enum rig_fate rig_enter(struct rig *rig, int func, enum rig_how how)
{
	struct rig_activation *call = rig_activate(rig, func);

	call->tail = how == RIG_TAIL;
	if (call->tail) {
		call->slot = call[-1].sp;
		call->ret = call[-1].ret;
	} else {
		call->ret = site_of(rig, how == RIG_DIRECT ? func_of(rig, func)->ip : 0) +
			    PUPPET_CALL_BYTES;
	}
	if (is_hooked(rig, func))
		return enter_hooked(rig, call);
	call->sp = call->slot;
	if (!call->tail)
		*(unsigned long *)call->slot = call->ret;
	return RIG_TURNED_AWAY;
}

static void exit_hooked(struct rig *rig, const struct rig_activation *call)
{
	const struct kp_costs *costs = &rig->costs;
	struct lead lead = { costs->call[func_of(rig, call->func)->exit].inner, costs->slow_exit.inner };

	ready_gate(rig);
	if (rig->options.probes)
		exit_probe(rig, call, lead);
	else
		exit_trampoline(rig, call, lead);
	if (last_way() == RIG_BY_SLOW_C)
		rig_run(rig, costs->slow_exit.outer);
	else if (last_way() == RIG_BY_ASSEMBLY)
		rig_run(rig, (call->frames - 1) * costs->twin.outer);
}

void rig_return(struct rig *rig)
{
	struct rig_activation *call = rig_top(rig);

	if (call->recorded) {
		exit_hooked(rig, call);
	} else if (call->restored && call->tail) {
		/* With no stub to stop at, one return takes it and its caller all the way. */
		call[-1].sp = call->sp;
	} else if (call->restored && !rig->options.probes) {
		exit_trampoline(rig, call, (struct lead){});
		CHECK(rig, last_way() == RIG_WAYS, "a call returned into a hook that had stopped");
	}
	rig_escape(rig);
}

/* A whole call, which runs for @ticks. */
void rig_call(struct rig *rig, int func, s64 ticks)
{
	rig_begin(rig, func);
	rig_run(rig, ticks);
	rig_return(rig);
}
