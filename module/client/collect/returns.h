/* SPDX-License-Identifier: GPL-2.0 */
/* Sees the results of an allocator that has no tracepoint, through a kretprobe. */
#ifndef KP_CLIENT_COLLECT_RETURNS_H
#define KP_CLIENT_COLLECT_RETURNS_H

#include <linux/kprobes.h>

struct kp_error;
struct prof_resource;

/**
 * struct kp_return_probe - A probe on one of the kernel's functions.
 * @function: Its name.
 * @resource: What it allocates. Calls that cannot be charged to that are not followed, and
 *	those that the kretprobe misses count in "lost_resources".
 * @size: Bytes that each call needs, to take its arguments from @enter to @leave.
 * @enter: Runs before the function.
 * @leave: Runs after it, with preemption off. @site is its return address.
 * @rp: The kernel's probe.
 * @missed: The misses of @rp that have been counted.
 * @attached: @rp is registered.
 */
struct kp_return_probe {
	const char *function;
	struct prof_resource *resource;
	size_t size;
	void (*enter)(void *call, struct pt_regs *regs);
	void (*leave)(void *call, unsigned long result, unsigned long site);
	struct kretprobe rp;
	u32 missed;
	bool attached;
};

/* These sleep, and do nothing without CONFIG_KRETPROBES. Detaching twice is harmless. */
int kp_return_probe_attach(struct kp_return_probe *probe, struct kp_error *err);
void kp_return_probe_detach(struct kp_return_probe *probe);

#endif
