// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

#define KINDS	KP_COUNTER_RESOURCE
#define THREADS	4
#define TURNS	20000

static void counters_get__finds_by_name_or_says_why_not(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_counter *counter = rig_counter(rig, "sent", KP_COUNTER_SUM);
	struct kp_counters *counters = &rig->core->counters;
	struct kp_error err;

	KUNIT_EXPECT_PTR_EQ(test, rig_counter(rig, "sent", KP_COUNTER_SUM), counter);
	counter = kp_counters_get(counters, "sent", "bytes", NULL, KP_COUNTER_MAX, &err);
	KUNIT_EXPECT_EQ(test, PTR_ERR(counter), -EEXIST);
	counter = kp_counters_get(counters, "sent", NULL, NULL, KP_COUNTER_SUM, &err);
	KUNIT_EXPECT_EQ(test, PTR_ERR(counter), -EEXIST);
	EXPECT_HAS(test, err.text, "sent has figures of another kind or unit");
}

static void counters_get__has_a_limit(struct kunit *test)
{
	struct kp_counters *counters = &RIG(test)->core->counters;
	struct kp_counter *counter;
	struct kp_error err;
	char name[16];
	int i;

	for (i = 0; i <= KP_MAX_COUNTERS; i++) {
		snprintf(name, sizeof(name), "%d", i);
		counter = kp_counters_get(counters, name, NULL, NULL, KP_COUNTER_SUM, &err);
		KUNIT_ASSERT_EQ(test, PTR_ERR_OR_ZERO(counter), i < KP_MAX_COUNTERS ? 0 : -ENOSPC);
	}
	EXPECT_HAS(test, err.text, "the limit is 1024");
}

static void count_naively(struct kp_site_view *view, enum kp_counter_kind kind, s64 value)
{
	view->events++;
	view->value = kind == KP_COUNTER_MAX ? max_t(u64, view->value, value) : view->value + value;
	if (kind == KP_COUNTER_PEAK)
		view->peak = max(view->peak, view->value);
}

/* A level stays, and all else goes. */
static void reset_naively(struct kp_site_view *view, enum kp_counter_kind kind)
{
	if (kind == KP_COUNTER_PEAK && view->value)
		*view = (struct kp_site_view){ view->site, .value = view->value, .peak = view->value };
	else
		*view = (struct kp_site_view){};
}

static void check_sites(struct rig *rig, const struct kp_site_view *model)
{
	u32 i, count = 0;

	rig_snapshot(rig);
	for (i = 0; i < KINDS * RIG_FUNCS; i++) {
		if (!model[i].site)
			continue;
		KUNIT_ASSERT_MEMEQ(rig->test, rig_site_view(rig, model[i].site), &model[i],
				   sizeof(*model));
		KUNIT_ASSERT_PTR_EQ(rig->test, model[i].site->node->func, rig->funcs[i / KINDS]);
		count++;
	}
	KUNIT_ASSERT_EQ(rig->test, rig->snap->sites.count, count);
}

static void site_count__agrees_with_model(struct kunit *test)
{
	static const char *const names[KINDS] = { "sum", "peak", "max" };
	struct kp_site_view *model = kp_test_alloc(test, KINDS * RIG_FUNCS * sizeof(*model));
	struct rig *rig = RIG(test, .fast = true);
	struct rnd_state random;
	u32 step, i;

	prandom_seed_state(&random, 1);
	for (step = 1; step <= 3000 * kp_test_rounds; step++) {
		u32 at = kp_test_below(&random, KINDS * RIG_FUNCS), kind = at % KINDS;
		s64 value = kp_test_below(&random, 1000);
		struct kp_site *site;

		if (kind == KP_COUNTER_PEAK && kp_test_below(&random, 2))
			value = -min_t(s64, 2 * value, model[at].value);
		rig_on(rig, kp_test_below(&random, RIG_CPUS));
		rig_begin(rig, at / KINDS);
		site = rig_site(rig, rig_counter(rig, names[kind], kind), 0);
		rig_return(rig);
		KUNIT_ASSERT_NOT_NULL(test, site);
		kp_site_count(site, value);
		model[at].site = model[at].site ?: site;
		count_naively(&model[at], kind, value);
		if (!(step % 300)) {
			rig_reset(rig);
			for (i = 0; i < KINDS * RIG_FUNCS; i++)
				reset_naively(&model[i], i % KINDS);
		}
		if (!(step % 50))
			check_sites(rig, model);
	}
}

static void counters_site__runs_out_and_recovers(struct kunit *test)
{
	struct rig *rig = RIG(test, .limits.sites = 2);
	struct kp_counter *counter = rig_counter(rig, "sent", KP_COUNTER_SUM);
	struct kp_site *first = rig_site(rig, counter, 1);

	KUNIT_EXPECT_NOT_NULL(test, rig_site(rig, counter, 2));
	KUNIT_EXPECT_NULL(test, rig_site(rig, counter, 3));
	KUNIT_EXPECT_PTR_EQ(test, rig_site(rig, counter, 1), first);
	rig_reset(rig);
	KUNIT_EXPECT_NOT_NULL(test, rig_site(rig, counter, 3));
}

static bool is_at(unsigned long ip, const void *address)
{
	return ip == (unsigned long)address;
}

static void counters_label__retires_the_site(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_counter *counter = rig_counter(rig, "held", KP_COUNTER_RESOURCE);
	struct kp_site *gone = rig_site(rig, counter, (unsigned long)schedule);
	struct kp_site *stays = rig_site(rig, counter, 1);

	kp_site_acquire(gone, 10);
	kp_sites_label(&rig->profile->sites, "", is_at, schedule);
	KUNIT_EXPECT_NULL(test, stays->label);
	KUNIT_ASSERT_NOT_NULL(test, gone->label);
	EXPECT_HAS(test, gone->label, "schedule+0x0");
	rig_reset(rig);
	KUNIT_EXPECT_PTR_NE(test, rig_site(rig, counter, (unsigned long)schedule), gone);
	KUNIT_EXPECT_NOT_NULL(test, gone->label);
	kp_site_release(gone, 10);
	rig_reset(rig);
	KUNIT_EXPECT_NULL(test, gone->label);
	KUNIT_EXPECT_EQ(test, kp_pool_used(&rig->profile->sites.pool), 0);
}

static void rise_and_fall(void *arg, int thread)
{
	struct kp_profile *profile = arg;
	struct kp_counter *counter = list_first_entry(&profile->core->counters.all, typeof(*counter), list);
	int i;

	for (i = 0; i < TURNS; i++) {
		struct kp_site *site = kp_sites_get(&profile->sites, counter, profile->tree.roots, 0);

		kp_site_count(site, i % 2 ? -1 : 1);
		if (!(i % 1000))
			schedule();
	}
}

static void site_count__is_exact_between_threads(struct kunit *test)
{
	struct rig *rig = RIG(test);
	const struct kp_site_view *view;

	rig_counter(rig, "level", KP_COUNTER_PEAK);
	kp_test_threads(test, THREADS, rise_and_fall, rig->profile);
	KUNIT_ASSERT_EQ(test, rig_snapshot(rig)->sites.count, 1);
	view = rig->snap->sites.at;
	KUNIT_EXPECT_EQ(test, view->events, THREADS * TURNS);
	KUNIT_EXPECT_EQ(test, view->value, 0);
	KUNIT_EXPECT_TRUE(test, view->peak >= 1 && view->peak <= THREADS);
}

static struct kunit_case counter_cases[] = {
	KUNIT_CASE(counters_get__finds_by_name_or_says_why_not),
	KUNIT_CASE(counters_get__has_a_limit),
	KUNIT_CASE(site_count__agrees_with_model),
	KUNIT_CASE(counters_site__runs_out_and_recovers),
	KUNIT_CASE(counters_label__retires_the_site),
	KUNIT_CASE(site_count__is_exact_between_threads),
	{}
};

static struct kunit_suite counter_suite = {
	.name = "kp_counter",
	.init = kp_test_watch_memory,
	.test_cases = counter_cases,
};
kunit_test_suite(counter_suite);
