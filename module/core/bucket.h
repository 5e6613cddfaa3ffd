/* SPDX-License-Identifier: GPL-2.0 */
/* Changes one bucket of live resources, whose lock is held. Inline for the hooks. */
#ifndef PM_CORE_BUCKET_H
#define PM_CORE_BUCKET_H

#include "recording.h"

/**
 * struct pm_bucket - Where a key belongs.
 * @head: Its chain.
 * @stripe: That chain's lock.
 */
struct pm_bucket {
	struct pm_resource **head;
	struct pm_stripe *stripe;
};

static __always_inline struct pm_bucket pm_bucket_of(const struct pm_resources *resources,
						     unsigned long key)
{
	u32 hash = pm_resource_hash(key);

	return (struct pm_bucket){
		.head = &resources->buckets[hash],
		.stripe = &resources->stripes[hash % BIT(PM_RESOURCE_LOCK_BITS)],
	};
}

static __always_inline struct pm_resource *pm_bucket_get_entry(struct pm_cpu *cpu)
{
	struct pm_resource *entry = cpu->spare_resources;

	if (unlikely(!entry))
		return pm_pool_get(&cpu->rec->resources.entries);
	cpu->spare_resources = entry->next;
	cpu->nr_spare_resources--;
	return entry;
}

static __always_inline void pm_bucket_put_entry(struct pm_cpu *cpu, struct pm_resource *entry)
{
	if (unlikely(cpu->nr_spare_resources == PM_RESOURCE_CACHE)) {
		pm_pool_put(&cpu->rec->resources.entries, entry);
		return;
	}
	WRITE_ONCE(entry->next, cpu->spare_resources);
	cpu->spare_resources = entry;
	cpu->nr_spare_resources++;
}

/* Returns whether @key was live. */
static __always_inline bool pm_bucket_remove(struct pm_cpu *cpu, struct pm_bucket bucket,
					     const struct pm_counter *counter, unsigned long key)
{
	struct pm_resource *entry, **link;

	for (link = bucket.head; (entry = *link); link = &entry->next) {
		if (entry->key != key || entry->site->counter != counter)
			continue;
		WRITE_ONCE(*link, entry->next);
		/* pm_resource_may_be_live() sees this after the unlinking, */
		smp_store_release(&bucket.stripe->removals, bucket.stripe->removals + 1);
		smp_wmb(); /* and before the entry's reuse */
		pm_site_release(entry->site, entry->size);
		WRITE_ONCE(entry->site, NULL);
		pm_bucket_put_entry(cpu, entry);
		return true;
	}
	return false;
}

/* With no @site, only an old entry is released. */
static __always_inline void pm_bucket_add(struct pm_cpu *cpu, struct pm_bucket bucket,
					  const struct pm_counter *counter, struct pm_site *site,
					  unsigned long key, u64 size, u64 now)
{
	struct pm_resource *entry;

	if (unlikely(pm_bucket_remove(cpu, bucket, counter, key)))
		cpu->counts.replaced++;
	entry = site ? pm_bucket_get_entry(cpu) : NULL;
	if (unlikely(!entry)) {
		pm_lose(cpu, PM_LOST_RESOURCES);
		return;
	}
	WRITE_ONCE(entry->key, key);
	entry->size = size;
	entry->acquired = now;
	WRITE_ONCE(entry->next, *bucket.head);
	/* A snapshot takes an entry with a site for a whole one, */
	smp_store_release(&entry->site, site);
	/* and pm_resource_may_be_live() one that is in a chain. */
	smp_store_release(bucket.head, entry);
	pm_site_acquire(site, size);
}

#endif
