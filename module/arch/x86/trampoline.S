/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooked functions call kp_trampoline from their ftrace ip.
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
#include "offsets.h"

#ifdef KP_HAVE_FAST_BACKEND

/* Before an operand with an index, which PER_CPU_VAR() cannot take since Linux 6.9. */
#if defined(CONFIG_SMP) || defined(CONFIG_UML)
#define KP_ASM_THIS_CPU	%gs:
#else
#define KP_ASM_THIS_CPU
#endif
#define GATE(member)	PER_CPU_VAR(kp_gate + GATE_##member)
/* A member of the dial at index %rax in the table at %r10. */
#define DIAL(member)	KP_ASM_THIS_CPU DIAL_##member(%r10, %rax, 8)
/* Added to a &union kp_pass: one more call, and one more frame's room. */
#define ONE_PASS	0x10001
/* A member of the frame above the one at %r10. */
#define NEW(member)	FRAME_BYTES + FRAME_##member(%r10)
/* What LINK_FRAME puts between the function's body and its return slot. */
#if KP_FRAME_POINTERS
#define LINK_BYTES	8
#else
#define LINK_BYTES	0
#endif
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

/*
 * Finds the function whose body is at \body(%rsp) in the table of ips, and leaves the profiles
 * that want it in %eax. LOOK_UP_IP_RARE says where to go if it is not there.
 * Clobbers %r10 and %r11.
 */
.macro LOOK_UP_IP name:req body:req
	movl	\body(%rsp), %r11d
	imull	$ASM_GOLDEN_RATIO, %r11d, %eax
	shrl	$(32 - ASM_IPS_BITS - 3), %eax
	movq	kp_ips(%rip), %r10
.L\name\()_probe:
	andl	IPS_MASK(%r10), %eax
	cmpl	IPS_TAG(%r10, %rax), %r11d
	jne	.L\name\()_other_ip
	movzwl	IPS_PROFILES(%r10, %rax), %eax
.endm

.macro LOOK_UP_IP_RARE name:req unknown:req
.L\name\()_other_ip:
	cmpl	$0, IPS_TAG(%r10, %rax)
	je	\unknown
	addl	$8, %eax
	jmp	.L\name\()_probe
.endm

/* After LOOK_UP_IP. One instruction counts, so this is safe with preemption on. */
.macro COUNT_TURNED_AWAY
	movzbl	%al, %eax
	movq	kp_turned_away(%rip), %r10
	incq	KP_ASM_THIS_CPU (%r10, %rax, 8)
.endm

/*
 * Pushes the frame of the tally at %rax on the one at %r10, unless that would be a new
 * depth or a new use of the kernel stack for its profile. Leaves the task in %r11.
 */
.macro PUSH_FRAME kind:req
	movq	%rax, NEW(TALLY)
	movzbl	TALLY_INDEX(%rax), %edx
	movq	GATE(TASK), %r11
	leaq	RETURN_SLOT, %rax
	subq	TASK_STACK(%r11), %rax
	cmpq	TASK_HEADROOM(%r11, %rdx, 8), %rax
	jb	.Lunusual
	decw	TASK_PASSES(%r11, %rdx, 8)
	js	.Lno_room
	movq	NEW(TALLY), %rax
	incq	TALLY_ENTERED(%rax)
	movq	TALLY_NODE(%rax), %rax
	movq	%rax, NEW(NODE)
	movq	$0, NEW(CHILDREN)
	READ_CLOCK
	movq	%rax, NEW(ENTERED)
	movq	PER_CPU_VAR(kp_gate + \kind), %rdx
	addq	%rdx, TASK_OVERHEAD(%r11)
	subq	TASK_OVERHEAD(%r11), %rax
	movq	%rax, NEW(START)
	addq	$FRAME_BYTES, TASK_TOP(%r11)
.endm

.macro COPY_UP member:req
	movq	\member(%r10), %rax
	movq	%rax, FRAME_BYTES + \member(%r10)
.endm

/* After PUSH_FRAME: pushes the frames of the call's other profiles, which have room. */
.macro PUSH_TWINS
.Ltwin\@:
	addq	$FRAME_BYTES, %r10
	movq	FRAME_TALLY(%r10), %rax
	movq	TALLY_TWIN(%rax), %rax
	testq	%rax, %rax
	jz	.Lno_more\@
	movq	%rax, NEW(TALLY)
	incq	TALLY_ENTERED(%rax)
	movzbl	TALLY_INDEX(%rax), %edx
	decw	TASK_PASSES(%r11, %rdx, 8)
	movq	TALLY_NODE(%rax), %rax
	movq	%rax, NEW(NODE)
	COPY_UP	FRAME_SLOT
	COPY_UP	FRAME_RET
	COPY_UP	FRAME_START
	COPY_UP	FRAME_ENTERED
	COPY_UP	FRAME_CONTEXT
	movb	$ASM_FRAME_TWIN, NEW(FLAGS)
	movq	$0, NEW(CHILDREN)
	movq	GATE(TWIN_INNER), %rax
	addq	%rax, TASK_OVERHEAD(%r11)
	addq	$FRAME_BYTES, TASK_TOP(%r11)
	jmp	.Ltwin\@
.Lno_more\@:
.endm

/* Opens the gate again, and leaves the caller's flags in %rax. */
.macro END_ENTRY
	decq	GATE(OPEN)
	popq	%rdx
	popq	%rax
.endm

/* Lowers or raises one of the sums of the tally at %r11. That is rare, and done out of line. */
.macro EXTREME name:req jump:req value:req member:req
	cmpq	\member(%r11), \value
	\jump	.L\name\()_new\member
.L\name\()_done\member:
.endm

.macro NEW_EXTREME name:req value:req member:req
.L\name\()_new\member:
	movq	\value, \member(%r11)
	jmp	.L\name\()_done\member
.endm

/*
 * Pops the frame at %rdi of the task at %rsi, and adds its call to the tally at %r11, of
 * the profile in %rcx. Its CPU time is in %rdx and its span in %rax. Keeps %rdi and %rsi.
 */
.macro ACCOUNT name:req swap:req
	addq	$ONE_PASS, TASK_PASSES(%rsi, %rcx, 8)
	.if \swap
	incq	TASK_SWAPS(%rsi, %rcx, 8)
	.endif
	subq	$FRAME_BYTES, TASK_TOP(%rsi)
	movswq	TALLY_CREDIT(%r11), %rcx
	addq	%rdx, (%rdi, %rcx, 8)

	incq	STAT_CALLS(%r11)
	addq	%rdx, STAT_TOTAL(%r11)
	addq	%rax, STAT_SPAN(%r11)
	movq	%rdx, %rax
	subq	FRAME_CHILDREN(%rdi), %rax		/* self */
	addq	%rax, STAT_SELF(%r11)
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
	movq	TALLY_BINS(%r11), %r11
	incq	(%r11, %rdx, 8)
.endm

.macro ACCOUNT_RARE name:req
	NEW_EXTREME \name, %rdx, STAT_MIN_FAST
	NEW_EXTREME \name, %rdx, STAT_MAX_TOTAL
	NEW_EXTREME \name, %rax, STAT_MIN_SELF
	NEW_EXTREME \name, %rax, STAT_MAX_SELF
.endm

/* With the time in %rax: takes out the exit's cost, and leaves what ACCOUNT needs. */
.macro TIME_CALL kind:req
	movq	PER_CPU_VAR(kp_gate + \kind), %rcx
	addq	%rcx, TASK_OVERHEAD(%rsi)
	movq	%rax, %rdx
	subq	TASK_OVERHEAD(%rsi), %rdx
	subq	FRAME_START(%rdi), %rdx
	subq	FRAME_ENTERED(%rdi), %rax
.endm

.macro FIND_TALLY
	movq	FRAME_TALLY(%rdi), %r11
	movzbl	TALLY_INDEX(%r11), %ecx
.endm

/*
 * A whole exit, for the return slot that is \offset bytes from %rsp. Leaves the return
 * address in %rdi if \swap. Keeps the result in %r8 and %r9, and the flags in %r10.
 */
.macro POP_FRAME name:req kind:req offset:req swap:req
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
	.if \offset
	leaq	\offset(%rsp), %r11
	cmpq	FRAME_SLOT(%rdi), %r11
	.else
	cmpq	FRAME_SLOT(%rdi), %rsp
	.endif
	jne	.L\name\()_unusual
	cmpw	$0, FRAME_FLAGS(%rdi)
	jne	.L\name\()_flagged
.L\name\()_unflagged:
	TIME_CALL \kind
	FIND_TALLY
	cmpq	KP_ASM_THIS_CPU kp_gate + GATE_FAST_LIMITS(, %rcx, 8), %rdx
	jge	.L\name\()_check
.L\name\()_account:
	ACCOUNT	\name, \swap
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
.macro POP_FRAME_RARE name:req kind:req offset:req swap:req
	ACCOUNT_RARE \name
	/* All frames of a call have the same times. Only the last is ever flagged alone. */
.L\name\()_flagged:
	cmpw	$ASM_FRAME_TWIN, FRAME_FLAGS(%rdi)
	jne	.L\name\()_no_twin
	TIME_CALL \kind
	cmpq	GATE(LEAST_LIMIT), %rdx
	jge	.L\name\()_check_twins
.L\name\()_twin:
	pushq	%rax
	pushq	%rdx
	FIND_TALLY
	ACCOUNT	\name\()_twin, \swap
	popq	%rdx
	popq	%rax
	movq	GATE(TWIN_OUTER), %rcx
	addq	%rcx, TASK_OVERHEAD(%rsi)
	subq	$FRAME_BYTES, %rdi
	testb	$ASM_FRAME_TWIN, FRAME_FLAGS(%rdi)
	jnz	.L\name\()_twin
	FIND_TALLY
	jmp	.L\name\()_account
	ACCOUNT_RARE \name\()_twin

	/* A call inside a traced one writes an entry of its task's log, if that has room. */
.L\name\()_no_twin:
	cmpw	$ASM_FRAME_LOGGED, FRAME_FLAGS(%rdi)
	jne	.L\name\()_split
	TIME_CALL \kind
	FIND_TALLY
	cmpq	KP_ASM_THIS_CPU kp_gate + GATE_LOGGED_LIMITS(, %rcx, 8), %rdx
	jge	.L\name\()_check_logged
.L\name\()_log:
	movq	TASK_LOGS(%rsi, %rcx, 8), %rcx
	movq	LOG_NEXT(%rcx), %r11
	cmpq	LOG_END(%rcx), %r11
	jae	.L\name\()_too_long
	addq	$ENTRY_BYTES, LOG_NEXT(%rcx)
	movq	FRAME_NODE(%rdi), %rcx
	movq	%rcx, ENTRY_NODE(%r11)
	movq	FRAME_START(%rdi), %rcx
	movq	%rcx, ENTRY_START(%r11)
	movq	%rdx, ENTRY_TOTAL(%r11)
	movq	%r8, ENTRY_RESULT(%r11)
	movq	GATE(LOGGED), %rcx
	addq	%rcx, TASK_OVERHEAD(%rsi)
	FIND_TALLY
	jmp	.L\name\()_account
.L\name\()_check_logged:
	cmpq	GATE(LONGEST), %rdx
	jge	.L\name\()_too_long
	cmpl	$-ASM_MAX_ERRNO, %r8d
	jb	.L\name\()_log
	jmp	.L\name\()_too_long

	/* It may be flagged only because it is split by its result. */
.L\name\()_split:
	cmpw	$ASM_FRAME_SLOW, FRAME_FLAGS(%rdi)
	jne	.L\name\()_unusual
	movq	FRAME_TALLY(%rdi), %r11
	testq	%r11, %r11
	jz	.L\name\()_unusual
	testb	$ASM_TALLY_SPLIT, TALLY_EXIT(%r11)
	jz	.L\name\()_unusual
	pushq	%rdi
	pushq	%rsi
	pushq	%r8
	pushq	%r9
	pushq	%r10
	pushq	%rax
	movq	%r8, %rsi
	movq	%rsp, %rdx
	call	kp_split_end
	testb	%al, %al
	popq	%rax
	popq	%r10
	popq	%r9
	popq	%r8
	popq	%rsi
	popq	%rdi
	jnz	.L\name\()_unflagged
	jmp	.L\name\()_unusual

	/* Either the call is too long, or its profile counts errors: see &kp_gate_copy.fast_limits. */
.L\name\()_check:
	cmpq	KP_ASM_THIS_CPU kp_gate + GATE_TRUE_LIMITS(, %rcx, 8), %rdx
	jge	.L\name\()_too_long
	cmpl	$-ASM_MAX_ERRNO, %r8d		/* kp_may_be_error() */
	jae	.L\name\()_may_be_error
.L\name\()_no_error:
	movq	GATE(CHECKED), %r11
	addq	%r11, TASK_OVERHEAD(%rsi)
	movq	FRAME_TALLY(%rdi), %r11
	jmp	.L\name\()_account
.L\name\()_may_be_error:
	movq	FRAME_NODE(%rdi), %r11
	movq	NODE_FUNC(%r11), %r11
	cmpb	$ASM_RESULT_VOID, FUNC_RESULT(%r11)
	jae	.L\name\()_no_error
	jmp	.L\name\()_too_long
.L\name\()_check_twins:
	cmpq	GATE(TRUE_LEAST_LIMIT), %rdx
	jge	.L\name\()_too_long
	cmpl	$-ASM_MAX_ERRNO, %r8d
	jb	.L\name\()_twin

.L\name\()_too_long:
	movq	PER_CPU_VAR(kp_gate + \kind), %rcx
	subq	%rcx, TASK_OVERHEAD(%rsi)
.L\name\()_unusual:
	decq	GATE(OPEN)
.L\name\()_closed:
	RESTORE_INTERRUPTS %r10d
	leaq	\offset(%rsp), %rdi
	pushq	%r8
	pushq	%r9
	movq	%r8, %rsi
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
	cmpb	$ASM_SKIP_ALL, GATE(SKIP)
	jb	.Ltime
	/* KP_SKIP_COUNT is the sign. Counting comes first, as it is too short to hide a jump. */
	jge	.Lturn_away

	/* Counts the call on its function's dial, with preemption on: see profile/dials.h. */
	movl	(%rsp), %r11d
	imull	$ASM_GOLDEN_RATIO, %r11d, %eax
	shrl	$(32 - ASM_DIAL_BITS), %eax
	movq	GATE(FIRST_DIALS), %r10
	cmpl	DIAL(TAG), %r11d
	jne	.Lother_dial
.Lturn_dial:
	decl	DIAL(LEFT)
	js	.Lrun_down
	incq	GATE(COUNTED)
	RET

.Ltime:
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
	jne	.Lmissed
	movq	%rax, NEW(CONTEXT)
	leaq	RETURN_SLOT, %rax
	cmpq	FRAME_SLOT(%r10), %rax
	jae	.Lmissed
	movq	%rax, NEW(SLOT)
	movq	RETURN_SLOT, %rax
	movq	%rax, NEW(RET)

	movq	FRAME_TALLY(%r10), %rdx
	movq	BODY, %r11
	leal	(%r11, %rdx, 8), %eax
	imull	$ASM_GOLDEN_RATIO, %eax, %eax
	shrl	$(32 - ASM_SHARD_BITS - 3), %eax
	andl	GATE(CHAIN_MASK), %eax
	addq	GATE(CHAINS), %rax
	movq	(%rax), %rax
.Lcompare:
	cmpq	TALLY_IP(%rax), %r11
	jne	.Lnext
	cmpq	TALLY_PARENT(%rax), %rdx
	jne	.Lnext
	cmpb	$ASM_EXIT_CALL, TALLY_EXIT(%rax)
	jne	.Lother_exit
.Lpush_call:
	PUSH_FRAME GATE_CALL_OUTER
.Lpushed_call:
	END_ENTRY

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
	POP_FRAME call, GATE_CALL_INNER, LINK_BYTES, 0
#if KP_FRAME_POINTERS
	popq	%rbp
#endif
	RET
	POP_FRAME_RARE call, GATE_CALL_INNER, LINK_BYTES, 0

.Lother_exit:
	cmpb	$ASM_EXIT_SWAP, TALLY_EXIT(%rax)
	jne	.Lmarked
.Lpush_swap:
	PUSH_FRAME GATE_SWAP_OUTER
.Lpushed_swap:
	END_ENTRY
	RESTORE_INTERRUPTS %eax
	UNLINK_FRAME
	movq	$kp_swap_return, 8(%rsp)
	RET

	/* The flags are still those of comparing the exit with KP_EXIT_SWAP. KP_TALLY_TWINS is its sign. */
	.if	ASM_TALLY_TWINS != 0x80
	.error	"KP_TALLY_TWINS must be the sign bit of an exit"
	.endif
.Lmarked:
	jg	.Llogged
	jb	.Lunusual
	/* A call gets all its frames here or none, so check the twins as PUSH_FRAME would. */
	movq	%rax, NEW(TALLY)
	movq	GATE(TASK), %r11
	leaq	RETURN_SLOT, %r10
	subq	TASK_STACK(%r11), %r10
	movq	TALLY_TWIN(%rax), %rax
.Lcheck_twin:
	movzbl	TALLY_INDEX(%rax), %edx
	cmpq	TASK_HEADROOM(%r11, %rdx, 8), %r10
	jb	.Lunusual
	cmpw	$0, TASK_PASSES(%r11, %rdx, 8)
	je	.Lunusual
	movq	TALLY_TWIN(%rax), %rax
	testq	%rax, %rax
	jnz	.Lcheck_twin
	movq	TASK_TOP(%r11), %r10
	movq	NEW(TALLY), %rax
	cmpb	$(ASM_TALLY_TWINS | ASM_EXIT_CALL), TALLY_EXIT(%rax)
	jne	.Lswap_twins
	PUSH_FRAME GATE_CALL_OUTER
	PUSH_TWINS
	jmp	.Lpushed_call
.Lswap_twins:
	PUSH_FRAME GATE_SWAP_OUTER
	PUSH_TWINS
	jmp	.Lpushed_swap

.Llogged:
	movw	$ASM_FRAME_LOGGED, NEW(FLAGS)
	cmpb	$(ASM_TALLY_LOGGED | ASM_EXIT_CALL), TALLY_EXIT(%rax)
	je	.Lpush_call
	cmpb	$(ASM_TALLY_LOGGED | ASM_EXIT_SWAP), TALLY_EXIT(%rax)
	je	.Lpush_swap
	movw	$0, NEW(FLAGS)

	/* A split call. The arguments are saved as at .Lask. Its %rdx is on the stack already. */
	testb	$ASM_TALLY_SPLIT, TALLY_EXIT(%rax)
	jz	.Lunusual
	pushq	%rdi
	pushq	%rsi
	movq	16(%rsp), %rdx
	pushq	%rdx
	pushq	%rcx
	pushq	%r10
	pushq	%r8
	pushq	%r9
	movq	%rax, %rdi
	movq	%rsp, %rsi
	call	kp_split_begin
	popq	%r9
	popq	%r8
	popq	%r10
	popq	%rcx
	popq	%rdx
	popq	%rsi
	popq	%rdi
	testq	%rax, %rax
	jz	.Lunusual
	movzbl	TALLY_EXIT(%rax), %edx
	andl	$~ASM_TALLY_SPLIT, %edx
	cmpl	$ASM_EXIT_CALL, %edx
	je	.Lpush_call
	jmp	.Lpush_swap

.Lnext:
	movq	TALLY_NEXT(%rax), %rax
	testq	%rax, %rax
	jnz	.Lcompare
	/* It may be a function that only profiles have which do not want it of this task. */
.Lmissed:
	LOOK_UP_IP missed, 16
	movq	GATE(TASK), %r11
	testw	%ax, TASK_WANT(%r11)
	jnz	.Lunusual
	COUNT_TURNED_AWAY
	movq	GATE(PASSED), %rax
	addq	%rax, TASK_OVERHEAD(%r11)
	END_ENTRY
	RESTORE_INTERRUPTS %eax
	UNLINK_FRAME
	RET
	LOOK_UP_IP_RARE missed, .Lunusual

.Lno_room:
	incw	TASK_PASSES(%r11, %rdx, 8)
.Lunusual:
	decq	GATE(OPEN)
.Lclosed:
	popq	%rdx
	popq	%rax
	RESTORE_INTERRUPTS %eax
.Lask:
	/* In the order that kp_argument() expects. %rax only takes up its place. */
	pushq	%rdi
	pushq	%rsi
	pushq	%rdx
	pushq	%rcx
	pushq	%rax
	pushq	%r8
	pushq	%r9
	movq	%rsp, %rdx
	movq	56(%rsp), %rdi
	subq	$ASM_IP_BIAS, %rdi
	leaq	64 + LINK_BYTES(%rsp), %rsi
	call	kp_x86_enter
	popq	%r9
	popq	%r8
	popq	%rcx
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

	/* On another CPU by now, this mends the wrong dial. Their sum is right all the same. */
.Lrun_down:
	incl	DIAL(LEFT)
	jmp	.Lwanted

.Lother_dial:
	.set	.Ltable, 1
	.rept	ASM_DIAL_TABLES - 1
	cmpl	$0, DIAL(TAG)
	je	.Lby_ip
	incq	GATE(FURTHER)
	movq	GATE(DIALS), %r10
	movq	DIALS_TABLES + 8 * .Ltable(%r10), %r10
	cmpl	DIAL(TAG), %r11d
	je	.Lturn_dial
	.set	.Ltable, .Ltable + 1
	.endr
	jmp	.Lby_ip

.Lturn_away:
	je	.Lskipped
.Lby_ip:
	LOOK_UP_IP skip, 0
	testw	%ax, GATE(WANT)
	jnz	.Lwanted
	COUNT_TURNED_AWAY
	incq	GATE(LOOKED_UP)
	RET
.Lskipped:
	incq	GATE(SKIPPED)
.Ldone:
	RET
	LOOK_UP_IP_RARE skip, .Lwanted
.Lwanted:
	LINK_FRAME
	jmp	.Lask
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
	POP_FRAME swap, GATE_SWAP_INNER, -8, 1
	call	kp_leave
	int3
	POP_FRAME_RARE swap, GATE_SWAP_INNER, -8, 1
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
