/* SPDX-License-Identifier: GPL-2.0 */
#include "puppet.h"

#define PC	puppet(%rip)
#define SP	puppet + 8(%rip)
#define TARGET	puppet + 16(%rip)

#define SYS_ARCH_PRCTL	158
#define ARCH_SET_GS	0x1001

.macro MOVE_REGS load:req
	offset = 24
	.irp reg, rax, rdx, rbx, rbp, r12, r13, r14, r15, rdi, rsi, rcx, r8, r9
	.if \load
	movq	puppet + offset(%rip), %\reg
	.else
	movq	%\reg, puppet + offset(%rip)
	.endif
	offset = offset + 8
	.endr
.endm

/* Ends the step here. It pushes nothing, since the words below %rsp may be needed again. */
.macro STOP
.Lhere\@:
	movq	$.Lhere\@, PC
	jmp	puppet_stop
	.balign	PUPPET_BYTES
.endm

	.bss
	.balign	8
rig_sp:
	.quad	0

	.text
SYM_CODE_START(puppet_step)
	.irp reg, rbx, rbp, r12, r13, r14, r15
	pushq	%\reg
	.endr
	movq	%rsp, rig_sp(%rip)
	movq	SP, %rsp
	movq	TARGET, %r11
	MOVE_REGS 1
	jmp	*PC

puppet_stop:
	MOVE_REGS 0
	movq	%rsp, SP
	movq	rig_sp(%rip), %rsp
	.irp reg, r15, r14, r13, r12, rbp, rbx
	popq	%\reg
	.endr
	ret
SYM_CODE_END(puppet_step)

SYM_CODE_START(puppet_set_gs)
	movq	%rdi, %rsi
	movl	$ARCH_SET_GS, %edi
	movl	$SYS_ARCH_PRCTL, %eax
	syscall
	ret
SYM_CODE_END(puppet_set_gs)

	.balign	PUPPET_BYTES
SYM_CODE_START(puppet_functions)
	.rept PUPPET_PLACES
	call	kp_trampoline
	STOP
	.endr
SYM_CODE_END(puppet_functions)

SYM_CODE_START(puppet_sites)
	place = 0
	.rept PUPPET_PLACES
	call	puppet_functions + place * PUPPET_BYTES
	STOP
	place = place + 1
	.endr
	/* Padded to PUPPET_CALL_BYTES. */
	.nops	2
	call	*%r11
	STOP
SYM_CODE_END(puppet_sites)

SYM_CODE_START(puppet_return)
	ret
SYM_CODE_END(puppet_return)

/*
 * The trampoline's RET. After a tail call, one exit returns into the stub of the next.
 * The step stops in between, so that each exit is an event with a cost of its own.
 */
SYM_CODE_START(puppet_ret)
	.irp stub, kp_call_return, kp_swap_return, kp_lost_return
	cmpq	$\stub, (%rsp)
	je	1f
	.endr
	ret
1:	popq	PC
	jmp	puppet_stop
SYM_CODE_END(puppet_ret)

/* The trampoline's RDTSC, which changes only %rax and %rdx. */
SYM_CODE_START(puppet_rdtsc)
	.irp reg, rdi, rsi, rcx, r8, r9, r10, r11
	pushq	%\reg
	.endr
	call	machine_trampoline_rdtsc
	.irp reg, r11, r10, r9, r8, rcx, rsi, rdi
	popq	%\reg
	.endr
	movq	%rax, %rdx
	shrq	$32, %rdx
	movl	%eax, %eax
	ret
SYM_CODE_END(puppet_rdtsc)
