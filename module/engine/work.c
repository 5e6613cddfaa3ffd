// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>

#include "lib/memory.h"
#include "events.h"
#include "work.h"

int kp_work_begin(void)
{
	int token = kp_own_try_begin();
	struct kp_event event;

	/* The event also closes this CPU's gate to the task. */
	if (token != KP_OWN_NOT_TAKEN && kp_events_begin(&event)) {
		if (event.cpu->task)
			kp_switch_pause(event.cpu->task, event.now);
		kp_events_end(&event);
	}
	return token;
}

/*
 * With several profiles running, the work may have been for any. It is then in nobody's
 * overhead_ns, or one recording's changes would count against another's budget.
 */
static void resume(struct kp_event *event)
{
	s64 ticks = kp_switch_resume(event->cpu->task, event->now);

	if (is_power_of_2(event->cpu->core->running))
		kp_task_blame(event->cpu->task, event->covered, ticks);
}

void kp_work_end(int token)
{
	struct kp_event event;

	if (token == KP_OWN_NOT_TAKEN)
		return;
	if (kp_events_begin(&event)) {
		if (event.cpu->task)
			resume(&event);
		kp_events_end(&event);
	}
	kp_own_end(token);
}
