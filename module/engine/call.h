/* SPDX-License-Identifier: GPL-2.0 */
/* Entry and exit, for every back end. Safe in any context. */
#ifndef KP_ENGINE_CALL_H
#define KP_ENGINE_CALL_H

#include "gate.h"

enum kp_exit kp_call_enter(struct kp_call *call);
bool kp_call_exit(unsigned long slot, bool scope, unsigned long *ret);

/* Takes the short way out, if the gate says that the call is out of scope. */
static __always_inline bool kp_call_skip(unsigned long ip)
{
	if (likely(!raw_cpu_read(kp_gate.skip)) || *kp_under_slot(ip))
		return false;
	this_cpu_inc(kp_gate.skipped);
	return true;
}

void kp_call_nmi_handled(s64 ns);
void kp_call_pause(bool pause);

#endif
