// SPDX-License-Identifier: GPL-2.0
/* Where the trampoline sends the calls that it cannot serve itself. */
#include "engine/call.h"
#include "engine/state.h"
#include "kcompat/compat.h"
#include "trampoline.h"

#ifdef KP_HAVE_FAST_BACKEND

asmlinkage unsigned int kp_x86_enter(unsigned long ip, unsigned long *slot, const unsigned long *args)
{
	struct kp_call call = {
		.ip = ip,
		.slot = (unsigned long)slot,
		.ret = *slot,
		.floor = (unsigned long)slot,
		.args = args,
	};
	enum kp_exit exit = kp_call_enter(&call);

	if (exit == KP_EXIT_SWAP)
		*slot = (unsigned long)kp_swap_return;
	return exit;
}

/* Returns the call's real return address. */
asmlinkage unsigned long kp_x86_exit(unsigned long slot, unsigned long result)
{
	unsigned long ret = (unsigned long)kp_lost_return;

	if (!kp_call_exit(slot, false, result, &ret))
		kp_core_fault(kp_engine.core, "a call returned that had no frame");
	return ret;
}

#endif
