/* SPDX-License-Identifier: GPL-2.0 */
/*
 * function_graph, kretprobes and fprobes swap return addresses too. If one did so after
 * this module, our address is no longer in the slot but in that tracer's record of it,
 * which hangs off the task_struct. A record is trusted only if it names the slot.
 */
#ifndef KP_KCOMPAT_RETURN_CHAIN_H
#define KP_KCOMPAT_RETURN_CHAIN_H

struct task_struct;

/* Only while all CPUs are frozen. */
unsigned long *kp_return_holder(const struct task_struct *task, unsigned long *slot,
				unsigned long stub);

#endif
