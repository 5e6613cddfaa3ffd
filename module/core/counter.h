/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Named counters on the call tree. A site's figures are shared by all CPUs and
 * updated with atomics, because only then is its peak a value that it really had.
 */
#ifndef PM_CORE_COUNTER_H
#define PM_CORE_COUNTER_H

#include <linux/hash.h>
#include <linux/list.h>

#include "error.h"
#include "pool.h"

#define PM_MAX_COUNTERS 1024
#define PM_SITE_BITS 14

struct pm_node;

enum pm_counter_kind {
	PM_COUNTER_SUM,
	PM_COUNTER_PEAK,
	PM_COUNTER_MAX,
	PM_COUNTER_RESOURCE,
};

/**
 * struct pm_counter - A counter. It lasts as long as its recording.
 * @list: In &pm_counters.all.
 * @id: Its number, from 1.
 * @kind: What it does with a value.
 * @name: Its name.
 * @unit: Its unit.
 * @help: Its description.
 */
struct pm_counter {
	struct list_head list;
	u32 id;
	enum pm_counter_kind kind;
	const char *name;
	const char *unit;
	const char *help;
};

/**
 * struct pm_site - One counter's figures on one path.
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
struct pm_site {
	struct pm_pooled pooled;
	struct pm_site *next;
	const struct pm_counter *counter;
	struct pm_node *node;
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
 * struct pm_counters - The counters of one recording.
 * @all: Each &struct pm_counter.
 * @count: How many there are.
 * @feeders: Clients' handles that may update one of them now.
 * @eager_feeders: Those of them that do so outside hooked calls too.
 * @buckets: Sites by counter, node and address.
 * @sites: Pool of &struct pm_site.
 */
struct pm_counters {
	struct list_head all;
	u32 count;
	u32 feeders;
	u32 eager_feeders;
	struct pm_site **buckets;
	struct pm_pool sites;
};

/* These sleep, and the caller keeps them apart. */
void pm_counters_init(struct pm_counters *counters, u32 max_sites);
struct pm_counter *pm_counters_get(struct pm_counters *counters, const char *name,
				   const char *unit, const char *help,
				   enum pm_counter_kind kind, struct pm_error *err);
void pm_counters_label(struct pm_counters *counters,
		       bool (*departs)(unsigned long ip, const void *arg), const void *arg);
void pm_counters_sweep(struct pm_counters *counters);
void pm_counters_destroy(struct pm_counters *counters);

/* Safe in any context. */
struct pm_site *pm_counters_site(struct pm_counters *counters, const struct pm_counter *counter,
				 struct pm_node *node, unsigned long ip);
void pm_site_count(struct pm_site *site, s64 value);

static __always_inline struct pm_site **
pm_counters_chain(const struct pm_counters *counters, const struct pm_counter *counter,
		  const struct pm_node *node, unsigned long ip)
{
	unsigned long key = ip + (unsigned long)node * 8 + (unsigned long)counter;

	return &counters->buckets[hash_long(key, PM_SITE_BITS)];
}

static __always_inline bool pm_site_is(const struct pm_site *site, const struct pm_counter *counter,
				       const struct pm_node *node, unsigned long ip)
{
	return site->ip == ip && site->node == node && site->counter == counter &&
	       !READ_ONCE(site->label);
}

/* Like pm_counters_site(), but adds none. */
static __always_inline struct pm_site *
pm_counters_find(const struct pm_counters *counters, const struct pm_counter *counter,
		 const struct pm_node *node, unsigned long ip)
{
	struct pm_site *site = READ_ONCE(*pm_counters_chain(counters, counter, node, ip));

	while (site && !pm_site_is(site, counter, node, ip))
		site = READ_ONCE(site->next);
	return site;
}

static __always_inline void pm_raise_to(atomic64_t *highest, s64 value)
{
	s64 seen = atomic64_read(highest);

	while (value > seen && !atomic64_try_cmpxchg(highest, &seen, value))
		;
}

static __always_inline void pm_site_acquire(struct pm_site *site, u64 size)
{
	atomic64_inc(&site->events);
	atomic64_add(size, &site->total);
	pm_raise_to(&site->largest, size);
	pm_raise_to(&site->peak, atomic64_add_return(size, &site->value));
}

static __always_inline void pm_site_release(struct pm_site *site, u64 size)
{
	atomic64_sub(size, &site->value);
	atomic64_inc(&site->releases);
}

/* Only while no hook runs. */
void pm_counters_clear(struct pm_counters *counters);

#endif
