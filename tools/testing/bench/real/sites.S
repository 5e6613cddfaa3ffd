/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module's own trampoline, made to run in user mode, and functions that
 * call it. trampoline.inc is trampoline.S without its #include lines.
 */
#include <linux/linkage.h>

#include "engine/gate.h"
#include "arch/x86/layout.h"
#include "sites.h"

#define KP_HAVE_FAST_BACKEND
#define PER_CPU_VAR(variable)	(variable)(%rip)
#define KP_ASM_CURRENT		bench_current(%rip)
#define KP_ASM_PREEMPT_COUNT	bench_preempt_count(%rip)
#define X86_EFLAGS_IF		0x200
#define KP_CALL_DEPTH_ACCOUNT
#define KP_UNWIND_HINT_UNDEFINED
#define UNWIND_HINT_FUNC
#define ANNOTATE_NOENDBR

/* These two are privileged. */
.macro cli
	nop
.endm

.macro sti
	nop
.endm

/* Here it is the good stacks whose addresses are positive. */
.macro jns target:req
	js	\target
.endm

#include "trampoline.inc"

.macro FUNCTIONS site:vararg
	.rept INNERS
	\site
	RET
	.balign FUNCTION_BYTES
	.endr
	.rept OUTERS
	\site
	jmp	bench_outer_body
	.balign FUNCTION_BYTES
	.endr
.endm

	.balign FUNCTION_BYTES
SYM_CODE_START(bench_plain)
	FUNCTIONS .nops 5
SYM_CODE_END(bench_plain)

SYM_CODE_START(bench_hooked)
	FUNCTIONS call kp_trampoline
SYM_CODE_END(bench_hooked)
