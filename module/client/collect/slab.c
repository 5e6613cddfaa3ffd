// SPDX-License-Identifier: GPL-2.0
/* track=slab: objects from the slab allocator, as resources on the call tree. */
#include <linux/ftrace.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>
#include <trace/events/kmem.h>

#include "kcompat/compat.h"
#include "kcompat/slab_size.h"
#include "collector.h"

#define SLAB_METRICS(M)								\
	M(RESOURCE, objects, "bytes", "Slab objects allocated inside hooked calls",	\
	  PROF_NAME("slab"), PROF_HOOKED_ONLY)
PROF_STATIC_GROUP(slab, "slab", SLAB_METRICS);

static __always_inline void acquire(const void *object, size_t size, unsigned long site)
{
	if (likely(!ZERO_OR_NULL_PTR(object)))
		prof_acquire_at(&slab.objects, (unsigned long)object, size, site);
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

/*
 * Bulk and RCU frees pass no tracepoint, so their functions are hooked. Unlike
 * a kprobe, an ftrace_ops misses no call when it interrupts itself.
 */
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

static struct free_hook {
	void *target;
	ftrace_func_t handler;
	struct ftrace_ops ops;
} hooks[] = {
	{ kmem_cache_free_bulk, on_free_bulk },
	{ kvfree_call_rcu, on_free_rcu },
#ifdef kfree_rcu_nolock
	{ kfree_call_rcu_nolock, on_free_rcu },
#endif
};

static int attach_hook(struct free_hook *hook)
{
	int ret;

	/* Permanent, or kernel.ftrace_enabled=0 would turn frees into leaks. */
	hook->ops = (struct ftrace_ops){
		.func = hook->handler,
		.flags = FTRACE_OPS_FL_PERMANENT | KP_FTRACE_ARGUMENTS,
	};
	ret = ftrace_set_filter_ip(&hook->ops, (unsigned long)hook->target, 0, 0) ?:
	      register_ftrace_function(&hook->ops);
	if (ret)
		ftrace_free_filter(&hook->ops);
	return ret;
}

static void detach_hooks(size_t count)
{
	while (count--) {
		unregister_ftrace_function(&hooks[count].ops);
		ftrace_free_filter(&hooks[count].ops);
	}
}

static int start(void)
{
	size_t i;
	int ret;

	for (i = 0; i < ARRAY_SIZE(hooks); i++) {
		ret = attach_hook(&hooks[i]);
		if (ret) {
			detach_hooks(i);
			return ret;
		}
	}
	return 0;
}

static void stop(void)
{
	detach_hooks(ARRAY_SIZE(hooks));
}

const struct kp_collector kp_collect_slab = {
	.group = &slab.__group,
	.needs_paths = true,
	.probes = probes,
	.nr_probes = ARRAY_SIZE(probes),
	.start = start,
	.start_does = "hook bulk and RCU frees, which needs kernel.ftrace_enabled=1",
	.stop = stop,
};
