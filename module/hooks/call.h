/* SPDX-License-Identifier: GPL-2.0 */
/* The slow path of entry and exit, for every back end. Safe in any context. */
#ifndef PM_HOOKS_CALL_H
#define PM_HOOKS_CALL_H

#include "gate.h"

/* @tsc is pm_clock_tsc() from when the fast path began, or 0 if none did. */
enum pm_exit pm_call_enter(struct pm_call *call, u64 tsc);
bool pm_call_exit(unsigned long slot, bool scope, u64 tsc, unsigned long *ret);

/* Takes the short way out, if the gate says that the call is out of scope. */
static __always_inline bool pm_call_skip(unsigned long ip)
{
	if (likely(!raw_cpu_read(pm_gate.skip)) || *pm_under_slot(ip))
		return false;
	this_cpu_inc(pm_gate.skipped);
	return true;
}

/* Set around suspend and the like, where a call may not return as it came. */
static __always_inline bool pm_call_paused(struct task_struct *task)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	return atomic_read(&task->tracing_graph_pause);
#else
	return false;
#endif
}

void pm_call_nmi_handled(s64 ns);

#endif
