/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The common entry and exit. Each either does what stack.c would, or changes
 * nothing and leaves the call to it. Their length does not vary, so a calibrated
 * constant accounts for them. The caller has interrupts off, and has made sure
 * with kp_stack_may_be_fast() that cpu->task is ready.
 *
 * arch/x86/trampoline.S has the same steps in assembly: change both together.
 */
#ifndef KP_PROFILE_FAST_H
#define KP_PROFILE_FAST_H

#include "lib/timebase.h"
#include "cpu.h"
#include "histogram.h"

static __always_inline void kp_note_stack_use(struct kp_task *task, unsigned long slot)
{
	/* On any other stack, this is more than the stack's size. */
	unsigned long headroom = slot - task->id.stack;

	if (unlikely(headroom < task->headroom))
		task->headroom = headroom;
}

/* Returns the kind of exit to arrange, or KP_EXIT_NONE if it did nothing. */
static __always_inline enum kp_exit kp_fast_enter(struct kp_cpu *cpu, unsigned long ip,
						  unsigned long slot, unsigned long ret,
						  u32 context, u64 now)
{
	struct kp_task *task = cpu->task;
	struct kp_frame *top = task->top, *frame = top + 1;
	struct kp_tally *tally;

	if (unlikely(top->context != context || slot >= top->slot || top >= task->deepest))
		return KP_EXIT_NONE;
	tally = kp_table_find(&cpu->shard->table, top->node, ip);
	if (unlikely(!tally))
		return KP_EXIT_NONE;

	task->overhead += cpu->costs.call[tally->exit].outer;
	frame->slot = slot;
	frame->ret = ret;
	frame->node = tally->node;
	frame->tally = tally;
	frame->start = kp_task_clock(task, now);
	frame->entered = now;
	frame->children = 0;
	frame->state = 0;
	frame->context = context;
	kp_note_stack_use(task, slot);
	cpu->counts.entered++;
	/* Pairs with kp_task_frames(). */
	smp_store_release(&task->top, frame);
	return tally->exit;
}

/* Returns the frame that it popped, or NULL if it did nothing. */
static __always_inline const struct kp_frame *kp_fast_exit(struct kp_cpu *cpu, unsigned long slot,
							   enum kp_exit exit, u64 now)
{
	struct kp_task *task = cpu->task;
	struct kp_frame *frame = task->top;
	u64 overhead = task->overhead + cpu->costs.call[exit].inner;
	s64 total = now - overhead - frame->start;
	struct kp_stat *stat;
	u64 ns;

	if (unlikely(frame->slot != slot || frame->flags || total >= cpu->fast_limit))
		return NULL;

	task->overhead = overhead;
	task->calls++;
	WRITE_ONCE(task->top, frame - 1);
	frame[-1].children += total;

	stat = &frame->tally->stat;
	stat->total += total;
	stat->span += now - frame->entered;
	if (unlikely(total < stat->min_fast))
		stat->min_fast = total;
	kp_stat_add_call(stat, total, total - frame->children);

	/* Below cpu->fast_limit, the bin is in the first block. */
	ns = (max_t(s64, total, 0) * cpu->to_ns) >> KP_TIMEBASE_SHIFT;
	frame->tally->bins[kp_bin_unchecked(ns)]++;
	return frame;
}

#endif
