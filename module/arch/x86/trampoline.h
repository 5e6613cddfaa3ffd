/* SPDX-License-Identifier: GPL-2.0 */
/* What trampoline.S and the C beside it use of each other. */
#ifndef KP_ARCH_X86_TRAMPOLINE_H
#define KP_ARCH_X86_TRAMPOLINE_H

#include <linux/linkage.h>

#include "arch/hooks.h"

/* Addresses only: none of these can be called from C. */
extern const char kp_trampoline[], kp_call_return[], kp_swap_return[], kp_lost_return[],
		  kp_trampoline_end[];

asmlinkage unsigned int kp_x86_enter(unsigned long ip, unsigned long *slot, const unsigned long *args);
asmlinkage unsigned long kp_x86_exit(unsigned long slot, unsigned long result);

#endif
