/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hooked call returns to an exit stub, whose address the hook puts in the link register.
 * Where the function then keeps that address is its own affair: in a register, in its frame
 * record, on a shadow call stack, signed or not. To put the real address back, restore.c has
 * to tell whose a copy is. So each place in a task's frame stack has stubs of its own.
 *
 * It must also tell a signed copy from a plain one, but now and then a signature leaves an
 * address as it is. So each place has a second stub, which a call takes in that case.
 */
#ifndef KP_ARCH_ARM64_STUBS_H
#define KP_ARCH_ARM64_STUBS_H

#define KP_STUB_FRAMES		8208
#define KP_STUB_BYTES		4
#define KP_STUB_PAIR_BYTES	(2 * KP_STUB_BYTES)

#ifndef __ASSEMBLY__

#include <linux/linkage.h>

#include "profile/task.h"

static_assert(KP_MAX_DEPTH * KP_PROFILES + KP_FRAMES_EXTRA <= KP_STUB_FRAMES);

/* Addresses only: none of these can be called from C. */
extern const char kp_stubs[], kp_lost_return[], kp_stubs_end[];

asmlinkage unsigned long kp_arm64_exit(unsigned long result, unsigned long sp);

/* Returns @address as PACIASP would sign it now, in a function that was entered at @sp. */
static __always_inline unsigned long kp_sign(unsigned long address, unsigned long sp)
{
	register unsigned long x17 asm("x17") = address;
	register unsigned long x16 asm("x16") = sp;

	/* PACIA1716, which does nothing on a CPU without pointer authentication. */
	if (IS_ENABLED(CONFIG_ARM64_PTR_AUTH_KERNEL))
		asm volatile("hint #8" : "+r" (x17) : "r" (x16));
	return x17;
}

/* The stub for @frame of the current @task, whose call was entered at @sp. */
static __always_inline unsigned long kp_stub_of(const struct kp_task *task,
						const struct kp_frame *frame, unsigned long sp)
{
	unsigned long stub = (unsigned long)kp_stubs + (frame - task->base) * KP_STUB_PAIR_BYTES;

	return kp_sign(stub, sp) == stub ? stub + KP_STUB_BYTES : stub;
}

#endif
#endif
