// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

static void root_name__names_all_but_the_tasks_root(struct kunit *test)
{
	const struct kp_profile *profile = RIG(test)->profile;
	const struct kp_node *roots = profile->tree.roots;

	KUNIT_EXPECT_NULL(test, kp_root_name(profile, &roots[KP_LEVEL_TASK]));
	KUNIT_EXPECT_STREQ(test, kp_root_name(profile, &roots[KP_LEVEL_SOFTIRQ]), "[softirq]");
	KUNIT_EXPECT_STREQ(test, kp_root_name(profile, &roots[KP_LEVEL_HARDIRQ]), "[hardirq]");
	KUNIT_EXPECT_STREQ(test, kp_root_name(profile, &roots[KP_LEVEL_NMI]), "[nmi]");
	KUNIT_EXPECT_STREQ(test, kp_root_name(profile, &roots[KP_ROOT_TRUNCATED]), "[truncated]");
}

static void place_of__never_gives_an_address(struct kunit *test)
{
	const struct {
		unsigned long ip;
		const char *label, *at, *module;
	} examples[] = {
		{ 0, NULL, "", "" },
		{ (unsigned long)schedule + 4, NULL, "schedule+0x4", "" },
		{ (unsigned long)test, NULL, "[unknown]", "" },
		{ 1, "probe+0x1f/0x80 [9p]", "probe+0x1f", "9p" },
		{ 1, "probe+0x1f/0x80 [9p] 0123abcd", "probe+0x1f", "9p" },
		{ 1, "0xffffffffc0001234", "[unknown]", "" },
		{ 1, "[unloaded]", "[unloaded]", "" },
	};
	struct kp_place *place = kp_test_alloc(test, sizeof(*place));
	struct kp_site *site = kp_test_alloc(test, sizeof(*site));
	int i;

	for (i = 0; i < ARRAY_SIZE(examples); i++) {
		site->ip = examples[i].ip;
		site->label = examples[i].label;
		kp_place_of(site, place);
		KUNIT_EXPECT_STREQ(test, place->at, examples[i].at);
		KUNIT_EXPECT_STREQ(test, place->module, examples[i].module);
	}
}

static struct kunit_case names_cases[] = {
	KUNIT_CASE(root_name__names_all_but_the_tasks_root),
	KUNIT_CASE(place_of__never_gives_an_address),
	{}
};

static struct kunit_suite names_suite = {
	.name = "kp_names",
	.init = kp_test_watch_memory,
	.test_cases = names_cases,
};
kunit_test_suite(names_suite);
