/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooked functions and their callers, as machine code that the rig moves one step at
 * a time. Each step runs on the stack of a simulated task or interrupt, which is thus a
 * coroutine: it makes one call, jump or return, and stops where that has brought it.
 */
#ifndef KP_KUNIT_PUPPET_H
#define KP_KUNIT_PUPPET_H

#define PUPPET_PLACES		8
/* From one function to the next, and from one call site to the next. */
#define PUPPET_BYTES		32
/* A function begins with its ftrace site, and a call site with its CALL. */
#define PUPPET_CALL_BYTES	5

#ifndef __ASSEMBLY__

#include <linux/linkage.h>

/* In the order of puppet.S. An entry must keep all but the first, an exit those up to %r15. */
enum {
	PUPPET_RAX, PUPPET_RDX, PUPPET_RBX, PUPPET_RBP, PUPPET_R12, PUPPET_R13, PUPPET_R14,
	PUPPET_R15, PUPPET_RDI, PUPPET_RSI, PUPPET_RCX, PUPPET_R8, PUPPET_R9,
	PUPPET_REGS
};

/**
 * struct puppet - The registers before a step, and after it.
 * @pc: Where it begins, and where it stopped.
 * @sp: The stack pointer.
 * @target: Where the indirect call site goes.
 * @regs: The others that matter to a caller or a callee.
 */
struct puppet {
	unsigned long pc;
	unsigned long sp;
	unsigned long target;
	unsigned long regs[PUPPET_REGS];
};

extern struct puppet puppet;

/*
 * PUPPET_PLACES functions, a direct call of each, and after those an indirect call.
 * A step stops at a function's body, at the end of a call site, or before an exit stub.
 */
extern const char puppet_functions[], puppet_sites[], puppet_return[];

asmlinkage void puppet_step(void);

/* Asks the host to set the base of %gs. Returns 0 or an error. */
asmlinkage long puppet_set_gs(unsigned long base);

#endif
#endif
