/* SPDX-License-Identifier: GPL-2.0 */
/* Changes one bucket of live resources, whose lock is held. Inline for the hooks. */
#ifndef KP_PROFILE_RESOURCE_CHAIN_H
#define KP_PROFILE_RESOURCE_CHAIN_H

#include "profile.h"

/**
 * struct kp_chain - Where a key belongs.
 * @head: Its chain.
 * @stripe: That chain's lock.
 */
struct kp_chain {
	struct kp_resource **head;
	struct kp_stripe *stripe;
};

static __always_inline struct kp_chain kp_chain_of(const struct kp_resources *resources,
						     unsigned long key)
{
	u32 hash = kp_resource_hash(key);

	return (struct kp_chain){
		.head = &resources->chains[hash],
		.stripe = &resources->stripes[hash % BIT(KP_RESOURCE_LOCK_BITS)],
	};
}

static __always_inline struct kp_resource *kp_chain_get_entry(struct kp_cpu *cpu)
{
	struct kp_resource *entry = cpu->spare_resources;

	if (unlikely(!entry))
		return kp_pool_get(&cpu->profile->resources.entries);
	cpu->spare_resources = entry->next;
	cpu->nr_spare_resources--;
	return entry;
}

static __always_inline void kp_chain_put_entry(struct kp_cpu *cpu, struct kp_resource *entry)
{
	if (unlikely(cpu->nr_spare_resources == KP_RESOURCE_CACHE)) {
		kp_pool_put(&cpu->profile->resources.entries, entry);
		return;
	}
	WRITE_ONCE(entry->next, cpu->spare_resources);
	cpu->spare_resources = entry;
	cpu->nr_spare_resources++;
}

/* Returns whether @key was live. */
static __always_inline bool kp_chain_remove(struct kp_cpu *cpu, struct kp_chain chain,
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
		kp_chain_put_entry(cpu, entry);
		return true;
	}
	return false;
}

/* With no @site, only an old entry is released. */
static __always_inline void kp_chain_add(struct kp_cpu *cpu, struct kp_chain chain,
					  const struct kp_counter *counter, struct kp_site *site,
					  unsigned long key, u64 size, u64 now)
{
	struct kp_resource *entry;

	if (unlikely(kp_chain_remove(cpu, chain, counter, key)))
		cpu->counts.replaced++;
	entry = site ? kp_chain_get_entry(cpu) : NULL;
	if (unlikely(!entry)) {
		kp_lose(cpu, KP_LOST_RESOURCES);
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
