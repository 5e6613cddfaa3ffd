/* SPDX-License-Identifier: GPL-2.0 */
/* Changes which calls a profile times. */
#ifndef KP_ENGINE_TIMING_H
#define KP_ENGINE_TIMING_H

#include "lib/error.h"
#include "profile/profile.h"

/* It sleeps, and the caller serialises it with the functions of engine.h. */
int kp_timing_set(struct kp_profile *profile, enum kp_timing timing, struct kp_error *err);

#endif
