/* SPDX-License-Identifier: GPL-2.0 */
/* The way through the gate for a tracepoint. */
#ifndef KP_ENGINE_EVENT_H
#define KP_ENGINE_EVENT_H

#include "gate.h"
#include "state.h"

/* Begins an event that is no entry or exit. False if there is nothing to tell it to. */
static __always_inline bool kp_events_begin(struct kp_event *event)
{
	if (!kp_gate_take(event))
		return false;
	if (unlikely(!kp_engine.running || event->cpu->in_nmi)) {
		kp_gate_release(event);
		return false;
	}
	kp_event_begin(event, kp_clock_now());
	return true;
}

static inline void kp_events_end(struct kp_event *event)
{
	kp_event_steer(event);
	kp_event_end(event, event->cpu->core->costs.event);
}

#endif
