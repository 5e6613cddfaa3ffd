/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The frames of deferred work. While a followed item runs, each profile that follows it has a
 * frame for it, much like that of a client's region. The calls above that frame are in scope,
 * whichever task makes them.
 */
#ifndef KP_PROFILE_DEFERRED_H
#define KP_PROFILE_DEFERRED_H

#include "core.h"
#include "means.h"

/*
 * Such a frame has no return address. Its slot lies above every stack, and holds the means and
 * the pid of the task that deferred the item. Its &kp_frame.ret is the time when that was.
 */
#define KP_DEFERRED_SLOTS	(~0UL << 28)
#define KP_DEFERRED_PID_BITS	23

static __always_inline unsigned long kp_deferred_slot(enum kp_means means, pid_t pid)
{
	return KP_DEFERRED_SLOTS | means << KP_DEFERRED_PID_BITS | pid;
}

static __always_inline bool kp_frame_has_means(const struct kp_frame *frame, enum kp_means means)
{
	return frame->slot >> KP_DEFERRED_PID_BITS == kp_deferred_slot(means, 0) >> KP_DEFERRED_PID_BITS;
}

/* True for a ghost too. */
static inline bool kp_frame_is_deferred(const struct kp_frame *frame)
{
	return frame->slot >= KP_DEFERRED_SLOTS && kp_frame_is_call(frame);
}

/*
 * The profiles that want no interrupt unless they have followed it. An interrupt that merely
 * hits one of their tasks does the work of others, and following that would draw in ever more.
 */
static inline u8 kp_core_picky(const struct kp_core *core)
{
	return core->following & core->filtered;
}

u8 kp_deferred_scope(const struct kp_core *core, const struct kp_frame *top, u8 covered);

/* The profiles for which a call from the frame @top is in scope, if the task's filters say @covered. */
static __always_inline u8 kp_scope_at(const struct kp_core *core, const struct kp_frame *top, u8 covered)
{
	return likely(!core->following) ? covered : kp_deferred_scope(core, top, covered);
}

/* Likewise for the top frame of cpu->task, if there is one. */
static __always_inline u8 kp_scope(const struct kp_cpu *cpu, u8 covered)
{
	return likely(!cpu->core->following) || !cpu->task ? covered :
	       kp_deferred_scope(cpu->core, cpu->task->top, covered);
}

/* The rules of stack.h apply to this. */
struct kp_frame *kp_deferred_find(const struct kp_task *task, enum kp_means means, u32 context);

/* Safe in any context. */
void kp_deferred_describe(const struct kp_frame *frame, struct kp_slow_call *call);
bool kp_deferred_is_traced(const struct kp_node *node);

#endif
