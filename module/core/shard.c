// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/sched.h>

#include "histogram.h"
#include "memory.h"
#include "shard.h"

#define MIN_CHAINS		1024
/* Calibration times a hit at the head of a chain, so chains must stay short. */
#define CHAINS_PER_KEY		4
/* Enough to empty the old table before the new one is as full as that was. */
#define CHAINS_PER_ENTRY	16
/* A function has several paths, and mostly one block. */
#define TALLIES_PER_BLOCK	4

static void insert(struct pm_table *table, struct pm_keyed *key)
{
	struct pm_keyed **chain = pm_table_chain(table, key->parent, key->ip);

	key->next = *chain;
	*chain = key;
}

static void move_chain(struct pm_shard *shard, struct pm_keyed **chain)
{
	struct pm_keyed *key;

	while ((key = *chain)) {
		*chain = key->next;
		insert(&shard->table, key);
	}
}

/* Changes over to the larger table in steps, so that no hook takes long. */
static void grow_a_step(struct pm_shard *shard)
{
	int i;

	if (!shard->old_left) {
		shard->old = shard->table;
		shard->table = shard->larger;
		shard->old_left = shard->old.mask + 1;
	}
	for (i = 0; i < CHAINS_PER_ENTRY; i++)
		move_chain(shard, &shard->old.chains[--shard->old_left]);
	/* Pairs with grow_table(). */
	if (!shard->old_left)
		smp_store_release(&shard->growing, false);
}

static __always_inline void *find(struct pm_shard *shard, const void *parent, unsigned long ip)
{
	if (unlikely(shard->old_left))
		move_chain(shard, pm_table_chain(&shard->old, parent, ip));
	return pm_table_find(&shard->table, parent, ip);
}

static void *add(struct pm_shard *shard, struct pm_pool *pool, const void *parent, unsigned long ip)
{
	struct pm_keyed *key = pm_pool_get(pool);

	if (key) {
		key->parent = parent;
		key->ip = ip;
		insert(&shard->table, key);
	}
	return key;
}

/* Returns this CPU's count of @func's calls in @bin. */
u64 *pm_shard_bin(struct pm_shard *shard, struct pm_func *func, unsigned int bin)
{
	unsigned int first = rounddown(bin, PM_BLOCK_BINS);
	struct pm_block *block = find(shard, func, first);

	if (unlikely(!block)) {
		block = add(shard, &shard->blocks, func, first);
		if (!block)
			return NULL;
		/* A snapshot takes a block with a function for a whole one. */
		smp_store_release(&block->func, func);
	}
	return &block->bins[bin - first];
}

struct pm_tally *pm_shard_find_tally(struct pm_shard *shard, const struct pm_node *node)
{
	struct pm_tally *tally = find(shard, node->parent, node->ip);

	/* The function of an open call may have gone, and another taken its address. */
	return tally && tally->node == node ? tally : NULL;
}

/* For a slow entry. It can replace @shard->table, so renew any copy of that afterwards. */
struct pm_tally *pm_shard_take_tally(struct pm_shard *shard, struct pm_node *node)
{
	struct pm_tally *tally;
	u64 *bins;

	/* Pairs with grow_table(). */
	if (unlikely(smp_load_acquire(&shard->growing)))
		grow_a_step(shard);
	tally = pm_shard_find_tally(shard, node);
	if (tally)
		return tally;
	bins = pm_shard_bin(shard, node->func, 0);
	tally = bins ? add(shard, &shard->tallies, node->parent, node->ip) : NULL;
	if (!tally)
		return NULL;
	tally->bins = bins;
	tally->exit = node->exit;
	tally->stat = PM_STAT_BLANK;
	/* A snapshot takes a tally with a node for a whole one. */
	smp_store_release(&tally->node, node);
	return tally;
}

static bool alloc_table(struct pm_table *table, u32 chains, int nid)
{
	table->chains = pm_alloc_spare(chains * sizeof(*table->chains), nid);
	table->mask = chains - 1;
	return table->chains;
}

static void free_table(struct pm_table *table)
{
	pm_free(table->chains, (table->mask + 1) * sizeof(*table->chains));
	table->chains = NULL;
}

/* With its memory on the NUMA node @nid. NULL if memory is short. */
struct pm_shard *pm_shard_create(int nid, u32 max_nodes)
{
	struct pm_shard *shard = pm_alloc_spare(sizeof(*shard), nid);

	if (!shard)
		return NULL;
	pm_pool_init_local(&shard->tallies, sizeof(struct pm_tally), max_nodes, nid);
	pm_pool_init_local(&shard->blocks, sizeof(struct pm_block), 2 * max_nodes, nid);
	if (alloc_table(&shard->table, MIN_CHAINS, nid))
		return shard;
	pm_shard_destroy(shard);
	return NULL;
}

static int grow_table(struct pm_shard *shard)
{
	u32 keys = pm_pool_used(&shard->tallies) + pm_pool_used(&shard->blocks);
	u32 chains = min_t(u32, keys * CHAINS_PER_KEY, BIT(PM_SHARD_BITS));

	/* Pairs with grow_a_step(). While this is set, the tables are the CPU's alone. */
	if (smp_load_acquire(&shard->growing))
		return 0;
	free_table(&shard->old);
	if (chains <= shard->table.mask + 1)
		return 0;
	if (!alloc_table(&shard->larger, roundup_pow_of_two(chains), shard->tallies.nid))
		return -ENOMEM;
	/* Pairs with pm_shard_take_tally(). */
	smp_store_release(&shard->growing, true);
	return 0;
}

/* About what pm_shard_fill() would allocate; for NULL, with pm_shard_create(). */
size_t pm_shard_missing_bytes(const struct pm_shard *shard, u32 spare)
{
	if (shard)
		return pm_pool_missing_bytes(&shard->tallies, spare) +
		       pm_pool_missing_bytes(&shard->blocks, spare / TALLIES_PER_BLOCK);
	return MIN_CHAINS * sizeof(struct pm_keyed *) +
	       spare * (sizeof(struct pm_tally) + sizeof(struct pm_block) / TALLIES_PER_BLOCK);
}

/* A pool that has run dry is in a burst, and grows faster. */
static int fill_pool(struct pm_pool *pool, u32 spare)
{
	return pm_pool_fill(pool, spare + (atomic_read(&pool->spare) ? 0 : pm_pool_used(pool) / 4));
}

/* Keeps @spare tallies free, with blocks to match. Returns how many it added, or -ENOMEM. */
int pm_shard_fill(struct pm_shard *shard, u32 spare)
{
	int blocks = fill_pool(&shard->blocks, spare / TALLIES_PER_BLOCK);
	int tallies = fill_pool(&shard->tallies, spare);

	return grow_table(shard) || blocks < 0 || tallies < 0 ? -ENOMEM : blocks + tallies;
}

/* Adds the figures of a retired shard to the shared ones. */
void pm_shard_fold(const struct pm_shard *shard)
{
	const struct pm_tally *tally;
	const struct pm_block *block;
	u32 i, bin;

	pm_pool_for_each(tally, i, &shard->tallies) {
		if (tally->node)
			pm_stat_share(&tally->node->shared, &tally->stat);
		cond_resched();
	}
	pm_pool_for_each(block, i, &shard->blocks)
		for (bin = 0; bin < PM_BLOCK_BINS; bin++)
			if (block->bins[bin])
				atomic64_add(block->bins[bin],
					     &block->func->histogram->bins[block->key.ip + bin]);
}

void pm_shard_destroy(struct pm_shard *shard)
{
	/* Until the CPU takes it, @larger is a table of its own. */
	if (shard->growing && !shard->old_left)
		free_table(&shard->larger);
	free_table(&shard->old);
	free_table(&shard->table);
	pm_pool_empty(&shard->tallies);
	pm_pool_empty(&shard->blocks);
	pm_free(shard, sizeof(*shard));
}
