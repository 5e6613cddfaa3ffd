/* SPDX-License-Identifier: GPL-2.0 */
/* As registers.h, for what ftrace and fprobes hand to their handlers. */
#ifndef KP_KCOMPAT_FTRACE_REGS_H
#define KP_KCOMPAT_FTRACE_REGS_H

#include <linux/ftrace.h>

#include "compat.h"
#include "registers.h"

/* The type became opaque in Linux 6.13, and in later versions of 6.12. */
#ifdef arch_ftrace_regs
#define kp_arch_fregs(fregs)		arch_ftrace_regs(fregs)
#else
#define kp_arch_fregs(fregs)		(fregs)
#endif

#ifdef CONFIG_ARM64
#define kp_fregs_arguments(fregs)	kp_regs_arguments(kp_arch_fregs(fregs))
/*
 * With CONFIG_DYNAMIC_FTRACE_WITH_CALL_OPS, the word before a function names the ftrace_ops that
 * it calls: its only tracer's, or the kernel's list of all. See ftrace_rec_set_ops().
 */
#define kp_ftrace_ops_at(ip)		(*(struct ftrace_ops **)ALIGN_DOWN((ip) - 12, 8))
#else
#define kp_fregs_arguments(fregs)	kp_regs_arguments(&kp_arch_fregs(fregs)->regs)
#endif

#ifdef KP_FPROBE_ON_FGRAPH
#define kp_fprobe_arguments(fregs)	kp_fregs_arguments(fregs)
#define kp_fprobe_result(fregs)		ftrace_regs_get_return_value(fregs)
#else
#define kp_fprobe_arguments(regs)	kp_regs_arguments(regs)
#define kp_fprobe_result(regs)		regs_return_value(regs)
#endif

#endif
