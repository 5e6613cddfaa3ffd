// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/sched.h>

#include "lib/memory.h"
#include "histogram.h"
#include "shard.h"

#define MIN_CHAINS		1024
/* Calibration times a hit at the head of a chain, so chains must stay short. */
#define CHAINS_PER_KEY		4
/* Enough to empty the old table before the new one is as full as that was. */
#define CHAINS_PER_ENTRY	16
/* A function has several paths, and mostly one block. */
#define TALLIES_PER_BLOCK	4

static void insert(struct kp_table *table, struct kp_keyed *key)
{
	struct kp_keyed **chain = kp_table_chain(table, key->parent, key->ip);

	key->next = *chain;
	*chain = key;
}

static void move_chain(struct kp_shard *shard, struct kp_keyed **chain)
{
	struct kp_keyed *key;

	while ((key = *chain)) {
		*chain = key->next;
		insert(&shard->table, key);
	}
}

/* Changes over to the larger table in steps, so that no hook takes long. */
static void grow_a_step(struct kp_shard *shard)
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

static __always_inline void *find(struct kp_shard *shard, const void *parent, unsigned long ip)
{
	if (unlikely(shard->old_left))
		move_chain(shard, kp_table_chain(&shard->old, parent, ip));
	return kp_table_find(&shard->table, parent, ip);
}

static void *add(struct kp_shard *shard, struct kp_pool *pool, const void *parent, unsigned long ip)
{
	struct kp_keyed *key = kp_pool_get(pool);

	if (key) {
		key->parent = parent;
		key->ip = ip;
		insert(&shard->table, key);
	}
	return key;
}

/* Returns this CPU's count of @func's calls in @bin. */
u64 *kp_shard_bin(struct kp_shard *shard, struct kp_func *func, unsigned int bin)
{
	unsigned int first = rounddown(bin, KP_BLOCK_BINS);
	struct kp_block *block = find(shard, func, first);

	if (unlikely(!block)) {
		block = add(shard, &shard->blocks, func, first);
		if (!block)
			return NULL;
		/* A snapshot takes a block with a function for a whole one. */
		smp_store_release(&block->func, func);
	}
	return &block->bins[bin - first];
}

struct kp_tally *kp_shard_find_tally(struct kp_shard *shard, const struct kp_node *node)
{
	struct kp_tally *tally = find(shard, node->parent, node->ip);

	/* The function of an open call may have gone, and another taken its address. */
	return tally && tally->node == node ? tally : NULL;
}

/* For a slow entry. It can replace @shard->table, so renew any copy of that afterwards. */
struct kp_tally *kp_shard_take_tally(struct kp_shard *shard, struct kp_node *node)
{
	struct kp_tally *tally;
	u64 *bins;

	/* Pairs with grow_table(). */
	if (unlikely(smp_load_acquire(&shard->growing)))
		grow_a_step(shard);
	tally = kp_shard_find_tally(shard, node);
	if (tally)
		return tally;
	bins = kp_shard_bin(shard, node->func, 0);
	tally = bins ? add(shard, &shard->tallies, node->parent, node->ip) : NULL;
	if (!tally)
		return NULL;
	tally->bins = bins;
	tally->exit = node->exit;
	tally->stat = KP_STAT_BLANK;
	/* A snapshot takes a tally with a node for a whole one. */
	smp_store_release(&tally->node, node);
	return tally;
}

static bool alloc_table(struct kp_table *table, u32 chains, int nid)
{
	table->chains = kp_alloc_spare(chains * sizeof(*table->chains), nid);
	table->mask = chains - 1;
	return table->chains;
}

static void free_table(struct kp_table *table)
{
	kp_free(table->chains, (table->mask + 1) * sizeof(*table->chains));
	table->chains = NULL;
}

/* With its memory on the NUMA node @nid. NULL if memory is short. */
struct kp_shard *kp_shard_create(int nid, u32 max_nodes)
{
	struct kp_shard *shard = kp_alloc_spare(sizeof(*shard), nid);

	if (!shard)
		return NULL;
	kp_pool_init_local(&shard->tallies, sizeof(struct kp_tally), max_nodes, nid);
	kp_pool_init_local(&shard->blocks, sizeof(struct kp_block), 2 * max_nodes, nid);
	if (alloc_table(&shard->table, MIN_CHAINS, nid))
		return shard;
	kp_shard_destroy(shard);
	return NULL;
}

static int grow_table(struct kp_shard *shard)
{
	u32 keys = kp_pool_used(&shard->tallies) + kp_pool_used(&shard->blocks);
	u32 chains = min_t(u32, keys * CHAINS_PER_KEY, BIT(KP_SHARD_BITS));

	/* Pairs with grow_a_step(). While this is set, the tables are the CPU's alone. */
	if (smp_load_acquire(&shard->growing))
		return 0;
	free_table(&shard->old);
	if (chains <= shard->table.mask + 1)
		return 0;
	if (!alloc_table(&shard->larger, roundup_pow_of_two(chains), shard->tallies.nid))
		return -ENOMEM;
	/* Pairs with kp_shard_take_tally(). */
	smp_store_release(&shard->growing, true);
	return 0;
}

/* About what kp_shard_fill() would allocate; for NULL, with kp_shard_create(). */
size_t kp_shard_missing_bytes(const struct kp_shard *shard, u32 spare)
{
	if (shard)
		return kp_pool_missing_bytes(&shard->tallies, spare) +
		       kp_pool_missing_bytes(&shard->blocks, spare / TALLIES_PER_BLOCK);
	return MIN_CHAINS * sizeof(struct kp_keyed *) +
	       spare * (sizeof(struct kp_tally) + sizeof(struct kp_block) / TALLIES_PER_BLOCK);
}

/* A pool that has run dry is in a burst, and grows faster. */
static int fill_pool(struct kp_pool *pool, u32 spare)
{
	return kp_pool_fill(pool, spare + (atomic_read(&pool->spare) ? 0 : kp_pool_used(pool) / 4));
}

/* Keeps @spare tallies free, with blocks to match. Returns how many it added, or -ENOMEM. */
int kp_shard_fill(struct kp_shard *shard, u32 spare)
{
	int blocks = fill_pool(&shard->blocks, spare / TALLIES_PER_BLOCK);
	int tallies = fill_pool(&shard->tallies, spare);

	return grow_table(shard) || blocks < 0 || tallies < 0 ? -ENOMEM : blocks + tallies;
}

/* Adds the figures of a retired shard to the shared ones. */
void kp_shard_fold(const struct kp_shard *shard)
{
	const struct kp_tally *tally;
	const struct kp_block *block;
	u32 i, bin;

	kp_pool_for_each(tally, i, &shard->tallies) {
		if (tally->node)
			kp_stat_share(&tally->node->shared, &tally->stat);
		cond_resched();
	}
	kp_pool_for_each(block, i, &shard->blocks)
		for (bin = 0; bin < KP_BLOCK_BINS; bin++)
			if (block->bins[bin])
				atomic64_add(block->bins[bin],
					     &block->func->histogram->bins[block->key.ip + bin]);
}

void kp_shard_destroy(struct kp_shard *shard)
{
	/* Until the CPU takes it, @larger is a table of its own. */
	if (shard->growing && !shard->old_left)
		free_table(&shard->larger);
	free_table(&shard->old);
	free_table(&shard->table);
	kp_pool_empty(&shard->tallies);
	kp_pool_empty(&shard->blocks);
	kp_free(shard, sizeof(*shard));
}
