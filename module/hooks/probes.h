/* SPDX-License-Identifier: GPL-2.0 */
/* The back ends, and what the two portable ones share. */
#ifndef PM_HOOKS_PROBES_H
#define PM_HOOKS_PROBES_H

#include <linux/version.h>

#include "backend.h"

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 5, 0) && defined(CONFIG_FPROBE)
#define PM_HAVE_FPROBE_BACKEND
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 14, 0)
#define PM_FPROBE_ON_FGRAPH
#define pm_fprobe_regs			struct ftrace_regs
#define pm_fprobe_stack_pointer(regs)	ftrace_regs_get_stack_pointer(regs)
#else
#define pm_fprobe_regs			struct pt_regs
#define pm_fprobe_stack_pointer(regs)	kernel_stack_pointer(regs)
#endif

/* The return address, in a kprobe at a function's entry. */
#if defined(CONFIG_X86)
#define pm_regs_caller(regs)		(*(unsigned long *)kernel_stack_pointer(regs))
#elif defined(CONFIG_ARM64)
#define pm_regs_caller(regs)		procedure_link_pointer(regs)
#else
#define pm_regs_caller(regs)		((void)(regs), 0UL)
#endif

extern const struct pm_backend pm_ftrace_backend;
extern const struct pm_backend pm_fprobe_backend;
extern const struct pm_backend pm_kretprobe_backend;

/* While pinned, the kernel refuses kernel.ftrace_enabled=0. Neither nests. */
int pm_probes_pin_ftrace(struct pm_error *err);
void pm_probes_unpin_ftrace(void);

/* What the kernel allocates for a pool of @count open calls, each of @size. */
size_t pm_probes_pool_bytes(size_t count, size_t size);

#endif
