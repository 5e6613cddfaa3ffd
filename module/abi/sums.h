/* SPDX-License-Identifier: GPL-2.0 */
/* Sums the CPUs' shards into paths, and the paths into functions. */
#ifndef KP_ABI_SUMS_H
#define KP_ABI_SUMS_H

#include "figures.h"

/* For kp_snapshot_take(), once the open calls, slow calls and sites are copied. */
int kp_snapshot_sum_tree(struct kp_snapshot *snap);

void kp_snapshot_histogram(const struct kp_snapshot *snap, const struct kp_func *func,
			   u64 bins[KP_BINS]);

#endif
