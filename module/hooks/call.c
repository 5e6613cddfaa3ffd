// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>

#include "backend.h"
#include "call.h"
#include "scope.h"

static u64 event_time(u64 tsc)
{
	return tsc && pm_clock.tsc ? tsc : pm_clock_now();
}

static struct pm_task *make_record(struct pm_event *event)
{
	struct pm_cpu *cpu = event->cpu;
	struct pm_identity id = { .key = cpu, .name = "[nmi]" };

	if (cpu->in_nmi)
		return pm_tasks_take(&cpu->rec->tasks, &id);
	if (!current->pid)
		event->gate->idle = current;
	pm_identify(current, &id);
	return pm_tasks_add(&cpu->rec->tasks, &id);
}

/*
 * A frame with the same slot as a new call is either its tail caller, or has
 * returned unseen. It is the latter if the slot holds the address after a direct
 * call of this very function: a tail call would find an exit stub there.
 */
static bool called_directly(const struct pm_call *call)
{
#ifdef CONFIG_X86_64
	struct {
		u8 opcode;
		s32 distance;
	} __packed insn;
	unsigned long ret = *(unsigned long *)call->slot;

	/* The ftrace site is at the function's start, or after its ENDBR. */
	return !copy_from_kernel_nofault(&insn, (void *)ret - sizeof(insn), sizeof(insn)) &&
	       insn.opcode == 0xe8 && call->ip - (ret + insn.distance) <= 4;
#else
	return false;
#endif
}

static struct pm_frame *push(struct pm_event *event, struct pm_call *call)
{
	struct pm_cpu *cpu = event->cpu;
	const struct pm_frame *top;

	if (!pm_event_in_scope(event)) {
		cpu->counts.skipped++;
		return NULL;
	}
	if (!cpu->task) {
		/* Its record went with its last switch. */
		if (!cpu->in_nmi && cpu->owner == cpu->leaving && (current->flags & PF_EXITING)) {
			pm_lose_call(cpu, PM_LOST_TASK_EXIT);
			return NULL;
		}
		cpu->task = make_record(event);
		if (!cpu->task) {
			pm_lose_call(cpu, PM_LOST_NO_STACK);
			return NULL;
		}
	}
	if (cpu->in_nmi && !pm_task_in_call(cpu->task))
		event->gate->nmi_began = event->now;

	top = cpu->task->top;
	if (call->floor == top->slot && call->ret == top->ret && called_directly(call))
		call->floor++;
	call->context = pm_context();
	return pm_stack_enter(cpu, call, event->now);
}

/* Returns the kind of exit to arrange, or PM_EXIT_NONE if the call gets no frame. */
enum pm_exit pm_call_enter(struct pm_call *call, u64 tsc)
{
	const struct pm_costs *costs;
	struct pm_frame *frame;
	struct pm_event event;
	enum pm_exit exit;

	if (!pm_gate_take(&event)) {
		if (in_nmi())
			pm_lose_call(event.cpu, PM_LOST_UNSEEN);
		return PM_EXIT_NONE;
	}
	/* A freeze does not stop an offline CPU, so that must touch nothing else. */
	if (unlikely(!cpu_online(event.cpu->id) || pm_call_paused(current))) {
		if (!pm_scope && !event.cpu->rec->under)
			pm_lose_call(event.cpu, PM_LOST_UNSEEN);
		pm_gate_release(&event);
		return PM_EXIT_NONE;
	}
	pm_event_begin(&event, event_time(tsc));
	frame = push(&event, call);
	exit = frame ? pm_frame_exit(frame) : PM_EXIT_NONE;
	pm_event_steer(&event);

	costs = &event.cpu->costs;
	pm_event_end(&event, !frame ? costs->refused : tsc ? costs->slow_entry : 0);
	return exit;
}

/* The view of the task that an NMI hit, or NULL if that is in a hook itself. */
static struct pm_cpu *nmi_victim(struct pm_event *event)
{
	struct pm_cpu *victim = event->gate->cpu;

	if (event->open == PM_GATE_BUSY) {
		if (victim->task && pm_task_in_call(victim->task))
			pm_lose(event->cpu, PM_LOST_INTERRUPTS);
		return NULL;
	}
	if (victim->owner != current)
		pm_away_arrive(victim, current, event->now);
	return victim;
}

/* An NMI's outermost hooked call has returned, having run for @ran. */
static void charge_victim(struct pm_event *event, s64 ran)
{
	struct pm_cpu *victim = nmi_victim(event);
	struct pm_gate *gate = event->gate;
	u64 now = pm_clock_now();
	s64 span = now - gate->nmi_began;

	if (!victim || !victim->task)
		return;
	pm_away_nmi(victim, ran);
	victim->task->overhead += span - ran;
	event->cpu->task->overhead -= span - ran;
	gate->nmi_charged += span;
	gate->nmi_ended = now;
}

/* An NMI handler has just run for @ns. Its hooked calls are charged already. */
void pm_call_nmi_handled(s64 ns)
{
	struct pm_cpu *victim;
	struct pm_event event;
	s64 ticks;

	if (!in_nmi() || !pm_gate_take(&event))
		return;
	event.now = pm_clock_now();
	ticks = pm_ns_to_ticks(&pm_clock.timebase, max_t(s64, ns, 0));
	if ((s64)(event.now - event.gate->nmi_ended) < ticks)
		ticks -= event.gate->nmi_charged;
	event.gate->nmi_charged = 0;
	if (!event.cpu->task || !pm_task_in_call(event.cpu->task)) {
		victim = nmi_victim(&event);
		if (victim && ticks > 0)
			pm_away_nmi(victim, ticks);
	}
	pm_gate_release(&event);
}

/* Ends the call at @slot and gives its return address. False if it has no frame. */
bool pm_call_exit(unsigned long slot, bool scope, u64 tsc, unsigned long *ret)
{
	struct pm_frame *frame = NULL;
	struct pm_event event;
	struct pm_task *task;
	s64 untimed, ran = 0;

	if (!pm_gate_take(&event))
		return false;
	pm_event_begin(&event, event_time(tsc));
	task = event.cpu->task;
	if (task)
		frame = pm_stack_find(task, slot, scope);
	untimed = event.cpu->costs.event;
	if (frame) {
		*ret = frame->ret;
		untimed = tsc && pm_frame_exit(frame) != PM_EXIT_SHARED ?
			  event.cpu->costs.slow_exit : 0;
		if (event.cpu->in_nmi)
			ran = -pm_frame_away(task->base, PM_AWAY_NMI);
		pm_stack_leave(event.cpu, frame, event.now);
		if (event.cpu->in_nmi && !pm_task_in_call(task))
			charge_victim(&event, ran + pm_frame_away(task->base, PM_AWAY_NMI));
	}
	pm_event_steer(&event);
	pm_event_end(&event, untimed);
	return frame;
}

bool pm_hook_enter(unsigned long ip, unsigned long sp, unsigned long caller)
{
	struct pm_call call = { .ip = ip, .slot = sp, .ret = caller, .floor = sp };

	return !pm_call_skip(ip) && pm_call_enter(&call, 0);
}

void pm_hook_exit(unsigned long sp)
{
	unsigned long ret;

	pm_call_exit(sp, false, 0, &ret);
}
