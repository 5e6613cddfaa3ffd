/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The least that a tool can do which times every call: two clock reads, and a return
 * that the CPU predicts. It does not even note which function it was.
 */
#include <linux/linkage.h>

.macro CLOCK operation:req
	movq	%rax, %r10
	movq	%rdx, %r11
	rdtsc
	\operation %eax, sum(%rip)
	movq	%r11, %rdx
	movq	%r10, %rax
.endm

	.text
	.balign	64
SYM_CODE_START(live_floor_call)
	CLOCK	subl
	popq	%r11
	call	1f
	CLOCK	addl
	RET
1:	pushq	%r11
	RET
SYM_CODE_END(live_floor_call)

/* For a function that may have arguments on the stack. It is let off the exit. */
SYM_CODE_START(live_floor_entry)
	CLOCK	subl
	CLOCK	addl
	RET
SYM_CODE_END(live_floor_entry)

	.bss
	.balign	4
sum:	.long	0
