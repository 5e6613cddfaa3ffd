// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/math64.h>

#include "histogram.h"

u64 kp_bin_low(unsigned int bin)
{
	if (bin < 8)
		return bin;
	return (u64)(4 + bin % 4) << (bin / 4 - 1);
}

u64 kp_bin_high(unsigned int bin)
{
	return bin == KP_BINS - 1 ? U64_MAX : kp_bin_low(bin + 1) - 1;
}

/*
 * The harmonic mean of a bucket's ends is within 11.2% of all that it holds.
 * The result lies between the shortest call, @min_ns, and the longest, @max_ns.
 */
u64 kp_percentile(const u64 bins[KP_BINS], unsigned int per_mille, u64 min_ns, u64 max_ns)
{
	u64 samples = 0, rank, low, high, middle;
	unsigned int i;

	for (i = 0; i < KP_BINS; i++)
		samples += bins[i];
	if (!samples)
		return 0;
	rank = samples - mul_u64_u32_div(samples, 1000 - per_mille, 1000);
	for (i = 0; bins[i] < rank; i++)
		rank -= bins[i];
	if (i == KP_BINS - 1)
		return max_ns;
	low = kp_bin_low(i);
	high = kp_bin_high(i);
	/* To the nearest: rounding down would put 79 ns at 70. */
	middle = low ? (mul_u64_u64_div_u64(4 * low, high, low + high) + 1) / 2 : 0;
	return min(max(middle, min_ns), max_ns);
}
