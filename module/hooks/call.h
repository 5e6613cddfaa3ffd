/* SPDX-License-Identifier: GPL-2.0 */
/* Entry and exit, for every back end. Safe in any context. */
#ifndef PM_HOOKS_CALL_H
#define PM_HOOKS_CALL_H

#include "gate.h"

enum pm_exit pm_call_enter(struct pm_call *call);
bool pm_call_exit(unsigned long slot, bool scope, unsigned long *ret);

/* Takes the short way out, if the gate says that the call is out of scope. */
static __always_inline bool pm_call_skip(unsigned long ip)
{
	if (likely(!raw_cpu_read(pm_gate.skip)) || *pm_under_slot(ip))
		return false;
	this_cpu_inc(pm_gate.skipped);
	return true;
}

void pm_call_nmi_handled(s64 ns);
void pm_call_pause(bool pause);

#endif
