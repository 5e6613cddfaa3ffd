// SPDX-License-Identifier: GPL-2.0
/* Fires the kernel's tracepoints at the handlers that the engine has attached to them. */
#include "machine/standins.h"

#include "engine/events.h"
#include "rig.h"

/* The timed part of each slow event, if hooks take time. */
#define TIMED_COST 53

/* Calls the handler of tracepoint @name, whose type is that of the arguments. */
#define FIRE(rig, name, prototype, ...) do {			\
	void (*handler) prototype = machine_probe(name);	\
								\
	rig_begin_step(rig);					\
	if (handler)						\
		handler(NULL, __VA_ARGS__);			\
	end_event(rig);						\
} while (0)

static void update_machine(struct rig *rig)
{
	int i;

	for (i = 0; i < RIG_CPUS; i++)
		machine.running[i] = rig->cpus[i].running->task;
	machine.clock = (struct machine_clock){ .now = rig->now, .first = rig->now };
}

void rig_begin_step(struct rig *rig)
{
	update_machine(rig);
	machine.clock.timed = rig->options.costly ? TIMED_COST : 0;
	machine_enter(rig->cpu->id, rig_top(rig)->context);
}

void rig_end_step(struct rig *rig)
{
	unsigned long open = raw_cpu_read(kp_gate.open);

	machine_leave();
	WRITE_ONCE(rig->now, machine.clock.now);
	rig->read = machine.clock.first;
	rig->last_read = rig->now;
	if ((open & KP_GATE_BUSY) && !rig->in_hook)
		KUNIT_FAIL_AND_ABORT(rig->test, "an event left the gate busy");
}

/* An event that timed itself has an untimed part too. */
static void end_event(struct rig *rig)
{
	rig_end_step(rig);
	if (machine.clock.c_reads > 1)
		rig_run(rig, rig->costs.event);
}

/*
 * Each CPU hands in the calls that its gate has sent straight out, charges its halt, and
 * notices its last switch. A real CPU does that on its way to the stopper thread of a freeze.
 */
void rig_settle(struct rig *rig)
{
	struct kp_event event;
	int i;

	update_machine(rig);
	for (i = 0; i < RIG_CPUS; i++) {
		const struct kp_cpu *view = rig->cpus[i].view;

		if (!per_cpu(kp_gate, i).skipped && !per_cpu(kp_gate, i).looked_up && !view->halted &&
		    view->owner == machine.running[i])
			continue;
		machine_enter(i, 0);
		if (kp_events_begin(&event))
			kp_gate_release(&event);
		machine_leave();
	}
}

/* An interrupt that is not @marked has no tracepoint: only the context shows it. */
void rig_interrupt(struct rig *rig, enum kp_level level, bool marked)
{
	struct rig_activation *irq = rig_activate(rig, RIG_NO_FUNC);

	irq->level = level;
	irq->context |= level == KP_LEVEL_SOFTIRQ ? SOFTIRQ_OFFSET :
			level == KP_LEVEL_HARDIRQ ? HARDIRQ_OFFSET : NMI_OFFSET | HARDIRQ_OFFSET;
	irq->recorded = marked;
	if (marked && level == KP_LEVEL_SOFTIRQ)
		FIRE(rig, "softirq_entry", (void *, unsigned int), 0);
	else if (marked && level == KP_LEVEL_HARDIRQ)
		FIRE(rig, "irq_handler_entry", (void *, int, struct irqaction *), 0, NULL);
	/* An NMI's only tracepoint is at its end, and tells its length. */
	irq->began = rig->now;
}

void rig_interrupt_end(struct rig *rig)
{
	const struct rig_activation *irq = rig_top(rig);

	if (irq->recorded && irq->level == KP_LEVEL_SOFTIRQ)
		FIRE(rig, "softirq_exit", (void *, unsigned int), 0);
	else if (irq->recorded && irq->level == KP_LEVEL_HARDIRQ)
		FIRE(rig, "irq_handler_exit", (void *, int, struct irqaction *, int), 0, NULL, 1);
	else if (irq->recorded)
		FIRE(rig, "nmi_handler", (void *, void *, s64, int), NULL,
		     kp_ticks_to_ns(&kp_clock.timebase, rig->now - irq->began), 1);
	rig_escape(rig);
}

/* An NMI with nothing hooked in it. */
void rig_nmi(struct rig *rig, s64 ticks)
{
	rig_interrupt(rig, KP_LEVEL_NMI, true);
	rig_run(rig, ticks);
	rig_interrupt_end(rig);
}

void rig_halt(struct rig *rig, bool halted)
{
	FIRE(rig, "cpu_idle", (void *, unsigned int, unsigned int), halted ? 1 : PWR_EVENT_EXIT,
	     rig->cpu->id);
}

void rig_wake(struct rig *rig, struct rig_task *task)
{
	FIRE(rig, "sched_waking", (void *, struct task_struct *), task->task);
	WRITE_ONCE(task->task->__state, TASK_RUNNING);
}

static void fire_switch(struct rig *rig, struct rig_task *next, unsigned int state)
{
	struct task_struct *prev = rig->cpu->running->task;

	/* The scheduler picks no task that is asleep. */
	if (!task_is_running(next->task))
		rig_wake(rig, next);
	WRITE_ONCE(prev->__state, state);
	FIRE(rig, "sched_switch",
	     (void *, bool, struct task_struct *, struct task_struct *, unsigned int),
	     false, prev, next->task, state);
}

/* The scheduler's tracepoint. The task runs on until rig->cpu->running is changed. */
void rig_leave(struct rig *rig, struct rig_task *next, bool runnable)
{
	fire_switch(rig, next, runnable ? TASK_RUNNING : TASK_INTERRUPTIBLE);
}

void rig_switch(struct rig *rig, struct rig_task *next, bool runnable)
{
	rig_leave(rig, next, runnable);
	rig->cpu->running = next;
}

/* Like rig_switch(), for good. @next then forks a task with the same name and address. */
void rig_die(struct rig *rig, struct rig_task *next)
{
	struct task_struct *dead = rig->cpu->running->task;

	fire_switch(rig, next, TASK_DEAD);
	rig->cpu->running->depth = 0;
	rig->cpu->running = next;
	rig_settle(rig);
	FIRE(rig, "task_newtask", (void *, struct task_struct *, u64), dead, 0);
}

/* The site of @counter in the running call; NULL if none is free. */
struct kp_site *rig_site(struct rig *rig, const struct kp_counter *counter, unsigned long ip)
{
	const struct kp_frame *call = NULL;
	struct kp_event event;

	rig_begin_step(rig);
	if (kp_events_begin(&event)) {
		if (event.cpu->task)
			call = kp_frame_of(event.cpu->task->top, rig->profile->index);
		kp_events_end(&event);
	}
	end_event(rig);
	return kp_sites_get(&rig->profile->sites, counter,
			    call ? call->node : &rig->profile->tree.roots[rig_top(rig)->level], ip);
}
