// SPDX-License-Identifier: GPL-2.0
#include "slab_size.h"

int kp_slab_size_index __read_mostly = -1;

#define SIZE_INDEX_LIMIT 15

static bool holds_size(int index)
{
	unsigned int shift;

	for (shift = 8; shift <= 11; shift++) {
		struct kmem_cache *cache = kmalloc_caches[KMALLOC_NORMAL][shift];
		const unsigned int *words = (const unsigned int *)cache + index;

		/* Debugging adds red zones and tracks, and then aligns again. */
		if (!cache || words[1] != kmem_cache_size(cache) ||
		    words[0] < words[1] || words[0] > 4 * words[1])
			return false;
	}
	return true;
}

bool kp_slab_size_init(void)
{
	int index;

	for (index = 0; index < SIZE_INDEX_LIMIT && kp_slab_size_index < 0; index++)
		if (holds_size(index))
			kp_slab_size_index = index;
	return kp_slab_size_index >= 0;
}
