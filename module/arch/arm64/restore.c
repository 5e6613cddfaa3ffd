// SPDX-License-Identifier: GPL-2.0
/*
 * Takes the module out of the return paths of open calls, with all CPUs frozen.
 *
 * A stub's address says which frame it belongs to (see stubs.h), so this need not know where a
 * function keeps its link register. It replaces every copy, wherever a task can have one.
 */
#include <linux/sched/task_stack.h>
#include <linux/scs.h>
#include <asm/pointer_auth.h>

#include "arch/hooks.h"
#include "kcompat/compat.h"
#include "kcompat/saved_returns.h"
#include "stubs.h"

#ifdef KP_HAVE_FAST_BACKEND

/* Each task has its own key. No signed return may happen while another task's is in use. */
static noinline __no_sanitize_address unsigned long
sign_as(struct task_struct *owner, unsigned long address, unsigned long sp)
{
#ifdef CONFIG_ARM64_PTR_AUTH_KERNEL
	ptrauth_keys_switch_kernel(&owner->thread.keys_kernel);
	address = kp_sign(address, sp);
	ptrauth_keys_switch_kernel(&current->thread.keys_kernel);
#endif
	return address;
}

/* A signature leaves the low half of an address alone. */
static u32 offset_in_stubs(unsigned long word)
{
	return word - (unsigned long)kp_stubs;
}

/* The open call whose stub @word may be, or NULL. */
static const struct kp_frame *frame_of(const struct kp_task *task, unsigned long word)
{
	u32 index = offset_in_stubs(word) / KP_STUB_PAIR_BYTES;

	if (!index || index > task->top - task->base || !kp_frame_is_call(&task->base[index]))
		return NULL;
	return &task->base[index];
}

/* After a tail call, a frame's return address is the stub of the call that it replaced. */
static unsigned long real_return(const struct kp_task *task, const struct kp_frame *frame)
{
	const struct kp_frame *before;

	while ((before = frame_of(task, frame->ret)) && before < frame)
		frame = before;
	return frame->ret;
}

/* What is to stand in place of @word: itself, unless it is the stub of an open call. */
static unsigned long replacement(const struct kp_task *task, unsigned long word)
{
	unsigned long stub = (unsigned long)kp_stubs + offset_in_stubs(word);
	struct task_struct *owner = (struct task_struct *)task->id.key;
	const struct kp_frame *frame = frame_of(task, word);

	if (!frame)
		return word;
	if (word == sign_as(owner, stub, frame->slot))
		return sign_as(owner, real_return(task, frame), frame->slot);
	return word == stub ? real_return(task, frame) : word;
}

/*
 * The stopper threads are running, and may be reusing a word that held a stale copy: hence the
 * compare-and-swap. KASAN takes shadow call stacks and parts of a stack for out of bounds.
 */
static noinline __no_sanitize_address void restore_words(void *task, unsigned long *word, size_t count)
{
	unsigned long old, new;

	for (; count--; word++) {
		old = __READ_ONCE(*word);
		new = replacement(task, old);
		if (new != old)
			arch_cmpxchg_relaxed(word, old, new);
	}
}

/* The frames stay: a call that is already on its way to a stub still needs its own. */
void kp_arch_restore(struct kp_task *task)
{
	struct task_struct *owner = (struct task_struct *)task->id.key;
	unsigned long *sp;

	/* The state of a CPU's NMIs has no stack and no task_struct, and no call of it can be open. */
	if (!task->id.stack)
		return;
	/* The stack also has the registers of code that was preempted, or took a page fault. */
	sp = (unsigned long *)thread_saved_sp(owner);
	restore_words(task, sp, (unsigned long *)task_pt_regs(owner) - sp);
	restore_words(task, (unsigned long *)&owner->thread.cpu_context,
		      sizeof(owner->thread.cpu_context) / sizeof(long));
#ifdef CONFIG_SHADOW_CALL_STACK
	/* Where the kernel has turned these off at boot, each task points to that of init_task. */
	restore_words(task, task_scs(owner), SCS_SIZE / sizeof(long));
#endif
	kp_visit_saved_returns(owner, restore_words, task);
}

#endif
