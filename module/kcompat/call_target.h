/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the call instruction before a return address. Safe in any context. */
#ifndef KP_KCOMPAT_CALL_TARGET_H
#define KP_KCOMPAT_CALL_TARGET_H

#include <linux/uaccess.h>

/* The function that was called to return to @ret. 0 if the call was indirect, or cannot be read. */
static inline unsigned long kp_call_target(unsigned long ret)
{
#ifdef CONFIG_X86_64
	struct {
		u8 opcode;
		s32 distance;
	} __packed insn;

	if (!copy_from_kernel_nofault(&insn, (void *)ret - sizeof(insn), sizeof(insn)) &&
	    insn.opcode == 0xe8)
		return ret + insn.distance;
#endif
	return 0;
}

#endif
