/* SPDX-License-Identifier: GPL-2.0 */
/* The allocators that have no tracepoint: their functions' names, arguments and results. */
#ifndef KP_KCOMPAT_ALLOCATORS_H
#define KP_KCOMPAT_ALLOCATORS_H

#include <linux/slab.h>

/* Allocation profiling renamed them all, whether or not it is configured. */
#ifdef alloc_hooks
#define KP_VMALLOC_FUNCTION	"__vmalloc_node_range_noprof"
#define KP_BULK_SLAB_FUNCTION	"kmem_cache_alloc_bulk_noprof"
#define KP_BULK_PAGES_FUNCTION	"alloc_pages_bulk_noprof"
#define KP_BULK_SLAB_RESULT	typeof(kmem_cache_alloc_bulk_noprof(NULL, 0, 0, NULL))
#else
#define KP_VMALLOC_FUNCTION	"__vmalloc_node_range"
#define KP_BULK_SLAB_FUNCTION	"kmem_cache_alloc_bulk"
#define KP_BULK_PAGES_FUNCTION	"__alloc_pages_bulk"
#define KP_BULK_SLAB_RESULT	int
#endif

/* The result is an int or, in later kernels, a bool. Only so many bits of the register count. */
#define kp_bulk_slab_succeeded(result) (sizeof(KP_BULK_SLAB_RESULT) == 1 ? (u8)(result) : (u32)(result))

/* Until Linux 6.14, the bulk page allocator takes a list before the array, and fills either. */
#define KP_BULK_PAGES_HAS_LIST	__is_defined(KP_KERNEL_HAS_BULK_PAGE_LIST)
#define KP_BULK_PAGES_COUNT	3
#define KP_BULK_PAGES_LIST	4
#define KP_BULK_PAGES_ARRAY	(4 + KP_BULK_PAGES_HAS_LIST)

#endif
