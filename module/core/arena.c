// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "arena.h"
#include "memory.h"

void pm_arena_init(struct pm_arena *arena, size_t size, u32 shards, const void *blank)
{
	*arena = (struct pm_arena){ .size = size, .shards = shards, .blank = blank };
}

static u32 items_per_chunk(const struct pm_arena *arena)
{
	return PM_SHARD_STRIDE / arena->size;
}

static void clear_stride(const struct pm_arena *arena, void *stride)
{
	u32 i;

	if (!arena->blank) {
		memset(stride, 0, PM_SHARD_STRIDE);
		return;
	}
	for (i = 0; i < items_per_chunk(arena); i++)
		memcpy(stride + i * arena->size, arena->blank, arena->size);
}

static bool add_chunk(struct pm_arena *arena)
{
	void *chunk;
	u32 shard;

	if (pm_grow(&arena->chunks, &arena->max_chunks, arena->nr_chunks + 1, sizeof(chunk)))
		return false;
	chunk = pm_alloc(pm_shard_offset(arena->shards));
	if (!chunk)
		return false;
	for (shard = 0; arena->blank && shard < arena->shards; shard++)
		clear_stride(arena, chunk + pm_shard_offset(shard));
	arena->chunks[arena->nr_chunks++] = chunk;
	arena->taken = 0;
	return true;
}

/* Returns the first shard's copy of a blank item, or NULL. Sleeps. */
void *pm_arena_take(struct pm_arena *arena)
{
	if ((!arena->nr_chunks || arena->taken == items_per_chunk(arena)) && !add_chunk(arena))
		return NULL;
	return arena->chunks[arena->nr_chunks - 1] + arena->taken++ * arena->size;
}

void pm_arena_clear(struct pm_arena *arena, u32 shard)
{
	size_t i;

	for (i = 0; i < arena->nr_chunks; i++)
		clear_stride(arena, arena->chunks[i] + pm_shard_offset(shard));
}

void pm_arena_empty(struct pm_arena *arena)
{
	size_t i;

	for (i = 0; i < arena->nr_chunks; i++)
		pm_free(arena->chunks[i], pm_shard_offset(arena->shards));
	pm_free(arena->chunks, arena->max_chunks * sizeof(*arena->chunks));
	pm_arena_init(arena, arena->size, arena->shards, arena->blank);
}
