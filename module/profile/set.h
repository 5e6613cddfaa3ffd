/* SPDX-License-Identifier: GPL-2.0 */
/* Each profile has an index, and a set of profiles is a byte with a bit for each. */
#ifndef KP_PROFILE_SET_H
#define KP_PROFILE_SET_H

#include <linux/bitops.h>

#define KP_PROFILES	8
/* The index of a frame that belongs to no profile. */
#define KP_NO_PROFILE	KP_PROFILES

#define kp_for_each_index(index, set) \
	for (unsigned long rest__ = (set); rest__ && ((index) = __ffs(rest__), true); rest__ &= rest__ - 1)

#endif
