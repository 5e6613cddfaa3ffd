// SPDX-License-Identifier: GPL-2.0
/*
 * A call that is open when profiling stops must return without the trampoline.
 * If it has the "call" exit, it needs code that does what the trampoline would do
 * last: a bare return or, with frame pointers, "pop %rbp" and a return.
 */
#include "kcompat/compat.h"

#ifdef KP_HAVE_FAST_BACKEND

#include <linux/ftrace.h>
#include <linux/kallsyms.h>
#include <linux/uaccess.h>
#include <asm/mmu_context.h>
#include <asm/text-patching.h>

#include "epilogue.h"

#define POP_RBP_OPCODE	0x5d
#define SEARCH_BYTES	32

/* The kernel patches its returns into jumps to a thunk, on CPUs that need one. */
static bool is_return(const u8 *code, unsigned long address)
{
	char name[KSYM_SYMBOL_LEN];
	s32 distance;

	if (code[0] != JMP32_INSN_OPCODE)
		return code[0] == RET_INSN_OPCODE;
	memcpy(&distance, code + 1, sizeof(distance));
	sprint_symbol_no_offset(name, address + JMP32_INSN_SIZE + distance);
	/* Such as __x86_return_thunk, srso_return_thunk and __x86_return_skl. */
	return strstr(name, "_return_");
}

/*
 * A C function may clear %rdx, half of a result, between its pop and its return.
 * asm_load_gs_index() is exported and ends in "swapgs; FRAME_END; RET". As entry
 * code, it is never probed or live-patched.
 */
static unsigned long find_pop_and_return(void)
{
	unsigned long start = (unsigned long)asm_load_gs_index;
	u8 code[SEARCH_BYTES + JMP32_INSN_SIZE];
	int i;

	if (copy_from_kernel_nofault(code, (void *)start, sizeof(code)))
		return 0;
	for (i = 0; i < SEARCH_BYTES; i++)
		if (code[i] == POP_RBP_OPCODE && is_return(&code[i + 1], start + i + 1))
			return start + i;
	return 0;
}

unsigned long kp_x86_epilogue(void)
{
	static unsigned long found;

	/* __fentry__ is the kernel's own bare return. */
	if (!KP_FRAME_POINTERS)
		return (unsigned long)__fentry__;
	if (!found)
		found = find_pop_and_return();
	return found;
}

#endif
