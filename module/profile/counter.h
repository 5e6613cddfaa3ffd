/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Named counters on the call tree. A site's figures are shared by all CPUs and
 * updated with atomics, because only then is its peak a value that it really had.
 */
#ifndef KP_PROFILE_COUNTER_H
#define KP_PROFILE_COUNTER_H

#include <linux/hash.h>
#include <linux/list.h>

#include "lib/error.h"
#include "lib/pool.h"

#define KP_MAX_COUNTERS 1024
#define KP_SITE_BITS 14

struct kp_node;

enum kp_counter_kind {
	KP_COUNTER_SUM,
	KP_COUNTER_PEAK,
	KP_COUNTER_MAX,
	KP_COUNTER_RESOURCE,
};

/**
 * struct kp_counter - A counter. It lasts as long as its recording.
 * @list: In &kp_counters.all.
 * @id: Its number, from 1.
 * @kind: What it does with a value.
 * @name: Its name.
 * @unit: Its unit.
 * @help: Its description.
 */
struct kp_counter {
	struct list_head list;
	u32 id;
	enum kp_counter_kind kind;
	const char *name;
	const char *unit;
	const char *help;
};

/**
 * struct kp_site - One counter's figures on one path.
 * @pooled: Its place in the pool.
 * @next: Its hash chain, which grows at the end by compare-and-swap.
 * @counter: The counter.
 * @node: The path.
 * @ip: The call site that acquires a resource, or 0.
 * @label: The name of @ip, once the code there is gone. Such a site takes no
 *	new events: they would come from whatever has that address next.
 * @linked: It is in use.
 * @events: Updates; of a resource, acquisitions.
 * @value: The sum or maximum; of a resource, the size of the live ones.
 * @peak: The highest @value.
 * @total: The size of all resources ever acquired.
 * @releases: Resources released.
 * @largest: The largest one.
 */
struct kp_site {
	struct kp_pooled pooled;
	struct kp_site *next;
	const struct kp_counter *counter;
	struct kp_node *node;
	unsigned long ip;
	const char *label;
	bool linked;

	atomic64_t events __aligned(64);
	atomic64_t value;
	atomic64_t peak;
	atomic64_t total;
	atomic64_t releases;
	atomic64_t largest;
};

/**
 * struct kp_counters - The counters of one recording.
 * @all: Each &struct kp_counter.
 * @count: How many there are.
 * @feeders: Clients' handles that may update one of them now.
 * @eager_feeders: Those of them that do so outside hooked calls too.
 * @chains: Sites by counter, node and address.
 * @sites: Pool of &struct kp_site.
 */
struct kp_counters {
	struct list_head all;
	u32 count;
	u32 feeders;
	u32 eager_feeders;
	struct kp_site **chains;
	struct kp_pool sites;
};

/* These sleep, and the caller keeps them apart. */
void kp_counters_init(struct kp_counters *counters, u32 max_sites);
struct kp_counter *kp_counters_get(struct kp_counters *counters, const char *name,
				   const char *unit, const char *help,
				   enum kp_counter_kind kind, struct kp_error *err);
void kp_counters_label(struct kp_counters *counters,
		       bool (*departs)(unsigned long ip, const void *arg), const void *arg);
void kp_counters_sweep(struct kp_counters *counters);
void kp_counters_destroy(struct kp_counters *counters);

/* Safe in any context. */
struct kp_site *kp_counters_site(struct kp_counters *counters, const struct kp_counter *counter,
				 struct kp_node *node, unsigned long ip);
void kp_site_count(struct kp_site *site, s64 value);

static __always_inline struct kp_site **
kp_counters_chain(const struct kp_counters *counters, const struct kp_counter *counter,
		  const struct kp_node *node, unsigned long ip)
{
	unsigned long key = ip + (unsigned long)node * 8 + (unsigned long)counter;

	return &counters->chains[hash_long(key, KP_SITE_BITS)];
}

static __always_inline bool kp_site_is(const struct kp_site *site, const struct kp_counter *counter,
				       const struct kp_node *node, unsigned long ip)
{
	return site->ip == ip && site->node == node && site->counter == counter &&
	       !READ_ONCE(site->label);
}

/* Like kp_counters_site(), but adds none. */
static __always_inline struct kp_site *
kp_counters_find(const struct kp_counters *counters, const struct kp_counter *counter,
		 const struct kp_node *node, unsigned long ip)
{
	struct kp_site *site = READ_ONCE(*kp_counters_chain(counters, counter, node, ip));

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
void kp_counters_clear(struct kp_counters *counters);

#endif
