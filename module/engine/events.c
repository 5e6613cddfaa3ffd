// SPDX-License-Identifier: GPL-2.0
#include <linux/interrupt.h>
#include <linux/pm.h>
#include <trace/events/power.h>
#include <trace/events/task.h>

#include "kcompat/tracepoints.h"
#include "profile/sleeps.h"
#include "call.h"
#include "events.h"
#include "task_filter.h"
#include "wakeups.h"

struct cgroup;

/* The flags became a u64 in Linux 6.18, and CFI tells that from an unsigned long. */
#define kp_clone_flags									\
	typeof(__builtin_choose_expr(__same_type(&check_trace_callback_type_task_newtask,	\
		void (*)(void (*)(void *, struct task_struct *, u64))), (u64)0, 0UL))

static noinline void switch_slowly(bool runnable, bool dead, struct task_struct *next)
{
	struct kp_event event;

	if (!kp_events_begin(&event))
		return;
	if (dead) {
		if (event.cpu->task)
			kp_identify(current, &event.cpu->task->id);
		kp_switch_die(event.cpu, event.now);
	} else {
		if (unlikely(event.cpu->core->watching))
			kp_wakeups_leave(&event, runnable);
		kp_switch_leave(event.cpu, runnable, event.now);
		if (kp_switch_hand_over(event.cpu, next) && unlikely(event.cpu->core->watching))
			kp_sleeper_arrive(event.cpu->core, event.cpu->task);
	}
	kp_event_steer_switch(&event, next, event.count && !dead);
	kp_gate_release(&event);
}

/*
 * Interrupts are off and no hook can be running, so the gate is there for the
 * taking. If it was open when the next task last ran, and nothing has changed
 * since, it is left open for that task. @watching says that some profile tracks
 * wake-ups, and @is_watched that the old task is watched. Both are constants.
 */
static __always_inline void switch_quickly(struct kp_gate *gate, bool watching, bool is_watched,
					   bool runnable, struct task_struct *next)
{
	struct kp_cpu *cpu = gate->cpu;
	struct kp_task *task;
	u64 now;

	WRITE_ONCE(gate->open, KP_GATE_BUSY);
	barrier();
	now = kp_clock_tsc();
	if (is_watched && likely(!runnable))
		WRITE_ONCE(cpu->task->sleeper->asleep, now);
	kp_switch_leave(cpu, runnable, now);
	task = kp_switch_hand_over(cpu, next);
	if (watching && task)
		kp_sleeper_resume(task->sleeper);
	kp_gate_copy_task(gate, next, task);
	if (!task || task->fast_epoch != atomic_read(&kp_gate_epoch))
		next = NULL;
	barrier();
	WRITE_ONCE(gate->open, (unsigned long)next);
}

/* It is apart from on_switch() so that a switch pays nothing for it unless it is needed. */
static noinline void switch_watched(struct kp_gate *gate, bool runnable, struct task_struct *next)
{
	const struct kp_task *task = gate->cpu->task;

	if (likely(task && task->sleeper != &kp_unwatched))
		switch_quickly(gate, true, true, runnable, next);
	else if (!kp_is_to_be_watched(task))
		switch_quickly(gate, true, false, runnable, next);
	else
		switch_slowly(runnable, false, next);
}

static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct kp_gate *gate = raw_cpu_ptr(&kp_gate);
	bool usual = gate->cpu->owner == prev && !(prev_state & TASK_DEAD);

	if (likely(usual && gate->fast_switch == KP_SWITCH_FAST))
		switch_quickly(gate, false, false, preempt | task_is_running(prev), next);
	else if (usual && gate->fast_switch == KP_SWITCH_WATCHED)
		switch_watched(gate, preempt | task_is_running(prev), next);
	else
		switch_slowly(preempt || task_is_running(prev), prev_state & TASK_DEAD, next);
}

static noinline void wake_slowly(struct kp_task *task)
{
	struct kp_event event;

	if (!kp_events_begin(&event))
		return;
	kp_switch_wake(task, event.now);
	kp_event_end(&event, event.cpu->core->costs.event);
}

static noinline void adopt_kthread(struct task_struct *kthread)
{
	if (kp_task_filters_adopt_kthread(kthread))
		atomic_inc_return_release(&kp_gate_epoch);
}

/*
 * Runs in the waker, before any IPI or exit from idle, so that those count as the
 * woken task's wait. Preemption is off, which keeps a freeze out, and reading the
 * TSC needs no gate.
 */
static void on_waking(void *data, struct task_struct *woken)
{
	struct kp_task *task;

	if (unlikely(kp_filtered) && (woken->flags & PF_KTHREAD))
		adopt_kthread(woken);
	if (unlikely(!kp_engine.plain_wakeups)) {
		if (kp_engine.running)
			kp_wakeups_wake(woken);
		return;
	}
	task = kp_tasks_find(&kp_engine.core->tasks, woken);
	if (!task || task->woken)
		return;
	if (likely(kp_clock.tsc))
		kp_switch_wake(task, kp_clock_tsc());
	else
		wake_slowly(task);
}

/* Unlike sched_process_fork, this also sees the threads of io_uring and vhost. */
static void on_new_task(void *data, struct task_struct *child, kp_clone_flags flags)
{
	preempt_disable_notrace();
	if (kp_filtered) {
		kp_task_filters_fork(child);
		/* The child may have the address of a task whose verdict some gate has cached. */
		atomic_inc_return_release(&kp_gate_epoch);
	}
	preempt_enable_notrace();
}

/* This CPU follows at once, and others at their next interrupt or switch. */
static void on_cgroup_attach(void *data, struct cgroup *to, const char *path,
			     struct task_struct *task, bool threadgroup)
{
	struct kp_event event;

	atomic_inc_return_release(&kp_gate_epoch);
	if (kp_events_begin(&event))
		kp_events_end(&event);
}

static void on_idle(void *data, unsigned int state, unsigned int cpu)
{
	struct kp_event event;

	if (!kp_events_begin(&event))
		return;
	kp_switch_halt(event.cpu, state != (unsigned int)PWR_EVENT_EXIT, event.now);
	kp_events_end(&event);
}

static noinline void interrupt_begins(enum kp_level level)
{
	struct kp_event event;

	if (!kp_events_begin(&event))
		return;
	kp_stack_mark(event.cpu, level, kp_context(), event.now);
	kp_events_end(&event);
}

static noinline void interrupt_ends(enum kp_level level)
{
	struct kp_event event;

	if (!kp_events_begin(&event))
		return;
	kp_stack_unmark(event.cpu, level, event.now);
	kp_events_end(&event);
}

static void on_softirq_entry(void *data, unsigned int vector)
{
	interrupt_begins(KP_LEVEL_SOFTIRQ);
}

static void on_softirq_exit(void *data, unsigned int vector)
{
	interrupt_ends(KP_LEVEL_SOFTIRQ);
}

/* Handlers are also called from tasks, by netpoll and nested threaded interrupts. */
static void on_irq_entry(void *data, int irq, struct irqaction *action)
{
	if (in_hardirq())
		interrupt_begins(KP_LEVEL_HARDIRQ);
}

static void on_irq_exit(void *data, int irq, struct irqaction *action, int ret)
{
	interrupt_ends(KP_LEVEL_HARDIRQ);
}

#ifdef CONFIG_X86
#define vector_type int
#else
#define vector_type const char *
#endif

static void on_vector_entry(void *data, vector_type vector)
{
	interrupt_begins(KP_LEVEL_HARDIRQ);
}

static void on_vector_exit(void *data, vector_type vector)
{
	interrupt_ends(KP_LEVEL_HARDIRQ);
}

static void on_nmi_handler(void *data, void *handler, s64 delta_ns, int handled)
{
	if (kp_engine.running)
		kp_call_nmi_handled(delta_ns);
}

/*
 * Hibernation copies memory page by page, and makes hooked calls in between. If they
 * were recorded, the image would have each page of a profile from another moment.
 * They are counted as lost, in two words that are on one page.
 */
static void on_suspend_resume(void *data, const char *action, int event, bool start)
{
	if (event == PM_EVENT_HIBERNATE && !strcmp(action, "machine_suspend"))
		kp_call_pause(start);
}

#define VECTOR(name) \
	{ name "_exit", on_vector_exit, true }, { name "_entry", on_vector_entry, true }

static struct kp_probe probes[] = {
	{ "sched_switch", on_switch },
	{ "sched_waking", on_waking },
	{ "task_newtask", on_new_task },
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

int kp_events_attach(struct kp_error *err)
{
	return kp_probes_attach(probes, ARRAY_SIZE(probes), err);
}

void kp_events_detach(void)
{
	kp_task_filters_pause();
	kp_probes_detach(probes, ARRAY_SIZE(probes));
}
