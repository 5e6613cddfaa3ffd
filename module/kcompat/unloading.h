/* SPDX-License-Identifier: GPL-2.0 */
/* A module's exit function has no ftrace site, so only the system call shows that it may run. */
#ifndef KP_KCOMPAT_UNLOADING_H
#define KP_KCOMPAT_UNLOADING_H

#include <linux/module.h>

#if defined(CONFIG_MODULE_UNLOAD) && !defined(CONFIG_UML)
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>
#include <asm/unistd.h>

/* The number of delete_module() for 32-bit programs, on both x86 and Arm. */
#define KP_COMPAT_DELETE_MODULE 129

#define kp_module_exit(mod) ((unsigned long)(mod)->exit)
#define kp_module_is_going(mod) (READ_ONCE((mod)->state) == MODULE_STATE_GOING)

/* False only if the current task is surely not in delete_module(). */
static __always_inline bool kp_may_be_unloading(void)
{
	long number = syscall_get_nr(current, task_pt_regs(current));

	return (number == __NR_delete_module || number == KP_COMPAT_DELETE_MODULE) && in_task();
}
#else
#define kp_module_exit(mod) 0UL
#define kp_module_is_going(mod) false
#define kp_may_be_unloading() false
#endif

#endif
