// SPDX-License-Identifier: GPL-2.0
/*
 * A kprobe at a function's entry is armed and disarmed through ftrace, which allocates. If that
 * fails, the kernel warns, and unregister_kprobe() leaves the probe in place: its next hit would
 * run freed memory. Such small allocations fail only for a task that the OOM killer has chosen.
 * So a kernel worker, which it never chooses, makes every change.
 */
#include <linux/workqueue.h>

#include "engine/work.h"
#include "lib/memory.h"
#include "kprobes.h"

/**
 * struct change - A request to the worker.
 * @work: Runs @make.
 * @make: Calls the kernel.
 * @probes: The probe, or an array of them.
 * @count: The length of that array.
 * @ret: The result of a registration.
 */
struct change {
	struct work_struct work;
	void (*make)(struct change *change);
	void *probes;
	int count;
	int ret;
};

static void run_change(struct work_struct *work)
{
	struct change *change = container_of(work, struct change, work);
	int token = kp_work_begin();
	/* kp_work_begin() may have found no room to mark the pools that the kernel allocates as ours. */
	int own = kp_own_begin();

	change->make(change);
	kp_own_end(own);
	kp_work_end(token);
}

static int in_worker(void (*make)(struct change *change), void *probes, int count)
{
	struct change change = { .make = make, .probes = probes, .count = count };

	INIT_WORK_ONSTACK(&change.work, run_change);
	queue_work(system_long_wq, &change.work);
	flush_work(&change.work);
	destroy_work_on_stack(&change.work);
	return change.ret;
}

static void add_kprobe(struct change *change)
{
	change->ret = register_kprobe(change->probes);
}

static void remove_kprobe(struct change *change)
{
	unregister_kprobe(change->probes);
}

static void add_kretprobe(struct change *change)
{
	change->ret = register_kretprobe(change->probes);
}

static void remove_kretprobes(struct change *change)
{
	unregister_kretprobes(change->probes, change->count);
}

int kp_register_kprobe(struct kprobe *probe)
{
	return in_worker(add_kprobe, probe, 1);
}

void kp_unregister_kprobe(struct kprobe *probe)
{
	in_worker(remove_kprobe, probe, 1);
}

int kp_register_kretprobe(struct kretprobe *probe)
{
	return in_worker(add_kretprobe, probe, 1);
}

void kp_unregister_kretprobes(struct kretprobe **probes, int count)
{
	if (count)
		in_worker(remove_kretprobes, probes, count);
}
