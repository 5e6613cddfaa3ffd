/* SPDX-License-Identifier: GPL-2.0 */
/* The buckets of clients' histograms: powers of two, or linear tiers. */
#ifndef PM_METRICS_BUCKETS_H
#define PM_METRICS_BUCKETS_H

#include <linux/bitops.h>
#include <linux/limits.h>
#include <linux/math64.h>
#include <prof_metrics.h>

/**
 * struct pm_tier - A &struct prof_tier, ready for look-ups.
 * @step: The width of each bucket.
 * @floor: The limit of the tier before.
 * @limit: The greatest value in the tier.
 * @first: The index of its first bucket.
 */
struct pm_tier {
	u64 step;
	u64 floor;
	u64 limit;
	unsigned int first;
};

/**
 * struct pm_buckets - Divides all values of a u64 among buckets.
 * @count: How many there are. With tiers, the last takes the rest.
 * @nr_tiers: 0 for powers of two.
 * @tiers: In rising order.
 */
struct pm_buckets {
	unsigned int count;
	unsigned int nr_tiers;
	struct pm_tier tiers[PROF_MAX_TIERS];
};

/* @tiers have passed pm_group_check(). */
static inline void pm_buckets_init(struct pm_buckets *buckets, const struct prof_tier *tiers,
				   unsigned int nr_tiers)
{
	unsigned int i, first = 0;
	u64 floor = 0;

	for (i = 0; i < nr_tiers; i++) {
		buckets->tiers[i] = (struct pm_tier){ tiers[i].step, floor, tiers[i].limit, first };
		first += div64_u64(tiers[i].limit - floor, tiers[i].step);
		floor = tiers[i].limit;
	}
	buckets->nr_tiers = nr_tiers;
	buckets->count = (nr_tiers ? first : 64) + 1;
}

static __always_inline unsigned int pm_buckets_find(const struct pm_buckets *buckets, u64 value)
{
	const struct pm_tier *tier = buckets->tiers;

	if (!buckets->nr_tiers)
		return fls64(value);
	if (!value)
		return 0;
	for (; tier < buckets->tiers + buckets->nr_tiers; tier++)
		if (value <= tier->limit)
			return tier->first + div64_u64(value - tier->floor - 1, tier->step);
	return buckets->count - 1;
}

/* The greatest value in a bucket. */
static inline u64 pm_buckets_high(const struct pm_buckets *buckets, unsigned int index)
{
	const struct pm_tier *tier = buckets->tiers + buckets->nr_tiers;

	if (index == buckets->count - 1)
		return U64_MAX;
	if (!buckets->nr_tiers)
		return BIT_ULL(index) - 1;
	do {
		tier--;
	} while (tier->first > index);
	return tier->floor + (index - tier->first + 1) * tier->step;
}

static inline u64 pm_buckets_low(const struct pm_buckets *buckets, unsigned int index)
{
	return index ? pm_buckets_high(buckets, index - 1) + 1 : 0;
}

#endif
