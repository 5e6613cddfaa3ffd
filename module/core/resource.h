/* SPDX-License-Identifier: GPL-2.0 */
/* Live resources: remembers which site each key is charged to. */
#ifndef PM_CORE_RESOURCE_H
#define PM_CORE_RESOURCE_H

#include <linux/sizes.h>

#include "counter.h"
#include "cpu.h"

#define PM_RESOURCE_BITS	19
#define PM_RESOURCE_LOCK_BITS	14
/* The most free entries that one struct pm_cpu holds. */
#define PM_RESOURCE_CACHE	64
/* About what the table and the first entries take. */
#define PM_RESOURCES_FIRST_BYTES SZ_8M

/**
 * struct pm_resource - One live resource, under its bucket's lock.
 * @pooled: Its place in the pool.
 * @next: Its hash chain, or a CPU's free list.
 * @key: What releases it.
 * @site: Who is charged; NULL while the entry is free.
 * @size: How much.
 * @acquired: Since when, in ticks.
 */
struct pm_resource {
	struct pm_pooled pooled;
	struct pm_resource *next;
	unsigned long key;
	struct pm_site *site;
	u64 size;
	u64 acquired;
};

/**
 * struct pm_stripe - Guards the buckets whose number ends like its own.
 * @lock: Held to change them.
 * @removals: Raised when an entry leaves one, for walks without the lock.
 */
struct pm_stripe {
	struct pm_lock lock;
	u32 removals;
};

/**
 * struct pm_resources - The live resources of one recording.
 * @buckets: Entries by key.
 * @stripes: Their locks.
 * @entries: Pool of &struct pm_resource.
 */
struct pm_resources {
	struct pm_resource **buckets;
	struct pm_stripe *stripes;
	struct pm_pool entries;
};

/* These sleep, and the caller keeps them apart. */
void pm_resources_init(struct pm_resources *resources, u32 max_entries);
int pm_resources_reserve(struct pm_resources *resources);
void pm_resources_empty(struct pm_resources *resources);

/* The rules of stack.h apply. With no @site, only an old entry is released. */
void pm_resource_acquire(struct pm_cpu *cpu, const struct pm_counter *counter,
			 struct pm_site *site, unsigned long key, u64 size, u64 now);
void pm_resource_release(struct pm_cpu *cpu, const struct pm_counter *counter, unsigned long key);

/* Only while no hook runs; after pm_counters_clear(). */
void pm_resources_clear(struct pm_resources *resources);

static inline u32 pm_resource_hash(unsigned long key)
{
	return hash_long(key, PM_RESOURCE_BITS);
}

/* The start of the chain that @key belongs in. Most releases find NULL, and end there. */
static __always_inline const struct pm_resource *
pm_resource_first(const struct pm_resources *resources, unsigned long key)
{
	return READ_ONCE(resources->buckets[pm_resource_hash(key)]);
}

/* False only if @key is surely not live. Takes no lock. */
bool pm_resource_may_be_live(const struct pm_resources *resources, unsigned long key);

#endif
