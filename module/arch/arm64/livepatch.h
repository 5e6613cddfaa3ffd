/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a live patch from trusting a stack that has an exit stub in place of a caller. */
#ifndef KP_ARCH_ARM64_LIVEPATCH_H
#define KP_ARCH_ARM64_LIVEPATCH_H

#include "lib/error.h"

#if defined(CONFIG_ARM64) && defined(CONFIG_DYNAMIC_FTRACE_WITH_CALL_OPS) && defined(CONFIG_LIVEPATCH)

/* Both sleep, and do nothing if it is done already. The caller serialises them. */
int kp_livepatch_guard(struct kp_error *err);
void kp_livepatch_unguard(void);

#else

static inline int kp_livepatch_guard(struct kp_error *err)
{
	return 0;
}

static inline void kp_livepatch_unguard(void) {}

#endif
#endif
