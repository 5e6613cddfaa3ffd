/* SPDX-License-Identifier: GPL-2.0 */
/* Live resources: remembers which site each key is charged to. */
#ifndef KP_PROFILE_RESOURCE_H
#define KP_PROFILE_RESOURCE_H

#include <linux/sizes.h>

#include "lib/lock.h"
#include "share.h"
#include "site.h"

#define KP_RESOURCE_BITS	19
#define KP_RESOURCE_LOCK_BITS	14
/* The most free entries that one &struct kp_share holds. */
#define KP_RESOURCE_CACHE	64
/* About what the table and the first entries take. */
#define KP_RESOURCES_FIRST_BYTES SZ_8M

/**
 * struct kp_resource - One live resource, under its chain's lock.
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
 * struct kp_stripe - Guards the chains whose number ends like its own.
 * @lock: Held to change them.
 * @removals: Raised when an entry leaves one, for walks without the lock.
 */
struct kp_stripe {
	struct kp_lock lock;
	u32 removals;
};

/**
 * struct kp_resources - The live resources of one profile.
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

/* With interrupts off, on the CPU of @share. With no @site, only an old entry is released. */
void kp_resource_acquire(struct kp_resources *resources, struct kp_share *share,
			 const struct kp_counter *counter, struct kp_site *site, unsigned long key,
			 u64 size, u64 now);
void kp_resource_release(struct kp_resources *resources, struct kp_share *share,
			 const struct kp_counter *counter, unsigned long key);

/* Only while no hook runs; after kp_sites_clear(). */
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
bool kp_resource_may_be_live(struct kp_resources *resources, unsigned long key);

/**
 * struct kp_chain - Where a key belongs.
 * @resources: Its table.
 * @head: Its chain.
 * @stripe: That chain's lock.
 */
struct kp_chain {
	struct kp_resources *resources;
	struct kp_resource **head;
	struct kp_stripe *stripe;
};

static __always_inline struct kp_chain kp_chain_of(struct kp_resources *resources,
						     unsigned long key)
{
	u32 hash = kp_resource_hash(key);

	return (struct kp_chain){
		.resources = resources,
		.head = &resources->chains[hash],
		.stripe = &resources->stripes[hash % BIT(KP_RESOURCE_LOCK_BITS)],
	};
}

static __always_inline struct kp_resource *kp_resources_get_entry(struct kp_resources *resources,
								  struct kp_share *share)
{
	struct kp_resource *entry = share->spare_resources;

	if (unlikely(!entry))
		return kp_pool_get(&resources->entries);
	share->spare_resources = entry->next;
	share->nr_spare_resources--;
	return entry;
}

static __always_inline void kp_resources_put_entry(struct kp_resources *resources,
						   struct kp_share *share, struct kp_resource *entry)
{
	if (unlikely(share->nr_spare_resources == KP_RESOURCE_CACHE)) {
		kp_pool_put(&resources->entries, entry);
		return;
	}
	WRITE_ONCE(entry->next, share->spare_resources);
	share->spare_resources = entry;
	share->nr_spare_resources++;
}

/* With the chain's lock held, as for kp_chain_add(). Returns whether @key was live. */
static __always_inline bool kp_chain_remove(struct kp_share *share, struct kp_chain chain,
					     const struct kp_counter *counter, unsigned long key)
{
	struct kp_resource *entry, **link;

	for (link = chain.head; (entry = *link); link = &entry->next) {
		if (entry->key != key || entry->site->counter != counter)
			continue;
		WRITE_ONCE(*link, entry->next);
		/* kp_resource_may_be_live() sees this after the unlinking, */
		smp_store_release(&chain.stripe->removals, chain.stripe->removals + 1);
		smp_wmb(); /* and before the entry's reuse */
		kp_site_release(entry->site, entry->size);
		WRITE_ONCE(entry->site, NULL);
		kp_resources_put_entry(chain.resources, share, entry);
		return true;
	}
	return false;
}

/* With no @site, only an old entry is released. */
static __always_inline void kp_chain_add(struct kp_share *share, struct kp_chain chain,
					  const struct kp_counter *counter, struct kp_site *site,
					  unsigned long key, u64 size, u64 now)
{
	struct kp_resource *entry;

	for (entry = *chain.head; entry && (entry->key != key || entry->site->counter != counter);)
		entry = entry->next;
	if (unlikely(entry)) {
		/* The kernel reports a large kmalloc() twice, and so a bulk of just one page. */
		if (counter->locate && entry->site == site && entry->size == size)
			return;
		if (kp_chain_remove(share, chain, counter, key))
			share->counts.replaced++;
	}
	entry = site ? kp_resources_get_entry(chain.resources, share) : NULL;
	if (unlikely(!entry)) {
		kp_lose(share, KP_LOST_RESOURCES);
		return;
	}
	WRITE_ONCE(entry->key, key);
	entry->size = size;
	entry->acquired = now;
	WRITE_ONCE(entry->next, *chain.head);
	/* A snapshot takes an entry with a site for a whole one, */
	smp_store_release(&entry->site, site);
	/* and kp_resource_may_be_live() one that is in a chain. */
	smp_store_release(chain.head, entry);
	kp_site_acquire(site, size);
}

#endif
