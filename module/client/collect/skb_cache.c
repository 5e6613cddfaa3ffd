// SPDX-License-Identifier: GPL-2.0
#include <linux/skbuff.h>
#include <prof_metrics.h>

#include "backend/kprobes.h"
#include "skb_cache.h"

static struct prof_resource *resource;

static int on_put(struct kprobe *probe, struct pt_regs *regs)
{
	prof_release(resource, regs_get_kernel_argument(regs, 0));
	return 0;
}

/* Only a buffer with no other user goes into the cache, and none that shares its object. */
static int on_consume(struct kprobe *probe, struct pt_regs *regs)
{
	const struct sk_buff *skb = (const struct sk_buff *)regs_get_kernel_argument(regs, 0);

	if (skb && refcount_read(&skb->users) == 1 && skb->fclone == SKB_FCLONE_UNAVAILABLE)
		prof_release(resource, (unsigned long)skb);
	return 0;
}

/*
 * Most of these are not exported, so only a kprobe finds them. The first is enough unless the
 * compiler has inlined it, as in Debian's 6.1. The others are its callers, in one kernel or another.
 */
static const struct way_in {
	const char *function;
	kprobe_pre_handler_t handler;
} ways_in[] = {
	{ "napi_skb_cache_put", on_put },
	{ "napi_consume_skb", on_consume },
	{ "napi_skb_free_stolen_head", on_put },
	{ "__kfree_skb_defer", on_put },
	{ "__napi_kfree_skb", on_put },
};

static struct kprobe probes[ARRAY_SIZE(ways_in)];
static unsigned int nr_probes;

void kp_skb_cache_unwatch(void)
{
	while (nr_probes)
		kp_unregister_kprobe(&probes[--nr_probes]);
}

int kp_skb_cache_watch(struct prof_resource *objects)
{
	size_t i;
	int ret;

	resource = objects;
	for (i = 0; i < ARRAY_SIZE(ways_in); i++) {
		probes[nr_probes] = (struct kprobe){
			.symbol_name = ways_in[i].function,
			.pre_handler = ways_in[i].handler,
		};
		ret = kp_register_kprobe(&probes[nr_probes]);
		if (ret == -ENOMEM) {
			kp_skb_cache_unwatch();
			return ret;
		}
		nr_probes += !ret;
		if (!ret && !i)
			break;
	}
	return 0;
}
