/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The exit stubs: see stubs.h. They are reached by RET, which needs no BTI landing pad.
 * They keep the return address in a register, so there is none to sign.
 */
#include <linux/linkage.h>
#include <asm/asm-bug.h>
#include <asm/assembler.h>

#include "kcompat/compat.h"
#include "stubs.h"

#ifdef KP_HAVE_FAST_BACKEND

	.text

/*
 * The stack pointer is again what it was at the function's entry, and x0 and x1 may hold its result.
 * A caller assumes nothing of the other scratch registers after a function with an ftrace site.
 */
SYM_CODE_START(kp_stubs)
	.rept	2 * KP_STUB_FRAMES
	b	.Lreturned
	.endr
.Lreturned:
	stp	x0, x1, [sp, #-16]!
	add	x1, sp, #16
	bl	kp_arm64_exit
	/*
	 * The function's RET has used up its entry in the CPU's return predictor, so a second RET would
	 * put all its callers out of step. BTI allows no other way back, so there a BL makes an entry.
	 */
#ifdef CONFIG_ARM64_BTI_KERNEL
	mov	x9, x0
	ldp	x0, x1, [sp], #16
	bl	.Lleave
	ASM_BUG()
.Lleave:
	mov	x30, x9
	ret
#else
	mov	x30, x0
	ldp	x0, x1, [sp], #16
	br	x30
#endif
SYM_CODE_END(kp_stubs)

/* With no return address left, the task cannot go on: make it oops here. */
SYM_CODE_START(kp_lost_return)
	ASM_BUG()
SYM_INNER_LABEL(kp_stubs_end, SYM_L_GLOBAL)
	nop
SYM_CODE_END(kp_lost_return)

#endif
