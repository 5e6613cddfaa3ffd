/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_PROFILE_FRAME_H
#define KP_PROFILE_FRAME_H

#include <linux/bits.h>

#include "shard.h"

/* A frame with any flag leaves by the slow path. */
#define KP_FRAME_SLOW		BIT(0)	/* for no other reason */
#define KP_FRAME_NOT_RUNNING		BIT(1)	/* @not_running is valid */
#define KP_FRAME_BOUNDARY	BIT(2)	/* the first of an interrupt */
#define KP_FRAME_MARKER		BIT(3)	/* stands for an interrupt, and is no call */
#define KP_FRAME_SPILLED	BIT(4)	/* has no node; @func and @level are valid */
#define KP_FRAME_NESTED		BIT(5)	/* spilled, and inside a call of the same function */
#define KP_FRAME_OUTSIDE	BIT(6)	/* not inside any "under" function */
#define KP_FRAME_SHARED		BIT(7)	/* must not touch its CPU's shard */

/**
 * struct kp_frame - One open call.
 * @slot: Where its return address is on the machine's stack, which is how its
 *	exit finds it. ULONG_MAX for a marker and for the base of a stack.
 * @ret: Its real return address.
 * @node: Its path.
 * @tally: The sums of @node on the CPU where it began. Only the fast exit uses
 *	this: a frame whose task has left that CPU since has KP_FRAME_NOT_RUNNING.
 * @start: When it began, on its task's clock, which stands still in hooks.
 * @entered: When it began, on the real clock.
 * @children: CPU time of the hooked calls that it made.
 * @context: The interrupt bits of the preempt count when it began.
 * @flags: KP_FRAME_*.
 * @exit: Its &enum kp_exit, or 0 for that of @node.
 * @level: See KP_FRAME_SPILLED.
 * @state: All of @context to @level, for the fast path to set in one store.
 * @not_running: Time not running, its returned callees' included. Events charge the
 *	top frame alone, which passes it down when it returns. So the common
 *	call, which is never away, copies and clears nothing.
 * @func: See KP_FRAME_SPILLED.
 */
struct kp_frame {
	unsigned long slot;
	unsigned long ret;
	struct kp_node *node;
	struct kp_tally *tally;
	u64 start;
	u64 entered;
	s64 children;
	union {
		struct {
			u32 context;
			u8 flags;
			u8 exit;
			u8 level;
		};
		u64 state;
	};
	s64 not_running[KP_CAUSES];
	struct kp_func *func;
};

static inline struct kp_func *kp_frame_func(const struct kp_frame *frame)
{
	return frame->flags & KP_FRAME_SPILLED ? frame->func : frame->node->func;
}

static inline enum kp_level kp_frame_level(const struct kp_frame *frame)
{
	return frame->flags & KP_FRAME_SPILLED ? frame->level : frame->node->level;
}

static inline enum kp_exit kp_frame_exit(const struct kp_frame *frame)
{
	return frame->exit ?: frame->node->exit;
}

static inline bool kp_frame_is_call(const struct kp_frame *frame)
{
	return !(frame->flags & KP_FRAME_MARKER);
}

static inline s64 kp_frame_not_running(const struct kp_frame *frame, enum kp_cause why)
{
	return frame->flags & KP_FRAME_NOT_RUNNING ? frame->not_running[why] : 0;
}

static inline void kp_frame_charge(struct kp_frame *frame, enum kp_cause why, s64 ticks)
{
	int i;

	if (!(frame->flags & KP_FRAME_NOT_RUNNING)) {
		for (i = 0; i < KP_CAUSES; i++)
			frame->not_running[i] = 0;
		frame->flags |= KP_FRAME_NOT_RUNNING;
	}
	frame->not_running[why] += ticks;
}

/* What an interrupt of @level is to the call that it hits. */
static inline enum kp_cause kp_level_cause(enum kp_level level)
{
	return KP_CAUSE_SOFTIRQ + (level - KP_LEVEL_SOFTIRQ);
}

#endif
