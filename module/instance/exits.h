/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Modules' exit functions have no ftrace site, so they get no frames. While a profile tracks
 * resources, those that its filter selects are in its function table all the same, so that
 * client/collect/caller.c can charge them with what they allocate.
 */
#ifndef KP_INSTANCE_EXITS_H
#define KP_INSTANCE_EXITS_H

#include "plan.h"

/* After kp_plan_make(), for an instance that has rules. Returns 0 or -ENOMEM. */
int kp_plan_exits(struct kp_plan *plan);

#endif
