// SPDX-License-Identifier: GPL-2.0
#include "lib/error.h"
#include "helpers.h"

static void fail__returns_the_code(struct kunit *test)
{
	struct kp_error err;

	KUNIT_EXPECT_EQ(test, kp_fail(&err, -ENOENT, "no %s in %d", "name", 3), -ENOENT);
	KUNIT_EXPECT_STREQ(test, err.text, "no name in 3");
}

static void fail__defuses_what_it_quotes(struct kunit *test)
{
	struct kp_error err;

	kp_fail(&err, 0, "%s", "a\033[2J\n\x7f\xff %s~");
	KUNIT_EXPECT_STREQ(test, err.text, "a?[2J??? %s~");
}

static void fail__cuts_long_text(struct kunit *test)
{
	struct kp_error err;

	kp_fail(&err, 0, "%1000s", "end");
	KUNIT_EXPECT_EQ(test, strlen(err.text), sizeof(err.text) - 1);
}

static struct kunit_case error_cases[] = {
	KUNIT_CASE(fail__returns_the_code),
	KUNIT_CASE(fail__defuses_what_it_quotes),
	KUNIT_CASE(fail__cuts_long_text),
	{}
};

static struct kunit_suite error_suite = {
	.name = "kp_error",
	.init = kp_test_watch_memory,
	.test_cases = error_cases,
};
kunit_test_suite(error_suite);
