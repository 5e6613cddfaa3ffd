// SPDX-License-Identifier: GPL-2.0
#include <linux/ftrace.h>
#include <linux/kallsyms.h>
#include <linux/rethook.h>
#include <linux/sched.h>

#include "compat.h"
#include "return_chain.h"

#ifdef KP_HAVE_FAST_BACKEND

enum wrapper { NO_WRAPPER, GRAPH_WRAPPER, RETHOOK_WRAPPER };

/**
 * struct chain - A walk through the addresses that one slot has held, newest first.
 * @task: Whose slot it is.
 * @slot: The slot.
 * @words: What is left to search of the task's function_graph stack.
 * @rethooks: What is left of its rethook list.
 */
struct chain {
	const struct task_struct *task;
	unsigned long *slot;
	int words;
	struct llist_node *rethooks;
};

/* Neither trampoline's address is exported. */
static enum wrapper wrapper_at(unsigned long address)
{
	static char name[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(name, address);
	if (!strcmp(name, "return_to_handler"))
		return GRAPH_WRAPPER;
	return strcmp(name, "arch_rethook_trampoline") ? NO_WRAPPER : RETHOOK_WRAPPER;
}

static unsigned long *next_in_graph(struct chain *chain, unsigned long stub)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	const int size = sizeof(struct ftrace_ret_stack) / sizeof(long);
	unsigned long *words = (unsigned long *)chain->task->ret_stack;

	/* Newer kernels keep other words between the entries, so try every offset. */
	for (; words && chain->words >= size; chain->words--) {
		struct ftrace_ret_stack *entry = (void *)&words[chain->words - size];

		if (entry->retp == chain->slot && (entry->ret == stub || wrapper_at(entry->ret))) {
			chain->words -= size;
			return &entry->ret;
		}
	}
#endif
	return NULL;
}

static unsigned long *next_in_rethooks(struct chain *chain)
{
#ifdef CONFIG_RETHOOK
	while (chain->rethooks) {
		struct rethook_node *node = container_of(chain->rethooks, typeof(*node), llist);

		chain->rethooks = chain->rethooks->next;
		if (node->frame == (unsigned long)chain->slot)
			return &node->ret_addr;
	}
#endif
	return NULL;
}

/*
 * Returns the word that will send the return through @slot to @stub. There is
 * none if the call is returning just now, or has done so unseen.
 */
unsigned long *kp_return_holder(const struct task_struct *task, unsigned long *slot,
				unsigned long stub)
{
	struct chain chain = { .task = task, .slot = slot };
	unsigned long *holder = slot;

#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	chain.words = kp_ret_stack_words(task);
#endif
#ifdef CONFIG_RETHOOK
	chain.rethooks = task->rethooks.first;
#endif
	while (holder && READ_ONCE_NOCHECK(*holder) != stub) {
		switch (wrapper_at(READ_ONCE_NOCHECK(*holder))) {
		case GRAPH_WRAPPER:
			holder = next_in_graph(&chain, stub);
			break;
		case RETHOOK_WRAPPER:
			holder = next_in_rethooks(&chain);
			break;
		default:
			return NULL;
		}
	}
	return holder;
}

#endif
