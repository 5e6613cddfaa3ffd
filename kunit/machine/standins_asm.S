/* SPDX-License-Identifier: GPL-2.0 */
/* The part of standins.h that lets trampoline.S run in user mode, as UML does. Only included. */
#include <linux/linkage.h>

/* These headers do not assemble for UML. Their include guards keep them out. */
#define _ASM_GENERIC_PERCPU_H_
#define _ASM_X86_NOSPEC_BRANCH_H_
#define _ASM_X86_UNWIND_HINTS_H
#define ANNOTATE_NOENDBR
#define CALL_DEPTH_ACCOUNT
#define UNWIND_HINT_FUNC
#undef KP_UNWIND_HINT_UNDEFINED
#define KP_UNWIND_HINT_UNDEFINED

#undef KP_ASM_CURRENT
#undef KP_ASM_PREEMPT_COUNT
#define KP_ASM_CURRENT		machine_task(%rip)
#define KP_ASM_PREEMPT_COUNT	machine_preempt_count(%rip)

/* The trampoline takes a positive %rsp for a physical stack. In user mode all are positive. */
.macro jns target:req
	js	\target
.endm

#ifdef MACHINE_NATIVE

#define PER_CPU_VAR(variable)	(variable)(%rip)

/* These two are privileged. */
.macro cli
	nop
.endm

.macro sti
	nop
.endm

#else

/* UML has no use for %gs, so rig_call.c can point it at the CPU's data, as x86 does. */
#define PER_CPU_VAR(variable)	%gs:(variable)(%rip)

.macro cli
	movq	$0, machine_flags(%rip)
.endm

.macro sti
	movq	$MACHINE_IRQS_ON, machine_flags(%rip)
.endm

.macro pushfq
	pushq	machine_flags(%rip)
.endm

.macro rdtsc
	call	puppet_rdtsc
.endm

#undef RET
#define RET	jmp puppet_ret

#endif
