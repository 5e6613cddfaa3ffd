// SPDX-License-Identifier: GPL-2.0
/* Takes the module out of the return paths of open calls, with all CPUs frozen. */
#include <linux/sched.h>

#include "kcompat/compat.h"
#include "kcompat/return_chain.h"
#include "profile/task.h"
#include "epilogue.h"
#include "trampoline.h"

#ifdef KP_HAVE_FAST_BACKEND

/* From a return slot down to kp_call_return: with frame pointers, %rbp lies between. */
#define CALL_WORDS (1 + KP_FRAME_POINTERS)

/* A stale slot may be in what KASAN now takes for a red zone. */
static __no_sanitize_address noinline void store(unsigned long *holder, unsigned long address)
{
	*holder = address;
}

/* The frames stay: a call that is already on its way to a stub still needs its own. */
void kp_arch_restore(struct kp_task *task)
{
	struct kp_frame *frame;

	/* Tail calls share a slot, and the last one's address is the first one's stub. */
	for (frame = task->top; frame != task->base; frame--) {
		unsigned long *holder, *slot = (unsigned long *)frame->slot;
		enum kp_exit exit = kp_frame_exit(frame);

		if (exit == KP_EXIT_REGION || (frame->flags & KP_FRAME_TWIN) ||
		    frame->slot - task->id.stack >= THREAD_SIZE)
			continue;
		if (exit == KP_EXIT_CALL)
			holder = kp_return_holder(task->id.key, slot - CALL_WORDS,
						  (unsigned long)kp_call_return);
		else
			holder = kp_return_holder(task->id.key, slot, (unsigned long)kp_swap_return);
		if (holder)
			store(holder, exit == KP_EXIT_CALL ? kp_x86_epilogue() : frame->ret);
	}
}

#endif
