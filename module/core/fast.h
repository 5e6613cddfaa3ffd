/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The common entry and exit. Each either does what stack.c would, or changes
 * nothing and leaves the call to it. Their length does not vary, so a calibrated
 * constant accounts for them. The caller has interrupts off, and has made sure
 * with pm_stack_may_be_fast() that cpu->task is ready.
 *
 * hooks/x86/trampoline.S has the same steps in assembly: change both together.
 */
#ifndef PM_CORE_FAST_H
#define PM_CORE_FAST_H

#include "cpu.h"
#include "histogram.h"
#include "timebase.h"

static __always_inline void pm_note_stack_use(struct pm_task *task, unsigned long slot)
{
	/* On any other stack, this is more than the stack's size. */
	unsigned long headroom = slot - task->id.stack;

	if (unlikely(headroom < task->headroom))
		task->headroom = headroom;
}

/* Returns the kind of exit to arrange, or PM_EXIT_NONE if it did nothing. */
static __always_inline enum pm_exit pm_fast_enter(struct pm_cpu *cpu, unsigned long ip,
						  unsigned long slot, unsigned long ret,
						  u32 context, u64 now)
{
	struct pm_task *task = cpu->task;
	struct pm_frame *top = task->top, *frame = top + 1;
	struct pm_tally *tally;

	if (unlikely(top->context != context || slot >= top->slot || top >= task->deepest))
		return PM_EXIT_NONE;
	tally = pm_table_find(&cpu->shard->table, top->node, ip);
	if (unlikely(!tally))
		return PM_EXIT_NONE;

	task->overhead += cpu->costs.call[tally->exit].outer;
	frame->slot = slot;
	frame->ret = ret;
	frame->node = tally->node;
	frame->tally = tally;
	frame->start = pm_task_clock(task, now);
	frame->entered = now;
	frame->children = 0;
	frame->state = 0;
	frame->context = context;
	pm_note_stack_use(task, slot);
	cpu->counts.entered++;
	/* Pairs with pm_task_frames(). */
	smp_store_release(&task->top, frame);
	return tally->exit;
}

/* Returns the frame that it popped, or NULL if it did nothing. */
static __always_inline const struct pm_frame *pm_fast_exit(struct pm_cpu *cpu, unsigned long slot,
							   enum pm_exit exit, u64 now)
{
	struct pm_task *task = cpu->task;
	struct pm_frame *frame = task->top;
	u64 overhead = task->overhead + cpu->costs.call[exit].inner;
	s64 total = now - overhead - frame->start;
	struct pm_stat *stat;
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
	pm_stat_add_call(stat, total, total - frame->children);

	/* Below cpu->fast_limit, the bin is in the first block. */
	ns = (max_t(s64, total, 0) * cpu->to_ns) >> PM_TIMEBASE_SHIFT;
	frame->tally->bins[pm_bucket_unchecked(ns)]++;
	return frame;
}

#endif
