// SPDX-License-Identifier: GPL-2.0
#include "../core/memory.h"
#include "events.h"
#include "work.h"

/* The event also closes this CPU's gate to the task, and opens it again afterwards. */
static void tell_hooks(void (*change)(struct pm_task *task, u64 now))
{
	struct pm_event event;

	if (!pm_events_begin(&event))
		return;
	if (event.cpu->task)
		change(event.cpu->task, event.now);
	pm_events_end(&event);
}

int pm_work_begin(void)
{
	int token = pm_own_try_begin();

	if (token != PM_OWN_NOT_TAKEN)
		tell_hooks(pm_away_pause);
	return token;
}

void pm_work_end(int token)
{
	if (token == PM_OWN_NOT_TAKEN)
		return;
	tell_hooks(pm_away_resume);
	pm_own_end(token);
}
