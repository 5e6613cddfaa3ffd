/* SPDX-License-Identifier: GPL-2.0 */
/* The ways to see a function's entry and exit. */
#ifndef KP_ENGINE_BACKEND_H
#define KP_ENGINE_BACKEND_H

#include <linux/types.h>

#include "lib/error.h"
#include "profile/func.h"

struct kp_task;

/**
 * struct kp_backend - One mechanism. All calls are made under the session's
 * lock and may sleep, unless said otherwise.
 * @name: As the sysfs file "backend" shows it.
 * @exit: How it sees returns. KP_EXIT_SWAP becomes KP_EXIT_CALL where that is safe.
 * @unusable: Why it is unsafe on this machine, or NULL. Optional.
 * @unproven: Why "auto" should prefer another on this machine, or NULL.
 *	Optional.
 * @max_functions: The widest filter that it takes, or 0 for any.
 * @update: Hooks exactly these functions, starting up if need be. @count is
 *	never 0. Those hooked already stay so without a gap. If it fails, all
 *	is as before. A function that turns out to be unhookable is no failure:
 *	it gets a reason in &kp_func.refused and is left out. Each function's
 *	&kp_func.ip is its ftrace site, which is what kp_hook_enter() needs.
 *	Functions of a departing module are dropped while it is still mapped.
 * @stop: Unhooks all. After it, no entry handler is running or will run.
 * @restore: Makes a task's open calls return without this module. Called
 *	after @stop with all CPUs frozen. NULL if @stop has seen to that.
 * @missed: Calls that the mechanism dropped before kp_hook_enter(), since the
 *	module loaded. Optional.
 */
struct kp_backend {
	const char *name;
	enum kp_exit exit;
	const char *(*unusable)(void);
	const char *(*unproven)(void);
	unsigned int max_functions;
	int (*update)(struct kp_func *const *funcs, size_t count, struct kp_error *err);
	void (*stop)(void);
	void (*restore)(struct kp_task *task);
	u64 (*missed)(void);
};

/* Best first, ended by NULL. */
extern const struct kp_backend *const kp_backends[];

const struct kp_backend *kp_backend_find(const char *name, struct kp_error *err);

/*
 * For back ends that return from the function by themselves. Safe in any
 * context. @sp is the stack pointer at the function's entry; pass the same
 * value to kp_hook_exit() if, and only if, kp_hook_enter() returned true.
 * @caller is the function's real return address.
 */
bool kp_hook_enter(unsigned long ip, unsigned long sp, unsigned long caller);
void kp_hook_exit(unsigned long sp);

#endif
