/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A task has one stack of frames for all profiles. Each frame belongs to one profile,
 * so a call that several want has a frame for each, one above the other: all but the
 * first are "twins". When a profile stops, its frames stay as "ghosts" until their
 * calls return, because a frame holds the only copy of a return address.
 */
#ifndef KP_PROFILE_FRAME_H
#define KP_PROFILE_FRAME_H

#include <linux/bits.h>

#include "shard.h"

/* A frame with any flag leaves by the slow path, unless it is only a twin or only logged. */
#define KP_FRAME_SLOW		BIT(0)	/* for no other reason */
#define KP_FRAME_NOT_RUNNING	BIT(1)	/* @not_running is valid */
#define KP_FRAME_BOUNDARY	BIT(2)	/* the first of an interrupt */
#define KP_FRAME_MARKER		BIT(3)	/* stands for an interrupt, and is no call */
#define KP_FRAME_SPILLED	BIT(4)	/* has no node; @func and @level are valid */
#define KP_FRAME_NESTED		BIT(5)	/* spilled, and inside a call of the same function */
#define KP_FRAME_OUTSIDE	BIT(6)	/* not inside any of its profile's "under" functions */
#define KP_FRAME_TWIN		BIT(7)	/* of the same call as the frame below */
#define KP_FRAME_LOGGED		BIT(8)	/* inside a traced call: see recorder.h */
#define KP_FRAME_TRACED		BIT(9)	/* of a traced function, and not inside another */
#define KP_FRAME_OVER		BIT(15)	/* of deferred work that has ended: see deferred.c */
#define KP_FRAME_RECORDED	(KP_FRAME_LOGGED | KP_FRAME_TRACED)

/* Why a call has a frame in a profile that does not time every call. */
enum kp_role {
	KP_ROLE_NONE,		/* the profile does */
	KP_ROLE_EXACT,		/* it is timed, and stands for itself */
	KP_ROLE_SAMPLE,		/* it is timed for its function's figures, in place of untimed calls */
	KP_ROLE_BURST,		/* it is timed with all that it calls, for the shape of the tree */
	KP_ROLE_UNTIMED,	/* only so that its end is seen */
};

/**
 * struct kp_pending - The errors of a call's callees, as ids of trails (see trail.h) or 0.
 * @latest: The latest that a callee returned, or turned into NULL.
 * @earlier: The latest before it with another errno.
 * @unseen: The latest that ended in a void callee.
 * @children: The low bits of &kp_frame.children just after @latest, which show whether
 *	another call has returned since.
 */
struct kp_pending {
	u16 latest;
	u16 earlier;
	u16 unseen;
	u16 children;
};

/**
 * struct kp_frame - One open call, for one profile.
 * @slot: Where its return address is on the machine's stack, which is how its
 *	exit finds it. ULONG_MAX for a marker and for the base of a stack.
 * @ret: Its real return address.
 * @node: Its path, which also names its profile. For a marker, a ghost and the
 *	base of a stack, one of &kp_core.roots.
 * @tally: The key under which the tallies of its callees are found: see keys.h. For
 *	a call that is its own tally, on the CPU where it began, or NULL.
 * @start: When it began, on its task's clock, which stands still in hooks.
 * @entered: When it began, on the real clock.
 * @children: CPU time of the calls that it made, of those that its profile records.
 * @context: The interrupt bits of the preempt count when it began.
 * @flags: KP_FRAME_*.
 * @exit: Its &enum kp_exit, or 0 for that of @node.
 * @level: See KP_FRAME_SPILLED.
 * @has_pending: @pending is valid.
 * @has_key: @key is valid.
 * @role: Its &enum kp_role. With one, it leaves by the slow path.
 * @state: All of @context to @role, for the fast path to set in one store.
 * @not_running: Time not running, by &enum kp_cause. Events charge the top frame
 *	alone, which passes it down when it returns. So the common call, which
 *	runs from start to end, copies and clears nothing.
 * @func: See KP_FRAME_SPILLED.
 * @key: The object that the call gets a reference to if it succeeds: see pair.h.
 * @weight: With a @role, how many calls it stands for.
 * @value: With a @role, the kp_value_id() of a split call, or 0.
 * @pending: Without a @role, see &struct kp_pending.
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
			u16 flags;
			u8 exit;
			u8 level:2;
			u8 has_pending:1;
			u8 has_key:1;
			u8 role:3;
		};
		u64 state;
	};
	s64 not_running[KP_CAUSES];
	union {
		struct kp_func *func;
		unsigned long key;
	};
	union {
		struct {
			u16 weight;
			u16 value;
		};
		struct kp_pending pending;
	};
};

/* The index of its profile, or KP_NO_PROFILE. */
static inline unsigned int kp_frame_index(const struct kp_frame *frame)
{
	return frame->node->index;
}

/* NULL if it belongs to no profile. */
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

/* True for a ghost too. */
static inline bool kp_frame_is_call(const struct kp_frame *frame)
{
	return !(frame->flags & KP_FRAME_MARKER);
}

/*
 * Whether @frame is the first of an outermost call in a marked interrupt. The marker adds
 * those up in its @children, which is all that is known of the interrupt if its end is missed.
 */
static inline bool kp_frame_follows_marker(const struct kp_frame *frame)
{
	return !(frame->flags & KP_FRAME_BOUNDARY) && !kp_frame_is_call(frame - 1);
}

/* The first frame of the call that @frame stands for. */
static inline struct kp_frame *kp_frame_first(struct kp_frame *frame)
{
	while (frame->flags & KP_FRAME_TWIN)
		frame--;
	return frame;
}

/*
 * The innermost frame of profile @index at or below @frame, within the task or the
 * interrupt that @frame is in; NULL if there is none. The base is a boundary too.
 */
static inline struct kp_frame *kp_frame_of(struct kp_frame *frame, unsigned int index)
{
	for (; kp_frame_index(frame) != index; frame--)
		if (frame->flags & KP_FRAME_BOUNDARY)
			return NULL;
	return frame;
}

/* The frame of @frame's caller, as its own profile sees it; NULL if it has none. */
static inline struct kp_frame *kp_frame_caller(struct kp_frame *frame)
{
	return frame->flags & KP_FRAME_BOUNDARY ? NULL : kp_frame_of(frame - 1, kp_frame_index(frame));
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
