// SPDX-License-Identifier: GPL-2.0
#include <linux/interrupt.h>
#include <linux/pm.h>
#include <trace/events/power.h>

#include "../tracepoints.h"
#include "call.h"
#include "events.h"
#include "run.h"
#include "scope.h"

struct cgroup;

static __always_inline bool begin(struct pm_event *event)
{
	if (!pm_gate_take(event))
		return false;
	if (unlikely(!pm_run.running || event->cpu->in_nmi)) {
		pm_gate_release(event);
		return false;
	}
	pm_event_begin(event, pm_clock_now());
	return true;
}

static void end(struct pm_event *event)
{
	pm_event_steer(event);
	pm_event_end(event, event->cpu->costs.event);
}

static noinline void switch_slowly(bool runnable, bool dead, struct task_struct *next)
{
	struct pm_event event;

	if (!begin(&event))
		return;
	if (dead) {
		/* Its record has the answer, and is about to go. */
		pm_event_in_scope(&event);
		pm_away_die(event.cpu, current->comm);
	}
	pm_away_leave(event.cpu, runnable, event.now);
	pm_away_hand_over(event.cpu, next);
	pm_gate_set_skip(event.gate, false);
	event.open = 0;
	pm_gate_release(&event);
}

/*
 * Interrupts are off and no hook can be running, so the gate is there for the
 * taking. If it was open when the next task last ran, and nothing has changed
 * since, it is left open for that task.
 */
static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct pm_gate *gate = raw_cpu_ptr(&pm_gate);
	struct pm_cpu *cpu = gate->cpu;
	struct pm_task *task;

	if (unlikely(!gate->quick || cpu->owner != prev || (prev_state & TASK_DEAD))) {
		switch_slowly(preempt || task_is_running(prev), prev_state & TASK_DEAD, next);
		return;
	}
	WRITE_ONCE(gate->open, PM_GATE_BUSY);
	barrier();
	pm_away_leave(cpu, preempt | task_is_running(prev), pm_clock_tsc());
	task = pm_away_hand_over(cpu, next);
	pm_gate_copy_task(gate, next, task);
	if (!task || task->pass != atomic_read(&pm_gate_epoch))
		next = NULL;
	barrier();
	WRITE_ONCE(gate->open, (unsigned long)next);
}

static noinline void wake_slowly(struct pm_task *task)
{
	struct pm_event event;

	if (!begin(&event))
		return;
	pm_away_wake(task, event.now);
	pm_event_end(&event, event.cpu->costs.event);
}

/* Runs under the run-queue lock, so with interrupts off. Reading the TSC needs no gate. */
static void on_wakeup(void *data, struct task_struct *woken)
{
	struct pm_task *task = pm_run.running ? pm_tasks_find(&pm_run.rec->tasks, woken) : NULL;

	if (!task || task->woken)
		return;
	if (likely(pm_clock.tsc))
		pm_away_wake(task, pm_clock_tsc());
	else
		wake_slowly(task);
}

static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct pm_event event;

	if (!READ_ONCE(pm_scope) || !begin(&event))
		return;
	/* The child may have the address of a task that some gate has judged. */
	atomic_inc(&pm_gate_epoch);
	if (!pm_scope_inherit(&event.cpu->rec->tasks, parent, child))
		pm_lose_call(event.cpu, PM_LOST_NO_STACK);
	end(&event);
}

/* This CPU follows at once, and others at their next interrupt or switch. */
static void on_cgroup_attach(void *data, struct cgroup *to, const char *path,
			     struct task_struct *task, bool threadgroup)
{
	struct pm_event event;

	atomic_inc_return_release(&pm_gate_epoch);
	if (begin(&event))
		end(&event);
}

static void on_idle(void *data, unsigned int state, unsigned int cpu)
{
	struct pm_event event;

	if (!begin(&event))
		return;
	pm_away_halt(event.cpu, state != (unsigned int)PWR_EVENT_EXIT, event.now);
	end(&event);
}

static noinline void interrupt_begins(enum pm_level level)
{
	struct pm_event event;

	if (!begin(&event))
		return;
	pm_stack_mark(event.cpu, level, pm_context(), event.now);
	end(&event);
}

static noinline void interrupt_ends(enum pm_level level)
{
	struct pm_event event;

	if (!begin(&event))
		return;
	pm_stack_unmark(event.cpu, level, event.now);
	end(&event);
}

static void on_softirq_entry(void *data, unsigned int vector)
{
	interrupt_begins(PM_LEVEL_SOFTIRQ);
}

static void on_softirq_exit(void *data, unsigned int vector)
{
	interrupt_ends(PM_LEVEL_SOFTIRQ);
}

/* Handlers are also called from tasks, by netpoll and nested threaded interrupts. */
static void on_irq_entry(void *data, int irq, struct irqaction *action)
{
	if (in_hardirq())
		interrupt_begins(PM_LEVEL_HARDIRQ);
}

static void on_irq_exit(void *data, int irq, struct irqaction *action, int ret)
{
	interrupt_ends(PM_LEVEL_HARDIRQ);
}

#ifdef CONFIG_X86
#define vector_type int
#else
#define vector_type const char *
#endif

static void on_vector_entry(void *data, vector_type vector)
{
	interrupt_begins(PM_LEVEL_HARDIRQ);
}

static void on_vector_exit(void *data, vector_type vector)
{
	interrupt_ends(PM_LEVEL_HARDIRQ);
}

static void on_nmi_handler(void *data, void *handler, s64 delta_ns, int handled)
{
	if (pm_run.running)
		pm_call_nmi_handled(delta_ns);
}

/*
 * Hibernation copies memory page by page, and makes hooked calls in between. If they
 * were recorded, the image would have each page of the recording from another moment.
 * They are counted as lost, in two words that the alignment keeps on one page.
 */
static_assert(offsetof(struct pm_cpu, counts.lost[PM_LOST_UNSEEN]) < __alignof__(struct pm_cpu));

static void on_suspend_resume(void *data, const char *action, int event, bool start)
{
	if (event == PM_EVENT_HIBERNATE && !strcmp(action, "machine_suspend"))
		pm_call_pause(start);
}

#define VECTOR(name) \
	{ name "_exit", on_vector_exit, true }, { name "_entry", on_vector_entry, true }

static struct pm_probe probes[] = {
	{ "sched_switch", on_switch },
	{ "sched_wakeup", on_wakeup },
	{ "sched_process_fork", on_fork },
	{ "cgroup_attach_task", on_cgroup_attach, true },
	{ "cpu_idle", on_idle },
	{ "softirq_exit", on_softirq_exit },
	{ "softirq_entry", on_softirq_entry },
	{ "irq_handler_exit", on_irq_exit },
	{ "irq_handler_entry", on_irq_entry },
	{ "suspend_resume", on_suspend_resume },
	{ "nmi_handler", on_nmi_handler, true },
#ifdef CONFIG_X86
	VECTOR("local_timer"),
	VECTOR("reschedule"),
	VECTOR("call_function"),
	VECTOR("call_function_single"),
	VECTOR("irq_work"),
	VECTOR("x86_platform_ipi"),
	VECTOR("spurious_apic"),
	VECTOR("error_apic"),
	VECTOR("thermal_apic"),
	VECTOR("threshold_apic"),
	VECTOR("deferred_error_apic"),
#else
	VECTOR("ipi"),
#endif
};

int pm_events_attach(struct pm_error *err)
{
	return pm_probes_attach(probes, ARRAY_SIZE(probes), err);
}

void pm_events_detach(void)
{
	pm_probes_detach(probes, ARRAY_SIZE(probes));
}
