/* SPDX-License-Identifier: GPL-2.0 */
/* The buckets of clients' histograms: powers of two, or linear tiers. */
#ifndef KP_CLIENT_BINS_H
#define KP_CLIENT_BINS_H

#include <linux/bitops.h>
#include <linux/limits.h>
#include <linux/math64.h>
#include <prof_metrics.h>

/**
 * struct kp_tier - A &struct prof_tier, ready for look-ups.
 * @step: The width of each bucket.
 * @floor: The limit of the tier before.
 * @limit: The greatest value in the tier.
 * @first: The index of its first bucket.
 */
struct kp_tier {
	u64 step;
	u64 floor;
	u64 limit;
	unsigned int first;
};

/**
 * struct kp_bins - Divides all values of a u64 among buckets.
 * @count: How many there are. With tiers, the last takes the rest.
 * @nr_tiers: 0 for powers of two.
 * @tiers: In rising order.
 */
struct kp_bins {
	unsigned int count;
	unsigned int nr_tiers;
	struct kp_tier tiers[PROF_MAX_TIERS];
};

/* @tiers have passed kp_group_check(). */
static inline void kp_bins_init(struct kp_bins *bins, const struct prof_tier *tiers,
				   unsigned int nr_tiers)
{
	unsigned int i, first = 0;
	u64 floor = 0;

	for (i = 0; i < nr_tiers; i++) {
		bins->tiers[i] = (struct kp_tier){ tiers[i].step, floor, tiers[i].limit, first };
		first += div64_u64(tiers[i].limit - floor, tiers[i].step);
		floor = tiers[i].limit;
	}
	bins->nr_tiers = nr_tiers;
	bins->count = (nr_tiers ? first : 64) + 1;
}

static __always_inline unsigned int kp_bins_find(const struct kp_bins *bins, u64 value)
{
	const struct kp_tier *tier = bins->tiers;

	if (!bins->nr_tiers)
		return fls64(value);
	if (!value)
		return 0;
	for (; tier < bins->tiers + bins->nr_tiers; tier++)
		if (value <= tier->limit)
			return tier->first + div64_u64(value - tier->floor - 1, tier->step);
	return bins->count - 1;
}

/* The greatest value in a bucket. */
static inline u64 kp_bins_high(const struct kp_bins *bins, unsigned int index)
{
	const struct kp_tier *tier = bins->tiers + bins->nr_tiers;

	if (index == bins->count - 1)
		return U64_MAX;
	if (!bins->nr_tiers)
		return BIT_ULL(index) - 1;
	do {
		tier--;
	} while (tier->first > index);
	return tier->floor + (index - tier->first + 1) * tier->step;
}

static inline u64 kp_bins_low(const struct kp_bins *bins, unsigned int index)
{
	return index ? kp_bins_high(bins, index - 1) + 1 : 0;
}

#endif
