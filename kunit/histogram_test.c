// SPDX-License-Identifier: GPL-2.0
#include <linux/sort.h>

#include "core/histogram.h"
#include "helpers.h"

#define SAMPLES 1999

static void expect_bucket_holds(struct kunit *test, u64 ns)
{
	unsigned int bucket = pm_bucket(ns);

	KUNIT_ASSERT_LT(test, bucket, PM_BUCKETS);
	KUNIT_EXPECT_LE(test, pm_bucket_low(bucket), ns);
	KUNIT_EXPECT_GE(test, pm_bucket_high(bucket), ns);
	if (ns < BIT_ULL(41))
		KUNIT_EXPECT_EQ(test, pm_bucket_unchecked(ns), bucket);
}

static void bucket__holds_the_edges(struct kunit *test)
{
	int k;

	for (k = 0; k < 64; k++) {
		expect_bucket_holds(test, BIT_ULL(k) - 1);
		expect_bucket_holds(test, BIT_ULL(k));
		expect_bucket_holds(test, BIT_ULL(k) + 1);
	}
	expect_bucket_holds(test, U64_MAX);
}

static void bucket_low__follows_the_dump_format(struct kunit *test)
{
	u64 low = 0, width = 1;
	unsigned int bucket;

	for (bucket = 0; bucket < PM_BUCKETS; bucket++) {
		if (bucket >= 8 && !(bucket % 4))
			width *= 2;
		KUNIT_EXPECT_EQ(test, pm_bucket_low(bucket), low);
		KUNIT_EXPECT_EQ(test, pm_bucket(low), bucket);
		low += width;
		KUNIT_EXPECT_EQ(test, pm_bucket(low - 1), bucket);
		KUNIT_EXPECT_EQ(test, pm_bucket_high(bucket),
				bucket < PM_BUCKETS - 1 ? low - 1 : U64_MAX);
	}
	KUNIT_EXPECT_GT(test, pm_bucket_low(PM_BUCKETS - 1), 30 * 60ULL * NSEC_PER_SEC);
}

static void expect_close(struct kunit *test, u64 got, u64 truth)
{
	KUNIT_EXPECT_LE_MSG(test, abs_diff(got, truth) * 1000, truth * 112, "%llu for %llu", got,
			    truth);
}

static void percentile__is_close_at_both_ends_of_each_bucket(struct kunit *test)
{
	u64 *buckets = pm_test_alloc(test, PM_BUCKETS * sizeof(*buckets));
	unsigned int i;

	for (i = 0; i < PM_BUCKETS - 1; i++) {
		buckets[i] = 1;
		expect_close(test, pm_percentile(buckets, 500, 0, U64_MAX), pm_bucket_low(i));
		expect_close(test, pm_percentile(buckets, 500, 0, U64_MAX), pm_bucket_high(i));
		buckets[i] = 0;
	}
}

static int rising(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static void percentile__agrees_with_sorting(struct kunit *test)
{
	static const unsigned int ranks[] = { 500, 900, 990, 999, 1000 };
	u64 *buckets = pm_test_alloc(test, PM_BUCKETS * sizeof(*buckets));
	u64 *samples = pm_test_alloc(test, SAMPLES * sizeof(*samples));
	struct rnd_state random;
	u32 seed, count, i;

	for (seed = 1; seed <= 30 * pm_test_rounds; seed++) {
		prandom_seed_state(&random, seed);
		memset(buckets, 0, PM_BUCKETS * sizeof(*buckets));
		count = 1 + pm_test_below(&random, seed % 2 ? SAMPLES : 10);
		for (i = 0; i < count; i++) {
			samples[i] = (u64)prandom_u32_state(&random) << 8 >> pm_test_below(&random, 41);
			buckets[pm_bucket(samples[i])]++;
		}
		sort(samples, count, sizeof(*samples), rising, NULL);
		for (i = 0; i < ARRAY_SIZE(ranks); i++)
			expect_close(test, pm_percentile(buckets, ranks[i], 0, samples[count - 1]),
				     samples[DIV_ROUND_UP(count * ranks[i], 1000) - 1]);
	}
}

static void percentile__takes_the_extremes(struct kunit *test)
{
	u64 *buckets = pm_test_alloc(test, PM_BUCKETS * sizeof(*buckets));

	KUNIT_EXPECT_EQ(test, pm_percentile(buckets, 990, 0, 1234), 0);
	buckets[pm_bucket(1024)] = 99ULL << 55;
	KUNIT_EXPECT_EQ(test, pm_percentile(buckets, 990, 0, 1030), 1030);
	KUNIT_EXPECT_EQ(test, pm_percentile(buckets, 990, 1250, 1270), 1250);
	buckets[PM_BUCKETS - 1] = 1ULL << 55;
	expect_close(test, pm_percentile(buckets, 990, 0, U64_MAX), 1024);
	KUNIT_EXPECT_EQ(test, pm_percentile(buckets, 999, 0, BIT_ULL(50)), BIT_ULL(50));
}

static struct kunit_case histogram_cases[] = {
	KUNIT_CASE(bucket__holds_the_edges),
	KUNIT_CASE(bucket_low__follows_the_dump_format),
	KUNIT_CASE(percentile__is_close_at_both_ends_of_each_bucket),
	KUNIT_CASE(percentile__agrees_with_sorting),
	KUNIT_CASE(percentile__takes_the_extremes),
	{}
};

static struct kunit_suite histogram_suite = {
	.name = "pm_histogram",
	.init = pm_test_watch_memory,
	.test_cases = histogram_cases,
};
kunit_test_suite(histogram_suite);
