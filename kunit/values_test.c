// SPDX-License-Identifier: GPL-2.0
/* Errors, expressions and splits, where a guest with one CPU and a compiler's types cannot go. */
#include "abi/capture_text.h"
#include "abi/errors.h"
#include "abi/splits.h"
#include "rig.h"

static void result_errno__takes_the_width_of_the_type(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, kp_result_errno(KP_RESULT_S32, 0x12345678ffffffeaUL), 22);
	KUNIT_EXPECT_EQ(test, kp_result_errno(KP_RESULT_S64, 0xffffffeaUL), 0);
	KUNIT_EXPECT_EQ(test, kp_result_errno(KP_RESULT_S16, 0x1234ffeaUL), 22);
	KUNIT_EXPECT_EQ(test, kp_result_errno(KP_RESULT_POINTER, -4095UL), 4095);
	KUNIT_EXPECT_EQ(test, kp_result_errno(KP_RESULT_POINTER, -4096UL), 0);
	KUNIT_EXPECT_EQ(test, kp_result_errno(KP_RESULT_UNKNOWN, 0xffffffeaUL), 22);
	KUNIT_EXPECT_EQ(test, kp_result_errno(KP_RESULT_UNKNOWN, 0xffff8880ffffffeaUL), 0);
	KUNIT_EXPECT_EQ(test, kp_result_errno(KP_RESULT_VOID, -22UL), 0);
	KUNIT_EXPECT_EQ(test, kp_result_errno(KP_RESULT_OTHER, -22UL), 0);
}

/* Every length, at every distance from the end of a page, in an array of every size. */
static void expr_read__takes_text_as_strscpy_does(struct kunit *test)
{
	char *pages = kunit_kzalloc(test, 2 * PAGE_SIZE, GFP_KERNEL), expected[KP_TEXT_BYTES];
	struct kp_expr expr = { .steps = 1, .type = KP_TYPE_TEXT };
	struct kp_reading reading, again;
	unsigned int length, before;
	char *text;

	KUNIT_ASSERT_NOT_NULL(test, pages);
	for (expr.bytes = 1; expr.bytes <= KP_TEXT_BYTES; expr.bytes++) {
		for (length = 0; length < 70; length++) {
			before = (length + expr.bytes) % 23;
			text = pages + PAGE_SIZE - before;
			memset(text, 'a' + length % 20, 80);
			text[length] = '\0';
			strscpy(expected, text, min_t(size_t, expr.bytes + 1, sizeof(expected)));
			KUNIT_ASSERT_TRUE(test, kp_expr_read(&expr, (unsigned long)text, &reading));
			KUNIT_ASSERT_STREQ(test, reading.text, expected);
			KUNIT_ASSERT_EQ(test, reading.cut, min_t(u32, length, expr.bytes) >= KP_TEXT_BYTES);

			/* What follows the text is no part of its value. */
			memset(text + min_t(u32, length + 1, expr.bytes), '!', 8);
			KUNIT_ASSERT_TRUE(test, kp_expr_read(&expr, (unsigned long)text, &again));
			KUNIT_ASSERT_TRUE(test, kp_readings_equal(&reading, &again));
		}
	}
	KUNIT_EXPECT_FALSE(test, kp_expr_read(&expr, 0, &reading));
}

static struct rig *rig_with_split(struct kunit *test, const char *setting, unsigned long shardless)
{
	struct rig *rig = RIG(test, .fast = true, .probes = true, .shardless = shardless);
	struct kp_capture_list *list = kunit_kzalloc(test, sizeof(*list), GFP_KERNEL);
	struct kp_error err;
	char text[80];

	if (!KP_HAVE_ARGUMENTS)
		kunit_skip(test, "the module reads no arguments on this architecture");
	KUNIT_ASSERT_NOT_NULL(test, list);
	strscpy(text, setting, sizeof(text));
	KUNIT_ASSERT_EQ(test, kp_captures_parse(text, KP_CAPTURE_SPLIT, list, &err), 0);
	KUNIT_ASSERT_EQ(test, kp_captures_reserve(rig->profile, list->at, 1, &err), 0);
	kp_captures_bind(rig->profile, list->at, 1, NULL, 0);
	return rig;
}

static void set_registers(struct rig *rig, unsigned long value)
{
	memset_l(rig->arguments, value, ARRAY_SIZE(rig->arguments));
	rig->result = value;
}

/* Each call begins on one CPU and ends on the next, and the third has no shard. */
static void split__follows_a_call_to_another_cpu(struct kunit *test)
{
	static const char *const settings[] = {
		"function=a;from=arg2;type=unsigned", "function=a;from=ret;type=unsigned",
	};
	const struct kp_value_view *values;
	int by_result, i, bin;
	struct rig *rig;
	u64 samples;

	for (by_result = 0; by_result < 2; by_result++) {
		rig = rig_with_split(test, settings[by_result], BIT(2));
		for (i = 0; i < 60; i++) {
			set_registers(rig, i % 2);
			rig_begin(rig, FUNC_A);
			rig_call(rig, FUNC_B, 100 + i % 2);
			if (i % 5 == 4) {
				rig_switch(rig, &rig->tasks[rig->cpu->id], true);
				rig_on(rig, (rig->cpu->id + 1) % RIG_CPUS);
				rig_switch(rig, rig_task(rig, 0), true);
			}
			rig_return(rig);
		}
		KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.total, 30 * 201);
		KUNIT_EXPECT_EQ(test, rig_path(rig, "a;b")->calls, 60);
		values = rig->snap->splits->values[0];
		for (i = 0; i < 2; i++) {
			for (samples = 0, bin = 0; bin < KP_BINS; bin++)
				samples += values[i].bins[bin];
			KUNIT_EXPECT_EQ(test, samples, 30);
			KUNIT_EXPECT_EQ(test, values[i].stat.calls, 30);
			KUNIT_EXPECT_EQ(test, values[i].stat.total, 30 * (100 + i));
		}
	}
}

static void split__counts_recursion_once_per_value(struct kunit *test)
{
	struct rig *rig = rig_with_split(test, "function=a;from=arg1;type=unsigned", 0);
	const struct kp_value_view *values;
	int depth;

	for (depth = 0; depth < 3; depth++) {
		set_registers(rig, depth == 1);
		rig_begin(rig, FUNC_A);
		rig_run(rig, 10);
	}
	while (rig_in_call(rig))
		rig_return(rig);
	values = rig_snapshot(rig)->splits->values[0];
	KUNIT_EXPECT_EQ(test, values[0].stat.calls, 2);
	KUNIT_EXPECT_EQ(test, values[0].stat.total, 30);
	KUNIT_EXPECT_EQ(test, values[1].stat.total, 20);
}

static void trails__count_what_does_not_fit(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true, .probes = true);
	struct kp_trails *trails = kp_alloc(sizeof(*trails));
	int errno;

	KUNIT_ASSERT_NOT_NULL(test, trails);
	atomic_set(&trails->used, KP_TRAILS - 2);
	rig->profile->trails = trails;
	rig->core->checking = 1;
	for (errno = 0; errno < 8; errno++) {
		rig->result = -(errno % 4);
		rig_call(rig, FUNC_A, 1);
	}
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->counts.lost[KP_LOST_ERRORS], 2);
	KUNIT_EXPECT_EQ(test, rig->snap->trails.at[KP_TRAILS].count, 2);

	/* An error from before a reset is not the origin of one after it. */
	rig_reset(rig);
	rig->result = -EIO;
	rig_begin(rig, FUNC_A);
	rig_call(rig, FUNC_B, 1);
	rig_reset(rig);
	rig_return(rig);
	KUNIT_ASSERT_EQ(test, rig_snapshot(rig)->trails.count, 2);
	KUNIT_EXPECT_EQ(test, rig->snap->trails.at[1].trail->from, 0);
	rig->core->checking = 0;
	rig_reset(rig);
}

static struct kunit_case values_cases[] = {
	KUNIT_CASE(result_errno__takes_the_width_of_the_type),
	KUNIT_CASE(expr_read__takes_text_as_strscpy_does),
	KUNIT_CASE(split__follows_a_call_to_another_cpu),
	KUNIT_CASE(split__counts_recursion_once_per_value),
	KUNIT_CASE(trails__count_what_does_not_fit),
	{}
};

static struct kunit_suite values_suite = {
	.name = "kp_values",
	.init = kp_test_watch_memory,
	.test_cases = values_cases,
};
kunit_test_suite(values_suite);
