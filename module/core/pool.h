/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Objects of one type, allocated ahead so that any context can take one
 * without a lock. Memory goes back to the kernel only when the whole pool is
 * emptied, so a racing reader may see a recycled object but never freed memory.
 */
#ifndef PM_CORE_POOL_H
#define PM_CORE_POOL_H

#include <linux/atomic.h>
#include <linux/minmax.h>
#include <linux/types.h>

/**
 * struct pm_pooled - The first member of every pooled object.
 * @index: Its place in the pool; never changes.
 * @next: While it is free, one more than the index of the next free object.
 */
struct pm_pooled {
	u32 index;
	u32 next;
};

/**
 * struct pm_pool - A pool.
 * @chunks: Each holds 1 << @chunk_shift objects.
 * @size: Bytes of one object.
 * @chunk_shift: See @chunks.
 * @limit: The most objects that it will ever have.
 * @count: Objects made so far. Only pm_pool_fill() raises it.
 * @setup: Prepares a new object, once. Optional.
 * @head: The free list: one more than an index, under a tag that changes with
 *	each update so that a stale compare-and-swap fails.
 * @spare: Objects on the free list.
 */
struct pm_pool {
	void **chunks;
	u32 size;
	u32 chunk_shift;
	u32 limit;
	u32 count;
	int (*setup)(struct pm_pool *pool, void *object);
	atomic64_t head;
	atomic_t spare;
};

/* These sleep, and the caller keeps them apart. */
void pm_pool_init(struct pm_pool *pool, size_t size, u32 limit,
		  int (*setup)(struct pm_pool *pool, void *object));
int pm_pool_fill(struct pm_pool *pool, u32 spare);
void pm_pool_empty(struct pm_pool *pool);

void *pm_pool_get(struct pm_pool *pool);
void pm_pool_put(struct pm_pool *pool, void *object);

static inline u32 pm_pool_count(const struct pm_pool *pool)
{
	/* Pairs with pm_pool_fill(): the objects below the count are set up. */
	return smp_load_acquire(&pool->count);
}

static inline u32 pm_pool_used(const struct pm_pool *pool)
{
	return max((int)pm_pool_count(pool) - atomic_read(&pool->spare), 0);
}

static inline void *pm_pool_at(const struct pm_pool *pool, u32 index)
{
	u32 within = index & ((1U << pool->chunk_shift) - 1);

	return pool->chunks[index >> pool->chunk_shift] + (size_t)within * pool->size;
}

/* Visits free objects too. */
#define pm_pool_for_each(object, i, pool) \
	for ((i) = 0; (i) < pm_pool_count(pool) && ((object) = pm_pool_at(pool, i)); (i)++)

#endif
