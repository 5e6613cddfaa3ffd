/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the scheduler, interrupts and idle through their tracepoints. */
#ifndef KP_ENGINE_EVENTS_H
#define KP_ENGINE_EVENTS_H

#include "event.h"

int kp_events_attach(struct kp_error *err);
void kp_events_detach(void);

#endif
