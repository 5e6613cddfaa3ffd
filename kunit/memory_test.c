// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/sizes.h>

#include "lib/memory.h"
#include "helpers.h"

static void alloc__is_zeroed_and_counted(struct kunit *test)
{
	static const size_t sizes[] = { 1, 97, PAGE_SIZE, PAGE_SIZE + 1, SZ_2M, SZ_2M + 1 };
	size_t i, before = kp_memory_bytes();

	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		void *memory = kp_alloc(sizes[i]);

		KUNIT_ASSERT_NOT_NULL(test, memory);
		KUNIT_EXPECT_NULL(test, memchr_inv(memory, 0, sizes[i]));
		KUNIT_EXPECT_GE(test, kp_memory_bytes() - before, sizes[i]);
		KUNIT_EXPECT_LE(test, kp_memory_bytes() - before, 2 * sizes[i] + ARCH_KMALLOC_MINALIGN);
		kp_free(memory, sizes[i]);
		KUNIT_EXPECT_EQ(test, kp_memory_bytes(), before);
	}
}

static void alloc__refuses_absurd_sizes(struct kunit *test)
{
	KUNIT_EXPECT_NULL(test, kp_alloc(0));
	KUNIT_EXPECT_NULL(test, kp_alloc((size_t)INT_MAX + 1));
	KUNIT_EXPECT_NULL(test, kp_alloc(SIZE_MAX));
	kp_free(NULL, 100);
}

static void strdup__copies(struct kunit *test)
{
	char *copy = kp_strdup("some text");

	KUNIT_EXPECT_STREQ(test, copy, "some text");
	kp_strfree(copy);
	kp_strfree(NULL);
}

static void grow__keeps_items_and_zeroes_the_rest(struct kunit *test)
{
	size_t i, capacity = 0;
	u32 *array = NULL;

	for (i = 0; i < 1000; i++) {
		KUNIT_ASSERT_EQ(test, kp_grow(&array, &capacity, i + 1, sizeof(*array)), 0);
		KUNIT_ASSERT_EQ(test, array[i], 0);
		array[i] = i + 1;
	}
	KUNIT_EXPECT_EQ(test, kp_grow(&array, &capacity, SIZE_MAX / 4 + 2, sizeof(*array)), -ENOMEM);
	KUNIT_EXPECT_EQ(test, capacity, 1024);
	for (i = 0; i < 1000; i++)
		KUNIT_ASSERT_EQ(test, array[i], i + 1);
	kp_free(array, capacity * sizeof(*array));
}

static void own_begin__nests(struct kunit *test)
{
	int outer;

	KUNIT_EXPECT_FALSE(test, kp_own_allocation());
	outer = kp_own_begin();
	KUNIT_EXPECT_TRUE(test, kp_own_allocation());
	kp_own_end(kp_own_begin());
	KUNIT_EXPECT_TRUE(test, kp_own_allocation());
	kp_own_end(outer);
	KUNIT_EXPECT_FALSE(test, kp_own_allocation());
}

static void own_for_a_while(void *right, int thread)
{
	bool before = kp_own_allocation(), during;
	int token = kp_own_begin();

	usleep_range(2000, 3000);
	during = kp_own_allocation();
	kp_own_end(token);
	if (!before && during && !kp_own_allocation())
		atomic_inc(right);
}

static void own_begin__serves_more_tasks_than_it_has_places(struct kunit *test)
{
	atomic_t right = ATOMIC_INIT(0);

	kp_test_threads(test, 20, own_for_a_while, &right);
	KUNIT_EXPECT_EQ(test, atomic_read(&right), 20);
}

static struct kunit_case memory_cases[] = {
	KUNIT_CASE(alloc__is_zeroed_and_counted),
	KUNIT_CASE(alloc__refuses_absurd_sizes),
	KUNIT_CASE(strdup__copies),
	KUNIT_CASE(grow__keeps_items_and_zeroes_the_rest),
	KUNIT_CASE(own_begin__nests),
	KUNIT_CASE(own_begin__serves_more_tasks_than_it_has_places),
	{}
};

static struct kunit_suite memory_suite = {
	.name = "kp_memory",
	.init = kp_test_watch_memory,
	.test_cases = memory_cases,
};
kunit_test_suite(memory_suite);
