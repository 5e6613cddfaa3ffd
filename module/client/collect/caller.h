/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the line in the profiled code that asked for an allocation. */
#ifndef KP_CLIENT_COLLECT_CALLER_H
#define KP_CLIENT_COLLECT_CALLER_H

#include "profile/keeper.h"

struct prof_resource;

/*
 * Has @resource charged to such lines, whatever call site its collector gives. @allocator is the
 * keeper that stands for the collector's own allocator, if any. Call these two while no probe of
 * the collector is attached.
 */
void kp_callers_start(struct prof_resource *resource, enum kp_keeper allocator);
void kp_callers_stop(struct prof_resource *resource);

#endif
