/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Figures that each CPU keeps for itself. An item has one copy in each shard,
 * a fixed distance apart, so a CPU finds its own with one addition. The
 * kernel's per-CPU allocator would do the same, but could not be given several
 * shards on a kernel with one CPU, which is where the unit tests run.
 */
#ifndef PM_CORE_ARENA_H
#define PM_CORE_ARENA_H

#include <linux/sizes.h>
#include <linux/types.h>

#define PM_SHARD_STRIDE SZ_64K

/**
 * struct pm_arena - Items of one type. The caller serialises changes.
 * @chunks: Each is @shards strides long.
 * @nr_chunks: Chunks in use.
 * @max_chunks: Room in @chunks.
 * @taken: Items taken from the last chunk.
 * @size: Bytes of one copy of an item.
 * @shards: Copies of each item.
 * @blank: What a cleared copy holds, or NULL for zeroes.
 */
struct pm_arena {
	void **chunks;
	size_t nr_chunks;
	size_t max_chunks;
	u32 taken;
	u32 size;
	u32 shards;
	const void *blank;
};

void pm_arena_init(struct pm_arena *arena, size_t size, u32 shards, const void *blank);
void *pm_arena_take(struct pm_arena *arena);
void pm_arena_clear(struct pm_arena *arena, u32 shard);
void pm_arena_empty(struct pm_arena *arena);

static inline unsigned long pm_shard_offset(u32 shard)
{
	return (unsigned long)shard * PM_SHARD_STRIDE;
}

static __always_inline void *pm_shard_copy(const void *item, unsigned long offset)
{
	return (void *)item + offset;
}

#endif
