/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the scheduler, interrupts and idle through their tracepoints. */
#ifndef PM_HOOKS_EVENTS_H
#define PM_HOOKS_EVENTS_H

#include "../core/error.h"

int pm_events_attach(struct pm_error *err);
void pm_events_detach(void);

#endif
