/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a snapshot's tree agree with what its functions' untimed calls are estimated to be. */
#ifndef KP_ABI_FIT_H
#define KP_ABI_FIT_H

#include "figures.h"

/*
 * Adds @guesses, by function id, to the functions and their paths, and works out self times
 * anew. A guess covers recursive calls too, and its @total_above is its sampling error.
 */
int kp_snapshot_fit(struct kp_snapshot *snap, const struct kp_figures *guesses);

#endif
