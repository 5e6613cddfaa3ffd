// SPDX-License-Identifier: GPL-2.0
#include "model/keepers.h"
#include "model/timing.h"

static const struct keeper keepers[] = {
	{ "slab", "the slab allocator's own memory" },
	{ "vmalloc", "vmalloc's own records" },
	{ "percpu", "the per-CPU allocator's own memory" },
	{ "page_tables", "page tables" },
	{ "reclaim", "taken while the kernel reclaimed memory" },
	/* RADIX_TREE_PRELOAD_SIZE is 21. The kernel's own ids keep a few more of these nodes. */
	{ "radix_preload", "nodes that each CPU keeps ready for radix trees and ids", 32 },
	{ "shared_index", "nodes of the kernel's own tables of ids" },
	/* NAPI_SKB_CACHE_SIZE is 64, or 128 in later kernels. */
	{ "skb_cache", "socket buffers that each CPU keeps ready", 128 },
	/* Each CPU has up to three such caches, and tasks and sockets have their own. */
	{ "page_fragments", "pages that network buffers are still being cut from", 8 },
	{ "file_cache", "cached pages and names of files" },
	{ "routes", "cached routes and neighbours" },
	{ "network", "taken by the network stack, for packets that it was given" },
	{ "messages", "events that no listener has read yet" },
};

const struct keeper *keeper_find(const char *name)
{
	static const struct keeper unknown = { "", "kept by the kernel" };

	for (size_t i = 0; i < ARRAY_SIZE(keepers); i++) {
		if (streq(keepers[i].name, name))
			return &keepers[i];
	}
	return &unknown;
}

bool site_is_counted_elsewhere(const struct profile *profile, const struct site *site)
{
	/* The keepers that are allocators have the names of their collectors. */
	return *site->kept_by && streq(site->counter->name, "pages") &&
	       track_has(profile_setting(profile, "track"), site->kept_by);
}
