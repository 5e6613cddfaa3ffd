// SPDX-License-Identifier: GPL-2.0
#include "profile/func.h"
#include "helpers.h"

/* Enough for many hash chains to be shared. */
#define MANY 5000

static void empty(void *funcs)
{
	kp_funcs_empty(funcs);
}

static struct kp_funcs *make_table(struct kunit *test)
{
	struct kp_funcs *funcs = kp_test_alloc(test, sizeof(*funcs));

	KUNIT_ASSERT_EQ(test, kunit_add_action(test, empty, funcs), 0);
	return funcs;
}

static struct kp_func *get(struct kunit *test, struct kp_funcs *funcs, const char *name,
			   const char *module, unsigned int instance)
{
	struct kp_func *func = kp_funcs_get(funcs, name, module, instance);

	KUNIT_ASSERT_NOT_NULL(test, func);
	KUNIT_ASSERT_STREQ(test, func->name, name);
	KUNIT_ASSERT_STREQ(test, func->module, module);
	KUNIT_ASSERT_PTR_EQ(test, funcs->all[func->id], func);
	return func;
}

static void funcs_get__tells_namesakes_apart(struct kunit *test)
{
	struct kp_funcs *funcs = make_table(test);
	int pass;

	for (pass = 0; pass < 2; pass++) {
		KUNIT_EXPECT_EQ(test, get(test, funcs, "init", "", 0)->id, 0);
		KUNIT_EXPECT_EQ(test, get(test, funcs, "init", "", 1)->id, 1);
		KUNIT_EXPECT_EQ(test, get(test, funcs, "init", "9p", 0)->id, 2);
		KUNIT_EXPECT_EQ(test, get(test, funcs, "init", "8021q", 0)->id, 3);
	}
}

static unsigned long address(u32 i)
{
	return 16 * ((unsigned long)i * i + 1);
}

static void funcs_place__moves_and_removes(struct kunit *test)
{
	struct kp_funcs *funcs = make_table(test);
	char name[16];
	u32 i;

	for (i = 0; i < MANY; i++) {
		snprintf(name, sizeof(name), "f%u", i);
		kp_funcs_place(funcs, get(test, funcs, name, "", 0), address(i));
	}
	for (i = 0; i < MANY; i++)
		if (i % 3)
			kp_funcs_place(funcs, funcs->all[i], i % 3 == 1 ? 0 : address(i) + 8);
	for (i = 0; i < MANY; i++) {
		KUNIT_ASSERT_PTR_EQ(test, kp_funcs_find(funcs, address(i)),
				    i % 3 == 0 ? funcs->all[i] : NULL);
		KUNIT_ASSERT_PTR_EQ(test, kp_funcs_find(funcs, address(i) + 8),
				    i % 3 == 2 ? funcs->all[i] : NULL);
	}
}

static void funcs_empty__leaves_a_table_that_can_be_used(struct kunit *test)
{
	struct kp_funcs *funcs = make_table(test);

	kp_funcs_place(funcs, get(test, funcs, "old", "", 0), 16);
	kp_funcs_empty(funcs);
	KUNIT_EXPECT_EQ(test, funcs->count, 0);
	KUNIT_EXPECT_EQ(test, get(test, funcs, "new", "", 0)->id, 0);
	KUNIT_EXPECT_NULL(test, kp_funcs_find(funcs, 16));
}

static void exit_name__names_each_kind(struct kunit *test)
{
	int exit, other;

	for (exit = 0; exit < KP_EXITS; exit++) {
		KUNIT_ASSERT_NOT_NULL(test, kp_exit_name(exit));
		for (other = 0; other < exit; other++)
			KUNIT_EXPECT_STRNEQ(test, kp_exit_name(exit), kp_exit_name(other));
	}
}

static struct kunit_case func_cases[] = {
	KUNIT_CASE(funcs_get__tells_namesakes_apart),
	KUNIT_CASE(funcs_place__moves_and_removes),
	KUNIT_CASE(funcs_empty__leaves_a_table_that_can_be_used),
	KUNIT_CASE(exit_name__names_each_kind),
	{}
};

static struct kunit_suite func_suite = {
	.name = "kp_func",
	.init = kp_test_watch_memory,
	.test_cases = func_cases,
};
kunit_test_suite(func_suite);
