/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that differs between the supported kernels, and what they must offer.
 *
 * Vendors backport features without changing the version number, so this asks the kernel's
 * headers. Where the compiler cannot do that, Kbuild does, and defines a KP_KERNEL_HAS_* macro.
 */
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

/* For a parameter that became const: the type that makes @function have the type @with_const. */
#define kp_const_if(function, with_const, type) \
	typeof(*__builtin_choose_expr(__same_type(function, with_const), (const type *)NULL, (type *)NULL))

#define kp_ownership_kobject								\
	kp_const_if(((const struct kobj_type *)NULL)->get_ownership,			\
		    void (*)(const struct kobject *, kuid_t *, kgid_t *), struct kobject)

#define kp_bin_attribute								\
	kp_const_if(((struct bin_attribute *)NULL)->read,				\
		    ssize_t (*)(struct file *, struct kobject *, const struct bin_attribute *, \
				char *, loff_t, size_t), struct bin_attribute)

/* The option gained its prefix in Linux 6.9. */
#if defined(CONFIG_CALL_DEPTH_TRACKING) || defined(CONFIG_MITIGATION_CALL_DEPTH_TRACKING)
#define KP_CALL_DEPTH_ACCOUNT		CALL_DEPTH_ACCOUNT
#else
#define KP_CALL_DEPTH_ACCOUNT
#endif

/* x86's current task and preempt count, for assembly. */
#ifdef KP_KERNEL_HAS_PCPU_HOT
#define KP_HAVE_PCPU_HOT
#define KP_ASM_CURRENT			PER_CPU_VAR(pcpu_hot + KP_HOT_CURRENT)
#define KP_ASM_PREEMPT_COUNT		PER_CPU_VAR(pcpu_hot + KP_HOT_PREEMPT_COUNT)
#else
#define KP_ASM_CURRENT			PER_CPU_VAR(current_task)
#define KP_ASM_PREEMPT_COUNT		PER_CPU_VAR(__preempt_count)
#endif

/* UNWIND_HINT_EMPTY would mark a proper end of the stack, which a live patch trusts. */
#ifdef KP_KERNEL_HAS_HINT_UNDEFINED
#define KP_UNWIND_HINT_UNDEFINED	UNWIND_HINT_UNDEFINED
#else
#define KP_UNWIND_HINT_UNDEFINED	UNWIND_HINT UNWIND_HINT_TYPE_CALL
#endif

/* Words in use on a task's function_graph stack, which was an array of records before Linux 6.11. */
#define kp_ret_stack_words(task)							\
	(__same_type(*(task)->ret_stack, unsigned long) ? (task)->curr_ret_stack :	\
	 ((task)->curr_ret_stack + 1) * (int)(sizeof(struct ftrace_ret_stack) / sizeof(long)))

/* The collectors: tracepoints and hooked functions whose arguments changed. */

#define KP_HAVE_SOCK_LENGTH __is_defined(KP_KERNEL_HAS_SOCK_LENGTH)

#ifdef KP_KERNEL_HAS_DROP_RECEIVER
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
#ifdef KP_KERNEL_HAS_RETRANSMIT_ERROR
#define KP_RETRANSMIT_LAST_ARGS(skb) skb, int error
#define KP_RETRANSMIT_FAILED error
#else
#define KP_RETRANSMIT_LAST_ARGS(skb) skb
#define KP_RETRANSMIT_FAILED false
#endif

/* The object, from the two arguments of kvfree_call_rcu(). The second used to be an offset. */
#define kp_kvfree_rcu_object(head, second)						\
	((void *)(__same_type(&kvfree_call_rcu, void (*)(struct rcu_head *, rcu_callback_t)) && (head) ? \
		  (head) - (second) : (second)))

/* The flag with which an ftrace_ops sees a function's arguments. */
#if defined(KP_KERNEL_HAS_FTRACE_ARGUMENTS) && defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#define KP_FTRACE_ARGUMENTS 0
#define kp_ftrace_argument(regs, n) ftrace_regs_get_argument(regs, n)
#else
#define KP_FTRACE_ARGUMENTS FTRACE_OPS_FL_SAVE_REGS
#define kp_ftrace_argument(regs, n) regs_get_kernel_argument(ftrace_get_regs(regs), n)
#endif

/* The portable back ends. */
#if defined(KP_KERNEL_HAS_FPROBE_CALLER) && defined(CONFIG_FPROBE)
#define KP_HAVE_FPROBE_BACKEND
#endif

#ifdef KP_KERNEL_HAS_FPROBE_ON_FGRAPH
#define KP_FPROBE_ON_FGRAPH
/* From Linux 6.14 to 6.18, a call finds its fprobe in a table of only 256 chains. */
#ifndef KP_KERNEL_HAS_FPROBE_RHASH
#define KP_FPROBE_HAS_FEW_CHAINS
#endif
/* Until "fgraph: Do not mark index 0 in every shadow stack frame", which no header shows. */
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
