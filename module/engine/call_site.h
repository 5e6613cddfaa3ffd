/* SPDX-License-Identifier: GPL-2.0 */
/* Where a call was made, even if an exit stub stands in for its return address. */
#ifndef KP_ENGINE_CALL_SITE_H
#define KP_ENGINE_CALL_SITE_H

#include "state.h"

/* On x86, whoever swapped a return address has left the stub's in its slot. */
static __always_inline bool kp_is_stub_of(const struct kp_frame *call, unsigned long address)
{
	return kp_engine_is_stub(address) ||
	       (IS_ENABLED(CONFIG_X86) && READ_ONCE_NOCHECK(*(unsigned long *)call->slot) == address);
}

/*
 * An allocator that is hooked, for whichever profile, takes an exit stub for its caller.
 * Its frame knows better; after a tail call, the one below does.
 */
static inline unsigned long kp_real_call_site(const struct kp_frame *call, unsigned long call_site)
{
	for (; call && kp_frame_is_call(call); call--) {
		if (kp_frame_exit(call) == KP_EXIT_REGION || (call->flags & KP_FRAME_TWIN))
			continue;
		if (!kp_is_stub_of(call, call_site))
			break;
		call_site = call->ret;
	}
	return call_site;
}

/* In a hook: where the call whose last frame is @frame was made. */
static inline unsigned long kp_frame_call_site(struct kp_frame *frame)
{
	return kp_real_call_site(kp_frame_first(frame) - 1, frame->ret);
}

#endif
