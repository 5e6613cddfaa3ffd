// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/numa.h>
#include <linux/sched.h>
#include <linux/sizes.h>

#include "memory.h"
#include "pool.h"

#define CHUNK_BYTES		SZ_64K
#define LOCAL_CHUNK_BYTES	SZ_16K
#define TAG_ONE			BIT_ULL(32)

static void init(struct kp_pool *pool, size_t size, u32 limit, size_t chunk_bytes, int nid)
{
	*pool = (struct kp_pool){
		.size = size,
		.per_chunk = max_t(size_t, chunk_bytes / size, 1),
		.limit = limit,
		.nid = nid,
	};
}

void kp_pool_init(struct kp_pool *pool, size_t size, u32 limit)
{
	init(pool, size, limit, CHUNK_BYTES, NUMA_NO_NODE);
}

/* For one CPU, on its NUMA node @nid. There are many such pools, so their chunks are small. */
void kp_pool_init_local(struct kp_pool *pool, size_t size, u32 limit, int nid)
{
	init(pool, size, limit, LOCAL_CHUNK_BYTES, nid);
}

static size_t chunk_bytes(const struct kp_pool *pool)
{
	return (size_t)pool->size * pool->per_chunk;
}

static size_t max_chunks(const struct kp_pool *pool)
{
	return pool->limit / pool->per_chunk + 1;
}

/* NULL if the object's chunk has been trimmed. */
static struct kp_pooled *object_at(const struct kp_pool *pool, u32 index)
{
	void *chunk = READ_ONCE(pool->chunks[index / pool->per_chunk]);

	return chunk ? chunk + (size_t)(index % pool->per_chunk) * pool->size : NULL;
}

/* Returns the first object at or after *@index, which it updates; NULL at the end. */
void *kp_pool_next(const struct kp_pool *pool, u32 *index)
{
	while (*index < kp_pool_count(pool)) {
		void *object = object_at(pool, *index);

		if (object)
			return object;
		*index = roundup(*index + 1, pool->per_chunk);
	}
	return NULL;
}

static s64 retag(s64 old, u32 first)
{
	return (((u64)old + TAG_ONE) & ~(TAG_ONE - 1)) | first;
}

void *kp_pool_get(struct kp_pool *pool)
{
	s64 head = atomic64_read_acquire(&pool->head);
	struct kp_pooled *object;

	for (;;) {
		if (!(u32)head)
			return NULL;
		object = object_at(pool, (u32)head - 1);
		if (atomic64_try_cmpxchg(&pool->head, &head, retag(head, READ_ONCE(object->next))))
			break;
		head = atomic64_read_acquire(&pool->head);
	}
	atomic_dec(&pool->spare);
	return object;
}

void kp_pool_put(struct kp_pool *pool, void *ptr)
{
	s64 head = atomic64_read(&pool->head);
	struct kp_pooled *object = ptr;

	do {
		WRITE_ONCE(object->next, (u32)head);
	} while (!atomic64_try_cmpxchg(&pool->head, &head, retag(head, object->index + 1)));
	atomic_inc(&pool->spare);
}

static int need_chunk(struct kp_pool *pool, u32 chunk)
{
	if (!pool->chunks[chunk]) {
		/* A walker that sees the chunk must see it zeroed. */
		smp_store_release(&pool->chunks[chunk], kp_alloc_spare(chunk_bytes(pool), pool->nid));
		cond_resched();
	}
	return pool->chunks[chunk] ? 0 : -ENOMEM;
}

static void offer(struct kp_pool *pool, u32 index)
{
	struct kp_pooled *object = object_at(pool, index);

	object->index = index;
	kp_pool_put(pool, object);
}

/* Brings back the first trimmed chunk. Returns how many objects that added, or -ENOMEM. */
static int restore_chunk(struct kp_pool *pool)
{
	u32 i, chunk = 0;

	while (pool->chunks[chunk])
		chunk++;
	if (need_chunk(pool, chunk))
		return -ENOMEM;
	pool->trimmed -= pool->per_chunk;
	for (i = 0; i < pool->per_chunk; i++)
		offer(pool, chunk * pool->per_chunk + i);
	return pool->per_chunk;
}

static int add_object(struct kp_pool *pool)
{
	if (need_chunk(pool, pool->count / pool->per_chunk))
		return -ENOMEM;
	/* Pairs with kp_pool_count(). */
	smp_store_release(&pool->count, pool->count + 1);
	offer(pool, pool->count - 1);
	return 1;
}

static int missing_objects(const struct kp_pool *pool, u32 spare)
{
	return clamp((int)spare - atomic_read(&pool->spare), 0,
		     (int)(pool->limit - pool->count + pool->trimmed));
}

/* About what kp_pool_fill() would allocate. */
size_t kp_pool_missing_bytes(const struct kp_pool *pool, u32 spare)
{
	return (size_t)missing_objects(pool, spare) * pool->size;
}

/*
 * Adds objects until @spare are free or the limit is reached. Returns how many
 * it added, or -ENOMEM.
 */
int kp_pool_fill(struct kp_pool *pool, u32 spare)
{
	int ret, added, missing = missing_objects(pool, spare);

	if (missing && !pool->chunks) {
		pool->chunks = kp_alloc_spare(max_chunks(pool) * sizeof(*pool->chunks), pool->nid);
		if (!pool->chunks)
			return -ENOMEM;
	}
	for (added = 0; added < missing; added += ret) {
		ret = pool->trimmed ? restore_chunk(pool) : add_object(pool);
		if (ret < 0)
			return ret;
	}
	return added;
}

/* No free list holds this in &kp_pooled.next, so it marks the objects that a trim has taken. */
#define TAKEN_BY_TRIM U32_MAX

static void trim_chunk(struct kp_pool *pool, u32 chunk, bool (*may_go)(const void *object))
{
	u32 i, first = chunk * pool->per_chunk, end = min(first + pool->per_chunk, pool->count);
	bool unused = true;

	for (i = first; i < end && unused; i++)
		unused = READ_ONCE(object_at(pool, i)->next) == TAKEN_BY_TRIM &&
			 (!may_go || may_go(object_at(pool, i)));
	if (!unused) {
		for (i = first; i < end; i++)
			if (READ_ONCE(object_at(pool, i)->next) == TAKEN_BY_TRIM)
				kp_pool_put(pool, object_at(pool, i));
		return;
	}
	kp_free(pool->chunks[chunk], chunk_bytes(pool));
	pool->chunks[chunk] = NULL;
	if (end - first < pool->per_chunk)
		pool->count = first;
	else
		pool->trimmed += pool->per_chunk;
}

/*
 * Frees the chunks whose objects are all free, and pass @may_go if that is given.
 * Objects may be put back meanwhile, but none may be taken or walked.
 */
void kp_pool_trim(struct kp_pool *pool, bool (*may_go)(const void *object))
{
	struct kp_pooled *object;
	u32 chunk;

	while ((object = kp_pool_get(pool)))
		object->next = TAKEN_BY_TRIM;
	for (chunk = 0; chunk * pool->per_chunk < pool->count; chunk++) {
		if (pool->chunks[chunk])
			trim_chunk(pool, chunk, may_go);
		cond_resched();
	}
	if (pool->trimmed == pool->count)
		kp_pool_empty(pool);
}

/* Frees every object, taken or not. The pool can be filled again. */
void kp_pool_empty(struct kp_pool *pool)
{
	size_t i;

	for (i = 0; pool->chunks && i < max_chunks(pool); i++)
		kp_free(pool->chunks[i], chunk_bytes(pool));
	kp_free(pool->chunks, max_chunks(pool) * sizeof(*pool->chunks));
	init(pool, pool->size, pool->limit, chunk_bytes(pool), pool->nid);
}
