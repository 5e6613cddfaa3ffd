// SPDX-License-Identifier: GPL-2.0
/* track=pages: blocks from the page allocator, as resources on the call tree. */
#include <linux/mm.h>
#include <trace/events/kmem.h>

#include "collector.h"

#define PAGES_METRICS(M)							\
	M(RESOURCE, blocks, "bytes", "Pages allocated inside hooked calls",	\
	  PROF_NAME("pages"), PROF_HOOKED_ONLY)
PROF_STATIC_GROUP(pages, "pages", PAGES_METRICS);

static void on_alloc(void *data, struct page *page, unsigned int order, gfp_t gfp,
		     int migratetype)
{
	/* The tracepoint does not name the caller. */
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

const struct kp_collector kp_collect_pages = {
	.group = &pages.__group,
	.needs_paths = true,
	.probes = probes,
	.nr_probes = ARRAY_SIZE(probes),
};
