/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel code that can take the place of pm_call_return, and outlives the module. */
#ifndef PM_HOOKS_X86_EPILOGUE_H
#define PM_HOOKS_X86_EPILOGUE_H

/* Returns its address, or 0 if this kernel has none. Safe while frozen. */
unsigned long pm_x86_epilogue(void);

#endif
