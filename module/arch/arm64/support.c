// SPDX-License-Identifier: GPL-2.0
/*
 * Judges the back end against what the kernel enforces. Documentation/backends.rst also says
 * why pointer authentication, BTI and shadow call stacks do no harm.
 */
#include <linux/kconfig.h>
#include <linux/stddef.h>

#include "arch/hooks.h"
#include "kcompat/compat.h"

#ifdef KP_HAVE_FAST_BACKEND

const char *kp_ftrace_unusable(void)
{
	/* See livepatch.c, whose hook an inlined copy of the function would not call. */
	if (IS_ENABLED(CONFIG_LIVEPATCH) && IS_ENABLED(CONFIG_LTO))
		return "with link-time optimisation, it cannot keep a live patch from trusting a stack that lacks a caller";
	return NULL;
}

const char *kp_ftrace_unproven(void)
{
	return NULL;
}

#endif
