/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel code that can take the place of kp_call_return, and outlives the module. */
#ifndef KP_ARCH_X86_EPILOGUE_H
#define KP_ARCH_X86_EPILOGUE_H

/* Returns its address, or 0 if this kernel has none. Safe while frozen. */
unsigned long kp_x86_epilogue(void);

#endif
