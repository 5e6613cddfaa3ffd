/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_PROFILE_TIDY_H
#define KP_PROFILE_TIDY_H

#include "core.h"

/*
 * Gives back the memory that no figure is in, and that nothing can need before the next
 * fill. It sleeps, and frees what a snapshot points to: keep snapshots out.
 */
void kp_core_tidy(struct kp_core *core);

/* Only while frozen, with &kp_core.grow_lock held. */
void kp_core_retire_shards(struct kp_core *core);

#endif
