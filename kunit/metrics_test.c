// SPDX-License-Identifier: GPL-2.0
/* Clients' declarations, their names, and the buckets of their histograms. */
#include <kunit/test.h>
#include <linux/prandom.h>

#include "client/bins.h"
#include "client/names.h"
#include "lib/memory.h"

static const char *const colours[] = { "red", NULL, "blue" };

#define GOOD_METRICS(M)								\
	M(COUNTER, count, "events", "Help")					\
	M(ARRAY, array, NULL, "Help", PROF_SLOTS("colour", colours), PROF_SPARSE)	\
	M(VALUE, value, "", "Help")						\
	M(TIMER, timer, "Help")							\
	M(HISTOGRAM, sizes, "bytes", "Help", PROF_TIERS({ 10, 100 }))		\
	M(RESOURCE, pool, "bytes", "Help", PROF_HOOKED_ONLY)			\
	M(INTEGRAL, queue, "items", "Help")					\
	M(LOCK, lock, "Help", PROF_NAME("big"))
PROF_STATIC_GROUP(good, "good", GOOD_METRICS);

/* What GOOD_METRICS prints, or what an export makes of that. */
static const char *const good_names[] = {
	"good_count", "good_array", "good_value", "good_timer_calls", "good_timer_ns",
	"good_sizes", "good_sizes_sum", "good_sizes_count", "good_sizes_bucket", "good_pool",
	"good_pool_live_bytes", "good_pool_live_count", "good_pool_peak_bytes",
	"good_pool_total_bytes", "good_pool_total_count", "good_pool_largest_bytes",
	"good_queue", "good_queue_peak", "good_queue_integral", "big_misses", "big_wait_ns",
};

/* The groups here are never registered, so no update goes to this. */
DEFINE_PER_CPU(u64, prof_discard);

/* A group of one metric, with the size that its handle has. */
static struct prof_group group_of(const struct prof_desc *desc, size_t handle_size)
{
	return (struct prof_group){
		.abi = PROF_ABI,
		.name = "one",
		.descs = desc,
		.nr_descs = 1,
		.size = ALIGN(sizeof(struct prof_group), 8) + ALIGN(handle_size, 8),
	};
}

static void expect_cause(struct kunit *test, const struct kp_error *err, const char *cause)
{
	KUNIT_EXPECT_TRUE_MSG(test, strstr(err->text, cause), "\"%s\" lacks \"%s\"",
			      err->text, cause);
}

static void next_handle__finds_each(struct kunit *test)
{
	void *expected[] = {
		&good.count, &good.array, &good.value, &good.timer, &good.sizes, &good.pool,
		&good.queue, &good.lock,
	};
	const struct prof_desc *desc;
	struct kp_error err;
	size_t seen = 0;
	void *handle;

	KUNIT_ASSERT_EQ(test, kp_group_check(&good.__group, &err), 0);
	kp_group_for_each(&good.__group, desc, handle)
		KUNIT_EXPECT_PTR_EQ(test, handle, expected[seen++]);
	KUNIT_EXPECT_EQ(test, seen, ARRAY_SIZE(expected));
}

static void desc_slot__numbers_the_unnamed(struct kunit *test)
{
	const struct prof_desc *desc = &good.__group.descs[1];
	char number[KP_SLOT_NUMBER_SIZE];

	KUNIT_EXPECT_STREQ(test, kp_desc_slot(desc, 0, number), "red");
	KUNIT_EXPECT_STREQ(test, kp_desc_slot(desc, 1, number), "1");
	KUNIT_EXPECT_STREQ(test, kp_desc_slot(desc, 3, number), "out_of_range");
}

static const char *const twice[] = { "a", "b", "a" };
static const char *const as_number[] = { NULL, "0" };
static const char *const as_overflow[] = { "out_of_range" };
static const char *const dotted[] = { "a.b" };

#define LONG_NAME "a123456789b123456789c123456789d123456789e123456789f123456789g123"

#define BAD(cause, k, type, ...)						\
	{ cause, sizeof(struct type),						\
	  { .kind = PROF_KIND_##k, .member = "m", __VA_ARGS__ } }
#define BAD_COUNTER(cause, ...)	BAD(cause, COUNTER, prof_counter, .help = "h", __VA_ARGS__)
#define BAD_ARRAY(cause, ...)	BAD(cause, ARRAY, prof_array, .help = "h", __VA_ARGS__)
#define BAD_TIERS(cause, ...)							\
	BAD(cause, HISTOGRAM, prof_histogram, .help = "h", PROF_TIERS(__VA_ARGS__))

static const struct {
	const char *cause;
	size_t handle_size;
	struct prof_desc desc;
} malformed[] = {
	BAD_COUNTER("name \"\"", PROF_NAME("")),
	BAD_COUNTER("name \"9lives\"", PROF_NAME("9lives")),
	BAD_COUNTER("name \"a b\"", PROF_NAME("a b")),
	BAD_COUNTER("name \"a.b\"", PROF_NAME("a.b")),
	BAD_COUNTER("name \"a\\nb\"", PROF_NAME("a\nb")),
	BAD_COUNTER("must be a letter", PROF_NAME("caf\xe9")),
	BAD_COUNTER("at most 63", PROF_NAME(LONG_NAME)),
	BAD_COUNTER("unit \"a b\"", .unit = "a b"),
	BAD_COUNTER("only an ARRAY", PROF_SPARSE),
	BAD_COUNTER("only a HISTOGRAM", PROF_TIERS({ 1, 2 })),
	BAD_COUNTER("PROF_HOOKED_ONLY", PROF_HOOKED_ONLY),
	BAD("description", COUNTER, prof_counter, .help = NULL),
	BAD("description", COUNTER, prof_counter, .help = "two\nlines"),
	BAD("description", COUNTER, prof_counter, .help = LONG_NAME LONG_NAME LONG_NAME LONG_NAME),
	BAD("resource's unit", RESOURCE, prof_resource, .help = "h"),
	BAD("another version", COUNTER, prof_timer, .help = "h"),
	BAD("weights' unit", WEIGHTED, prof_weighted, .help = "h"),
	BAD("only an ARRAY", WEIGHTED, prof_weighted, .help = "h", PROF_NUMBERED_SLOTS("l", 2)),
	BAD_ARRAY("needs PROF_SLOTS", .label = "l"),
	BAD_ARRAY("1 to 1024 slots", PROF_NUMBERED_SLOTS("l", 1025)),
	BAD_ARRAY("label \"\"", PROF_NUMBERED_SLOTS(NULL, 1)),
	BAD_ARRAY("slot \"a.b\"", PROF_SLOTS("l", dotted)),
	BAD_ARRAY("two slots are called a", PROF_SLOTS("l", twice)),
	BAD_ARRAY("two slots are called 0", PROF_SLOTS("l", as_number)),
	BAD_ARRAY("two slots are called out_of_range", PROF_SLOTS("l", as_overflow)),
	BAD_TIERS("tier 1 needs", { 0, 8 }),
	BAD_TIERS("tier 2 needs", { 4, 8 }, { 4, 8 }),
	BAD_TIERS("tier 1 needs", { U64_MAX, U64_MAX }),
	BAD_TIERS("steps of 3 do not lead from 8 to 16", { 4, 8 }, { 3, 16 }),
	BAD_TIERS("more than 1024 buckets", { 1, 1000 }, { 1, 1025 }),
	BAD_TIERS("more than 8 tiers", { 1, 1 }, { 1, 2 }, { 1, 3 }, { 1, 4 }, { 1, 5 }, { 1, 6 },
		  { 1, 7 }, { 1, 8 }, { 1, 9 }),
};

static void group_check__names_the_cause(struct kunit *test)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(malformed); i++) {
		struct prof_group group = group_of(&malformed[i].desc, malformed[i].handle_size);
		struct kp_error err = {};

		KUNIT_EXPECT_LT(test, kp_group_check(&group, &err), 0);
		expect_cause(test, &err, malformed[i].cause);
	}
}

static void group_check__refuses_another_abi(struct kunit *test)
{
	struct prof_group group = good.__group;
	struct kp_error err = {};

	group.abi++;
	KUNIT_EXPECT_EQ(test, kp_group_check(&group, &err), -EINVAL);
	expect_cause(test, &err, "rebuild");
}

/* Claims @name for a metric of @kind, and gives it back. */
static int try_name(struct kp_names *names, const char *name, enum prof_kind kind,
		    struct kp_error *err)
{
	struct prof_desc desc = { .kind = kind, .member = "m", .name = name, .unit = "bytes" };
	struct prof_group group = group_of(&desc, 0);
	int ret = kp_names_claim(names, &group, err);

	kp_names_release(names, &group);
	return ret;
}

static struct kp_names *new_names(struct kunit *test)
{
	struct kp_names *names = kunit_kzalloc(test, sizeof(*names), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, names);
	return names;
}

static void names_claim__covers_derived_names(struct kunit *test)
{
	struct kp_names *names = new_names(test);
	size_t before = kp_memory_bytes(), i;
	struct kp_error err;

	KUNIT_ASSERT_EQ(test, kp_names_claim(names, &good.__group, &err), 0);
	for (i = 0; i < ARRAY_SIZE(good_names); i++) {
		KUNIT_EXPECT_EQ(test, try_name(names, good_names[i], PROF_KIND_COUNTER, &err),
				-EEXIST);
		expect_cause(test, &err, "in the group good");
	}
	kp_names_release(names, &good.__group);
	for (i = 0; i < ARRAY_SIZE(good_names); i++)
		KUNIT_EXPECT_EQ(test, try_name(names, good_names[i], PROF_KIND_COUNTER, &err), 0);
	KUNIT_EXPECT_EQ(test, kp_memory_bytes(), before);
}

static void names_claim__takes_all_or_none(struct kunit *test)
{
	struct prof_desc desc = { .member = "m", .name = "big_wait_ns" };
	struct prof_group rival = group_of(&desc, 0);
	struct kp_names *names = new_names(test);
	struct kp_error err;

	KUNIT_ASSERT_EQ(test, kp_names_claim(names, &rival, &err), 0);
	KUNIT_EXPECT_EQ(test, kp_names_claim(names, &good.__group, &err), -EEXIST);
	KUNIT_EXPECT_EQ(test, try_name(names, "good_count", PROF_KIND_COUNTER, &err), 0);
	KUNIT_EXPECT_EQ(test, try_name(names, "big_wait_ns", PROF_KIND_COUNTER, &err), -EEXIST);
	kp_names_destroy(names);
}

static void names_claim__refuses_the_profilers(struct kunit *test)
{
	struct kp_names *names = new_names(test);
	struct kp_error err;

	KUNIT_EXPECT_EQ(test, try_name(names, "lost_socks", PROF_KIND_COUNTER, &err), -EEXIST);
	KUNIT_EXPECT_EQ(test, try_name(names, "self_ns", PROF_KIND_TREE_SUM, &err), -EEXIST);
	KUNIT_EXPECT_EQ(test, try_name(names, "overhead", PROF_KIND_TIMER, &err), -EEXIST);
	expect_cause(test, &err, "overhead_ns is reserved");
	KUNIT_EXPECT_EQ(test, try_name(names, "locks_lost", PROF_KIND_COUNTER, &err), 0);
}

static void names_keep__outlives_the_group(struct kunit *test)
{
	struct kp_names *names = new_names(test);
	size_t before = kp_memory_bytes();
	struct kp_error err;

	KUNIT_ASSERT_EQ(test, kp_names_claim(names, &good.__group, &err), 0);
	kp_names_keep(names, &good.__group.descs[5]);
	kp_names_release(names, &good.__group);

	KUNIT_EXPECT_EQ(test, try_name(names, "good_pool", PROF_KIND_RESOURCE, &err), 0);
	KUNIT_EXPECT_EQ(test, try_name(names, "good_pool_live_bytes", PROF_KIND_GAUGE, &err),
			-EEXIST);
	expect_cause(test, &err, "another kind");
	KUNIT_EXPECT_EQ(test, try_name(names, "good_count", PROF_KIND_GAUGE, &err), 0);
	kp_names_destroy(names);
	KUNIT_EXPECT_EQ(test, kp_memory_bytes(), before);
}

static void expect_bucket(struct kunit *test, const struct kp_bins *bins, u64 value,
			  u64 low, u64 high)
{
	unsigned int index = kp_bins_find(bins, value);

	KUNIT_ASSERT_LT(test, index, bins->count);
	KUNIT_EXPECT_EQ(test, kp_bins_low(bins, index), low);
	KUNIT_EXPECT_EQ(test, kp_bins_high(bins, index), high);
}

static void buckets_find__powers_of_two(struct kunit *test)
{
	struct kp_bins bins;
	u64 power;

	kp_bins_init(&bins, NULL, 0);
	expect_bucket(test, &bins, 0, 0, 0);
	for (power = 2; power; power <<= 1) {
		expect_bucket(test, &bins, power - 1, power / 2, power - 1);
		expect_bucket(test, &bins, power, power, 2 * power - 1);
		expect_bucket(test, &bins, power + 1, power, 2 * power - 1);
	}
	expect_bucket(test, &bins, U64_MAX, BIT_ULL(63), U64_MAX);
}

/* The model walks up the buckets, one step at a time. */
static void buckets_find__random_tiers(struct kunit *test)
{
	struct prof_tier tiers[PROF_MAX_TIERS];
	struct kp_bins bins;
	struct rnd_state random;
	unsigned int round, i;

	prandom_seed_state(&random, 1);
	for (round = 0; round < 200; round++) {
		unsigned int count = 1 + prandom_u32_state(&random) % PROF_MAX_TIERS;
		u64 low = 0, high = 0;

		for (i = 0; i < count; i++) {
			tiers[i].step = 1 + (prandom_u32_state(&random) >> round % 32);
			high += tiers[i].step * (1 + prandom_u32_state(&random) % 20);
			tiers[i].limit = high;
		}
		kp_bins_init(&bins, tiers, count);

		for (high = 0, i = 0; i < count; i++) {
			while (high < tiers[i].limit) {
				high += tiers[i].step;
				expect_bucket(test, &bins, low, low, high);
				expect_bucket(test, &bins, high, low, high);
				low = high + 1;
			}
		}
		expect_bucket(test, &bins, low, low, U64_MAX);
		expect_bucket(test, &bins, U64_MAX, low, U64_MAX);
	}
}

static struct kunit_case metrics_cases[] = {
	KUNIT_CASE(next_handle__finds_each),
	KUNIT_CASE(desc_slot__numbers_the_unnamed),
	KUNIT_CASE(group_check__names_the_cause),
	KUNIT_CASE(group_check__refuses_another_abi),
	KUNIT_CASE(names_claim__covers_derived_names),
	KUNIT_CASE(names_claim__takes_all_or_none),
	KUNIT_CASE(names_claim__refuses_the_profilers),
	KUNIT_CASE(names_keep__outlives_the_group),
	KUNIT_CASE(buckets_find__powers_of_two),
	KUNIT_CASE(buckets_find__random_tiers),
	{}
};

static struct kunit_suite metrics_suite = {
	.name = "kp_metrics",
	.test_cases = metrics_cases,
};
kunit_test_suite(metrics_suite);
