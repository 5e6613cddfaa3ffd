/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A site is one counter's figures on one path of one profile. They are shared by all CPUs
 * and updated with atomics, because only then is its peak a value that it really had.
 */
#ifndef KP_PROFILE_SITE_H
#define KP_PROFILE_SITE_H

#include <linux/hash.h>

#include "lib/pool.h"
#include "counter.h"
#include "keeper.h"

#define KP_SITE_BITS 14

struct kp_node;

/**
 * struct kp_origin - Where an update comes from. Each origin of a counter has its own site.
 * @node: The path.
 * @ip: The call site that acquires a resource, or 0.
 * @via: If @ip allocates through helpers, an address in the innermost one; else 0.
 * @keeper: Who the memory is for, if not for the code at @ip.
 */
struct kp_origin {
	struct kp_node *node;
	unsigned long ip;
	unsigned long via;
	enum kp_keeper keeper;
};

/**
 * struct kp_site - One counter's figures on one path.
 * @pooled: Its place in the pool.
 * @next: Its hash chain, which grows at the end by compare-and-swap.
 * @counter: The counter.
 * @node: The path.
 * @ip: The call site that acquires a resource, or 0.
 * @via: See &struct kp_origin, also for @keeper.
 * @label: The name of @ip, once the code there is gone. Such a site takes no
 *	new events: they would come from whatever has that address next.
 * @linked: It is in use.
 * @keeper: An &enum kp_keeper.
 * @events: Updates; of a resource, acquisitions.
 * @value: The sum or maximum; of a resource, the size of the live ones.
 * @peak: The highest @value.
 * @total: The size of all resources ever acquired.
 * @releases: Resources released.
 * @largest: The largest one.
 * @released_on: Of counted references, the path that last gave one back. Only compared.
 * @via_label: Like @label, for @via.
 */
struct kp_site {
	struct kp_pooled pooled;
	struct kp_site *next;
	const struct kp_counter *counter;
	struct kp_node *node;
	unsigned long ip;
	unsigned long via;
	const char *label;
	bool linked;
	u8 keeper;

	atomic64_t events __aligned(64);
	atomic64_t value;
	atomic64_t peak;
	atomic64_t total;
	atomic64_t releases;
	atomic64_t largest;
	const void *released_on;
	const char *via_label;
};

/**
 * struct kp_sites - The sites of one profile.
 * @chains: Sites by counter, node and call site; NULL until a counter feeds the profile.
 * @pool: Pool of &struct kp_site.
 */
struct kp_sites {
	struct kp_site **chains;
	struct kp_pool pool;
};

/* These sleep, and the caller keeps them apart. */
void kp_sites_init(struct kp_sites *sites, u32 max_sites);
int kp_sites_reserve(struct kp_sites *sites);
void kp_sites_label(struct kp_sites *sites, const char *build,
		    bool (*departs)(unsigned long ip, const void *arg), const void *arg);
void kp_sites_sweep(struct kp_sites *sites);
void kp_sites_destroy(struct kp_sites *sites);

/* Safe in any context. */
struct kp_site *kp_sites_get_for(struct kp_sites *sites, const struct kp_counter *counter,
				 const struct kp_origin *origin);
void kp_site_count(struct kp_site *site, s64 value);

static inline struct kp_site *kp_sites_get(struct kp_sites *sites, const struct kp_counter *counter,
					   struct kp_node *node, unsigned long ip)
{
	return kp_sites_get_for(sites, counter, &(struct kp_origin){ node, ip });
}

/*
 * The chain of a site that has no helper and no keeper. The others are in the table's second
 * half, so that kp_sites_find() need not compare those two members.
 */
static __always_inline struct kp_site **
kp_sites_chain(const struct kp_sites *sites, const struct kp_counter *counter,
		  const struct kp_node *node, unsigned long ip)
{
	unsigned long key = ip + (unsigned long)node * 8 + (unsigned long)counter;

	return &sites->chains[hash_long(key, KP_SITE_BITS - 1)];
}

static __always_inline bool kp_site_is(const struct kp_site *site, const struct kp_counter *counter,
				       const struct kp_node *node, unsigned long ip)
{
	return site->ip == ip && site->node == node && site->counter == counter &&
	       !READ_ONCE(site->label);
}

/* Like kp_sites_get(), but adds none. */
static __always_inline struct kp_site *
kp_sites_find(const struct kp_sites *sites, const struct kp_counter *counter,
		 const struct kp_node *node, unsigned long ip)
{
	struct kp_site *site = READ_ONCE(*kp_sites_chain(sites, counter, node, ip));

	while (site && !kp_site_is(site, counter, node, ip))
		site = READ_ONCE(site->next);
	return site;
}

static __always_inline void kp_raise_to(atomic64_t *highest, s64 value)
{
	s64 seen = atomic64_read(highest);

	while (value > seen && !atomic64_try_cmpxchg(highest, &seen, value))
		;
}

static __always_inline void kp_site_acquire(struct kp_site *site, u64 size)
{
	atomic64_inc(&site->events);
	atomic64_add(size, &site->total);
	kp_raise_to(&site->largest, size);
	kp_raise_to(&site->peak, atomic64_add_return(size, &site->value));
}

static __always_inline void kp_site_release(struct kp_site *site, u64 size)
{
	atomic64_sub(size, &site->value);
	atomic64_inc(&site->releases);
}

/* Only while no hook runs. */
void kp_sites_clear(struct kp_sites *sites);

#endif
