// SPDX-License-Identifier: GPL-2.0
/*
 * arm64's unwinder takes an exit stub for the caller and goes on. The trace lacks the real
 * caller but counts as reliable, so a live patch could be applied under that caller. Live
 * patching gets every trace from stack_trace_save_tsk_reliable(), so that function is made
 * to fail for a task with hooked calls open. The patch then tries the task again later.
 */
#include <linux/ftrace.h>

#include "engine/state.h"
#include "kcompat/compat.h"
#include "livepatch.h"

#if defined(KP_HAVE_FAST_BACKEND) && defined(CONFIG_LIVEPATCH)

static struct ftrace_ops ops;
static bool guarding;

static int unreliable(struct task_struct *task, unsigned long *store, unsigned int size)
{
	return -EINVAL;
}

/* The task is the current one or cannot run, and preemption is off, so its frames stay. */
static void on_unwind(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *unused,
		      struct ftrace_regs *fregs)
{
	const void *key = (const void *)kp_ftrace_argument(fregs, 0);
	const struct kp_task *task = kp_tasks_find(&kp_engine.core->tasks, key);

	if (task && kp_task_in_call(task))
		ftrace_regs_set_instruction_pointer(fregs, (unsigned long)unreliable);
}

int kp_livepatch_guard(struct kp_error *err)
{
	unsigned char name[] = "stack_trace_save_tsk_reliable";
	int ret;

	if (guarding)
		return 0;
	ops = (struct ftrace_ops){ .func = on_unwind, .flags = FTRACE_OPS_FL_IPMODIFY };
	ret = ftrace_set_filter(&ops, name, strlen(name), 1) ?: register_ftrace_function(&ops);
	guarding = !ret;
	if (guarding)
		return 0;
	ftrace_free_filter(&ops);
	return kp_fail(err, ret,
		       "ftrace refused the hook on %s() that keeps live patches safe (error %d): choose another back end",
		       name, ret);
}

/* ftrace waits for RCU tasks here, and so for any task that is in unreliable(). */
void kp_livepatch_unguard(void)
{
	if (!guarding)
		return;
	unregister_ftrace_function(&ops);
	ftrace_free_filter(&ops);
	guarding = false;
}

#endif
