/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an object takes, padding included, is the member "size" of the private
 * struct kmem_cache. kmem_cache_size() leaves the padding out, and calling it
 * would put calls of our own into the profile. In SLUB, "size" stands just
 * before the figure which that function returns, so the kmalloc caches show
 * where it is.
 */
#ifndef KP_KCOMPAT_SLAB_SIZE_H
#define KP_KCOMPAT_SLAB_SIZE_H

#include <linux/slab.h>

/* The place of "size", in ints; -1 with another allocator. */
extern int kp_slab_size_index;

/* Returns whether it has found the member. */
bool kp_slab_size_init(void);

static __always_inline unsigned int kp_slab_size(struct kmem_cache *cache)
{
	if (likely(kp_slab_size_index >= 0))
		return ((const unsigned int *)cache)[kp_slab_size_index];
	return kmem_cache_size(cache);
}

#endif
