/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hooks the functions that free memory without passing a tracepoint. Unlike a kprobe, an
 * ftrace_ops misses no call when it interrupts itself, so no free turns into a leak.
 */
#ifndef KP_CLIENT_COLLECT_FREES_H
#define KP_CLIENT_COLLECT_FREES_H

#include <linux/ftrace.h>

#include "kcompat/compat.h"

/**
 * struct kp_free_hook - A hook on one function.
 * @target: The function.
 * @handler: Runs before it, and may use kp_ftrace_argument().
 * @ops: ftrace's part.
 */
struct kp_free_hook {
	void *target;
	ftrace_func_t handler;
	struct ftrace_ops ops;
};

/* These sleep. The first attaches all of the hooks or none. */
int kp_free_hooks_attach(struct kp_free_hook *hooks, size_t count);
void kp_free_hooks_detach(struct kp_free_hook *hooks, size_t count);

#endif
