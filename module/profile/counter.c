// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/kallsyms.h>
#include <linux/string.h>

#include "lib/memory.h"
#include "counter.h"
#include "tree.h"

#define CHAIN_BYTES	(sizeof(struct kp_site *) << KP_SITE_BITS)

/* The label of a site whose name could not be saved. */
static const char unnamed[] = "[unloaded]";

void kp_counters_init(struct kp_counters *counters, u32 max_sites)
{
	*counters = (struct kp_counters){};
	INIT_LIST_HEAD(&counters->all);
	kp_pool_init(&counters->sites, sizeof(struct kp_site), max_sites);
}

static void free_counter(struct kp_counter *counter)
{
	kp_strfree(counter->name);
	kp_strfree(counter->unit);
	kp_strfree(counter->help);
	kp_free(counter, sizeof(*counter));
}

static struct kp_counter *make_counter(const char *name, const char *unit, const char *help)
{
	struct kp_counter *counter = kp_alloc(sizeof(*counter));

	if (!counter)
		return NULL;
	counter->name = kp_strdup(name);
	counter->unit = kp_strdup(unit ?: "");
	counter->help = kp_strdup(help ?: "");
	if (counter->name && counter->unit && counter->help)
		return counter;
	free_counter(counter);
	return NULL;
}

/* Finds the counter of that name, or adds it. Returns an ERR_PTR() on failure. */
struct kp_counter *kp_counters_get(struct kp_counters *counters, const char *name,
				   const char *unit, const char *help,
				   enum kp_counter_kind kind, struct kp_error *err)
{
	struct kp_counter *counter;

	list_for_each_entry(counter, &counters->all, list) {
		if (strcmp(counter->name, name))
			continue;
		if (counter->kind == kind && !strcmp(counter->unit, unit ?: ""))
			return counter;
		return ERR_PTR(kp_fail(err, -EEXIST,
				       "the counter %s has figures of another kind or unit", name));
	}
	if (counters->count == KP_MAX_COUNTERS)
		return ERR_PTR(kp_fail(err, -ENOSPC, "no room for %s: the limit is %d counters",
				       name, KP_MAX_COUNTERS));
	if (!counters->chains)
		counters->chains = kp_alloc(CHAIN_BYTES);
	counter = counters->chains ? make_counter(name, unit, help) : NULL;
	if (!counter)
		return ERR_PTR(kp_fail(err, -ENOMEM, "out of memory for the counter %s", name));
	counter->kind = kind;
	counter->id = ++counters->count;
	list_add_tail(&counter->list, &counters->all);
	return counter;
}

static struct kp_site *make_site(struct kp_counters *counters, const struct kp_counter *counter,
				 struct kp_node *node, unsigned long ip)
{
	struct kp_site *site = kp_pool_get(&counters->sites);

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

/* Finds or adds a site, as kp_tree_child() does a node; NULL if none is free. */
struct kp_site *kp_counters_site(struct kp_counters *counters, const struct kp_counter *counter,
				 struct kp_node *node, unsigned long ip)
{
	struct kp_site **link = kp_counters_chain(counters, counter, node, ip);
	struct kp_site *site, *fresh = NULL;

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
		if (kp_site_is(site, counter, node, ip))
			break;
	}
	if (unlikely(fresh))
		kp_pool_put(&counters->sites, fresh);
	return site;
}

void kp_site_count(struct kp_site *site, s64 value)
{
	atomic64_inc(&site->events);
	if (site->counter->kind == KP_COUNTER_MAX)
		kp_raise_to(&site->value, value);
	else if (site->counter->kind == KP_COUNTER_SUM)
		atomic64_add(value, &site->value);
	else
		kp_raise_to(&site->peak, atomic64_add_return(value, &site->value));
}

/* Saves the names of the call sites for which @departs, while they have any. */
void kp_counters_label(struct kp_counters *counters,
		       bool (*departs)(unsigned long ip, const void *arg), const void *arg)
{
	char *name = kp_alloc(KSYM_SYMBOL_LEN);
	struct kp_site *site;
	u32 i;

	kp_pool_for_each(site, i, &counters->sites) {
		if (!READ_ONCE(site->linked) || site->label || !departs(site->ip, arg))
			continue;
		if (name)
			sprint_symbol(name, site->ip);
		/* A snapshot may be reading it. */
		smp_store_release(&site->label, (name ? kp_strdup(name) : NULL) ?: unnamed);
	}
	kp_free(name, KSYM_SYMBOL_LEN);
}

static void free_label(struct kp_site *site)
{
	if (site->label != unnamed)
		kp_strfree(site->label);
	site->label = NULL;
}

/* A level that is still held stays; a history starts again from it. */
static bool restart(struct kp_site *site)
{
	s64 live = atomic64_read(&site->events) - atomic64_read(&site->releases);
	s64 value = atomic64_read(&site->value);

	switch (site->counter->kind) {
	case KP_COUNTER_RESOURCE:
		atomic64_set(&site->total, value);
		break;
	case KP_COUNTER_PEAK:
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
void kp_counters_clear(struct kp_counters *counters)
{
	struct kp_site *site, **chain;
	u32 i;

	if (!counters->chains)
		return;
	memset(counters->chains, 0, CHAIN_BYTES);
	kp_pool_for_each(site, i, &counters->sites) {
		if (!site->linked)
			continue;
		if (!restart(site)) {
			site->linked = false;
			if (!site->label)
				kp_pool_put(&counters->sites, site);
			continue;
		}
		kp_tree_keep(site->node);
		chain = kp_counters_chain(counters, site->counter, site->node, site->ip);
		site->next = *chain;
		*chain = site;
	}
}

/* Finishes kp_counters_clear(), which cannot free labels. */
void kp_counters_sweep(struct kp_counters *counters)
{
	struct kp_site *site;
	u32 i;

	kp_pool_for_each(site, i, &counters->sites) {
		if (site->label && !site->linked) {
			free_label(site);
			kp_pool_put(&counters->sites, site);
		}
	}
}

void kp_counters_destroy(struct kp_counters *counters)
{
	struct kp_counter *counter, *next;
	struct kp_site *site;
	u32 i;

	kp_pool_for_each(site, i, &counters->sites)
		free_label(site);
	list_for_each_entry_safe(counter, next, &counters->all, list)
		free_counter(counter);
	kp_pool_empty(&counters->sites);
	kp_free(counters->chains, CHAIN_BYTES);
}
