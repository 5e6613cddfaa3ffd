/* SPDX-License-Identifier: GPL-2.0 */
/* Wall times of a function's calls: four buckets for each power of two. */
#ifndef KP_PROFILE_HISTOGRAM_H
#define KP_PROFILE_HISTOGRAM_H

#include <linux/bitops.h>
#include <linux/minmax.h>
#include <linux/types.h>

/* The last starts at 32 minutes and takes all that is longer. */
#define KP_BINS 160

/* Only for times below 2^41 ns. */
static __always_inline unsigned long kp_bin_unchecked(u64 ns)
{
	unsigned long shift = __fls(ns | 4) - 2;

	return shift * 4 + (ns >> shift);
}

static inline unsigned int kp_bin(u64 ns)
{
	return min_t(unsigned long, kp_bin_unchecked(ns), KP_BINS - 1);
}

u64 kp_bin_low(unsigned int bin);
u64 kp_bin_high(unsigned int bin);
u64 kp_percentile(const u64 bins[KP_BINS], unsigned int per_mille, u64 min_ns, u64 max_ns);

#endif
