// SPDX-License-Identifier: GPL-2.0
#include "lib/pool.h"
#include "helpers.h"

#define THREADS	4
#define TURNS	50000

/* 64 of these make a chunk. */
struct object {
	struct kp_pooled pooled;
	atomic_t holders;
	char padding[1012];
};

KUNIT_DEFINE_ACTION_WRAPPER(empty_pool, kp_pool_empty, struct kp_pool *);

static struct kp_pool *make_pool(struct kunit *test, size_t size, u32 limit)
{
	struct kp_pool *pool = kp_test_alloc(test, sizeof(*pool));

	kp_pool_init(pool, size, limit);
	KUNIT_ASSERT_EQ(test, kunit_add_action(test, empty_pool, pool), 0);
	return pool;
}

static void pool_get__hands_out_each_object_once(struct kunit *test)
{
	static const u32 limits[] = { 1, 63, 64, 65, 200 };
	struct object *object;
	u32 i, taken;

	for (i = 0; i < ARRAY_SIZE(limits); i++) {
		struct kp_pool *pool = make_pool(test, sizeof(*object), limits[i]);

		KUNIT_EXPECT_NULL(test, kp_pool_get(pool));
		KUNIT_EXPECT_EQ(test, kp_pool_fill(pool, 1000), limits[i]);
		for (taken = 0; (object = kp_pool_get(pool)); taken++) {
			KUNIT_ASSERT_EQ(test, atomic_inc_return(&object->holders), 1);
			KUNIT_EXPECT_PTR_EQ(test, kp_pool_next(pool, &object->pooled.index), object);
		}
		KUNIT_EXPECT_EQ(test, taken, limits[i]);
		KUNIT_EXPECT_EQ(test, kp_pool_used(pool), limits[i]);
		KUNIT_EXPECT_EQ(test, kp_pool_fill(pool, 1), 0);
	}
}

static void pool_fill__adds_only_what_is_missing(struct kunit *test)
{
	struct kp_pool *pool = make_pool(test, sizeof(struct object), 100);
	void *object;

	KUNIT_EXPECT_EQ(test, kp_pool_fill(pool, 10), 10);
	object = kp_pool_get(pool);
	KUNIT_EXPECT_EQ(test, kp_pool_fill(pool, 10), 1);
	kp_pool_put(pool, object);
	KUNIT_EXPECT_EQ(test, kp_pool_fill(pool, 10), 0);
	KUNIT_EXPECT_EQ(test, kp_pool_count(pool), 11);
	KUNIT_EXPECT_EQ(test, kp_pool_used(pool), 0);
	kp_pool_empty(pool);
	KUNIT_EXPECT_NULL(test, kp_pool_get(pool));
	KUNIT_EXPECT_EQ(test, kp_pool_fill(pool, 3), 3);
}

static bool is_not_in_first_chunk(const void *object)
{
	return ((const struct object *)object)->pooled.index >= 64;
}

/* Of five chunks and a bit, the third is in use and the first may not go. */
static void pool_trim__frees_only_unused_chunks(struct kunit *test)
{
	struct kp_pool *pool = make_pool(test, sizeof(struct object), 330);
	struct object *object, *held;
	u32 i, seen = 0;

	KUNIT_ASSERT_EQ(test, kp_pool_fill(pool, 330), 330);
	while (kp_pool_get(pool))
		;
	kp_pool_for_each(object, i, pool)
		if (i == 130)
			held = object;
		else
			kp_pool_put(pool, object);
	kp_pool_trim(pool, is_not_in_first_chunk);
	kp_pool_for_each(object, i, pool)
		KUNIT_EXPECT_TRUE(test, ++seen && (i / 64 == 0 || i / 64 == 2));
	KUNIT_EXPECT_EQ(test, seen, 128);
	KUNIT_EXPECT_EQ(test, kp_pool_used(pool), 1);

	KUNIT_EXPECT_EQ(test, kp_pool_fill(pool, 1000), 330 - 128);
	for (seen = 0; (object = kp_pool_get(pool)); seen++)
		KUNIT_ASSERT_TRUE(test, object != held && atomic_inc_return(&object->holders) == 1);
	KUNIT_EXPECT_EQ(test, seen, 329);
}

static void pool_fill__takes_objects_larger_than_a_chunk(struct kunit *test)
{
	struct kp_pool *pool = make_pool(test, 100000, 3);
	char *object;
	u32 i;

	KUNIT_ASSERT_EQ(test, kp_pool_fill(pool, 3), 3);
	kp_pool_for_each(object, i, pool)
		KUNIT_EXPECT_EQ(test, object[99999], 0);
	KUNIT_EXPECT_EQ(test, i, 3);
}

struct race {
	struct kp_pool *pool;
	atomic_t shared;
	atomic_t taken;
};

/* Few objects, put back out of order: what makes a stale compare-and-swap look right. */
static void get_and_put(void *arg, int thread)
{
	struct object *held[2] = {};
	struct race *race = arg;
	int turn;

	for (turn = 0; turn < TURNS * kp_test_rounds + 2; turn++) {
		struct object **object = &held[turn % 2];

		if (*object) {
			atomic_dec(&(*object)->holders);
			kp_pool_put(race->pool, *object);
		}
		*object = turn < TURNS * kp_test_rounds ? kp_pool_get(race->pool) : NULL;
		if (*object)
			atomic_inc(atomic_inc_return(&(*object)->holders) == 1 ? &race->taken :
										 &race->shared);
		if (turn % 5000)
			continue;
		if (!thread)
			kp_pool_fill(race->pool, kp_pool_count(race->pool) + 1);
		schedule();
	}
}

static void pool_get__is_safe_between_threads(struct kunit *test)
{
	struct race race = { make_pool(test, sizeof(struct object), 2 * THREADS - 1) };
	u32 left = 0;

	KUNIT_ASSERT_EQ(test, kp_pool_fill(race.pool, 2), 2);
	kp_test_threads(test, THREADS, get_and_put, &race);
	KUNIT_EXPECT_EQ(test, atomic_read(&race.shared), 0);
	KUNIT_EXPECT_GE(test, atomic_read(&race.taken), TURNS / 2);
	KUNIT_EXPECT_EQ(test, kp_pool_used(race.pool), 0);
	while (left < 100 && kp_pool_get(race.pool))
		left++;
	KUNIT_EXPECT_EQ(test, left, 2 * THREADS - 1);
}

static struct kunit_case pool_cases[] = {
	KUNIT_CASE(pool_get__hands_out_each_object_once),
	KUNIT_CASE(pool_fill__adds_only_what_is_missing),
	KUNIT_CASE(pool_trim__frees_only_unused_chunks),
	KUNIT_CASE(pool_fill__takes_objects_larger_than_a_chunk),
	KUNIT_CASE(pool_get__is_safe_between_threads),
	{}
};

static struct kunit_suite pool_suite = {
	.name = "kp_pool",
	.init = kp_test_watch_memory,
	.test_cases = pool_cases,
};
kunit_test_suite(pool_suite);
