// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/sched.h>
#include <linux/sizes.h>

#include "memory.h"
#include "pool.h"

#define CHUNK_BYTES	SZ_64K
#define TAG_ONE		BIT_ULL(32)

void pm_pool_init(struct pm_pool *pool, size_t size, u32 limit,
		  int (*setup)(struct pm_pool *pool, void *object))
{
	*pool = (struct pm_pool){
		.size = size,
		.chunk_shift = ilog2(max_t(size_t, CHUNK_BYTES / size, 1)),
		.limit = limit,
		.setup = setup,
	};
}

static size_t chunk_bytes(const struct pm_pool *pool)
{
	return (size_t)pool->size << pool->chunk_shift;
}

static size_t max_chunks(const struct pm_pool *pool)
{
	return (pool->limit >> pool->chunk_shift) + 1;
}

static s64 retag(s64 old, u32 first)
{
	return (((u64)old + TAG_ONE) & ~(TAG_ONE - 1)) | first;
}

void *pm_pool_get(struct pm_pool *pool)
{
	s64 head = atomic64_read_acquire(&pool->head);
	struct pm_pooled *object;

	for (;;) {
		if (!(u32)head)
			return NULL;
		object = pm_pool_at(pool, (u32)head - 1);
		if (atomic64_try_cmpxchg(&pool->head, &head, retag(head, READ_ONCE(object->next))))
			break;
		head = atomic64_read_acquire(&pool->head);
	}
	atomic_dec(&pool->spare);
	return object;
}

void pm_pool_put(struct pm_pool *pool, void *ptr)
{
	s64 head = atomic64_read(&pool->head);
	struct pm_pooled *object = ptr;

	do {
		WRITE_ONCE(object->next, (u32)head);
	} while (!atomic64_try_cmpxchg(&pool->head, &head, retag(head, object->index + 1)));
	atomic_inc(&pool->spare);
}

static int add_object(struct pm_pool *pool)
{
	void **chunk = &pool->chunks[pool->count >> pool->chunk_shift];
	struct pm_pooled *object;
	int ret;

	if (!*chunk) {
		*chunk = pm_alloc(chunk_bytes(pool));
		if (!*chunk)
			return -ENOMEM;
		cond_resched();
	}
	object = pm_pool_at(pool, pool->count);
	object->index = pool->count;
	ret = pool->setup ? pool->setup(pool, object) : 0;
	if (ret)
		return ret;
	/* Pairs with pm_pool_count(). */
	smp_store_release(&pool->count, pool->count + 1);
	pm_pool_put(pool, object);
	return 0;
}

/*
 * Adds objects until @spare are free or the limit is reached. Returns how many
 * it added, or -ENOMEM.
 */
int pm_pool_fill(struct pm_pool *pool, u32 spare)
{
	int missing = min((int)spare - atomic_read(&pool->spare), (int)(pool->limit - pool->count));
	int i, ret;

	if (missing <= 0)
		return 0;
	if (!pool->chunks) {
		pool->chunks = pm_alloc(max_chunks(pool) * sizeof(*pool->chunks));
		if (!pool->chunks)
			return -ENOMEM;
	}
	for (i = 0; i < missing; i++) {
		ret = add_object(pool);
		if (ret)
			return ret;
	}
	return missing;
}

/* Frees every object, taken or not. The pool can be filled again. */
void pm_pool_empty(struct pm_pool *pool)
{
	size_t i;

	for (i = 0; pool->chunks && i < max_chunks(pool); i++)
		pm_free(pool->chunks[i], chunk_bytes(pool));
	pm_free(pool->chunks, max_chunks(pool) * sizeof(*pool->chunks));
	pm_pool_init(pool, pool->size, pool->limit, pool->setup);
}
