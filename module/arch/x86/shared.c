// SPDX-License-Identifier: GPL-2.0
/* The two ways in on x86: the trampoline, and a callback for functions that are shared. */
#include <linux/ftrace.h>
#include <linux/module.h>

#include "arch/hooks.h"
#include "engine/call.h"
#include "engine/state.h"
#include "kcompat/compat.h"
#include "kcompat/ftrace_regs.h"
#include "trampoline.h"

#ifdef KP_HAVE_FAST_BACKEND

#define SHARED_REASON \
	"another tracer or a live patch had it, which with frame pointers needs the fprobe or kretprobe back end"

/* ftrace calls this in place of the trampoline where another tracer has the function too. */
static void enter_shared(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *unused,
			 struct ftrace_regs *fregs)
{
	unsigned long *slot = (unsigned long *)kp_arch_fregs(fregs)->regs.sp;
	struct kp_call call = {
		.ip = ip,
		.slot = (unsigned long)slot,
		.floor = (unsigned long)slot,
		.exit = KP_EXIT_SHARED,
		.args = kp_fregs_arguments(fregs),
	};

	/* See kp_trampoline about the stack. */
	if ((long)slot >= 0 || kp_call_skip(ip))
		return;
	/*
	 * A shared call can only leave by a swapped return address. With frame pointers, that
	 * drops its caller from traces which still count as reliable, so a live patch could be
	 * applied under that caller. Calibration's functions run with preemption off, where
	 * no patch is applied.
	 */
	if (KP_FRAME_POINTERS && !within_module(ip, THIS_MODULE)) {
		kp_call_lose(ip, SHARED_REASON);
		return;
	}
	call.ret = *slot;
	if (kp_call_enter(&call))
		*slot = (unsigned long)kp_swap_return;
}

void kp_arch_prepare(struct ftrace_ops *ops)
{
	ops->func = enter_shared;
	ops->trampoline = (unsigned long)kp_trampoline;
	kp_engine.stub_start = (unsigned long)kp_trampoline;
	kp_engine.stub_size = kp_trampoline_end - kp_trampoline;
}

#endif
