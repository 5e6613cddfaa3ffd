// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/string.h>

#include "roles.h"

#define ROLE(part, keeper, ...) \
	{ { KP_PLAYS_##part, KP_KEEPER_##keeper }, (const char *const []){ __VA_ARGS__, NULL } }

/*
 * The first prefix that matches counts. Prefixes also cover the suffix _noprof and compilers'
 * clones. Which of these functions are inlined differs between kernels, so each keeper has several.
 */
static const struct role {
	struct kp_cast cast;
	const char *const *prefixes;
} roles[] = {
	ROLE(CACHE, RECLAIM, "try_to_free_pages", "try_to_compact_pages", "node_reclaim",
	     "try_to_free_mem_cgroup_pages"),
	ROLE(INSIDE, SLAB, "allocate_slab", "new_slab", "___slab_alloc", "alloc_slab_",
	     "memcg_alloc_slab_cgroups", "__memcg_slab_post_alloc", "memcg_list_lru_alloc",
	     "alloc_empty_sheaf", "__alloc_empty_sheaf", "__pcs_replace_", "refill_objects",
	     "kvfree_call_rcu", "__kfree_rcu_sheaf"),
	ROLE(INSIDE, VMALLOC, "__vmalloc_node_range", "__vmalloc_area_node", "alloc_vmap_area"),
	ROLE(INSIDE, PERCPU, "pcpu_create_chunk", "pcpu_populate_chunk"),
	ROLE(CACHE, PAGE_TABLES, "__pte_alloc", "pte_alloc_one", "__pmd_alloc", "__pud_alloc",
	     "__p4d_alloc", "__change_page_attr"),
	ROLE(ALLOCATOR, NONE, "__alloc_pages", "alloc_pages", "__alloc_frozen_pages",
	     "alloc_frozen_pages", "__folio_alloc", "folio_alloc", "__get_free_pages",
	     "get_free_pages", "get_zeroed_page", "kvmalloc", "__kvmalloc", "krealloc",
	     "__do_krealloc", "kvrealloc", "kmalloc_reserve", "__traceiter_",
	     "arch_rethook_trampoline", "return_to_handler"),
	ROLE(ALLOCATOR, SLAB, "kmalloc", "__kmalloc", "___kmalloc", "__do_kmalloc",
	     "kmem_cache_alloc", "__kmem_cache_alloc"),
	ROLE(ALLOCATOR, VMALLOC, "vmalloc", "__vmalloc", "vzalloc", "vcalloc", "__vcalloc", "vrealloc"),
	ROLE(ALLOCATOR, PERCPU, "pcpu_alloc", "__alloc_percpu"),
	ROLE(HELPER, NONE, "kasprintf", "kvasprintf", "kstrdup", "kstrndup", "kmemdup", "kvmemdup",
	     "memdup_user", "vmemdup_user", "strndup_user", "devm_k", "__devm_alloc_percpu",
	     "bitmap_alloc", "bitmap_zalloc", "alloc_skb_with_frags"),
	ROLE(HELPER, PAGE_FRAGMENTS, "__alloc_skb", "__netdev_alloc_skb", "napi_alloc_skb",
	     "__napi_alloc_skb", "napi_build_skb", "__napi_build_skb"),
	ROLE(CACHE, RADIX_PRELOAD, "__radix_tree_preload", "radix_tree_preload",
	     "radix_tree_maybe_preload", "idr_preload"),
	ROLE(INDEX, NONE, "radix_tree_", "__radix_tree_", "idr_", "ida_", "xa_", "__xa_", "xas_",
	     "__xas_"),
	/* A destroyed cache leaves its link in sysfs, and with that the directory's node. */
	ROLE(SYSFS, NONE, "__kernfs_new_node"),
	ROLE(SYSFS_USER, SLAB, "kmem_cache_create", "__kmem_cache_create"),
	ROLE(CACHE, SKB_CACHE, "napi_skb_cache_get"),
	ROLE(CACHE, PAGE_FRAGMENTS, "page_frag_alloc", "__page_frag_", "skb_page_frag_refill"),
	ROLE(CACHE, FILE_CACHE, "filemap_", "__filemap_", "page_cache_ra_", "do_read_cache_folio",
	     "bdev_getblk", "__getblk", "lookup_slow", "__lookup_slow", "lookup_open"),
	ROLE(CACHE, ROUTES, "ip_route_", "ip6_route_input", "ip6_route_output", "ip6_pol_route",
	     "___neigh_create", "__neigh_create", "inet_getpeer"),
	ROLE(CACHE, NETWORK, "netif_receive_skb", "__netif_receive_skb", "ip_local_out",
	     "ip6_local_out", "ip_output", "ip6_output", "__dev_queue_xmit"),
	ROLE(CACHE, MESSAGES, "kobject_uevent", "rtmsg_ifinfo", "netlink_broadcast"),
};

#define REMEMBERED_BITS 11

/*
 * Looking up a name takes thousands of instructions, so the answers are remembered. Each is one
 * word, which needs no lock: the address, shifted over the part and the keeper. All modules play
 * the same part, so an answer stays true when another module takes the address.
 */
static unsigned long remembered[1 << REMEMBERED_BITS];
static_assert(KP_KEEPERS <= 16 && KP_PLAYS_INSIDE < 16);

/* It is not inlined, so that its buffer is on the stack only while it runs. */
static noinline struct kp_cast look_up(unsigned long address)
{
	char name[KSYM_SYMBOL_LEN];
	const char *const *prefix;
	const struct role *role;

	if (within_module(address, THIS_MODULE))
		return (struct kp_cast){ KP_PLAYS_PROFILER };
	sprint_symbol_no_offset(name, address);
	if (strchr(name, '[') || str_has_prefix(name, "0x"))
		return (struct kp_cast){ KP_PLAYS_MODULE };
	for (role = roles; role < roles + ARRAY_SIZE(roles); role++)
		for (prefix = role->prefixes; *prefix; prefix++)
			if (**prefix == *name && str_has_prefix(name, *prefix))
				return role->cast;
	return (struct kp_cast){ strstr(name, ".cold") ? KP_PLAYS_COLD : KP_PLAYS_NONE };
}

struct kp_cast kp_cast_of(unsigned long address)
{
	unsigned long *slot = &remembered[hash_long(address, REMEMBERED_BITS)];
	unsigned long word = READ_ONCE(*slot);
	struct kp_cast cast;

	if ((word & ~0xffUL) == address << 8)
		return (struct kp_cast){ word & 0xf, (word & 0xff) >> 4 };
	cast = look_up(address);
	WRITE_ONCE(*slot, address << 8 | cast.keeper << 4 | cast.part);
	return cast;
}

/* Whether @address is in the cold part of the kernel's own @function. */
noinline bool kp_is_cold_part(unsigned long address, const char *function)
{
	char name[KSYM_SYMBOL_LEN];
	size_t length;

	sprint_symbol_no_offset(name, address);
	length = str_has_prefix(name, function);
	return length && str_has_prefix(name + length, ".cold");
}
