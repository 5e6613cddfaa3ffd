// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>

#include "lib/memory.h"
#include "resource.h"

#define CHAIN_BYTES	(sizeof(struct kp_resource *) << KP_RESOURCE_BITS)
#define LOCK_BYTES	(sizeof(struct kp_stripe) << KP_RESOURCE_LOCK_BITS)
#define NMI_LOCK_TRIES	100
#define SEARCH_STEPS	16

void kp_resources_init(struct kp_resources *resources, u32 max_entries)
{
	*resources = (struct kp_resources){};
	kp_pool_init(&resources->entries, sizeof(struct kp_resource), max_entries);
}

int kp_resources_reserve(struct kp_resources *resources)
{
	if (!resources->stripes)
		resources->stripes = kp_alloc(LOCK_BYTES);
	if (resources->stripes && !resources->chains)
		resources->chains = kp_alloc(CHAIN_BYTES);
	return resources->chains ? 0 : -ENOMEM;
}

void kp_resources_empty(struct kp_resources *resources)
{
	kp_pool_empty(&resources->entries);
	kp_free(resources->chains, CHAIN_BYTES);
	kp_free(resources->stripes, LOCK_BYTES);
	resources->chains = NULL;
	resources->stripes = NULL;
}

/* An NMI may have interrupted the lock's holder, so it gives up. */
static bool lock_stripe(struct kp_share *share, struct kp_stripe *stripe)
{
	int tries;

	if (likely(!share->in_nmi)) {
		kp_lock(&stripe->lock);
		return true;
	}
	for (tries = 0; tries < NMI_LOCK_TRIES; tries++) {
		if (kp_trylock(&stripe->lock))
			return true;
		cpu_relax();
	}
	kp_lose(share, KP_LOST_RESOURCES);
	return false;
}

void kp_resource_acquire(struct kp_resources *resources, struct kp_share *share,
			 const struct kp_counter *counter, struct kp_site *site, unsigned long key,
			 u64 size, u64 now)
{
	struct kp_chain chain = kp_chain_of(resources, key);

	if (!lock_stripe(share, chain.stripe))
		return;
	kp_chain_add(share, chain, counter, site, key, size, now);
	kp_unlock(&chain.stripe->lock);
}

void kp_resource_release(struct kp_resources *resources, struct kp_share *share,
			 const struct kp_counter *counter, unsigned long key)
{
	struct kp_chain chain = kp_chain_of(resources, key);

	if (!lock_stripe(share, chain.stripe))
		return;
	kp_chain_remove(share, chain, counter, key);
	kp_unlock(&chain.stripe->lock);
}

/*
 * Walks a chain with no lock. Entries are never freed, but one that is removed
 * meanwhile leads elsewhere, so the walk is bounded and then checked.
 */
bool kp_resource_may_be_live(struct kp_resources *resources, unsigned long key)
{
	struct kp_chain chain = kp_chain_of(resources, key);
	/* Pairs with kp_chain_remove(), as does the barrier below. */
	u32 removals = smp_load_acquire(&chain.stripe->removals);
	const struct kp_resource *entry;
	int steps = SEARCH_STEPS;

	for (entry = READ_ONCE(*chain.head); entry; entry = READ_ONCE(entry->next))
		if (READ_ONCE(entry->key) == key || !--steps)
			return true;
	smp_rmb(); /* the walk is over before the second look */
	return READ_ONCE(chain.stripe->removals) != removals;
}

/* After a reset, a site's largest resource is the largest that is still live. */
void kp_resources_clear(struct kp_resources *resources)
{
	struct kp_resource *entry;
	u32 i;

	kp_pool_for_each(entry, i, &resources->entries)
		if (entry->site && entry->size > atomic64_read(&entry->site->largest))
			atomic64_set(&entry->site->largest, entry->size);
}
