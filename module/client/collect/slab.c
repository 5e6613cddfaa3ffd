// SPDX-License-Identifier: GPL-2.0
/* track=slab: objects from the slab allocator, as resources on the call tree. */
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <trace/events/kmem.h>

#include "engine/feed.h"
#include "kcompat/allocators.h"
#include "kcompat/slab_size.h"
#include "caller.h"
#include "collector.h"
#include "frees.h"
#include "returns.h"
#include "skb_cache.h"

#define SLAB_METRICS(M)								\
	M(RESOURCE, objects, "bytes", "Slab objects allocated inside hooked calls",	\
	  PROF_NAME("slab"), PROF_HOOKED_ONLY)
PROF_STATIC_GROUP(slab, "slab", SLAB_METRICS);

static __always_inline void acquire(const void *object, size_t size, unsigned long site)
{
	if (likely(!ZERO_OR_NULL_PTR(object)))
		kp_feed_acquire(slab.objects.tree.counter, (unsigned long)object, size, site);
}

static __always_inline void release(const void *object)
{
	if (!ZERO_OR_NULL_PTR(object))
		prof_release(&slab.objects, (unsigned long)object);
}

static void on_kmalloc(void *data, unsigned long site, const void *object, size_t requested,
		       size_t allocated, gfp_t gfp, int node)
{
	acquire(object, allocated, site);
}

static void on_cache_alloc(void *data, unsigned long site, const void *object,
			   struct kmem_cache *cache, gfp_t gfp, int node)
{
	acquire(object, kp_slab_size(cache), site);
}

static void on_kfree(void *data, unsigned long site, const void *object)
{
	release(object);
}

static void on_cache_free(void *data, unsigned long site, const void *object,
			  const struct kmem_cache *cache)
{
	release(object);
}

static struct kp_probe probes[] = {
	KP_PROBE(kfree, on_kfree),
	KP_PROBE(kmem_cache_free, on_cache_free),
	KP_PROBE(kmalloc, on_kmalloc),
	KP_PROBE(kmem_cache_alloc, on_cache_alloc),
};

/* Bulk and RCU frees pass no tracepoint, so their functions are hooked. */
static void on_free_bulk(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			 struct ftrace_regs *regs)
{
	void **objects = (void **)kp_ftrace_argument(regs, 2);
	size_t count = kp_ftrace_argument(regs, 1);

	while (count--)
		release(objects[count]);
}

/* The object is released now. Its address is not reused before the real free. */
static void on_free_rcu(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			struct ftrace_regs *regs)
{
	release(kp_kvfree_rcu_object(kp_ftrace_argument(regs, 0), kp_ftrace_argument(regs, 1)));
}

static struct kp_free_hook hooks[] = {
	{ kmem_cache_free_bulk, on_free_bulk },
	{ kvfree_call_rcu, on_free_rcu },
#ifdef kfree_rcu_nolock
	{ kfree_call_rcu_nolock, on_free_rcu },
#endif
};

/* The arguments of kmem_cache_alloc_bulk(), which fills all of @objects or none. */
struct bulk {
	struct kmem_cache *cache;
	size_t count;
	void **objects;
};

static void before_bulk(void *call, struct pt_regs *regs)
{
	*(struct bulk *)call = (struct bulk){
		.cache = (struct kmem_cache *)regs_get_kernel_argument(regs, 0),
		.count = regs_get_kernel_argument(regs, 2),
		.objects = (void **)regs_get_kernel_argument(regs, 3),
	};
}

static void after_bulk(void *call, unsigned long result, unsigned long site)
{
	const struct bulk *bulk = call;

	if (kp_bulk_slab_succeeded(result))
		kp_feed_acquire_many(slab.objects.tree.counter, bulk->objects, bulk->count,
				     kp_slab_size(bulk->cache), site);
}

static struct kp_return_probe bulk_probe = {
	.function = KP_BULK_SLAB_FUNCTION,
	.resource = &slab.objects,
	.size = sizeof(struct bulk),
	.enter = before_bulk,
	.leave = after_bulk,
};

static int start(void)
{
	int ret = kp_free_hooks_attach(hooks, ARRAY_SIZE(hooks));

	if (ret)
		return ret;
	ret = kp_skb_cache_watch(&slab.objects);
	if (ret) {
		kp_free_hooks_detach(hooks, ARRAY_SIZE(hooks));
		return ret;
	}
	kp_callers_start(&slab.objects, KP_KEEPER_SLAB);
	return 0;
}

static void stop(void)
{
	kp_callers_stop(&slab.objects);
	kp_skb_cache_unwatch();
	kp_free_hooks_detach(hooks, ARRAY_SIZE(hooks));
}

const struct kp_collector kp_collect_slab = {
	.group = &slab.__group,
	.needs_paths = true,
	.probes = probes,
	.nr_probes = ARRAY_SIZE(probes),
	.returns = &bulk_probe,
	.start = start,
	.start_does = "hook bulk and RCU frees, which needs kernel.ftrace_enabled=1",
	.stop = stop,
};
