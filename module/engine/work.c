// SPDX-License-Identifier: GPL-2.0
#include "lib/memory.h"
#include "events.h"
#include "work.h"

/* The event also closes this CPU's gate to the task, and opens it again afterwards. */
static void tell_hooks(void (*change)(struct kp_task *task, u64 now))
{
	struct kp_event event;

	if (!kp_events_begin(&event))
		return;
	if (event.cpu->task)
		change(event.cpu->task, event.now);
	kp_events_end(&event);
}

int kp_work_begin(void)
{
	int token = kp_own_try_begin();

	if (token != KP_OWN_NOT_TAKEN)
		tell_hooks(kp_switch_pause);
	return token;
}

void kp_work_end(int token)
{
	if (token == KP_OWN_NOT_TAKEN)
		return;
	tell_hooks(kp_switch_resume);
	kp_own_end(token);
}
