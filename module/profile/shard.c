// SPDX-License-Identifier: GPL-2.0
#include <linux/cache.h>
#include <linux/log2.h>
#include <linux/math.h>
#include <linux/string.h>

#include "lib/memory.h"
#include "histogram.h"
#include "shard.h"

#define MIN_CHAINS		1024
/* Calibration times a hit at the head of a chain, so chains must stay short. */
#define CHAINS_PER_KEY		4
/* Enough to empty the old table before the new one is as full as that was. */
#define CHAINS_PER_ENTRY	64
/* A function has several paths, and mostly one block. */
#define TALLIES_PER_BLOCK	4

struct kp_keyed kp_no_key __read_mostly;

static void insert(struct kp_table *table, struct kp_keyed *key)
{
	struct kp_keyed **chain = kp_table_chain(table, key->parent, key->ip);

	key->next = *chain;
	*chain = key;
}

static void move_chain(struct kp_shard *shard, struct kp_keyed **chain)
{
	struct kp_keyed *key;

	while ((key = *chain) != &kp_no_key) {
		*chain = key->next;
		insert(&shard->table, key);
	}
}

/*
 * For a slow entry: changes over to a larger table in steps, so that no hook takes long.
 * It can replace @shard->table, so renew any copy of that afterwards.
 */
void kp_shard_grow(struct kp_shard *shard)
{
	int i;

	/* Pairs with grow_table(). */
	if (likely(!smp_load_acquire(&shard->growing)))
		return;
	if (!shard->old_left) {
		shard->old = shard->table;
		shard->table = shard->larger;
		shard->old_left = shard->old.mask + 1;
	}
	for (i = 0; i < CHAINS_PER_ENTRY; i++)
		move_chain(shard, &shard->old.chains[--shard->old_left]);
	if (!shard->old_left)
		/* Pairs with grow_table(). */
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

/* Returns this CPU's count of the calls in @bin that have the function and the value of @node. */
u64 *kp_shard_bin(struct kp_shard *shard, const struct kp_node *node, unsigned int bin)
{
	struct kp_func *func = node->func;
	const void *owner = (void *)kp_node_value(node) ?: func;
	unsigned int first = rounddown(bin, KP_BLOCK_BINS);
	struct kp_block *block = find(shard, owner, first);

	if (unlikely(!block)) {
		block = add(shard, &shard->blocks, owner, first);
		if (!block)
			return NULL;
		block->index = func->index;
		/* A snapshot takes a block with a function for a whole one. */
		smp_store_release(&block->func, func);
	}
	return &block->bins[bin - first];
}

/* Finds or adds the tally of @node under a key. A ghost's has no function, and stays blank. */
struct kp_tally *kp_shard_take_tally(struct kp_shard *shard, const void *parent, unsigned long ip,
				     struct kp_node *node)
{
	struct kp_tally *tally = find(shard, parent, ip);
	u64 *bins;

	if (tally)
		return tally;
	bins = node->func ? kp_shard_bin(shard, node, 0) : NULL;
	tally = bins || !node->func ? add(shard, &shard->tallies, parent, ip) : NULL;
	if (!tally)
		return NULL;
	tally->bins = bins;
	tally->cpu = shard->cpu;
	tally->index = node->index;
	tally->stat = KP_STAT_BLANK;
	/* A snapshot takes a tally with a node for a whole one. */
	smp_store_release(&tally->node, node);
	return tally;
}

static bool alloc_table(struct kp_table *table, u32 chains, int nid)
{
	table->chains = kp_alloc_spare(chains * sizeof(*table->chains), nid);
	table->mask = chains - 1;
	if (table->chains)
		memset_p((void **)table->chains, &kp_no_key, chains);
	return table->chains;
}

static void free_table(struct kp_table *table)
{
	kp_free(table->chains, (table->mask + 1) * sizeof(*table->chains));
	table->chains = NULL;
}

/* With its memory on the NUMA node @nid. NULL if memory is short. */
struct kp_shard *kp_shard_create(u32 cpu, int nid, u32 max_tallies)
{
	struct kp_shard *shard = kp_alloc_spare(sizeof(*shard), nid);

	if (!shard)
		return NULL;
	shard->cpu = cpu;
	kp_pool_init_local(&shard->tallies, sizeof(struct kp_tally), max_tallies, nid);
	kp_pool_init_local(&shard->blocks, sizeof(struct kp_block), max_tallies, nid);
	if (alloc_table(&shard->table, MIN_CHAINS, nid))
		return shard;
	kp_shard_destroy(shard);
	return NULL;
}

static int grow_table(struct kp_shard *shard)
{
	u32 keys = kp_pool_used(&shard->tallies) + kp_pool_used(&shard->blocks);
	u32 chains = min_t(u32, keys * CHAINS_PER_KEY, BIT(KP_SHARD_BITS));

	/* Pairs with kp_shard_grow(). While this is set, the tables are the CPU's alone. */
	if (smp_load_acquire(&shard->growing))
		return 0;
	free_table(&shard->old);
	if (chains <= shard->table.mask + 1)
		return 0;
	if (!alloc_table(&shard->larger, roundup_pow_of_two(chains), shard->tallies.nid))
		return -ENOMEM;
	/* Pairs with kp_shard_grow(). */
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
	return kp_pool_fill(pool, spare + (atomic_read(&pool->spare) ? 0 : kp_pool_used(pool) / 8));
}

/* Keeps @spare tallies free, with blocks to match. Returns how many it added, or -ENOMEM. */
int kp_shard_fill(struct kp_shard *shard, u32 spare)
{
	int blocks = fill_pool(&shard->blocks, spare / TALLIES_PER_BLOCK);
	int tallies = fill_pool(&shard->tallies, spare);

	return grow_table(shard) || blocks < 0 || tallies < 0 ? -ENOMEM : blocks + tallies;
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
