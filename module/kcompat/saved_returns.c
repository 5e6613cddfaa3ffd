// SPDX-License-Identifier: GPL-2.0
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/rethook.h>
#include <linux/sched.h>

#include "compat.h"
#include "saved_returns.h"

void kp_visit_saved_returns(struct task_struct *task, kp_words_visitor *visit, void *arg)
{
	struct kretprobe_instance *instance __maybe_unused;
	struct rethook_node *node __maybe_unused;

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	if (task->ret_stack && kp_ret_stack_words(task) > 0)
		visit(arg, (unsigned long *)task->ret_stack, kp_ret_stack_words(task));
#endif
#ifdef CONFIG_RETHOOK
	llist_for_each_entry(node, task->rethooks.first, llist)
		visit(arg, &node->ret_addr, 1);
#endif
#if defined(CONFIG_KRETPROBES) && !defined(CONFIG_KRETPROBE_ON_RETHOOK)
	llist_for_each_entry(instance, task->kretprobe_instances.first, llist)
		visit(arg, (unsigned long *)&instance->ret_addr, 1);
#endif
}
