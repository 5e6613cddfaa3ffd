// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>

#include "memory.h"
#include "recording.h"
#include "resource.h"

#define BUCKET_BYTES	(sizeof(struct pm_resource *) << PM_RESOURCE_BITS)
#define LOCK_BYTES	(sizeof(struct pm_lock) << PM_RESOURCE_LOCK_BITS)
#define NMI_LOCK_TRIES	100

void pm_resources_init(struct pm_resources *resources, u32 max_entries)
{
	*resources = (struct pm_resources){};
	pm_pool_init(&resources->entries, sizeof(struct pm_resource), max_entries, NULL);
}

int pm_resources_reserve(struct pm_resources *resources)
{
	if (!resources->locks)
		resources->locks = pm_alloc(LOCK_BYTES);
	if (resources->locks && !resources->buckets)
		resources->buckets = pm_alloc(BUCKET_BYTES);
	return resources->buckets ? 0 : -ENOMEM;
}

void pm_resources_destroy(struct pm_resources *resources)
{
	pm_pool_empty(&resources->entries);
	pm_free(resources->buckets, BUCKET_BYTES);
	pm_free(resources->locks, LOCK_BYTES);
}

static struct pm_resource *get_entry(struct pm_cpu *cpu)
{
	struct pm_resource *entry = cpu->spare_resources;

	if (!entry)
		return pm_pool_get(&cpu->rec->resources.entries);
	cpu->spare_resources = entry->next;
	cpu->nr_spare_resources--;
	return entry;
}

static void put_entry(struct pm_cpu *cpu, struct pm_resource *entry)
{
	if (cpu->nr_spare_resources == PM_RESOURCE_CACHE) {
		pm_pool_put(&cpu->rec->resources.entries, entry);
		return;
	}
	entry->next = cpu->spare_resources;
	cpu->spare_resources = entry;
	cpu->nr_spare_resources++;
}

/* An NMI may have interrupted the lock's holder, so it gives up. */
static __always_inline struct pm_lock *lock_bucket(struct pm_cpu *cpu, u32 hash)
{
	struct pm_lock *lock = &cpu->rec->resources.locks[hash % BIT(PM_RESOURCE_LOCK_BITS)];
	int tries;

	if (likely(!cpu->in_nmi)) {
		pm_lock(lock);
		return lock;
	}
	for (tries = 0; tries < NMI_LOCK_TRIES; tries++) {
		if (pm_trylock(lock))
			return lock;
		cpu_relax();
	}
	pm_lose(cpu, PM_LOST_RESOURCES);
	return NULL;
}

static __always_inline bool release_locked(struct pm_cpu *cpu, struct pm_resource **link,
					   const struct pm_counter *counter, unsigned long key)
{
	struct pm_resource *entry;

	for (; (entry = *link); link = &entry->next) {
		if (entry->key != key || entry->site->counter != counter)
			continue;
		WRITE_ONCE(*link, entry->next);
		pm_site_release(entry->site, entry->size);
		WRITE_ONCE(entry->site, NULL);
		put_entry(cpu, entry);
		return true;
	}
	return false;
}

void pm_resource_acquire(struct pm_cpu *cpu, const struct pm_counter *counter,
			 struct pm_site *site, unsigned long key, u64 size, u64 now)
{
	u32 hash = pm_resource_hash(key);
	struct pm_resource *entry, **bucket = &cpu->rec->resources.buckets[hash];
	struct pm_lock *lock = lock_bucket(cpu, hash);

	if (!lock)
		return;
	if (release_locked(cpu, bucket, counter, key))
		cpu->counts.replaced++;
	entry = site ? get_entry(cpu) : NULL;
	if (entry) {
		entry->key = key;
		entry->size = size;
		entry->acquired = now;
		entry->next = *bucket;
		/* A snapshot takes an entry with a site for a whole one. */
		smp_store_release(&entry->site, site);
		WRITE_ONCE(*bucket, entry);
		pm_site_acquire(site, size);
	} else {
		pm_lose(cpu, PM_LOST_RESOURCES);
	}
	pm_unlock(lock);
}

void pm_resource_release(struct pm_cpu *cpu, const struct pm_counter *counter, unsigned long key)
{
	u32 hash = pm_resource_hash(key);
	struct pm_lock *lock = lock_bucket(cpu, hash);

	if (!lock)
		return;
	release_locked(cpu, &cpu->rec->resources.buckets[hash], counter, key);
	pm_unlock(lock);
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
