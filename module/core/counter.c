// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/kallsyms.h>
#include <linux/string.h>

#include "counter.h"
#include "memory.h"
#include "tree.h"

#define BUCKET_BYTES	(sizeof(struct pm_site *) << PM_SITE_BITS)

/* The label of a site whose name could not be saved. */
static const char unnamed[] = "[unloaded]";

void pm_counters_init(struct pm_counters *counters, u32 max_sites)
{
	*counters = (struct pm_counters){};
	INIT_LIST_HEAD(&counters->all);
	pm_pool_init(&counters->sites, sizeof(struct pm_site), max_sites);
}

static void free_counter(struct pm_counter *counter)
{
	pm_strfree(counter->name);
	pm_strfree(counter->unit);
	pm_strfree(counter->help);
	pm_free(counter, sizeof(*counter));
}

static struct pm_counter *make_counter(const char *name, const char *unit, const char *help)
{
	struct pm_counter *counter = pm_alloc(sizeof(*counter));

	if (!counter)
		return NULL;
	counter->name = pm_strdup(name);
	counter->unit = pm_strdup(unit ?: "");
	counter->help = pm_strdup(help ?: "");
	if (counter->name && counter->unit && counter->help)
		return counter;
	free_counter(counter);
	return NULL;
}

/* Finds the counter of that name, or adds it. Returns an ERR_PTR() on failure. */
struct pm_counter *pm_counters_get(struct pm_counters *counters, const char *name,
				   const char *unit, const char *help,
				   enum pm_counter_kind kind, struct pm_error *err)
{
	struct pm_counter *counter;

	list_for_each_entry(counter, &counters->all, list) {
		if (strcmp(counter->name, name))
			continue;
		if (counter->kind == kind && !strcmp(counter->unit, unit ?: ""))
			return counter;
		return ERR_PTR(pm_fail(err, -EEXIST,
				       "the counter %s has figures of another kind or unit", name));
	}
	if (counters->count == PM_MAX_COUNTERS)
		return ERR_PTR(pm_fail(err, -ENOSPC, "no room for %s: the limit is %d counters",
				       name, PM_MAX_COUNTERS));
	if (!counters->buckets)
		counters->buckets = pm_alloc(BUCKET_BYTES);
	counter = counters->buckets ? make_counter(name, unit, help) : NULL;
	if (!counter)
		return ERR_PTR(pm_fail(err, -ENOMEM, "out of memory for the counter %s", name));
	counter->kind = kind;
	counter->id = ++counters->count;
	list_add_tail(&counter->list, &counters->all);
	return counter;
}

static struct pm_site *make_site(struct pm_counters *counters, const struct pm_counter *counter,
				 struct pm_node *node, unsigned long ip)
{
	struct pm_site *site = pm_pool_get(&counters->sites);

	if (!site)
		return NULL;
	site->next = NULL;
	site->counter = counter;
	site->node = node;
	site->ip = ip;
	atomic64_set(&site->events, 0);
	atomic64_set(&site->value, 0);
	atomic64_set(&site->peak, 0);
	atomic64_set(&site->total, 0);
	atomic64_set(&site->releases, 0);
	atomic64_set(&site->largest, 0);
	return site;
}

/* Finds or adds a site, as pm_tree_child() does a node; NULL if none is free. */
struct pm_site *pm_counters_site(struct pm_counters *counters, const struct pm_counter *counter,
				 struct pm_node *node, unsigned long ip)
{
	struct pm_site **link = pm_counters_chain(counters, counter, node, ip);
	struct pm_site *site, *fresh = NULL;

	for (;; link = &site->next) {
		site = READ_ONCE(*link);
		if (unlikely(!site)) {
			fresh = fresh ?: make_site(counters, counter, node, ip);
			if (!fresh)
				return NULL;
			site = cmpxchg(link, NULL, fresh);
			if (!site) {
				WRITE_ONCE(fresh->linked, true);
				return fresh;
			}
		}
		if (pm_site_is(site, counter, node, ip))
			break;
	}
	if (unlikely(fresh))
		pm_pool_put(&counters->sites, fresh);
	return site;
}

void pm_site_count(struct pm_site *site, s64 value)
{
	atomic64_inc(&site->events);
	if (site->counter->kind == PM_COUNTER_MAX)
		pm_raise_to(&site->value, value);
	else if (site->counter->kind == PM_COUNTER_SUM)
		atomic64_add(value, &site->value);
	else
		pm_raise_to(&site->peak, atomic64_add_return(value, &site->value));
}

/* Saves the names of the call sites for which @departs, while they have any. */
void pm_counters_label(struct pm_counters *counters,
		       bool (*departs)(unsigned long ip, const void *arg), const void *arg)
{
	char *name = pm_alloc(KSYM_SYMBOL_LEN);
	struct pm_site *site;
	u32 i;

	pm_pool_for_each(site, i, &counters->sites) {
		if (!READ_ONCE(site->linked) || site->label || !departs(site->ip, arg))
			continue;
		if (name)
			sprint_symbol(name, site->ip);
		/* A snapshot may be reading it. */
		smp_store_release(&site->label, (name ? pm_strdup(name) : NULL) ?: unnamed);
	}
	pm_free(name, KSYM_SYMBOL_LEN);
}

static void free_label(struct pm_site *site)
{
	if (site->label != unnamed)
		pm_strfree(site->label);
	site->label = NULL;
}

/* A level that is still held stays; a history starts again from it. */
static bool restart(struct pm_site *site)
{
	s64 live = atomic64_read(&site->events) - atomic64_read(&site->releases);
	s64 value = atomic64_read(&site->value);

	switch (site->counter->kind) {
	case PM_COUNTER_RESOURCE:
		atomic64_set(&site->total, value);
		break;
	case PM_COUNTER_PEAK:
		live = 0;
		break;
	default:
		return false;
	}
	atomic64_set(&site->events, live);
	atomic64_set(&site->releases, 0);
	atomic64_set(&site->peak, max_t(s64, value, 0));
	atomic64_set(&site->largest, 0);
	return live || value;
}

/* Frees the sites that hold nothing, and keeps the paths of the others. */
void pm_counters_clear(struct pm_counters *counters)
{
	struct pm_site *site, **chain;
	u32 i;

	if (!counters->buckets)
		return;
	memset(counters->buckets, 0, BUCKET_BYTES);
	pm_pool_for_each(site, i, &counters->sites) {
		if (!site->linked)
			continue;
		if (!restart(site)) {
			site->linked = false;
			if (!site->label)
				pm_pool_put(&counters->sites, site);
			continue;
		}
		pm_tree_keep(site->node);
		chain = pm_counters_chain(counters, site->counter, site->node, site->ip);
		site->next = *chain;
		*chain = site;
	}
}

/* Finishes pm_counters_clear(), which cannot free labels. */
void pm_counters_sweep(struct pm_counters *counters)
{
	struct pm_site *site;
	u32 i;

	pm_pool_for_each(site, i, &counters->sites) {
		if (site->label && !site->linked) {
			free_label(site);
			pm_pool_put(&counters->sites, site);
		}
	}
}

void pm_counters_destroy(struct pm_counters *counters)
{
	struct pm_counter *counter, *next;
	struct pm_site *site;
	u32 i;

	pm_pool_for_each(site, i, &counters->sites)
		free_label(site);
	list_for_each_entry_safe(counter, next, &counters->all, list)
		free_counter(counter);
	pm_pool_empty(&counters->sites);
	pm_free(counters->buckets, BUCKET_BYTES);
}
