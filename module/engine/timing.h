/* SPDX-License-Identifier: GPL-2.0 */
/* Changes which calls a profile times, and owns the dials that count the others. */
#ifndef KP_ENGINE_TIMING_H
#define KP_ENGINE_TIMING_H

#include "lib/error.h"
#include "profile/profile.h"

/* These sleep, and the caller serialises them with the functions of engine.h. */
int kp_timing_set(struct kp_profile *profile, enum kp_timing timing, struct kp_error *err);
void kp_timing_trim(struct kp_core *core);

/* For the profile @index, with dials in the first @tables tables. NULL if memory is short. */
struct kp_dials *kp_dials_create(unsigned int index, unsigned int tables);
void kp_dials_destroy(struct kp_dials *dials);

#endif
