/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trampoline's way through a split function. The tally that it finds under the function's
 * address has KP_TALLY_SPLIT, and it then calls these for the value's own. They run with the
 * gate busy, and time themselves, since reading a value takes a time that varies.
 */
#ifndef KP_ENGINE_SPLIT_H
#define KP_ENGINE_SPLIT_H

#include <linux/linkage.h>

#include "gate.h"

asmlinkage struct kp_tally *kp_split_begin(struct kp_tally *plain, const unsigned long *args);
asmlinkage bool kp_split_end(struct kp_frame *frame, unsigned long result, u64 *now);

#endif
