/* SPDX-License-Identifier: GPL-2.0 */
/* Says who is running, for the table of waits. */
#ifndef KP_ENGINE_ACTOR_H
#define KP_ENGINE_ACTOR_H

#include "profile/wake.h"
#include "gate.h"

/* Describes the current task, whose state is @task or NULL, or the interrupt on top of it. */
static __always_inline enum kp_level kp_current_actor(const struct kp_task *task,
						      struct kp_actor *actor)
{
	enum kp_level level = KP_LEVEL_TASK;

	actor->top = task ? kp_running_top(task) : NULL;
	if (unlikely(kp_context()))
		level = in_nmi() ? KP_LEVEL_NMI : in_hardirq() ? KP_LEVEL_HARDIRQ : KP_LEVEL_SOFTIRQ;
	else if (actor->top && unlikely(actor->top->context))
		/* irq_exit_rcu() has cleared its bit of the preempt count, but has not returned. */
		level = kp_frame_level(actor->top);
	actor->name = level == KP_LEVEL_TASK ? current->comm : (const char *)kp_level_names[level];
	return level;
}

#endif
