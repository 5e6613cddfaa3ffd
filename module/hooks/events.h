/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the scheduler, interrupts and idle through their tracepoints. */
#ifndef PM_HOOKS_EVENTS_H
#define PM_HOOKS_EVENTS_H

#include "gate.h"
#include "run.h"

int pm_events_attach(struct pm_error *err);
void pm_events_detach(void);

/* Begins an event that is no entry or exit. False if there is nothing to tell it to. */
static __always_inline bool pm_events_begin(struct pm_event *event)
{
	if (!pm_gate_take(event))
		return false;
	if (unlikely(!pm_run.running || event->cpu->in_nmi)) {
		pm_gate_release(event);
		return false;
	}
	pm_event_begin(event, pm_clock_now());
	return true;
}

static inline void pm_events_end(struct pm_event *event)
{
	pm_event_steer(event);
	pm_event_end(event, event->cpu->costs.event);
}

#endif
