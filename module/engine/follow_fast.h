/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The common case of each event in follow.c: one profile follows, the gate is open to the current
 * task, and no interrupt has begun. Each function either does what follow.c would, or changes
 * nothing and returns false. The caller has interrupts off.
 *
 * The gate stays open after an item, even if its worker is out of scope again. That does no
 * harm: the fast path finds no tally for the worker's next call, and the slow path closes it.
 */
#ifndef KP_ENGINE_FOLLOW_FAST_H
#define KP_ENGINE_FOLLOW_FAST_H

#include "profile/fast.h"
#include "profile/profile.h"
#include "profile/ticket.h"
#include "gate.h"

/* An NMI that finds the gate busy leaves the task's frames alone. */
static __always_inline void kp_follow_hold_gate(bool hold)
{
	barrier();
	raw_cpu_add(kp_gate.open, hold ? KP_GATE_BUSY : -KP_GATE_BUSY);
	barrier();
}

/* If so, the gate's copies are current. */
static __always_inline bool kp_follow_is_common_case(const struct kp_core *core)
{
	return raw_cpu_read(kp_gate.open) == (unsigned long)current && !kp_context() &&
	       (raw_cpu_read(kp_gate.copy.task)->want & core->follower.bit);
}

/* For an item whose set of tickets is empty, as most are. */
static __always_inline bool kp_follow_defer_quickly(const struct kp_item *item)
{
	const struct kp_core *core = raw_cpu_read(kp_gate.cpu)->core;
	struct kp_task *task = raw_cpu_read(kp_gate.copy.task);
	struct kp_ticket_set *set;
	bool empty;
	s64 cost;
	u64 now;

	if (unlikely(!kp_follow_is_common_case(core) || kp_frame_index(task->top) != core->follower.index ||
		     task->top->context || (task->top->flags & KP_FRAME_OUTSIDE)))
		return false;
	kp_follow_hold_gate(true);
	now = kp_clock_tsc();
	set = kp_ticket_set(core->follower.tickets, item->object);
	kp_lock(&set->lock);
	empty = !set->count;
	if (likely(empty)) {
		set->at[0] = (struct kp_ticket){
			item->object, item->callback, kp_node_plain(task->top->node), now, current->pid,
			item->means
		};
		WRITE_ONCE(set->count, 1);
	}
	kp_unlock(&set->lock);
	cost = kp_clock_tsc() - now + core->costs.event;
	task->overhead += cost;
	task->parts[core->follower.index].overhead += cost;
	kp_follow_hold_gate(false);
	return empty;
}

/* Fills in the frame above the top, if this CPU has a tally for the work of @ticket already. */
static __always_inline bool kp_follow_fill_frame(const struct kp_core *core, struct kp_frame *frame,
						 const struct kp_item *item, const struct kp_ticket *ticket)
{
	struct kp_node *node = kp_handoffs_find(core->follower.handoffs, ticket->origin, item, KP_LEVEL_TASK);
	struct kp_tally *tally;

	tally = kp_table_find(&raw_cpu_read(kp_gate.cpu)->shard->table, frame[-1].tally, (unsigned long)node);
	if (unlikely(!node || !tally))
		return false;
	tally->entered++;
	frame->slot = kp_deferred_slot(item->means, ticket->pid);
	frame->ret = ticket->deferred;
	frame->node = node;
	frame->tally = tally;
	frame->children = 0;
	frame->state = 0;
	frame->flags = KP_FRAME_SLOW;
	return true;
}

/* For an item whose ticket is the only one of its set. */
static __always_inline bool kp_follow_begin_quickly(const struct kp_item *item)
{
	const struct kp_core *core = raw_cpu_read(kp_gate.cpu)->core;
	struct kp_task *task = raw_cpu_read(kp_gate.copy.task);
	struct kp_ticket_set *set;
	struct kp_frame *frame;
	u64 began, now;

	if (unlikely(!kp_follow_is_common_case(core) || core->tracing || task->top->context ||
		     !task->passes[core->follower.index].room))
		return false;
	kp_follow_hold_gate(true);
	began = kp_clock_tsc();
	frame = task->top + 1;
	set = kp_ticket_set(core->follower.tickets, item->object);
	kp_lock(&set->lock);
	if (unlikely(set->count != 1 || set->at[0].object != item->object || set->at[0].means != item->means ||
		     set->at[0].callback != item->callback ||
		     !kp_follow_fill_frame(core, frame, item, &set->at[0]))) {
		kp_unlock(&set->lock);
		kp_follow_hold_gate(false);
		return false;
	}
	WRITE_ONCE(set->count, 0);
	kp_unlock(&set->lock);

	task->passes[core->follower.index].room--;
	now = kp_clock_tsc();
	task->parts[core->follower.index].overhead += now - began;
	task->overhead += now - began + core->costs.call[KP_EXIT_REGION].outer;
	frame->start = kp_task_clock(task, now);
	frame->entered = now;
	/* Pairs with kp_task_frames(). */
	smp_store_release(&task->top, frame);
	kp_follow_hold_gate(false);
	return true;
}

/* For an item that has been on the CPU throughout, and did not take long. */
static __always_inline bool kp_follow_end_quickly(enum kp_means means)
{
	const struct kp_core *core = raw_cpu_read(kp_gate.cpu)->core;
	const struct kp_cost *cost = &core->costs.call[KP_EXIT_REGION];
	struct kp_task *task = raw_cpu_read(kp_gate.copy.task);
	unsigned long index = core->follower.index;
	struct kp_frame *frame;
	s64 total, timed;
	u64 now;

	if (unlikely(!kp_follow_is_common_case(core)))
		return false;
	kp_follow_hold_gate(true);
	now = kp_clock_tsc();
	frame = task->top;
	total = kp_task_clock(task, now) - cost->inner - frame->start;
	if (unlikely(!kp_frame_has_means(frame, means) || frame->flags != KP_FRAME_SLOW || !frame->tally ||
		     kp_frame_index(frame) != index || total >= core->fast_limits[index] ||
		     (frame - 1 != task->base && kp_frame_index(frame - 1) != index))) {
		kp_follow_hold_gate(false);
		return false;
	}
	WRITE_ONCE(task->top, frame - 1);
	if (frame - 1 == task->base)
		kp_stack_of(frame - 1)->cpu[index] += total;
	else
		frame[-1].children += total;
	kp_fast_account(core, frame, total, now);
	task->passes[index].room++;
	task->parts[index].calls++;
	timed = kp_clock_tsc() - now + cost->inner;
	task->overhead += timed;
	task->parts[index].overhead += timed + cost->outer;
	kp_follow_hold_gate(false);
	return true;
}

#endif
