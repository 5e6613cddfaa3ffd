// SPDX-License-Identifier: GPL-2.0
/* track=percpu: per-CPU memory, as resources on the call tree. */
#include <linux/cpumask.h>
#include <linux/percpu.h>
#include <trace/events/percpu.h>

#include "caller.h"
#include "collector.h"

#define PERCPU_METRICS(M)								\
	M(RESOURCE, areas, "bytes", "Per-CPU memory allocated inside hooked calls",	\
	  PROF_NAME("percpu"), PROF_HOOKED_ONLY)
PROF_STATIC_GROUP(per_cpu_memory, "percpu", PERCPU_METRICS);

/* @allocated would add the memory controller's bookkeeping, on kernels that have one. */
static void on_alloc(void *data, unsigned long site, bool reserved, bool atomic, size_t size,
		     size_t align, void *chunk, int offset, void __percpu *area, size_t allocated,
		     gfp_t gfp)
{
	prof_acquire_at(&per_cpu_memory.areas, (unsigned long __force)area,
			(u64)size * num_possible_cpus(), site);
}

static void on_free(void *data, void *chunk, int offset, void __percpu *area)
{
	prof_release(&per_cpu_memory.areas, (unsigned long __force)area);
}

static struct kp_probe probes[] = {
	KP_PROBE(percpu_free_percpu, on_free),
	KP_PROBE(percpu_alloc_percpu, on_alloc),
};

static int start(void)
{
	kp_callers_start(&per_cpu_memory.areas, KP_KEEPER_PERCPU);
	return 0;
}

static void stop(void)
{
	kp_callers_stop(&per_cpu_memory.areas);
}

const struct kp_collector kp_collect_percpu = {
	.group = &per_cpu_memory.__group,
	.needs_paths = true,
	.probes = probes,
	.nr_probes = ARRAY_SIZE(probes),
	.start = start,
	.stop = stop,
};
