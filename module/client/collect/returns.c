// SPDX-License-Identifier: GPL-2.0
#include <prof_metrics.h>

#include "backend/kprobes.h"
#include "backend/probes.h"
#include "engine/feed.h"
#include "kcompat/compat.h"
#include "lib/memory.h"
#include "returns.h"

#ifdef CONFIG_KRETPROBES

/* Open calls that are followed at once. They may sleep, so there can be more than CPUs. */
#define MIN_CALLS 128U

/**
 * struct call - What a kretprobe keeps for one open call.
 * @site: Its return address.
 * @own: For &kp_return_probe.enter and &kp_return_probe.leave.
 */
struct call {
	unsigned long site;
	unsigned long own[];
};

/* NULL while the probe is being detached. */
static struct kp_return_probe *probe_of(struct kretprobe_instance *instance)
{
	struct kretprobe *rp = get_kretprobe(instance);

	return rp ? container_of(rp, struct kp_return_probe, rp) : NULL;
}

/*
 * A call is missed when the pool is empty, or when it interrupts a kprobe's handler. The kernel
 * only counts that, so the next call that is seen passes the count on.
 */
static void count_misses(struct kp_return_probe *probe)
{
	u32 counted = READ_ONCE(probe->missed);
	u32 missed = READ_ONCE(probe->rp.nmissed) + READ_ONCE(probe->rp.kp.nmissed);

	if (unlikely((s32)(missed - counted) > 0) && cmpxchg(&probe->missed, counted, missed) == counted)
		kp_feed_lose(probe->resource->tree.counter, missed - counted);
}

static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kp_return_probe *probe = probe_of(instance);
	struct call *call = (struct call *)instance->data;

	if (!probe)
		return 1;
	count_misses(probe);
	if (!kp_feed_may_charge(probe->resource->tree.counter))
		return 1;
	call->site = kp_regs_caller(regs);
	probe->enter(call->own, regs);
	return 0;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kp_return_probe *probe = probe_of(instance);
	struct call *call = (struct call *)instance->data;

	if (probe) {
		probe->leave(call->own, regs_return_value(regs), call->site);
		count_misses(probe);
	}
	return 0;
}

static long pool_bytes(const struct kretprobe *rp)
{
	return kp_probes_pool_bytes(rp->maxactive, sizeof(struct kretprobe_instance) + rp->data_size);
}

int kp_return_probe_attach(struct kp_return_probe *probe, struct kp_error *err)
{
	int ret;

	probe->missed = 0;
	probe->rp = (struct kretprobe){
		.kp.symbol_name = probe->function,
		.entry_handler = on_entry,
		.handler = on_return,
		.data_size = sizeof(struct call) + probe->size,
		.maxactive = max(MIN_CALLS, 4 * num_possible_cpus()),
	};
	ret = kp_register_kretprobe(&probe->rp);
	if (ret == -ENOMEM)
		return kp_fail(err, ret, "out of memory for a kretprobe on %s", probe->function);
	if (ret)
		return kp_fail(err, ret, "cannot put a kretprobe on %s (error %d)", probe->function, ret);
	kp_memory_account(pool_bytes(&probe->rp));
	probe->attached = true;
	return 0;
}

void kp_return_probe_detach(struct kp_return_probe *probe)
{
	struct kretprobe *rp = &probe->rp;

	if (!probe->attached)
		return;
	probe->attached = false;
	kp_unregister_kretprobes(&rp, 1);
	kp_memory_account(-pool_bytes(rp));
}

#else

int kp_return_probe_attach(struct kp_return_probe *probe, struct kp_error *err)
{
	return 0;
}

void kp_return_probe_detach(struct kp_return_probe *probe)
{
}

#endif
