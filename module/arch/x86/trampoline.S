/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooked functions call kp_trampoline from their ftrace site.
 *
 * The common entry and exit are those of profile/fast.h, step for step, with the
 * registers that are free at a function's entry and return. Whatever they cannot
 * serve goes, unchanged, to handlers.c.
 *
 * Every jump to an address that varies is a RET, as neither a function's body
 * nor a return address has an ENDBR. Every RET is matched by a CALL, which keeps
 * the CPU's return predictor in step for the callers.
 */
#include <linux/linkage.h>
#include <asm/nospec-branch.h>
#include <asm/percpu.h>
#include <asm/processor-flags.h>
#include <asm/unwind_hints.h>

#include "kcompat/compat.h"
#include "engine/gate.h"
#include "offsets.h"

#ifdef KP_HAVE_FAST_BACKEND

#define SITE_BYTES	5
#define GATE(member)	PER_CPU_VAR(kp_gate + GATE_##member)
/* A member of the frame above the one at %r10. */
#define NEW(member)	FRAME_BYTES + FRAME_##member(%r10)
/* What LINK_FRAME puts between the function's body and its return slot. */
#define LINK_BYTES	(8 * KP_FRAME_POINTERS)
/* During an entry, above the saved %rdx and flags. */
#define BODY		16(%rsp)
#define RETURN_SLOT	24 + LINK_BYTES(%rsp)

/*
 * A frame-pointer unwinder finds the hooked function's caller only if %rbp points
 * just below the return slot. The function's body stays on top of the stack.
 */
.macro LINK_FRAME
#if KP_FRAME_POINTERS
	popq	%r11
	UNWIND_HINT_FUNC
	pushq	%rbp
	movq	%rsp, %rbp
	pushq	%r11
#endif
.endm

/* Undoes LINK_FRAME, for a call that does not return through kp_call_return. */
.macro UNLINK_FRAME
#if KP_FRAME_POINTERS
	popq	%r11
	popq	%rbp
	pushq	%r11
	UNWIND_HINT_FUNC
#endif
.endm

/* Leaves the time in %rax, and clobbers %rdx. */
.macro READ_CLOCK
	rdtsc
	shlq	$32, %rdx
	orq	%rdx, %rax
	addq	kp_clock + CLOCK_TSC_OFFSET(%rip), %rax
.endm

.macro RESTORE_INTERRUPTS flags:req
	testl	$X86_EFLAGS_IF, \flags
	jz	.Lstay_off\@
	sti
.Lstay_off\@:
.endm

/* The rest of an entry, with the tally at %rax and the old top frame at %r10. */
.macro PUSH_FRAME kind:req
	movq	%rax, NEW(TALLY)
	movq	TALLY_NODE(%rax), %rax
	movq	%rax, NEW(NODE)
	movq	$0, NEW(CHILDREN)
	movq	GATE(CPU), %rdx
	incq	CPU_ENTERED(%rdx)
	movq	GATE(TASK), %r11
	READ_CLOCK
	movq	%rax, NEW(ENTERED)
	movq	PER_CPU_VAR(kp_gate + \kind), %rdx
	addq	TASK_OVERHEAD(%r11), %rdx
	movq	%rdx, TASK_OVERHEAD(%r11)
	subq	%rdx, %rax
	movq	%rax, NEW(START)
	addq	$FRAME_BYTES, TASK_TOP(%r11)
	decq	GATE(OPEN)
	popq	%rdx
	popq	%rax					/* flags */
.endm

/* Lowers or raises one of the sums of the tally at %rsi. That is rare, and done out of line. */
.macro EXTREME name:req jump:req value:req member:req
	cmpq	\member(%rsi), \value
	\jump	.L\name\()_new\member
.L\name\()_done\member:
.endm

.macro NEW_EXTREME name:req value:req member:req
.L\name\()_new\member:
	movq	\value, \member(%rsi)
	jmp	.L\name\()_done\member
.endm

/*
 * A whole exit, for the return slot at \slot, which is %rsp or %r11. Leaves the
 * return address in %rdi if \swap. Keeps the result in %r8 and %r9, and the
 * flags in %r10.
 */
.macro POP_FRAME name:req kind:req slot:req swap:req
	movq	%rax, %r8
	movq	%rdx, %r9
	pushfq
	popq	%r10
	cli
	READ_CLOCK
	movq	KP_ASM_CURRENT, %rdx
	cmpq	GATE(OPEN), %rdx
	jne	.L\name\()_closed
	incq	GATE(OPEN)
	movq	GATE(TASK), %rsi
	movq	TASK_TOP(%rsi), %rdi
	cmpq	FRAME_SLOT(%rdi), \slot
	jne	.L\name\()_unusual
	cmpb	$0, FRAME_FLAGS(%rdi)
	jne	.L\name\()_unusual
	movq	PER_CPU_VAR(kp_gate + \kind), %rcx
	addq	TASK_OVERHEAD(%rsi), %rcx
	movq	%rax, %rdx
	subq	%rcx, %rdx
	subq	FRAME_START(%rdi), %rdx			/* total */
	cmpq	GATE(FAST_LIMIT), %rdx
	jge	.L\name\()_unusual

	movq	%rcx, TASK_OVERHEAD(%rsi)
	incq	TASK_CALLS(%rsi)
	subq	$FRAME_BYTES, TASK_TOP(%rsi)
	addq	%rdx, FRAME_CHILDREN - FRAME_BYTES(%rdi)

	movq	FRAME_TALLY(%rdi), %rsi
	incq	STAT_CALLS(%rsi)
	addq	%rdx, STAT_TOTAL(%rsi)
	subq	FRAME_ENTERED(%rdi), %rax
	addq	%rax, STAT_SPAN(%rsi)
	movq	%rdx, %rax
	subq	FRAME_CHILDREN(%rdi), %rax		/* self */
	addq	%rax, STAT_SELF(%rsi)
	EXTREME	\name, jl, %rdx, STAT_MIN_FAST
	EXTREME	\name, jg, %rdx, STAT_MAX_TOTAL
	EXTREME	\name, jl, %rax, STAT_MIN_SELF
	EXTREME	\name, jg, %rax, STAT_MAX_SELF

	/* Short calls read on either side of 0, so a branch here would often miss. */
	xorl	%ecx, %ecx
	imulq	GATE(TO_NS), %rdx
	sarq	$ASM_TIMEBASE_SHIFT, %rdx
	cmovsq	%rcx, %rdx
	movq	%rdx, %rcx
	orq	$4, %rcx
	bsrq	%rcx, %rcx
	subl	$2, %ecx
	shrq	%cl, %rdx
	leal	(%rdx, %rcx, 4), %edx
	movq	TALLY_BINS(%rsi), %rsi
	incq	(%rsi, %rdx, 8)

	.if \swap
	movq	FRAME_RET(%rdi), %rdi
	.endif
	decq	GATE(OPEN)
	RESTORE_INTERRUPTS %r10d
	movq	%r8, %rax
	movq	%r9, %rdx
.L\name\()_popped:
.endm

/* The branches of POP_FRAME that are seldom taken. */
.macro POP_FRAME_RARE name:req slot:req
	NEW_EXTREME \name, %rdx, STAT_MIN_FAST
	NEW_EXTREME \name, %rdx, STAT_MAX_TOTAL
	NEW_EXTREME \name, %rax, STAT_MIN_SELF
	NEW_EXTREME \name, %rax, STAT_MAX_SELF
.L\name\()_unusual:
	decq	GATE(OPEN)
.L\name\()_closed:
	RESTORE_INTERRUPTS %r10d
	movq	\slot, %rdi
	pushq	%r8
	pushq	%r9
	call	kp_x86_exit
	movq	%rax, %rdi
	popq	%rdx
	popq	%rax
	jmp	.L\name\()_popped
.endm

	.text

/* (%rsp) is the function's body, and 8(%rsp) the slot of its return address. */
SYM_CODE_START(kp_trampoline)
	UNWIND_HINT_FUNC
	ANNOTATE_NOENDBR
	KP_CALL_DEPTH_ACCOUNT
	/* Early in a resume the stack is a physical one, and nothing is mapped. */
	testq	%rsp, %rsp
	jns	.Ldone
	cmpb	$0, GATE(SKIP)
	jne	.Lskip

	LINK_FRAME
	pushfq
	cli
	pushq	%rdx
	movq	KP_ASM_CURRENT, %rax
	cmpq	GATE(OPEN), %rax
	jne	.Lclosed
	incq	GATE(OPEN)
	movq	GATE(TASK), %r11
	movq	TASK_TOP(%r11), %r10
	movl	KP_ASM_PREEMPT_COUNT, %eax
#ifdef CONFIG_PREEMPT_RT
	movq	GATE(SOFTIRQS), %rdx
	movl	(%rdx), %edx
	andl	$ASM_SOFTIRQ_OFFSET, %edx
	orl	%edx, %eax
#endif
	andl	$ASM_CONTEXT_MASK, %eax
	cmpl	FRAME_CONTEXT(%r10), %eax
	jne	.Lunusual
	cmpq	TASK_DEEPEST(%r11), %r10
	jae	.Lunusual
	movq	%rax, NEW(CONTEXT)
	leaq	RETURN_SLOT, %rax
	cmpq	FRAME_SLOT(%r10), %rax
	jae	.Lunusual
	movq	%rax, NEW(SLOT)
	subq	TASK_STACK(%r11), %rax
	cmpq	TASK_HEADROOM(%r11), %rax
	jb	.Lunusual
	movq	RETURN_SLOT, %rax
	movq	%rax, NEW(RET)

	movq	FRAME_NODE(%r10), %rdx
	movq	BODY, %r11
	subq	$SITE_BYTES, %r11
	leal	(%r11, %rdx, 8), %eax
	imull	$ASM_GOLDEN_RATIO, %eax, %eax
	shrl	$(32 - ASM_SHARD_BITS - 3), %eax
	andl	GATE(CHAIN_MASK), %eax
	addq	GATE(CHAINS), %rax
	movq	(%rax), %rax
.Lcompare:
	testq	%rax, %rax
	jz	.Lunusual
	cmpq	TALLY_IP(%rax), %r11
	jne	.Lnext
	cmpq	TALLY_PARENT(%rax), %rdx
	jne	.Lnext
	cmpb	$ASM_EXIT_CALL, TALLY_EXIT(%rax)
	jne	.Lswap
	PUSH_FRAME GATE_CALL_OUTER

	/*
	 * Interrupts stay off until the body's address is back on the stack. A live
	 * patch would take a task that was preempted without it for one outside the
	 * function, and the task would then run the old code.
	 */
.Lcall_body:
	popq	%r11
#if !KP_FRAME_POINTERS
	UNWIND_HINT_FUNC
#endif
	call	kp_into_body
SYM_INNER_LABEL(kp_call_return, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
#if KP_FRAME_POINTERS
	leaq	LINK_BYTES(%rsp), %r11
	POP_FRAME call, GATE_CALL_INNER, %r11, 0
	popq	%rbp
	RET
	POP_FRAME_RARE call, %r11
#else
	POP_FRAME call, GATE_CALL_INNER, %rsp, 0
	RET
	POP_FRAME_RARE call, %rsp
#endif

.Lnext:
	movq	TALLY_NEXT(%rax), %rax
	jmp	.Lcompare

.Lswap:
	PUSH_FRAME GATE_SWAP_OUTER
	RESTORE_INTERRUPTS %eax
	UNLINK_FRAME
	movq	$kp_swap_return, 8(%rsp)
	RET

.Lunusual:
	decq	GATE(OPEN)
.Lclosed:
	popq	%rdx
	popq	%rax
	RESTORE_INTERRUPTS %eax
.Lask:
	pushq	%rdi
	pushq	%rsi
	pushq	%rdx
	pushq	%rcx
	pushq	%r8
	pushq	%r9
	movq	48(%rsp), %rdi
	subq	$SITE_BYTES, %rdi
	leaq	56 + LINK_BYTES(%rsp), %rsi
	call	kp_x86_enter
	popq	%r9
	popq	%r8
	popq	%rcx
	popq	%rdx
	popq	%rsi
	popq	%rdi
	cmpl	$ASM_EXIT_CALL, %eax
	jne	.Lnot_called
	pushfq
	popq	%rax
	cli
	jmp	.Lcall_body
.Lnot_called:
	UNLINK_FRAME
	RET

.Lskip:
	movl	(%rsp), %eax
	subl	$SITE_BYTES, %eax
	shrl	$KP_UNDER_SHIFT, %eax
	andl	$(KP_UNDER_SLOTS - 1), %eax
	cmpb	$0, kp_under_map(%rax)
#if KP_FRAME_POINTERS
	je	.Lskipped
	LINK_FRAME
	jmp	.Lask
.Lskipped:
#else
	jne	.Lask
#endif
	incq	GATE(SKIPPED)
.Ldone:
	RET
SYM_CODE_END(kp_trampoline)

/* Goes to %r11, with interrupts as the flags in %eax have them. */
SYM_CODE_START_LOCAL(kp_into_body)
	UNWIND_HINT_FUNC
	pushq	%r11
	UNWIND_HINT_FUNC
	RESTORE_INTERRUPTS %eax
	RET
SYM_CODE_END(kp_into_body)

/* A function whose return address was swapped returns here. */
SYM_CODE_START_LOCAL(kp_swap_stub)
	/* An unwinder looks up the address before a return address. */
	KP_UNWIND_HINT_UNDEFINED
	nop
SYM_INNER_LABEL(kp_swap_return, SYM_L_GLOBAL)
	KP_UNWIND_HINT_UNDEFINED
	ANNOTATE_NOENDBR
	leaq	-8(%rsp), %r11
	POP_FRAME swap, GATE_SWAP_INNER, %r11, 1
	call	kp_leave
	int3
	POP_FRAME_RARE swap, %r11
SYM_CODE_END(kp_swap_stub)

SYM_CODE_START_LOCAL(kp_leave)
	UNWIND_HINT_FUNC
	movq	%rdi, (%rsp)
	RET
SYM_CODE_END(kp_leave)

/* With no return address left, the task cannot go on: make it oops here. */
SYM_CODE_START(kp_lost_return)
	KP_UNWIND_HINT_UNDEFINED
	ANNOTATE_NOENDBR
	ud2
SYM_INNER_LABEL(kp_trampoline_end, SYM_L_GLOBAL)
	ANNOTATE_NOENDBR
	int3
SYM_CODE_END(kp_lost_return)

#endif
