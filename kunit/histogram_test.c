// SPDX-License-Identifier: GPL-2.0
#include <linux/sort.h>

#include "profile/histogram.h"
#include "helpers.h"

#define SAMPLES 1999

static void expect_bucket_holds(struct kunit *test, u64 ns)
{
	unsigned int bin = kp_bin(ns);

	KUNIT_ASSERT_LT(test, bin, KP_BINS);
	KUNIT_EXPECT_LE(test, kp_bin_low(bin), ns);
	KUNIT_EXPECT_GE(test, kp_bin_high(bin), ns);
	if (ns < BIT_ULL(41))
		KUNIT_EXPECT_EQ(test, kp_bin_unchecked(ns), bin);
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
	unsigned int bin;

	for (bin = 0; bin < KP_BINS; bin++) {
		if (bin >= 8 && !(bin % 4))
			width *= 2;
		KUNIT_EXPECT_EQ(test, kp_bin_low(bin), low);
		KUNIT_EXPECT_EQ(test, kp_bin(low), bin);
		low += width;
		KUNIT_EXPECT_EQ(test, kp_bin(low - 1), bin);
		KUNIT_EXPECT_EQ(test, kp_bin_high(bin),
				bin < KP_BINS - 1 ? low - 1 : U64_MAX);
	}
	KUNIT_EXPECT_GT(test, kp_bin_low(KP_BINS - 1), 30 * 60ULL * NSEC_PER_SEC);
}

static void expect_close(struct kunit *test, u64 got, u64 truth)
{
	KUNIT_EXPECT_LE_MSG(test, abs_diff(got, truth) * 1000, truth * 112, "%llu for %llu", got,
			    truth);
}

static void percentile__is_close_at_both_ends_of_each_bucket(struct kunit *test)
{
	u64 *bins = kp_test_alloc(test, KP_BINS * sizeof(*bins));
	unsigned int i;

	for (i = 0; i < KP_BINS - 1; i++) {
		bins[i] = 1;
		expect_close(test, kp_percentile(bins, 500, 0, U64_MAX), kp_bin_low(i));
		expect_close(test, kp_percentile(bins, 500, 0, U64_MAX), kp_bin_high(i));
		bins[i] = 0;
	}
}

static int rising(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static void percentile__agrees_with_sorting(struct kunit *test)
{
	static const unsigned int ranks[] = { 500, 900, 990, 999, 1000 };
	u64 *bins = kp_test_alloc(test, KP_BINS * sizeof(*bins));
	u64 *samples = kp_test_alloc(test, SAMPLES * sizeof(*samples));
	struct rnd_state random;
	u32 seed, count, i;

	for (seed = 1; seed <= 30 * kp_test_rounds; seed++) {
		prandom_seed_state(&random, seed);
		memset(bins, 0, KP_BINS * sizeof(*bins));
		count = 1 + kp_test_below(&random, seed % 2 ? SAMPLES : 10);
		for (i = 0; i < count; i++) {
			samples[i] = (u64)prandom_u32_state(&random) << 8 >> kp_test_below(&random, 41);
			bins[kp_bin(samples[i])]++;
		}
		sort(samples, count, sizeof(*samples), rising, NULL);
		for (i = 0; i < ARRAY_SIZE(ranks); i++)
			expect_close(test, kp_percentile(bins, ranks[i], 0, samples[count - 1]),
				     samples[DIV_ROUND_UP(count * ranks[i], 1000) - 1]);
	}
}

static void percentile__takes_the_extremes(struct kunit *test)
{
	u64 *bins = kp_test_alloc(test, KP_BINS * sizeof(*bins));

	KUNIT_EXPECT_EQ(test, kp_percentile(bins, 990, 0, 1234), 0);
	bins[kp_bin(1024)] = 99ULL << 55;
	KUNIT_EXPECT_EQ(test, kp_percentile(bins, 990, 0, 1030), 1030);
	KUNIT_EXPECT_EQ(test, kp_percentile(bins, 990, 1250, 1270), 1250);
	bins[KP_BINS - 1] = 1ULL << 55;
	expect_close(test, kp_percentile(bins, 990, 0, U64_MAX), 1024);
	KUNIT_EXPECT_EQ(test, kp_percentile(bins, 999, 0, BIT_ULL(50)), BIT_ULL(50));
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
	.name = "kp_histogram",
	.init = kp_test_watch_memory,
	.test_cases = histogram_cases,
};
kunit_test_suite(histogram_suite);
