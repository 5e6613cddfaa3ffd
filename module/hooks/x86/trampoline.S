/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooked functions call pm_trampoline from their ftrace site. Every jump to an
 * address that varies is a RET, as neither a function's body nor a return
 * address has an ENDBR; and every RET is matched by a CALL, which keeps the
 * CPU's return predictor in step for the callers.
 */
#include <linux/linkage.h>
#include <asm/ibt.h>
#include <asm/nospec-branch.h>
#include <asm/percpu.h>
#include <asm/unwind_hints.h>

#include "../../compat.h"
#include "../gate.h"
#include "trampoline.h"

#ifdef PM_HAVE_FAST_BACKEND

#define SITE_SIZE 5

	.text

/* (%rsp) is the function's body, and 8(%rsp) the slot of its return address. */
SYM_CODE_START(pm_trampoline)
	UNWIND_HINT_FUNC
	ENDBR
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0)
	CALL_DEPTH_ACCOUNT
#endif
	/* Early in a resume the stack is a physical one, and nothing is mapped. */
	testq	%rsp, %rsp
	jns	.Ldone
	cmpb	$0, PER_CPU_VAR(pm_gate + PM_GATE_SKIP)
	jne	.Lskip
.Lenter:
	pushq	%rdi
	pushq	%rsi
	pushq	%rdx
	pushq	%rcx
	pushq	%r8
	pushq	%r9
	movq	48(%rsp), %rdi
	subq	$SITE_SIZE, %rdi
	leaq	56(%rsp), %rsi
	call	pm_x86_enter
	popq	%r9
	popq	%r8
	popq	%rcx
	popq	%rdx
	popq	%rsi
	popq	%rdi
	UNWIND_HINT_FUNC
	cmpl	$PM_ASM_EXIT_CALL, %eax
	jne	.Ldone

	popq	%r11
	UNWIND_HINT_FUNC
	call	pm_into_body
SYM_INNER_LABEL(pm_call_return, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	movq	%rsp, %rdi
	pushq	%rax
	pushq	%rdx
	call	pm_x86_exit_call
	popq	%rdx
	popq	%rax
.Ldone:
	RET

.Lskip:
	movl	(%rsp), %eax
	subl	$SITE_SIZE, %eax
	shrl	$PM_UNDER_SHIFT, %eax
	andl	$(PM_UNDER_SLOTS - 1), %eax
	leaq	pm_under_map(%rip), %r11
	cmpb	$0, (%r11, %rax)
	jne	.Lenter
	incq	PER_CPU_VAR(pm_gate + PM_GATE_SKIPPED)
	RET
SYM_CODE_END(pm_trampoline)

SYM_CODE_START_LOCAL(pm_into_body)
	UNWIND_HINT_FUNC
	pushq	%r11
	UNWIND_HINT_FUNC
	RET
SYM_CODE_END(pm_into_body)

/* A function whose return address was swapped returns here. */
SYM_CODE_START_LOCAL(pm_swap_stub)
	/* An unwinder looks up the address before a return address. */
	PM_UNWIND_HINT_UNDEFINED
	nop
SYM_INNER_LABEL(pm_swap_return, SYM_L_GLOBAL)
	PM_UNWIND_HINT_UNDEFINED
	ANNOTATE_NOENDBR
	pushq	%rax
	movq	%rsp, %rdi
	pushq	%rdx
	call	pm_x86_exit_swap
	movq	%rax, %rdi
	popq	%rdx
	popq	%rax
	call	pm_leave
	int3
SYM_CODE_END(pm_swap_stub)

SYM_CODE_START_LOCAL(pm_leave)
	UNWIND_HINT_FUNC
	movq	%rdi, (%rsp)
	RET
SYM_CODE_END(pm_leave)

/* With no return address left, the task cannot go on: make it oops here. */
SYM_CODE_START(pm_x86_lost_return)
	PM_UNWIND_HINT_UNDEFINED
	ANNOTATE_NOENDBR
	ud2
SYM_INNER_LABEL(pm_trampoline_end, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	int3
SYM_CODE_END(pm_x86_lost_return)

#endif
