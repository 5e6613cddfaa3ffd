// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

#define COUNTERS	2
#define KEYS		200
/* Each counter has two call sites in each function. */
#define SITES		(COUNTERS * RIG_FUNCS * 2)
#define TURNS		10000

struct naive_resource {
	struct kp_site_view *site;
	u64 size;
	u64 acquired;
};

/* The live figures of @sites are worked out afresh from @resources. */
struct naive {
	struct rig *rig;
	struct kp_counter *counters[COUNTERS];
	unsigned long keys[KEYS];
	struct naive_resource resources[COUNTERS * KEYS];
	struct kp_site_view sites[SITES];
	u64 replaced;
};

static void recount(struct naive *model, struct kp_site_view *site)
{
	const struct naive_resource *resource;

	site->live = 0;
	site->value = 0;
	site->oldest = 0;
	for (resource = model->resources; resource < model->resources + COUNTERS * KEYS; resource++) {
		if (resource->site != site)
			continue;
		site->live++;
		site->value += resource->size;
		site->largest = max(site->largest, resource->size);
		site->oldest = max(site->oldest, model->rig->now - resource->acquired);
	}
	site->peak = max(site->peak, site->value);
}

static void acquire(struct naive *model, u32 which, u32 place, u64 size)
{
	struct kp_site_view *view = &model->sites[place * COUNTERS + which % COUNTERS];
	struct kp_counter *counter = model->counters[which % COUNTERS];
	struct rig *rig = model->rig;
	struct kp_site *site;

	rig_begin(rig, place / 2);
	site = rig_site(rig, counter, 1 + place % 2);
	rig_acquire(rig, counter, site, model->keys[which / COUNTERS], size);
	rig_return(rig);

	model->replaced += !!model->resources[which].site;
	model->resources[which] = (struct naive_resource){ view, size, rig->now };
	view->site = view->site ?: site;
	view->events++;
	view->total += size;
	recount(model, view);
}

static void release(struct naive *model, u32 which)
{
	unsigned long key = model->keys[which / COUNTERS];
	struct rig *rig = model->rig;

	if (kp_resource_may_be_live(&rig->profile->resources, key))
		rig_release(rig, model->counters[which % COUNTERS], key);
	model->resources[which].site = NULL;
}

/* It is as if just the live ones had been acquired. */
static void reset(struct naive *model)
{
	struct kp_site_view *site;

	rig_reset(model->rig);
	model->replaced = 0;
	for (site = model->sites; site < model->sites + SITES; site++) {
		*site = (struct kp_site_view){ site->site };
		recount(model, site);
		site->events = site->live;
		site->total = site->value;
		if (!site->live)
			site->site = NULL;
	}
}

static void check(struct naive *model)
{
	struct rig *rig = model->rig;
	u32 i, count = 0;

	rig_snapshot(rig);
	for (i = 0; i < SITES; i++) {
		struct kp_site_view *site = &model->sites[i];

		if (!site->site)
			continue;
		recount(model, site);
		KUNIT_ASSERT_MEMEQ(rig->test, rig_site_view(rig, site->site), site, sizeof(*site));
		KUNIT_ASSERT_PTR_EQ(rig->test, site->site->node->func, rig->funcs[i / COUNTERS / 2]);
		count++;
	}
	KUNIT_ASSERT_EQ(rig->test, rig->snap->sites.count, count);
	KUNIT_ASSERT_EQ(rig->test, rig->snap->counts.replaced, model->replaced);
	KUNIT_ASSERT_EQ(rig->test, rig->snap->counts.lost[KP_LOST_RESOURCES], 0);
}

/* Keys fall in few @buckets, so that chains are long. */
static void choose_keys(unsigned long *keys, u32 count, u32 buckets)
{
	unsigned long key;

	for (key = 0; count; key += 8)
		if (kp_resource_hash(key) < buckets)
			keys[--count] = key;
}

static void resource_acquire__agrees_with_model(struct kunit *test)
{
	struct naive *model = kp_test_alloc(test, sizeof(*model));
	struct rnd_state random;
	u32 step;

	model->rig = RIG(test, .limits.resources = COUNTERS * KEYS, .fast = true);
	model->counters[0] = rig_counter(model->rig, "slab", KP_COUNTER_RESOURCE);
	model->counters[1] = rig_counter(model->rig, "pages", KP_COUNTER_RESOURCE);
	choose_keys(model->keys, KEYS, 16);
	prandom_seed_state(&random, 1);
	for (step = 1; step <= 12000 * kp_test_rounds; step++) {
		u32 which = kp_test_below(&random, COUNTERS * KEYS);

		rig_on(model->rig, kp_test_below(&random, RIG_CPUS));
		rig_run(model->rig, kp_test_below(&random, 100));
		/* Tides, so that tables fill and sites empty. */
		if (kp_test_below(&random, 20) < (step / 2000 % 2 ? 1 : 17))
			acquire(model, which, kp_test_below(&random, RIG_FUNCS * 2),
				kp_test_below(&random, 5) * kp_test_below(&random, 4096));
		else
			release(model, which);
		if (!(step % 1300))
			reset(model);
		if (!(step % 100))
			check(model);
	}
}

static void resource_acquire__counts_what_does_not_fit(struct kunit *test)
{
	struct rig *rig = RIG(test, .limits.resources = 10);
	struct kp_counter *counter = rig_counter(rig, "held", KP_COUNTER_RESOURCE);
	struct kp_site *site = rig_site(rig, counter, 1);
	const u32 room = 10 + RIG_CPUS * KP_RESOURCE_CACHE;
	unsigned long key;

	for (key = 0; key < room + 5; key++)
		rig_acquire(rig, counter, site, key, 512);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->counts.lost[KP_LOST_RESOURCES], 5);
	KUNIT_EXPECT_EQ(test, rig_site_view(rig, site)->value, room * 512);

	/* With no site free, the key's old holder is still credited. */
	rig_acquire(rig, counter, NULL, 0, 512);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->counts.lost[KP_LOST_RESOURCES], 6);
	KUNIT_EXPECT_EQ(test, rig_site_view(rig, site)->live, room - 1);

	/* The limit can be reached however many entries other CPUs keep. */
	for (key = 0; key < room + 5; key++) {
		rig_on(rig, 1 + key % 2);
		rig_release(rig, counter, key);
	}
	rig_on(rig, 0);
	for (key = 0; key < 10; key++)
		rig_acquire(rig, counter, site, key, 1);
	rig_snapshot(rig);
	KUNIT_EXPECT_EQ(test, rig_site_view(rig, site)->value, 10);
}

static void resource_release__gives_up_in_an_nmi(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_counter *counter = rig_counter(rig, "held", KP_COUNTER_RESOURCE);
	u32 index = kp_resource_hash(8) % BIT(KP_RESOURCE_LOCK_BITS);
	struct kp_site *site = rig_site(rig, counter, 1);
	struct kp_resources *resources = &rig->profile->resources;
	struct kp_share *nmi = &rig->cpu->view->nmi->shares[0];

	kp_resource_acquire(resources, nmi, counter, site, 8, 100, rig->now);
	kp_lock(&resources->stripes[index].lock);
	kp_resource_acquire(resources, nmi, counter, site, 8, 5, rig->now);
	kp_resource_release(resources, nmi, counter, 8);
	kp_unlock(&resources->stripes[index].lock);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->counts.lost[KP_LOST_RESOURCES], 2);
	KUNIT_EXPECT_EQ(test, rig_site_view(rig, site)->value, 100);
}

struct race {
	struct kp_profile *profile;
	struct kp_site *site;
	/* The last RIG_CPUS are one thread's each. */
	unsigned long keys[8 + RIG_CPUS];
	atomic_t overlooked;
};

static void fight_over_keys(void *arg, int thread)
{
	struct race *race = arg;
	struct kp_share *share = &race->profile->core->cpus[thread]->shares[0];
	struct kp_resources *resources = &race->profile->resources;
	const struct kp_counter *counter = race->site->counter;
	unsigned long flags, own = race->keys[8 + thread];
	int i;

	for (i = 0; i < TURNS * kp_test_rounds; i++) {
		local_irq_save(flags);
		kp_resource_acquire(resources, share, counter, race->site, own, 0, 0);
		kp_resource_acquire(resources, share, counter, race->site, race->keys[i % 8], 3, 0);
		kp_resource_release(resources, share, counter, race->keys[(i + thread) % 7]);
		if (!kp_resource_may_be_live(resources, own))
			atomic_inc(&race->overlooked);
		kp_resource_release(resources, share, counter, own);
		local_irq_restore(flags);
		if (!(i % 1000))
			schedule();
	}
}

static void resource_release__is_exact_between_threads(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_counter *counter = rig_counter(rig, "held", KP_COUNTER_RESOURCE);
	struct race race = { rig->profile, rig_site(rig, counter, 1) };
	const struct kp_site_view *view;
	int i;

	choose_keys(race.keys, ARRAY_SIZE(race.keys), 1);
	kp_test_threads(test, RIG_CPUS, fight_over_keys, &race);
	for (i = 0; i < 8; i++)
		rig_release(rig, counter, race.keys[i]);
	rig_snapshot(rig);
	view = rig_site_view(rig, race.site);
	KUNIT_EXPECT_EQ(test, view->total, 3 * RIG_CPUS * TURNS * kp_test_rounds);
	KUNIT_EXPECT_EQ(test, view->live, 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&race.overlooked), 0);
	KUNIT_EXPECT_EQ(test, atomic64_read(&race.site->value), 0);
	KUNIT_EXPECT_LE(test, view->peak, 3 * 8);
}

static struct kunit_case resource_cases[] = {
	KUNIT_CASE(resource_acquire__agrees_with_model),
	KUNIT_CASE(resource_acquire__counts_what_does_not_fit),
	KUNIT_CASE(resource_release__gives_up_in_an_nmi),
	KUNIT_CASE(resource_release__is_exact_between_threads),
	{}
};

static struct kunit_suite resource_suite = {
	.name = "kp_resource",
	.init = kp_test_watch_memory,
	.test_cases = resource_cases,
};
kunit_test_suite(resource_suite);
