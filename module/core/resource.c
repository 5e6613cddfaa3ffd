// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>

#include "bucket.h"
#include "memory.h"

#define BUCKET_BYTES	(sizeof(struct pm_resource *) << PM_RESOURCE_BITS)
#define LOCK_BYTES	(sizeof(struct pm_stripe) << PM_RESOURCE_LOCK_BITS)
#define NMI_LOCK_TRIES	100
#define SEARCH_STEPS	16

void pm_resources_init(struct pm_resources *resources, u32 max_entries)
{
	*resources = (struct pm_resources){};
	pm_pool_init(&resources->entries, sizeof(struct pm_resource), max_entries);
}

int pm_resources_reserve(struct pm_resources *resources)
{
	if (!resources->stripes)
		resources->stripes = pm_alloc(LOCK_BYTES);
	if (resources->stripes && !resources->buckets)
		resources->buckets = pm_alloc(BUCKET_BYTES);
	return resources->buckets ? 0 : -ENOMEM;
}

void pm_resources_empty(struct pm_resources *resources)
{
	pm_pool_empty(&resources->entries);
	pm_free(resources->buckets, BUCKET_BYTES);
	pm_free(resources->stripes, LOCK_BYTES);
	resources->buckets = NULL;
	resources->stripes = NULL;
}

/* An NMI may have interrupted the lock's holder, so it gives up. */
static bool lock_stripe(struct pm_cpu *cpu, struct pm_stripe *stripe)
{
	int tries;

	if (likely(!cpu->in_nmi)) {
		pm_lock(&stripe->lock);
		return true;
	}
	for (tries = 0; tries < NMI_LOCK_TRIES; tries++) {
		if (pm_trylock(&stripe->lock))
			return true;
		cpu_relax();
	}
	pm_lose(cpu, PM_LOST_RESOURCES);
	return false;
}

void pm_resource_acquire(struct pm_cpu *cpu, const struct pm_counter *counter,
			 struct pm_site *site, unsigned long key, u64 size, u64 now)
{
	struct pm_bucket bucket = pm_bucket_of(&cpu->rec->resources, key);

	if (!lock_stripe(cpu, bucket.stripe))
		return;
	pm_bucket_add(cpu, bucket, counter, site, key, size, now);
	pm_unlock(&bucket.stripe->lock);
}

void pm_resource_release(struct pm_cpu *cpu, const struct pm_counter *counter, unsigned long key)
{
	struct pm_bucket bucket = pm_bucket_of(&cpu->rec->resources, key);

	if (!lock_stripe(cpu, bucket.stripe))
		return;
	pm_bucket_remove(cpu, bucket, counter, key);
	pm_unlock(&bucket.stripe->lock);
}

/*
 * Walks a chain with no lock. Entries are never freed, but one that is removed
 * meanwhile leads elsewhere, so the walk is bounded and then checked.
 */
bool pm_resource_may_be_live(const struct pm_resources *resources, unsigned long key)
{
	struct pm_bucket bucket = pm_bucket_of(resources, key);
	/* Pairs with pm_bucket_remove(), as does the barrier below. */
	u32 removals = smp_load_acquire(&bucket.stripe->removals);
	const struct pm_resource *entry;
	int steps = SEARCH_STEPS;

	for (entry = READ_ONCE(*bucket.head); entry; entry = READ_ONCE(entry->next))
		if (READ_ONCE(entry->key) == key || !--steps)
			return true;
	smp_rmb(); /* the walk is over before the second look */
	return READ_ONCE(bucket.stripe->removals) != removals;
}

/* After a reset, a site's largest resource is the largest that is still live. */
void pm_resources_clear(struct pm_resources *resources)
{
	struct pm_resource *entry;
	u32 i;

	pm_pool_for_each(entry, i, &resources->entries)
		if (entry->site && entry->size > atomic64_read(&entry->site->largest))
			atomic64_set(&entry->site->largest, entry->size);
}
