// SPDX-License-Identifier: GPL-2.0
/*
 * A call whose return address has been replaced has no caller in the kernel's
 * printed traces, and the ORC unwinder can only guess at the rest of the stack.
 * The task's frames have the real addresses, so they are printed with the trace.
 *
 * Warnings, panics, dump_stack() and the reports of hung tasks all go through
 * show_regs() or show_stack(), so an ftrace_ops watches those two functions. An
 * oops may have show_regs() inlined, and is served by the die notifier instead.
 */
#include <linux/ftrace.h>
#include <linux/kdebug.h>
#include <linux/notifier.h>
#include <linux/printk.h>

#include "kcompat/compat.h"
#include "lib/error.h"
#include "gate.h"
#include "state.h"
#include "traces.h"

static struct ftrace_ops ops;
static unsigned long show_stack_ip;
static bool attached;

static bool is_hooked_call(const struct kp_frame *frame)
{
	return kp_frame_is_call(frame) && !(frame->flags & KP_FRAME_TWIN) &&
	       kp_frame_exit(frame) != KP_EXIT_REGION;
}

static bool hides_a_caller(const struct kp_frame *base, u32 count)
{
	while (--count)
		if (is_hooked_call(&base[count]) && kp_frame_exit(&base[count]) != KP_EXIT_CALL)
			return true;
	return false;
}

/* @task may be running on another CPU, so a frame can change as it is read. */
static void print_calls(const struct kp_task *task)
{
	const struct kp_frame *base;
	u32 count;

	if (!task)
		return;
	base = kp_task_frames(task, &count);
	if (!hides_a_caller(base, count))
		return;
	pr_warn("prof_metrics: hooked calls, innermost first:\n");
	while (--count) {
		const struct kp_func *func = kp_frame_func(&base[count]);

		if (is_hooked_call(&base[count]))
			pr_warn(" %s, called from %pB\n", func ? func->name : "a call",
				(void *)base[count].ret);
	}
}

static void print_callers_of(const struct task_struct *task)
{
	struct kp_event event;
	unsigned long irq;
	bool taken;

	/*
	 * With interrupts off, no freeze can take the frames away. The gate keeps
	 * printk()'s calls out of the profile; a fault in a hook finds it taken.
	 */
	local_irq_save(irq);
	taken = kp_gate_take(&event);
	if (task == current && in_nmi())
		print_calls(event.cpu->task);
	print_calls(kp_tasks_find(&kp_engine.core->tasks, task));
	if (taken)
		kp_gate_release(&event);
	local_irq_restore(irq);
}

static void on_trace(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *unused,
		     struct ftrace_regs *regs)
{
	if (ip == show_stack_ip)
		print_callers_of((struct task_struct *)kp_ftrace_argument(regs, 0) ?: current);
	else if (!oops_in_progress)
		print_callers_of(current);
}

static int on_die(struct notifier_block *block, unsigned long event, void *data)
{
	if (event == DIE_OOPS)
		print_callers_of(current);
	return NOTIFY_DONE;
}

static struct notifier_block die_notifier = { .notifier_call = on_die };

int kp_traces_attach(unsigned long stack_ip, unsigned long regs_ip, struct kp_error *err)
{
	unsigned long ips[] = { stack_ip, regs_ip };
	int ret;

	if (attached || !stack_ip || !regs_ip)
		return 0;
	show_stack_ip = stack_ip;
	ops = (struct ftrace_ops){ .func = on_trace, .flags = KP_FTRACE_ARGUMENTS };
	ret = ftrace_set_filter_ips(&ops, ips, ARRAY_SIZE(ips), 0, 1) ?:
	      register_ftrace_function(&ops);
	if (!ret) {
		register_die_notifier(&die_notifier);
		attached = true;
		return 0;
	}

	ftrace_free_filter(&ops);
	if (ret == -ENOMEM)
		return kp_fail(err, ret, "out of memory for ftrace's filter");
	return kp_fail(err, ret, "ftrace refused a hook on show_stack() (error %d)", ret);
}

void kp_traces_detach(void)
{
	if (!attached)
		return;
	unregister_die_notifier(&die_notifier);
	unregister_ftrace_function(&ops);
	ftrace_free_filter(&ops);
	attached = false;
}
