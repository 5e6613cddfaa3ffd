/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A keeper is a part of the kernel that allocates during somebody's call, but for its own use,
 * and may rightly keep the memory afterwards. Documentation/leaks.rst describes each one.
 */
#ifndef KP_PROFILE_KEEPER_H
#define KP_PROFILE_KEEPER_H

enum kp_keeper {
	KP_KEEPER_NONE,
	KP_KEEPER_SLAB,
	KP_KEEPER_VMALLOC,
	KP_KEEPER_PERCPU,
	KP_KEEPER_PAGE_TABLES,
	KP_KEEPER_RECLAIM,
	KP_KEEPER_RADIX_PRELOAD,
	KP_KEEPER_SHARED_INDEX,
	KP_KEEPER_SKB_CACHE,
	KP_KEEPER_PAGE_FRAGMENTS,
	KP_KEEPER_FILE_CACHE,
	KP_KEEPER_ROUTES,
	KP_KEEPER_NETWORK,
	KP_KEEPER_MESSAGES,
	KP_KEEPERS
};

/* The value of "kept_by" in the dump. */
static inline const char *kp_keeper_name(enum kp_keeper keeper)
{
	static const char *const names[KP_KEEPERS] = {
		[KP_KEEPER_NONE]		= "",
		[KP_KEEPER_SLAB]		= "slab",
		[KP_KEEPER_VMALLOC]		= "vmalloc",
		[KP_KEEPER_PERCPU]		= "percpu",
		[KP_KEEPER_PAGE_TABLES]		= "page_tables",
		[KP_KEEPER_RECLAIM]		= "reclaim",
		[KP_KEEPER_RADIX_PRELOAD]	= "radix_preload",
		[KP_KEEPER_SHARED_INDEX]	= "shared_index",
		[KP_KEEPER_SKB_CACHE]		= "skb_cache",
		[KP_KEEPER_PAGE_FRAGMENTS]	= "page_fragments",
		[KP_KEEPER_FILE_CACHE]		= "file_cache",
		[KP_KEEPER_ROUTES]		= "routes",
		[KP_KEEPER_NETWORK]		= "network",
		[KP_KEEPER_MESSAGES]		= "messages",
	};

	return names[keeper];
}

#endif
