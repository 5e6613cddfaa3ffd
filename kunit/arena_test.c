// SPDX-License-Identifier: GPL-2.0
#include "core/arena.h"
#include "helpers.h"

#define SHARDS	3
/* Enough for several chunks, with a size that leaves some of each unused. */
#define ITEMS	200

struct item {
	u32 first;
	char middle[992];
	u32 last;
};

static const struct item blank = { .first = 7, .last = 9 };

static struct item *copy_of(struct item *item, u32 shard)
{
	return pm_shard_copy(item, pm_shard_offset(shard));
}

/* Gives each copy of each item a number of its own. */
static struct item **fill(struct kunit *test, struct pm_arena *arena, const struct item *initial)
{
	struct item **items = pm_test_alloc(test, ITEMS * sizeof(*items));
	u32 i, shard;

	pm_arena_init(arena, sizeof(struct item), SHARDS, initial);
	for (i = 0; i < ITEMS; i++) {
		items[i] = pm_arena_take(arena);
		KUNIT_ASSERT_NOT_NULL(test, items[i]);
		for (shard = 0; shard < SHARDS; shard++) {
			struct item *copy = copy_of(items[i], shard);

			KUNIT_ASSERT_EQ(test, copy->first, initial ? 7 : 0);
			KUNIT_ASSERT_EQ(test, copy->last, initial ? 9 : 0);
			copy->first = 100 + i * SHARDS + shard;
			copy->last = copy->first;
		}
	}
	return items;
}

static void check_clear(struct kunit *test, const struct item *initial)
{
	struct pm_arena arena;
	struct item **items = fill(test, &arena, initial);
	u32 i;

	pm_arena_clear(&arena, 1);
	for (i = 0; i < ITEMS; i++) {
		KUNIT_EXPECT_EQ(test, copy_of(items[i], 0)->last, 100 + i * SHARDS);
		KUNIT_EXPECT_EQ(test, copy_of(items[i], 1)->first, initial ? 7 : 0);
		KUNIT_EXPECT_EQ(test, copy_of(items[i], 1)->last, initial ? 9 : 0);
		KUNIT_EXPECT_EQ(test, copy_of(items[i], 2)->first, 102 + i * SHARDS);
	}
	pm_arena_empty(&arena);
}

static void arena_clear__zeroes_one_shard(struct kunit *test)
{
	check_clear(test, NULL);
}

static void arena_clear__blanks_one_shard(struct kunit *test)
{
	check_clear(test, &blank);
}

static void arena_empty__can_be_used_again(struct kunit *test)
{
	struct pm_arena arena;
	struct item *item;

	fill(test, &arena, &blank);
	pm_arena_empty(&arena);
	item = pm_arena_take(&arena);
	KUNIT_ASSERT_NOT_NULL(test, item);
	KUNIT_EXPECT_EQ(test, copy_of(item, SHARDS - 1)->last, 9);
	KUNIT_EXPECT_EQ(test, arena.nr_chunks, 1);
	pm_arena_empty(&arena);
}

static struct kunit_case arena_cases[] = {
	KUNIT_CASE(arena_clear__zeroes_one_shard),
	KUNIT_CASE(arena_clear__blanks_one_shard),
	KUNIT_CASE(arena_empty__can_be_used_again),
	{}
};

static struct kunit_suite arena_suite = {
	.name = "pm_arena",
	.init = pm_test_watch_memory,
	.test_cases = arena_cases,
};
kunit_test_suite(arena_suite);
