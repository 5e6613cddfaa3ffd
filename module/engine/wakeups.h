/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows sleeps and wake-ups for track=wakeups. A task is watched (see profile/sleeper.h) from
 * its first switch inside a recorded call. Any other is "invited" when a recorded call wakes it
 * or is woken by it, and is watched from its next switch.
 */
#ifndef KP_ENGINE_WAKEUPS_H
#define KP_ENGINE_WAKEUPS_H

#include "profile/profile.h"
#include "gate.h"

#define KP_INVITED_BITS 9

/**
 * struct kp_handlers - What a CPU's interrupts are running, as for &kp_wait_key.handler.
 * @hardirq: The handler of a device's interrupt or of a timer, or 0.
 * @softirq: The handler of a timer, or else @vector.
 * @vector: One more than the number of the latest softirq.
 */
struct kp_handlers {
	unsigned long hardirq;
	unsigned long softirq;
	unsigned long vector;
};

DECLARE_PER_CPU_ALIGNED(struct kp_handlers, kp_handlers);

/* Tasks by hash. An entry is only compared, and one that is stale does no harm. */
extern const struct task_struct *kp_invited[1 << KP_INVITED_BITS];

static __always_inline const struct task_struct **kp_invitation(const struct task_struct *task)
{
	return &kp_invited[hash_ptr(task, KP_INVITED_BITS)];
}

/* For the current task, which is not watched and has the state @task or NULL. Idle tasks never sleep. */
static __always_inline bool kp_is_to_be_watched(const struct kp_task *task)
{
	return ((task && kp_task_in_call(task)) || READ_ONCE(*kp_invitation(current)) == current) &&
	       current->pid;
}

/* These two are for an @event of the current task's, while some profile tracks wake-ups. */
struct kp_sleeper *kp_wakeups_watch(struct kp_event *event);
void kp_wakeups_leave(struct kp_event *event, bool runnable);

/* Takes the place of all that sched_waking does otherwise, while some profile tracks wake-ups. */
void kp_wakeups_wake(struct task_struct *woken);

/* The current context begins to run the function at @handler, or with 0 has ended it. */
void kp_wakeups_handle(unsigned long handler);
void kp_wakeups_softirq(unsigned int vector);
/* Call it once those two are no longer called. */
void kp_wakeups_forget_handlers(void);

/* Only while frozen. Sets whether @profile, which has a table of waits if so, tracks each. */
void kp_wakeups_choose(struct kp_profile *profile, bool wakeups, bool locks);

#endif
