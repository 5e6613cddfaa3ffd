/* SPDX-License-Identifier: GPL-2.0 */
/* Adds the calls that were only counted to a snapshot, with the times that they probably took. */
#ifndef KP_ABI_ESTIMATE_H
#define KP_ABI_ESTIMATE_H

#include "figures.h"

/* With &kp_core.grow_lock held, once the functions are listed: reads all dials, and the meters. */
void kp_snapshot_count_untimed(struct kp_snapshot *snap);

/* Once the timed calls are summed, and before the sums are clamped. */
int kp_snapshot_estimate(struct kp_snapshot *snap);

#endif
