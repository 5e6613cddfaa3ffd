// SPDX-License-Identifier: GPL-2.0
/*
 * Judges the trampoline against what the kernel and the CPU enforce.
 * Documentation/backends.rst also says why the features that are not named
 * here, such as IBT, kCFI, FRED and call-depth tracking, do no harm.
 */
#include "kcompat/compat.h"

#ifdef KP_HAVE_FAST_BACKEND

#include <linux/cpufeature.h>

#include "arch/hooks.h"
#include "epilogue.h"

const char *kp_ftrace_unusable(void)
{
	if (cpu_feature_enabled(X86_FEATURE_XENPV))
		return "a Xen PV guest cannot mask interrupts with cli";
	/* No function could have the "call" exit, and the other hides callers. */
	if (KP_FRAME_POINTERS && (!IS_ENABLED(CONFIG_DEBUG_INFO_BTF) || IS_ENABLED(CONFIG_CC_IS_CLANG)))
		return "with frame pointers, it needs a kernel that has BTF and was built by GCC";
	if (!kp_x86_epilogue())
		return "the kernel has no code by which open calls could return after a stop";
	return NULL;
}

const char *kp_ftrace_unproven(void)
{
	if (IS_ENABLED(CONFIG_KMSAN))
		return "its trampoline does not preserve KMSAN's shadow of arguments";
	return NULL;
}

#endif
