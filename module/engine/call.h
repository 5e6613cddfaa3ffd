/* SPDX-License-Identifier: GPL-2.0 */
/* Entry and exit, for every back end. Safe in any context. */
#ifndef KP_ENGINE_CALL_H
#define KP_ENGINE_CALL_H

#include "gate.h"
#include "ips.h"

enum kp_exit kp_call_enter(struct kp_call *call);
bool kp_call_exit(unsigned long slot, bool region, unsigned long result, unsigned long *ret);
void kp_call_lose(unsigned long ip, const char *why);
bool kp_call_make_state(struct kp_event *event);

/*
 * For back ends that return from the function by themselves. @sp is the stack pointer at
 * the function's entry; pass the same value to kp_hook_exit() if, and only if,
 * kp_hook_enter() returned true. @caller is the function's real return address, and
 * @args is for kp_argument().
 */
bool kp_hook_enter(unsigned long ip, unsigned long sp, unsigned long caller,
		   const unsigned long *args);
void kp_hook_exit(unsigned long sp, unsigned long result);

/* Takes the short way out, if the gate says that nobody wants the call of a function. */
static __always_inline bool kp_call_skip(unsigned long ip)
{
	u8 skip = raw_cpu_read(kp_gate.skip);
	u16 profiles;

	if (likely(!skip))
		return false;
	if (skip == KP_SKIP_ALL) {
		this_cpu_inc(kp_gate.skipped);
		return true;
	}
	profiles = kp_ips_profiles(ip);
	if (profiles & raw_cpu_read(kp_gate.want) || profiles == U16_MAX)
		return false;
	this_cpu_inc(kp_turned_away->calls[(u8)profiles]);
	this_cpu_inc(kp_gate.looked_up);
	return true;
}

/*
 * Raised around a suspend, where a call may not return as it came. x86's trampoline need not
 * look: the TSC is out of use by then, which sends every call to kp_call_enter().
 */
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
#define kp_pause_count (&current->tracing_graph_pause)
#else
extern atomic_t kp_pauses;
#define kp_pause_count (&kp_pauses)
#endif

static __always_inline bool kp_call_is_paused(void)
{
	return atomic_read(kp_pause_count);
}

void kp_call_nmi_handled(s64 ns);
void kp_call_pause(bool pause);

#endif
