// SPDX-License-Identifier: GPL-2.0
/*
 * track=vmalloc: areas from vmalloc() and from kvmalloc()'s fall-back, as resources on the call
 * tree. Linux 6.1 has no tracepoints for them, and the later ones also fire for vmap() and
 * ioremap(), which allocate nothing. So the one function that makes all areas is probed.
 */
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "kcompat/allocators.h"
#include "caller.h"
#include "collector.h"
#include "frees.h"
#include "returns.h"

#define VMALLOC_METRICS(M)								\
	M(RESOURCE, areas, "bytes", "vmalloc areas allocated inside hooked calls",	\
	  PROF_NAME("vmalloc"), PROF_HOOKED_ONLY)
PROF_STATIC_GROUP(virtual, "vmalloc", VMALLOC_METRICS);

static void before_alloc(void *size, struct pt_regs *regs)
{
	*(unsigned long *)size = PAGE_ALIGN(regs_get_kernel_argument(regs, 0));
}

static void after_alloc(void *size, unsigned long area, unsigned long site)
{
	if (area)
		prof_acquire_at(&virtual.areas, area, *(unsigned long *)size, site);
}

static struct kp_return_probe alloc_probe = {
	.function = KP_VMALLOC_FUNCTION,
	.resource = &virtual.areas,
	.size = sizeof(unsigned long),
	.enter = before_alloc,
	.leave = after_alloc,
};

/* In an interrupt the real free comes later, but the address is not reused before it. */
static void on_free(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		    struct ftrace_regs *regs)
{
	prof_release(&virtual.areas, kp_ftrace_argument(regs, 0));
}

static struct kp_free_hook free_hook = { vfree, on_free };

static int start(void)
{
	int ret = IS_ENABLED(CONFIG_KRETPROBES) ? kp_free_hooks_attach(&free_hook, 1) : -EOPNOTSUPP;

	if (!ret)
		kp_callers_start(&virtual.areas, KP_KEEPER_VMALLOC);
	return ret;
}

static void stop(void)
{
	kp_callers_stop(&virtual.areas);
	kp_free_hooks_detach(&free_hook, 1);
}

const struct kp_collector kp_collect_vmalloc = {
	.group = &virtual.__group,
	.needs_paths = true,
	.returns = &alloc_probe,
	.start = start,
	.start_does = "hook vmalloc() and vfree(), which needs CONFIG_KRETPROBES and kernel.ftrace_enabled=1",
	.stop = stop,
};
