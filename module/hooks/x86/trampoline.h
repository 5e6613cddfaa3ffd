/* SPDX-License-Identifier: GPL-2.0 */
/* What trampoline.S and the C beside it call in each other. */
#ifndef PM_HOOKS_X86_TRAMPOLINE_H
#define PM_HOOKS_X86_TRAMPOLINE_H

/* &enum pm_exit, for assembly. */
#define PM_ASM_EXIT_CALL	1

#ifndef __ASSEMBLY__

#include <linux/linkage.h>

struct pm_task;

/* Addresses only: none of these can be called from C. */
extern const char pm_trampoline[], pm_call_return[], pm_swap_return[], pm_trampoline_end[];

asmlinkage unsigned int pm_x86_enter(unsigned long ip, unsigned long *slot);
asmlinkage void pm_x86_exit_call(unsigned long slot);
asmlinkage unsigned long pm_x86_exit_swap(unsigned long slot);
asmlinkage void pm_x86_lost_return(void);

void pm_x86_restore(struct pm_task *task);

#endif
#endif
