/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The common entry and exit. Each either does what stack.c would, or changes
 * nothing and leaves the call to it. Their length does not vary, so a calibrated
 * constant accounts for them. The caller has interrupts off, and has made sure
 * with kp_stack_may_be_fast() that cpu->task is ready.
 *
 * arch/x86/trampoline.S has the same steps in assembly, and serves twins, splits and logged
 * calls too: change both together.
 */
#ifndef KP_PROFILE_FAST_H
#define KP_PROFILE_FAST_H

#include "core.h"

/*
 * Returns the kind of exit to arrange, or KP_EXIT_NONE if it did nothing. A caller whose
 * functions all have one kind saves some work by naming it in @only, which is otherwise 0.
 */
static __always_inline enum kp_exit kp_fast_enter_as(enum kp_exit only, struct kp_cpu *cpu,
						     unsigned long ip, unsigned long slot,
						     unsigned long ret, u32 context, u64 now)
{
	struct kp_task *task = cpu->task;
	struct kp_frame *top = task->top, *frame = top + 1;
	struct kp_tally *tally;
	enum kp_exit exit;

	if (unlikely(top->context != context || slot >= top->slot))
		return KP_EXIT_NONE;
	tally = kp_table_find(&cpu->shard->table, top->tally, kp_tally_ip(ip));
	if (unlikely(!tally))
		return KP_EXIT_NONE;
	exit = tally->exit;
	if (unlikely(only ? exit != only : !exit || (exit & KP_TALLY_MARKS)))
		return KP_EXIT_NONE;
	/* The slow path notes a new depth, and a new use of the kernel stack. */
	if (unlikely(!task->passes[tally->index].room ||
		     slot - task->id.stack < task->headroom[tally->index]))
		return KP_EXIT_NONE;

	task->passes[tally->index].word--;
	task->overhead += cpu->core->costs.call[exit].outer;
	frame->start = kp_task_clock(task, now);
	frame->slot = slot;
	frame->ret = ret;
	frame->node = tally->node;
	frame->tally = tally;
	frame->entered = now;
	frame->children = 0;
	frame->state = 0;
	frame->context = context;
	tally->entered++;
	/* Pairs with kp_task_frames(). */
	smp_store_release(&task->top, frame);
	return exit;
}

/* Adds a call that was never away, and took less than its profile's fast limit, to its tally. */
static __always_inline void kp_fast_account(const struct kp_core *core, const struct kp_frame *frame,
					    s64 total, u64 now)
{
	struct kp_tally *tally = frame->tally;
	u64 ns;

	tally->stat.total += total;
	tally->stat.span += now - frame->entered;
	if (unlikely(total < tally->stat.min_fast))
		tally->stat.min_fast = total;
	kp_stat_add_call(&tally->stat, total, total - frame->children);

	/* Below the limit, the bin is in the first block. */
	ns = ((u64)max_t(s64, total, 0) * core->timebase.to_ns) >> KP_TIMEBASE_SHIFT;
	tally->bins[kp_bin_unchecked(ns)]++;
}

/* Returns the frame that it popped, or NULL if it did nothing. @only is as for the entry. */
static __always_inline const struct kp_frame *kp_fast_exit_as(enum kp_exit only, struct kp_cpu *cpu,
							      unsigned long slot, u64 now)
{
	const struct kp_core *core = cpu->core;
	struct kp_task *task = cpu->task;
	struct kp_frame *frame = task->top;
	struct kp_tally *tally = frame->tally;
	struct kp_part *part;
	struct kp_cost cost;
	unsigned int index;
	s64 total;

	if (unlikely(frame->slot != slot || frame->flags))
		return NULL;
	index = tally->index;
	cost = core->costs.call[only ?: tally->exit & ~KP_TALLY_MARKS];
	total = kp_task_clock(task, now) - cost.inner - frame->start;
	if (unlikely(total >= core->fast_limits[index]))
		return NULL;

	task->overhead += cost.inner;
	task->passes[index].word++;
	part = &task->parts[index];
	part->calls++;
	part->overhead += cost.inner + cost.outer;
	WRITE_ONCE(task->top, frame - 1);
	((s64 *)frame)[tally->credit] += total;
	kp_fast_account(core, frame, total, now);
	return frame;
}

#define kp_fast_enter(...)	kp_fast_enter_as(KP_EXIT_NONE, __VA_ARGS__)
#define kp_fast_exit(...)	kp_fast_exit_as(KP_EXIT_NONE, __VA_ARGS__)

#endif
