/* SPDX-License-Identifier: GPL-2.0 */
/* Live resources: remembers which site each key is charged to. */
#ifndef KP_PROFILE_RESOURCE_H
#define KP_PROFILE_RESOURCE_H

#include <linux/sizes.h>

#include "counter.h"
#include "cpu.h"

#define KP_RESOURCE_BITS	19
#define KP_RESOURCE_LOCK_BITS	14
/* The most free entries that one struct kp_cpu holds. */
#define KP_RESOURCE_CACHE	64
/* About what the table and the first entries take. */
#define KP_RESOURCES_FIRST_BYTES SZ_8M

/**
 * struct kp_resource - One live resource, under its bucket's lock.
 * @pooled: Its place in the pool.
 * @next: Its hash chain, or a CPU's free list.
 * @key: What releases it.
 * @site: Who is charged; NULL while the entry is free.
 * @size: How much.
 * @acquired: Since when, in ticks.
 */
struct kp_resource {
	struct kp_pooled pooled;
	struct kp_resource *next;
	unsigned long key;
	struct kp_site *site;
	u64 size;
	u64 acquired;
};

/**
 * struct kp_stripe - Guards the buckets whose number ends like its own.
 * @lock: Held to change them.
 * @removals: Raised when an entry leaves one, for walks without the lock.
 */
struct kp_stripe {
	struct kp_lock lock;
	u32 removals;
};

/**
 * struct kp_resources - The live resources of one recording.
 * @chains: Entries by key.
 * @stripes: Their locks.
 * @entries: Pool of &struct kp_resource.
 */
struct kp_resources {
	struct kp_resource **chains;
	struct kp_stripe *stripes;
	struct kp_pool entries;
};

/* These sleep, and the caller keeps them apart. */
void kp_resources_init(struct kp_resources *resources, u32 max_entries);
int kp_resources_reserve(struct kp_resources *resources);
void kp_resources_empty(struct kp_resources *resources);

/* The rules of stack.h apply. With no @site, only an old entry is released. */
void kp_resource_acquire(struct kp_cpu *cpu, const struct kp_counter *counter,
			 struct kp_site *site, unsigned long key, u64 size, u64 now);
void kp_resource_release(struct kp_cpu *cpu, const struct kp_counter *counter, unsigned long key);

/* Only while no hook runs; after kp_counters_clear(). */
void kp_resources_clear(struct kp_resources *resources);

static inline u32 kp_resource_hash(unsigned long key)
{
	return hash_long(key, KP_RESOURCE_BITS);
}

/* The start of the chain that @key belongs in. Most releases find NULL, and end there. */
static __always_inline const struct kp_resource *
kp_resource_first(const struct kp_resources *resources, unsigned long key)
{
	return READ_ONCE(resources->chains[kp_resource_hash(key)]);
}

/* False only if @key is surely not live. Takes no lock. */
bool kp_resource_may_be_live(const struct kp_resources *resources, unsigned long key);

#endif
