/* SPDX-License-Identifier: GPL-2.0 */
/* All that differs between the supported kernels, and what they must offer. */
#ifndef KP_KCOMPAT_COMPAT_H
#define KP_KCOMPAT_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "prof_metrics needs Linux 6.1 or later"
#endif

/* The unit tests build the core for UML, which has no tracing. */
#ifndef CONFIG_UML
#ifndef CONFIG_64BIT
#error "prof_metrics needs a kernel with CONFIG_64BIT"
#endif
#ifndef CONFIG_DYNAMIC_FTRACE
#error "prof_metrics needs a kernel with CONFIG_FUNCTION_TRACER and CONFIG_DYNAMIC_FTRACE"
#endif
#ifndef CONFIG_TRACEPOINTS
#error "prof_metrics needs a kernel with CONFIG_TRACEPOINTS"
#endif
#ifndef CONFIG_KALLSYMS
#error "prof_metrics needs a kernel with CONFIG_KALLSYMS"
#endif
#ifndef CONFIG_SYSFS
#error "prof_metrics needs a kernel with CONFIG_SYSFS"
#endif
#if !defined(CONFIG_PROC_FS) || !defined(CONFIG_NET)
#error "prof_metrics needs a kernel with CONFIG_PROC_FS and CONFIG_NET, for /proc/net"
#endif
#endif

#if defined(CONFIG_X86_64) && defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#define KP_HAVE_FAST_BACKEND
#endif
#if defined(CONFIG_ARM64) && defined(CONFIG_DYNAMIC_FTRACE_WITH_CALL_OPS)
#define KP_HAVE_FAST_BACKEND
#endif

/* The unwinder follows %rbp, and so takes any return address that it finds on trust. */
#ifdef CONFIG_UNWINDER_FRAME_POINTER
#define KP_FRAME_POINTERS 1
#else
#define KP_FRAME_POINTERS 0
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define kp_fregs_stack_pointer(fregs)	((fregs)->regs.sp)
#define kp_ownership_kobject		struct kobject
#else
#define kp_fregs_stack_pointer(fregs)	ftrace_regs_get_stack_pointer(fregs)
#define kp_ownership_kobject		const struct kobject
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define KP_CALL_DEPTH_ACCOUNT
#else
#define KP_CALL_DEPTH_ACCOUNT		CALL_DEPTH_ACCOUNT
#endif

/* x86's current task and preempt count, for assembly. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0) && LINUX_VERSION_CODE < KERNEL_VERSION(6, 15, 0)
#define KP_HAVE_PCPU_HOT
#define KP_ASM_CURRENT			PER_CPU_VAR(pcpu_hot + KP_HOT_CURRENT)
#define KP_ASM_PREEMPT_COUNT		PER_CPU_VAR(pcpu_hot + KP_HOT_PREEMPT_COUNT)
#else
#define KP_ASM_CURRENT			PER_CPU_VAR(current_task)
#define KP_ASM_PREEMPT_COUNT		PER_CPU_VAR(__preempt_count)
#endif

/* UNWIND_HINT_EMPTY would mark a proper end of the stack, which a live patch trusts. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
#define KP_UNWIND_HINT_UNDEFINED	UNWIND_HINT UNWIND_HINT_TYPE_CALL
#else
#define KP_UNWIND_HINT_UNDEFINED	UNWIND_HINT_UNDEFINED
#endif

/* Words in use on a task's function_graph stack. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
#define kp_ret_stack_words(task) \
	(((task)->curr_ret_stack + 1) * (int)(sizeof(struct ftrace_ret_stack) / sizeof(long)))
#else
#define kp_ret_stack_words(task)	((task)->curr_ret_stack)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 16, 0)
#define kp_bin_attribute		struct bin_attribute
#else
#define kp_bin_attribute		const struct bin_attribute
#endif

/* The collectors: tracepoints and hooked functions whose arguments changed. */

#define KP_HAVE_SOCK_LENGTH (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 3, 0))

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
/* The socket became const later on; the tracepoint itself tells. */
#define KP_KFREE_SKB_CONST_SOCK							\
	__same_type(&check_trace_callback_type_kfree_skb,			\
		    void (*)(void (*)(void *, struct sk_buff *, void *,		\
				      enum skb_drop_reason, const struct sock *)))
#define KP_KFREE_SKB_LAST_ARGS(reason)						\
	reason, typeof(__builtin_choose_expr(KP_KFREE_SKB_CONST_SOCK, (const struct sock *)NULL, \
					     (struct sock *)NULL)) receiver
#else
#define KP_KFREE_SKB_LAST_ARGS(reason) reason
#endif

/* Older kernels trace only the retransmissions that succeed. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 17, 0)
#define KP_RETRANSMIT_LAST_ARGS(skb) skb, int error
#define KP_RETRANSMIT_FAILED error
#else
#define KP_RETRANSMIT_LAST_ARGS(skb) skb
#define KP_RETRANSMIT_FAILED false
#endif

#ifndef __ASSEMBLY__
/* The object, from the two arguments of kvfree_call_rcu(). */
static inline void *kp_kvfree_rcu_object(unsigned long head, unsigned long second)
{
	if (LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0) && head)
		return (void *)(head - second);
	return (void *)second;
}
#endif

/* The flag with which an ftrace_ops sees a function's arguments. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0) && defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#define KP_FTRACE_ARGUMENTS 0
#define kp_ftrace_argument(regs, n) ftrace_regs_get_argument(regs, n)
#else
#define KP_FTRACE_ARGUMENTS FTRACE_OPS_FL_SAVE_REGS
#define kp_ftrace_argument(regs, n) regs_get_kernel_argument(ftrace_get_regs(regs), n)
#endif

/* The portable back ends. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 5, 0) && defined(CONFIG_FPROBE)
#define KP_HAVE_FPROBE_BACKEND
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 14, 0)
#define KP_FPROBE_ON_FGRAPH
/* Until "fgraph: Do not mark index 0 in every shadow stack frame". */
#if LINUX_VERSION_CODE < KERNEL_VERSION(7, 3, 8)
#define KP_FPROBE_CAN_WARN
#endif
#define kp_fprobe_regs			struct ftrace_regs
#define kp_fprobe_stack_pointer(regs)	ftrace_regs_get_stack_pointer(regs)
#else
#define kp_fprobe_regs			struct pt_regs
#define kp_fprobe_stack_pointer(regs)	kernel_stack_pointer(regs)
#endif

/* The return address, in a kprobe at a function's entry. */
#if defined(CONFIG_X86)
#define kp_regs_caller(regs)		(*(unsigned long *)kernel_stack_pointer(regs))
#elif defined(CONFIG_ARM64)
#define kp_regs_caller(regs)		procedure_link_pointer(regs)
#else
#define kp_regs_caller(regs)		((void)(regs), 0UL)
#endif

#endif
