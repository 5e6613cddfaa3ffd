// SPDX-License-Identifier: GPL-2.0
/*
 * Takes the module out of the return paths of open calls, with all CPUs frozen.
 *
 * function_graph, kretprobes and fprobes swap return addresses too. If one did
 * so after us, our address is no longer in the slot but in that tracer's record
 * of it, which hangs off the task_struct. It is replaced there.
 */
#include <linux/ftrace.h>
#include <linux/kallsyms.h>
#include <linux/rethook.h>
#include <linux/sched.h>

#include "kcompat/compat.h"
#include "profile/task.h"
#include "epilogue.h"
#include "trampoline.h"

#ifdef KP_HAVE_FAST_BACKEND

/* From a return slot down to kp_call_return: with frame pointers, %rbp lies between. */
#define CALL_WORDS (1 + KP_FRAME_POINTERS)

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
static unsigned long *holder_of(const struct task_struct *task, unsigned long *slot,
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

/* A stale slot may be in what KASAN now takes for a red zone. */
static __no_sanitize_address noinline void store(unsigned long *holder, unsigned long address)
{
	*holder = address;
}

/* The frames stay: a call that is already on its way to a stub still needs its own. */
void kp_x86_restore(struct kp_task *task)
{
	struct kp_frame *frame;

	/* Tail calls share a slot, and the last one's address is the first one's stub. */
	for (frame = task->top; frame != task->base; frame--) {
		unsigned long *holder, *slot = (unsigned long *)frame->slot;
		enum kp_exit exit = kp_frame_exit(frame);

		if (exit == KP_EXIT_REGION || frame->slot - task->id.stack >= THREAD_SIZE)
			continue;
		if (exit == KP_EXIT_CALL)
			holder = holder_of(task->id.key, slot - CALL_WORDS,
					   (unsigned long)kp_call_return);
		else
			holder = holder_of(task->id.key, slot, (unsigned long)kp_swap_return);
		if (holder)
			store(holder, exit == KP_EXIT_CALL ? kp_x86_epilogue() : frame->ret);
	}
}

#endif
