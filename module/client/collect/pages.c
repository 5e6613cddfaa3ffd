// SPDX-License-Identifier: GPL-2.0
/* track=pages: blocks from the page allocator, as resources on the call tree. */
#include <linux/bitmap.h>
#include <linux/mm.h>
#include <trace/events/kmem.h>

#include "engine/feed.h"
#include "kcompat/allocators.h"
#include "caller.h"
#include "collector.h"
#include "returns.h"

#define PAGES_METRICS(M)							\
	M(RESOURCE, blocks, "bytes", "Pages allocated inside hooked calls",	\
	  PROF_NAME("pages"), PROF_HOOKED_ONLY)
PROF_STATIC_GROUP(pages, "pages", PAGES_METRICS);

static void on_alloc(void *data, struct page *page, unsigned int order, gfp_t gfp,
		     int migratetype)
{
	/* The tracepoint does not name the caller, so caller.c always has to find it. */
	if (page)
		prof_acquire_at(&pages.blocks, (unsigned long)page, PAGE_SIZE << order, 0);
}

/* Fires for pages that are freed in batches too. */
static void on_free(void *data, struct page *page, unsigned int order)
{
	prof_release(&pages.blocks, (unsigned long)page);
}

static struct kp_probe probes[] = {
	KP_PROBE(mm_page_free, on_free),
	KP_PROBE(mm_page_alloc, on_alloc),
};

/* How many slots of a bulk's array may be a mix of taken and empty ones. */
#define MIXED_SLOTS 512

/**
 * struct bulk - A call of the bulk allocator, which passes no tracepoint. It fills the empty
 * slots of an array in order, and the pages that were there before are not its doing.
 * @list: The list to whose head it adds, or NULL if it fills an array.
 * @slots: The array, from its first empty slot on.
 * @count: How many of those are looked at.
 * @taken: Which of the first MIXED_SLOTS held a page before. None of the later ones did.
 */
struct bulk {
	struct list_head *list;
	struct page **slots;
	int count;
	DECLARE_BITMAP(taken, MIXED_SLOTS);
};

static void before_bulk(void *call, struct pt_regs *regs)
{
	struct bulk *bulk = call;
	int i;

	*bulk = (struct bulk){
		.slots = (struct page **)regs_get_kernel_argument(regs, KP_BULK_PAGES_ARRAY),
		.count = regs_get_kernel_argument(regs, KP_BULK_PAGES_COUNT),
	};
	if (KP_BULK_PAGES_HAS_LIST)
		bulk->list = (struct list_head *)regs_get_kernel_argument(regs, KP_BULK_PAGES_LIST);
	if (bulk->list)
		return;
	for (; bulk->count > 0 && *bulk->slots; bulk->count--)
		bulk->slots++;
	for (i = 0; i < bulk->count; i++) {
		if (bulk->slots[i] && i >= MIXED_SLOTS) {
			bulk->count = i;
			kp_feed_lose(pages.blocks.tree.counter, 1);
		} else if (bulk->slots[i]) {
			__set_bit(i, bulk->taken);
		}
	}
}

static void acquire_listed(struct list_head *list, unsigned long count, unsigned long site)
{
	struct page *page;

	list_for_each_entry(page, list, lru) {
		if (!count--)
			break;
		prof_acquire_at(&pages.blocks, (unsigned long)page, PAGE_SIZE, site);
	}
}

static bool is_new(const struct bulk *bulk, int slot)
{
	return bulk->slots[slot] && (slot >= MIXED_SLOTS || !test_bit(slot, bulk->taken));
}

static void after_bulk(void *call, unsigned long result, unsigned long site)
{
	const struct bulk *bulk = call;
	int first, end;

	if (bulk->list) {
		acquire_listed(bulk->list, result, site);
		return;
	}
	for (first = 0; first < bulk->count; first = end + 1) {
		for (end = first; end < bulk->count && is_new(bulk, end);)
			end++;
		kp_feed_acquire_many(pages.blocks.tree.counter, (void **)bulk->slots + first,
				     end - first, PAGE_SIZE, site);
	}
}

static struct kp_return_probe bulk_probe = {
	.function = KP_BULK_PAGES_FUNCTION,
	.resource = &pages.blocks,
	.size = sizeof(struct bulk),
	.enter = before_bulk,
	.leave = after_bulk,
};

static int start(void)
{
	kp_callers_start(&pages.blocks, KP_KEEPER_NONE);
	return 0;
}

static void stop(void)
{
	kp_callers_stop(&pages.blocks);
}

const struct kp_collector kp_collect_pages = {
	.group = &pages.__group,
	.needs_paths = true,
	.probes = probes,
	.nr_probes = ARRAY_SIZE(probes),
	.returns = &bulk_probe,
	.start = start,
	.stop = stop,
};
