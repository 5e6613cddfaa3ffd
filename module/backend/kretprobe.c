// SPDX-License-Identifier: GPL-2.0
/*
 * The back end of last resort: a kretprobe for each function. Each has a fixed
 * pool of open calls, so a narrow filter gets deep pools and a wide one shares
 * a budget.
 */
#include <linux/list.h>
#include <linux/log2.h>
#include <linux/sched.h>
#include <linux/sizes.h>

#include "kcompat/compat.h"
#include "kcompat/registers.h"
#include "lib/memory.h"
#include "engine/call.h"
#include "kprobes.h"
#include "probes.h"

#ifdef CONFIG_KRETPROBES

/* Registering one walks all of ftrace's records, so this many take seconds. */
#define MAX_PROBES	2000
#define POOL_BUDGET	SZ_32M	/* for all pools, unless that makes them too small */
#define POOL_CEILING	SZ_256M
#define MAX_POOL	4096U
#define MIN_POOL	64U
#define CALL_BYTES	(sizeof(struct kretprobe_instance) + sizeof(unsigned long))

/**
 * struct kp_kretprobe - One hooked function.
 * @rp: The kernel's probe.
 * @ip: The function's ftrace ip.
 * @wanted: Set during an update if the probe is to stay.
 * @list: In "probes", or on an update's private list.
 */
struct kp_kretprobe {
	struct kretprobe rp;
	unsigned long ip;
	bool wanted;
	struct list_head list;
};

static LIST_HEAD(probes);
static u64 missed_by_dropped;

static int on_entry(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct kretprobe *rp = get_kretprobe(call);
	unsigned long *sp = (unsigned long *)call->data;

	/* NULL while the probe is being unregistered. */
	if (!rp)
		return 1;
	*sp = kernel_stack_pointer(regs);
	return !kp_hook_enter(container_of(rp, struct kp_kretprobe, rp)->ip, *sp,
			      kp_regs_caller(regs), kp_regs_arguments(regs));
}

static int on_exit(struct kretprobe_instance *call, struct pt_regs *regs)
{
	kp_hook_exit(*(unsigned long *)call->data, regs_return_value(regs));
	return 0;
}

static u64 missed_by(const struct kp_kretprobe *probe)
{
	return (u64)(unsigned int)READ_ONCE(probe->rp.nmissed) + READ_ONCE(probe->rp.kp.nmissed);
}

static size_t pool_bytes(unsigned int calls)
{
	return kp_probes_pool_bytes(calls, CALL_BYTES);
}

static unsigned int pool_size(size_t functions)
{
	unsigned int least = max(MIN_POOL, 2 * num_possible_cpus());
	unsigned int calls = MAX_POOL;

	while (calls / 2 >= least && functions * pool_bytes(calls) > POOL_BUDGET)
		calls /= 2;
	return calls;
}

static int add_probe(struct kp_target *target, unsigned int calls, struct list_head *list)
{
	struct kp_kretprobe *probe = kp_alloc(sizeof(*probe));
	int ret;

	if (!probe)
		return -ENOMEM;
	probe->ip = target->ip;
	probe->rp.kp.addr = (kprobe_opcode_t *)target->entry;
	probe->rp.entry_handler = on_entry;
	probe->rp.handler = on_exit;
	probe->rp.data_size = sizeof(unsigned long);
	probe->rp.maxactive = calls;

	ret = kp_register_kretprobe(&probe->rp);
	if (ret) {
		kp_free(probe, sizeof(*probe));
		if (ret == -ENOMEM)
			return ret;
		target->refused = true;
		return 0;
	}
	kp_memory_account(pool_bytes(calls));
	list_add_tail(&probe->list, list);
	return 0;
}

/* Batches share a grace period. This must not fail, so it allocates nothing. */
static void drop_probes(struct list_head *list)
{
	static struct kretprobe *batch[256];
	struct kp_kretprobe *probe;
	int count, i;

	while (!list_empty(list)) {
		count = 0;
		list_for_each_entry(probe, list, list) {
			batch[count++] = &probe->rp;
			if (count == ARRAY_SIZE(batch))
				break;
		}
		kp_unregister_kretprobes(batch, count);

		for (i = 0; i < count; i++) {
			probe = container_of(batch[i], struct kp_kretprobe, rp);
			missed_by_dropped += missed_by(probe);
			kp_memory_account(-(long)pool_bytes(probe->rp.maxactive));
			list_del(&probe->list);
			kp_free(probe, sizeof(*probe));
		}
	}
}

static void kretprobe_stop(void)
{
	drop_probes(&probes);
	kp_probes_unpin_ftrace();
}

static struct kp_kretprobe *probe_of(const struct kp_target *target)
{
	struct kp_kretprobe *probe;

	list_for_each_entry(probe, &probes, list)
		if (probe->ip == target->ip)
			return probe;
	return NULL;
}

static int add_probes(struct kp_target *targets, size_t count, struct list_head *added,
		      struct kp_error *err)
{
	unsigned int calls = pool_size(count);
	struct kp_kretprobe *probe;
	size_t i, bytes = 0;

	for (i = 0; i < count; i++) {
		probe = probe_of(&targets[i]);
		if (probe)
			probe->wanted = true;
		else
			bytes += pool_bytes(targets[i].own ? MIN_POOL : calls);
		cond_resched();
	}
	if (bytes > POOL_CEILING)
		return kp_fail(err, -E2BIG,
			       "with this many CPUs, kretprobes for %zu functions would take over %u MiB: narrow the filter, or choose another back end",
			       count, POOL_CEILING / SZ_1M);
	if (kp_memory_check(bytes, "the kretprobes' pools of open calls", err))
		return -ENOMEM;
	for (i = 0; i < count; i++) {
		if (!probe_of(&targets[i]) &&
		    add_probe(&targets[i], targets[i].own ? MIN_POOL : calls, added))
			return kp_fail(err, -ENOMEM, "out of memory for a kretprobe on %s",
				       targets[i].name);
		cond_resched();
	}
	return 0;
}

static int kretprobe_update(struct kp_target *targets, size_t count, struct kp_error *err)
{
	struct kp_kretprobe *probe, *next;
	LIST_HEAD(unwanted);
	LIST_HEAD(added);
	int ret = 0;

	list_for_each_entry(probe, &probes, list)
		probe->wanted = false;

	if (IS_ENABLED(CONFIG_KPROBES_ON_FTRACE))
		ret = kp_probes_pin_ftrace(err);
	if (!ret)
		ret = add_probes(targets, count, &added, err);
	if (ret) {
		drop_probes(&added);
		if (list_empty(&probes))
			kp_probes_unpin_ftrace();
		return ret;
	}

	list_for_each_entry_safe(probe, next, &probes, list) {
		if (!probe->wanted)
			list_move_tail(&probe->list, &unwanted);
	}
	drop_probes(&unwanted);
	list_splice_tail(&added, &probes);
	return 0;
}

static u64 kretprobe_missed(void)
{
	const struct kp_kretprobe *probe;
	u64 missed = missed_by_dropped;

	list_for_each_entry(probe, &probes, list)
		missed += missed_by(probe);
	return missed;
}

const struct kp_backend kp_kretprobe_backend = {
	.name = "kretprobe",
	.exit = KP_EXIT_KRETPROBE,
	.max_functions = MAX_PROBES,
	.refusal = "kprobes cannot probe it",
	.update = kretprobe_update,
	.stop = kretprobe_stop,
	.missed = kretprobe_missed,
};

#endif
