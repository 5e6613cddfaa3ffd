/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a hook finds a function's arguments and its result. An entry hands on a pointer
 * into the registers that were saved anyway, so a call that nobody asks about copies none.
 */
#ifndef KP_KCOMPAT_REGISTERS_H
#define KP_KCOMPAT_REGISTERS_H

#include <linux/types.h>

#define KP_ARGUMENTS 6

#if defined(CONFIG_X86_64)
#define KP_HAVE_ARGUMENTS		true
/* The trampoline pushes these seven in the order of struct pt_regs: r9 r8 ax cx dx si di. */
#define kp_regs_arguments(regs)		(&(regs)->r9)
#define kp_argument(saved, n)		((saved)[(n) < 4 ? 6 - (n) : 5 - (n)])
#elif defined(CONFIG_ARM64) && !defined(CONFIG_CPU_BIG_ENDIAN)
#define KP_HAVE_ARGUMENTS		true
#define kp_regs_arguments(saved)	((const unsigned long *)(saved)->regs)
#define kp_argument(saved, n)		((saved)[n])
#else
#define KP_HAVE_ARGUMENTS		false
#define kp_regs_arguments(regs)		NULL
#define kp_argument(saved, n)		0UL
#endif

#endif
