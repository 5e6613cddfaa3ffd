/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Empty functions, each hooked by the bare jumps of one kind of trampoline.
 * "call" and "swap" jump as module/arch/x86/trampoline.S does. The "_jmp" kinds
 * replace one mispredicted RET by an indirect jump, which a kernel with IBT
 * or retpolines cannot use.
 */

/* What an entry or an exit does beside its book-keeping. CLI and STI are privileged. */
.macro EVENT flags:req clock:req
	.if \flags
	pushfq
	popq	%r10
	.endif
	.if \clock
	rdtsc
	shlq	$32, %rdx
	orq	%rdx, %rax
	addq	%rax, ticks(%rip)
	.endif
	.if \flags
	testl	$0x200, %r10d
	jz	.Lstay_off\@
	nop
.Lstay_off\@:
	.endif
.endm

.macro CALL_SHAPE jmp:req work:vararg
	EVENT	\work
	popq	%r11
	.if \jmp
	leaq	2f(%rip), %rax
	pushq	%rax
	jmp	*%r11
	.else
	call	3f
	.endif
2:	EVENT	\work
	ret
3:	pushq	%r11
	ret
.endm

.macro SWAP_SHAPE jmp:req work:vararg
	EVENT	\work
	movq	8(%rsp), %rax
	movq	%rax, return_address(%rip)
	leaq	2f(%rip), %rax
	movq	%rax, 8(%rsp)
	ret
2:	EVENT	\work
	movq	return_address(%rip), %rdi
	.if \jmp
	jmp	*%rdi
	.else
	call	3f
	int3
3:	movq	%rdi, (%rsp)
	ret
	.endif
.endm

.macro NO_SHAPE jmp:req work:vararg
	EVENT	\work
	EVENT	\work
	ret
.endm

/* Adds a struct shape for the function that follows. */
.macro LIST name:req
	.section .rodata
.Lname\@:
	.asciz	"\name"
	.data
	.quad	.Lname\@, .Lfunction\@
	.text
	.balign	64
.Lfunction\@:
.endm

.macro HOOKED name:req shape:req arguments:vararg
	LIST	\name
	call	1f
	ret
	.balign	64
1:	\shape	\arguments
.endm

.macro KIND name:req shape:req jmp:req
	HOOKED	\name\()_bare, \shape, \jmp, 0, 0
	HOOKED	\name\()_flags, \shape, \jmp, 1, 0
	HOOKED	\name\()_clock, \shape, \jmp, 1, 1
.endm

	.data
	.balign	8
ticks:
	.quad	0
return_address:
	.quad	0
	.globl	shapes
shapes:
	LIST	plain
	.nops	5
	ret

	KIND	entry, NO_SHAPE, 0
	KIND	call, CALL_SHAPE, 0
	KIND	swap, SWAP_SHAPE, 0
	KIND	call_jmp, CALL_SHAPE, 1
	KIND	swap_jmp, SWAP_SHAPE, 1

	.data
	.quad	0, 0

	.section .note.GNU-stack, "", @progbits
