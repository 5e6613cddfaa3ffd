/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Objects of one type, allocated ahead so that any context can take one
 * without a lock. Memory goes back to the kernel only in kp_pool_trim() and
 * kp_pool_empty(), so a racing reader may see a recycled object but never freed
 * memory.
 */
#ifndef KP_LIB_POOL_H
#define KP_LIB_POOL_H

#include <linux/atomic.h>
#include <linux/minmax.h>
#include <linux/types.h>

/**
 * struct kp_pooled - The first member of every pooled object.
 * @index: Its place in the pool; never changes.
 * @next: While it is free, one more than the index of the next free object.
 */
struct kp_pooled {
	u32 index;
	u32 next;
};

/**
 * struct kp_pool - A pool. A new object is zeroed.
 * @chunks: Each holds @per_chunk objects, or is NULL after kp_pool_trim().
 * @size: Bytes of one object.
 * @per_chunk: See @chunks.
 * @limit: The most objects that it will ever have.
 * @count: One more than the highest index so far. Only kp_pool_fill() raises it.
 * @trimmed: Indexes below @count whose chunk is NULL.
 * @nid: The NUMA node of its memory, or NUMA_NO_NODE.
 * @head: The free list: one more than an index, under a tag that changes with
 *	each update so that a stale compare-and-swap fails.
 * @spare: Objects on the free list.
 */
struct kp_pool {
	void **chunks;
	u32 size;
	u32 per_chunk;
	u32 limit;
	u32 count;
	u32 trimmed;
	int nid;
	atomic64_t head;
	atomic_t spare;
};

/* These sleep, and the caller keeps them apart. */
void kp_pool_init(struct kp_pool *pool, size_t size, u32 limit);
void kp_pool_init_local(struct kp_pool *pool, size_t size, u32 limit, int nid);
size_t kp_pool_missing_bytes(const struct kp_pool *pool, u32 spare);
int kp_pool_fill(struct kp_pool *pool, u32 spare);
void kp_pool_trim(struct kp_pool *pool, bool (*may_go)(const void *object));
void kp_pool_empty(struct kp_pool *pool);

void *kp_pool_get(struct kp_pool *pool);
void kp_pool_put(struct kp_pool *pool, void *object);
void *kp_pool_next(const struct kp_pool *pool, u32 *index);

static inline u32 kp_pool_count(const struct kp_pool *pool)
{
	/* Pairs with kp_pool_fill(): the chunks below the count are there. */
	return smp_load_acquire(&pool->count);
}

static inline u32 kp_pool_used(const struct kp_pool *pool)
{
	return max((int)(kp_pool_count(pool) - pool->trimmed) - atomic_read(&pool->spare), 0);
}

/* Visits free objects too. @i is a u32, and holds the index of @object. */
#define kp_pool_for_each(object, i, pool) for ((i) = 0; ((object) = kp_pool_next(pool, &(i))); (i)++)

#endif
