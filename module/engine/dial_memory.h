/* SPDX-License-Identifier: GPL-2.0 */
/* Makes and frees the per-CPU tables of profile/dials.h. All of these sleep. */
#ifndef KP_ENGINE_DIAL_MEMORY_H
#define KP_ENGINE_DIAL_MEMORY_H

#include "lib/error.h"
#include "profile/dials.h"

/* Gives @profile its dials, unless it has them. */
int kp_dials_provide(struct kp_profile *profile, struct kp_error *err);
void kp_dials_trim(struct kp_core *core);

/* For the profile @index, with dials in the first @tables tables. NULL if memory is short. */
struct kp_dials *kp_dials_create(unsigned int index, unsigned int tables);
void kp_dials_destroy(struct kp_dials *dials);

#endif
