/* SPDX-License-Identifier: GPL-2.0 */
/* What trampoline.S and the C beside it use of each other. */
#ifndef PM_HOOKS_X86_TRAMPOLINE_H
#define PM_HOOKS_X86_TRAMPOLINE_H

#include <linux/linkage.h>

struct pm_task;

/* Addresses only: none of these can be called from C. */
extern const char pm_trampoline[], pm_call_return[], pm_swap_return[], pm_lost_return[],
		  pm_trampoline_end[];

/* PM_CONTEXT_MASK, as its parts are not defined for assembly. */
extern const u32 pm_x86_context_mask;

asmlinkage unsigned int pm_x86_enter(unsigned long ip, unsigned long *slot);
asmlinkage unsigned long pm_x86_exit(unsigned long slot);

void pm_x86_restore(struct pm_task *task);

#endif
