// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/math64.h>

#include "histogram.h"

u64 pm_bucket_low(unsigned int bucket)
{
	if (bucket < 8)
		return bucket;
	return (u64)(4 + bucket % 4) << (bucket / 4 - 1);
}

u64 pm_bucket_high(unsigned int bucket)
{
	return bucket == PM_BUCKETS - 1 ? U64_MAX : pm_bucket_low(bucket + 1) - 1;
}

/*
 * The harmonic mean of a bucket's ends is within 11.2% of all that it holds.
 * The result lies between the shortest call, @min_ns, and the longest, @max_ns.
 */
u64 pm_percentile(const u64 buckets[PM_BUCKETS], unsigned int per_mille, u64 min_ns, u64 max_ns)
{
	u64 samples = 0, rank, low, high, middle;
	unsigned int i;

	for (i = 0; i < PM_BUCKETS; i++)
		samples += buckets[i];
	if (!samples)
		return 0;
	rank = samples - mul_u64_u32_div(samples, 1000 - per_mille, 1000);
	for (i = 0; buckets[i] < rank; i++)
		rank -= buckets[i];
	if (i == PM_BUCKETS - 1)
		return max_ns;
	low = pm_bucket_low(i);
	high = pm_bucket_high(i);
	/* To the nearest: rounding down would put 79 ns at 70. */
	middle = low ? (mul_u64_u64_div_u64(4 * low, high, low + high) + 1) / 2 : 0;
	return min(max(middle, min_ns), max_ns);
}
