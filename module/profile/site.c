// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>
#include <linux/string.h>

#include "lib/memory.h"
#include "site.h"
#include "tree.h"

#define CHAIN_BYTES	(sizeof(struct kp_site *) << KP_SITE_BITS)

/* The label of a site whose name could not be saved. */
static const char unnamed[] = "[unloaded]";

void kp_sites_init(struct kp_sites *sites, u32 max_sites)
{
	sites->chains = NULL;
	kp_pool_init(&sites->pool, sizeof(struct kp_site), max_sites);
}

int kp_sites_reserve(struct kp_sites *sites)
{
	if (!sites->chains)
		sites->chains = kp_alloc(CHAIN_BYTES);
	return sites->chains ? 0 : -ENOMEM;
}

static struct kp_site *make_site(struct kp_sites *sites, const struct kp_counter *counter,
				 const struct kp_origin *origin)
{
	struct kp_site *site = kp_pool_get(&sites->pool);

	if (!site)
		return NULL;
	site->next = NULL;
	site->counter = counter;
	site->node = origin->node;
	site->ip = origin->ip;
	site->via = origin->via;
	site->keeper = origin->keeper;
	site->released_on = NULL;
	atomic64_set(&site->events, 0);
	atomic64_set(&site->value, 0);
	atomic64_set(&site->peak, 0);
	atomic64_set(&site->total, 0);
	atomic64_set(&site->releases, 0);
	atomic64_set(&site->largest, 0);
	return site;
}

static struct kp_site **chain_of(const struct kp_sites *sites, const struct kp_counter *counter,
				 const struct kp_origin *origin)
{
	struct kp_site **chain = kp_sites_chain(sites, counter, origin->node, origin->ip ^ origin->via);

	return origin->via || origin->keeper ? chain + BIT(KP_SITE_BITS - 1) : chain;
}

/* Finds or adds a site, as kp_tree_child() does a node; NULL if none is free. */
struct kp_site *kp_sites_get_for(struct kp_sites *sites, const struct kp_counter *counter,
				 const struct kp_origin *origin)
{
	struct kp_site **link = chain_of(sites, counter, origin);
	struct kp_site *site, *fresh = NULL;

	for (;; link = &site->next) {
		site = READ_ONCE(*link);
		if (unlikely(!site)) {
			fresh = fresh ?: make_site(sites, counter, origin);
			if (!fresh)
				return NULL;
			site = cmpxchg(link, NULL, fresh);
			if (!site) {
				WRITE_ONCE(fresh->linked, true);
				return fresh;
			}
		}
		if (kp_site_is(site, counter, origin->node, origin->ip) && site->via == origin->via &&
		    site->keeper == origin->keeper && !READ_ONCE(site->via_label))
			break;
	}
	if (unlikely(fresh))
		kp_pool_put(&sites->pool, fresh);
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

static void set_label(const char **label, const char *name)
{
	/* A snapshot may be reading it. */
	smp_store_release(label, (name ? kp_strdup(name) : NULL) ?: unnamed);
}

/*
 * Saves the names of the call sites for which @departs, while they have any. Each is followed
 * by @build, their module's build id, for which KSYM_SYMBOL_LEN leaves room.
 */
void kp_sites_label(struct kp_sites *sites, const char *build,
		    bool (*departs)(unsigned long ip, const void *arg), const void *arg)
{
	char *name = kp_alloc(KSYM_SYMBOL_LEN);
	struct kp_site *site;
	int length;
	u32 i;

	kp_pool_for_each(site, i, &sites->pool) {
		if (!READ_ONCE(site->linked))
			continue;
		if (site->via && !site->via_label && departs(site->via, arg)) {
			if (name)
				sprint_symbol_no_offset(name, site->via);
			set_label(&site->via_label, name);
		}
		if (site->label || !departs(site->ip, arg))
			continue;
		if (name) {
			length = sprint_symbol(name, site->ip);
			snprintf(name + length, KSYM_SYMBOL_LEN - length, " %s", build);
		}
		set_label(&site->label, name);
	}
	kp_free(name, KSYM_SYMBOL_LEN);
}

static void free_label(struct kp_site *site)
{
	if (site->label != unnamed)
		kp_strfree(site->label);
	site->label = NULL;
	if (site->via_label != unnamed)
		kp_strfree(site->via_label);
	site->via_label = NULL;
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
	site->released_on = NULL;
	atomic64_set(&site->events, live);
	atomic64_set(&site->releases, 0);
	atomic64_set(&site->peak, max_t(s64, value, 0));
	atomic64_set(&site->largest, 0);
	return live || value;
}

/* Frees the sites that hold nothing, and keeps the paths of the others. */
void kp_sites_clear(struct kp_sites *sites)
{
	struct kp_site *site, **chain;
	u32 i;

	if (!sites->chains)
		return;
	memset(sites->chains, 0, CHAIN_BYTES);
	kp_pool_for_each(site, i, &sites->pool) {
		if (!site->linked)
			continue;
		if (!restart(site)) {
			site->linked = false;
			if (!site->label && !site->via_label)
				kp_pool_put(&sites->pool, site);
			continue;
		}
		site->node = kp_node_plain(site->node);
		kp_tree_keep(site->node);
		chain = chain_of(sites, site->counter,
				 &(struct kp_origin){ site->node, site->ip, site->via, site->keeper });
		site->next = *chain;
		*chain = site;
	}
}

/* Finishes kp_sites_clear(), which cannot free labels. */
void kp_sites_sweep(struct kp_sites *sites)
{
	struct kp_site *site;
	u32 i;

	kp_pool_for_each(site, i, &sites->pool) {
		if ((site->label || site->via_label) && !site->linked) {
			free_label(site);
			kp_pool_put(&sites->pool, site);
		}
	}
}

void kp_sites_destroy(struct kp_sites *sites)
{
	struct kp_site *site;
	u32 i;

	kp_pool_for_each(site, i, &sites->pool)
		free_label(site);
	kp_pool_empty(&sites->pool);
	kp_free(sites->chains, CHAIN_BYTES);
}
