/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_FRAME_H
#define PM_CORE_FRAME_H

#include <linux/bits.h>

#include "shard.h"

/* A frame with any flag leaves by the slow path. */
#define PM_FRAME_SLOW		BIT(0)	/* for no other reason */
#define PM_FRAME_AWAY		BIT(1)	/* @away is valid */
#define PM_FRAME_BOUNDARY	BIT(2)	/* the first of an interrupt */
#define PM_FRAME_MARKER		BIT(3)	/* stands for an interrupt, and is no call */
#define PM_FRAME_SPILLED	BIT(4)	/* has no node; @func and @level are valid */
#define PM_FRAME_NESTED		BIT(5)	/* spilled, and inside a call of the same function */
#define PM_FRAME_OUTSIDE	BIT(6)	/* not inside any "under" function */
#define PM_FRAME_SHARED		BIT(7)	/* must not touch its CPU's shard */

/**
 * struct pm_frame - One open call.
 * @slot: Where its return address is on the machine's stack, which is how its
 *	exit finds it. ULONG_MAX for a marker and for the base of a stack.
 * @ret: Its real return address.
 * @node: Its path.
 * @tally: The sums of @node on the CPU where it began. Only the fast exit uses
 *	this: a frame whose task has left that CPU since has PM_FRAME_AWAY.
 * @start: When it began, on its task's clock, which stands still in hooks.
 * @entered: When it began, on the real clock.
 * @children: CPU time of the hooked calls that it made.
 * @context: The interrupt bits of the preempt count when it began.
 * @flags: PM_FRAME_*.
 * @exit: Its &enum pm_exit, or 0 for that of @node.
 * @level: See PM_FRAME_SPILLED.
 * @state: All of @context to @level, for the fast path to set in one store.
 * @away: Time not running, its returned callees' included. Events charge the
 *	top frame alone, which passes it down when it returns. So the common
 *	call, which is never away, copies and clears nothing.
 * @func: See PM_FRAME_SPILLED.
 */
struct pm_frame {
	unsigned long slot;
	unsigned long ret;
	struct pm_node *node;
	struct pm_tally *tally;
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
	s64 away[PM_AWAYS];
	struct pm_func *func;
};

static inline struct pm_func *pm_frame_func(const struct pm_frame *frame)
{
	return frame->flags & PM_FRAME_SPILLED ? frame->func : frame->node->func;
}

static inline enum pm_level pm_frame_level(const struct pm_frame *frame)
{
	return frame->flags & PM_FRAME_SPILLED ? frame->level : frame->node->level;
}

static inline enum pm_exit pm_frame_exit(const struct pm_frame *frame)
{
	return frame->exit ?: frame->node->exit;
}

static inline bool pm_frame_is_call(const struct pm_frame *frame)
{
	return !(frame->flags & PM_FRAME_MARKER);
}

static inline s64 pm_frame_away(const struct pm_frame *frame, enum pm_away why)
{
	return frame->flags & PM_FRAME_AWAY ? frame->away[why] : 0;
}

static inline void pm_frame_charge(struct pm_frame *frame, enum pm_away why, s64 ticks)
{
	int i;

	if (!(frame->flags & PM_FRAME_AWAY)) {
		for (i = 0; i < PM_AWAYS; i++)
			frame->away[i] = 0;
		frame->flags |= PM_FRAME_AWAY;
	}
	frame->away[why] += ticks;
}

/* What an interrupt of @level is to the call that it hits. */
static inline enum pm_away pm_level_away(enum pm_level level)
{
	return PM_AWAY_SOFTIRQ + (level - PM_LEVEL_SOFTIRQ);
}

#endif
