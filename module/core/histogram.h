/* SPDX-License-Identifier: GPL-2.0 */
/* Wall times of a function's calls: four buckets for each power of two. */
#ifndef PM_CORE_HISTOGRAM_H
#define PM_CORE_HISTOGRAM_H

#include <linux/bitops.h>
#include <linux/minmax.h>
#include <linux/types.h>

/* The last starts at 32 minutes and takes all that is longer. */
#define PM_BUCKETS 160

/* Only for times below 2^41 ns. */
static __always_inline unsigned long pm_bucket_unchecked(u64 ns)
{
	unsigned long shift = __fls(ns | 4) - 2;

	return shift * 4 + (ns >> shift);
}

static inline unsigned int pm_bucket(u64 ns)
{
	return min_t(unsigned long, pm_bucket_unchecked(ns), PM_BUCKETS - 1);
}

u64 pm_bucket_low(unsigned int bucket);
u64 pm_bucket_high(unsigned int bucket);
u64 pm_percentile(const u64 buckets[PM_BUCKETS], unsigned int per_mille, u64 min_ns, u64 max_ns);

#endif
