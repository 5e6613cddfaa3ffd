// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/poison.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

#include "roles.h"
#include "unwind.h"

/* As deep as KASAN looks. About ten of these are the profiler's own and the probe's. */
#define MAX_DEPTH 64

#ifdef CONFIG_UNWINDER_ORC
#include <asm/unwind.h>

/*
 * ORC searches its tables for each frame, which takes some 600 instructions. But what it finds
 * depends only on the return address, so the outcome is remembered, as a &struct step.
 */

/**
 * struct step - How to get from one return address on the stack to the next.
 * @distance: How many words further up that is, or 0 if the step is not known. A function that
 *	aligns its stack has no fixed distance, and so one of the two values below.
 * @saved: How many words below the next one the caller's %rbp is saved, or 0 if it is not.
 */
struct step {
	u8 distance;
	u8 saved;
};

/* The next one is just above where %rbp points. */
#define BY_RBP		254
/* The caller's stack pointer is kept @saved words below where %rbp points, and its %rbp there. */
#define BY_POINTER	255
/* A function pushes the registers that it must keep before all else, and there are six. */
#define MAX_PUSHED	6
#define STEP_BITS	11

/* Each is one word, which needs no lock: the address, shifted over the two bytes of its step. */
static unsigned long steps[1 << STEP_BITS];

static struct step step_from(unsigned long address)
{
	unsigned long word = READ_ONCE(steps[hash_long(address, STEP_BITS)]);

	return (word & ~0xffffUL) == address << 16 ? (struct step){ word, word >> 8 } : (struct step){};
}

/* Where the unwinder found its current address, or NULL if an interrupt or exception saved it. */
static unsigned long *slot_of(struct unwind_state *state)
{
	return unwind_done(state) || unwind_error(state) || state->regs ? NULL :
	       (unsigned long *)state->sp - 1;
}

/* How far below @end the pushed register with @value is, or 0 if that is not sure this time. */
static u8 find_pushed(const unsigned long *slot, const unsigned long *end, unsigned long value)
{
	u8 below, found = 0;

	for (below = 1; below <= MAX_PUSHED && end - below > slot; below++) {
		if (READ_ONCE_NOCHECK(end[-below]) != value)
			continue;
		if (found)
			return 0;
		found = below;
	}
	return found;
}

/* For a frame from @slot to @next that cannot be left without its @bp. */
static struct step learn_aligned(unsigned long *slot, unsigned long *next, unsigned long *bp,
				 unsigned long callers_bp)
{
	u8 saved;

	if (bp <= slot || bp >= next || READ_ONCE_NOCHECK(*bp) != callers_bp)
		return (struct step){};
	if (next == bp + 1)
		return (struct step){ BY_RBP, 1 };
	saved = find_pushed(slot, bp, (unsigned long)(next + 1));
	return (struct step){ saved ? BY_POINTER : 0, saved };
}

/*
 * The step that took the unwinder from @before to @after. Taking it again with a %rbp that no
 * frame has shows whether it needs that register, and whether it restores it. That spoils @before.
 */
static struct step learn(struct unwind_state *before, struct unwind_state *after)
{
	unsigned long *slot = slot_of(before), *next = slot_of(after);
	unsigned long *bp = (unsigned long *)before->bp;
	const unsigned long no_frame = (unsigned long)LIST_POISON1 + 1;
	u8 saved;

	if (!slot || next <= slot || !on_stack(&after->stack_info, slot, (next + 1 - slot) * sizeof(*slot)))
		return (struct step){};
	before->bp = no_frame;
	unwind_next_frame(before);
	if (slot_of(before) != next)
		return learn_aligned(slot, next, bp, after->bp);
	saved = before->bp == no_frame ? 0 : find_pushed(slot, next, after->bp);
	if (next - slot >= BY_RBP || (before->bp != no_frame && !saved))
		return (struct step){};
	return (struct step){ next - slot, saved };
}

static void step_and_learn(struct unwind_state *state)
{
	struct unwind_state before = *state;
	unsigned long address = state->ip;
	struct step step;

	unwind_next_frame(state);
	/* Another module's address may be reused by different code. */
	if (step_from(address).distance || kp_cast_of(address).part == KP_PLAYS_MODULE)
		return;
	step = learn(&before, state);
	if (step.distance)
		WRITE_ONCE(steps[hash_long(address, STEP_BITS)],
			   address << 16 | step.saved << 8 | step.distance);
}

/* Takes over at the address number @depth, which the caller has visited as @seen. */
static noinline void unwind_slowly(bool (*visit)(void *arg, unsigned long address), void *arg,
				   unsigned long *first, unsigned int depth, unsigned long seen)
{
	struct unwind_state state;
	unsigned int i;

	unwind_start(&state, current, NULL, first);
	for (i = 0; i < MAX_DEPTH && !unwind_done(&state) && !unwind_error(&state); i++) {
		if ((i > depth || (i == depth && state.ip != seen)) && visit(arg, state.ip))
			return;
		step_and_learn(&state);
	}
}

noinline void kp_unwind(bool (*visit)(void *arg, unsigned long address), void *arg)
{
	unsigned long *first = (unsigned long *)__builtin_frame_address(0) + 1, *slot = first;
	unsigned long address, *saved, *bp = (unsigned long *)READ_ONCE_NOCHECK(first[-1]);
	unsigned int depth;
	struct step step;

	for (depth = 0; depth < MAX_DEPTH; depth++) {
		__get_kernel_nofault(&address, slot, unsigned long, fault);
		if (visit(arg, address))
			return;
		step = step_from(address);
		if (!step.distance) {
			unwind_slowly(visit, arg, first, depth, address);
			break;
		}
		if (step.distance == BY_POINTER) {
			__get_kernel_nofault(&address, bp - step.saved, unsigned long, fault);
			slot = (unsigned long *)address - 1;
			saved = bp;
		} else {
			slot = step.distance == BY_RBP ? bp + 1 : slot + step.distance;
			saved = slot - step.saved;
		}
		if (step.saved) {
			__get_kernel_nofault(&address, saved, unsigned long, fault);
			bp = (unsigned long *)address;
		}
	}
fault:
	/* This also keeps the call above from being a jump, which would free the frame at @first. */
	barrier();
}

#else

/* Following frame pointers is quick as it is. */
void kp_unwind(bool (*visit)(void *arg, unsigned long address), void *arg)
{
	unsigned long addresses[MAX_DEPTH];
	unsigned int i, count = stack_trace_save(addresses, MAX_DEPTH, 0);

	for (i = 0; i < count && !visit(arg, addresses[i]); i++)
		;
}

#endif
