/* SPDX-License-Identifier: GPL-2.0 */
/* The ways to see a function's entry and exit. */
#ifndef KP_ENGINE_BACKEND_H
#define KP_ENGINE_BACKEND_H

#include <linux/types.h>

#include "lib/error.h"
#include "profile/func.h"

struct kp_task;

/**
 * struct kp_target - A function to hook.
 * @ip: Its ftrace ip, which is what kp_hook_enter() needs.
 * @entry: Its first instruction.
 * @name: Its name.
 * @own: It is one of the module's, which only calibration calls.
 * @refused: Set by the back end if it cannot hook it.
 */
struct kp_target {
	unsigned long ip;
	unsigned long entry;
	const char *name;
	bool own;
	bool refused;
};

/**
 * struct kp_backend - One mechanism. The caller serialises all calls, and they may
 * sleep, unless said otherwise.
 * @name: As the sysfs file "backend" shows it.
 * @exit: How it sees returns. KP_EXIT_SWAP becomes KP_EXIT_CALL where that is safe.
 * @unusable: Why it is unsafe on this machine, or NULL. Optional.
 * @unproven: Why "auto" should prefer another on this machine, or NULL.
 *	Optional.
 * @max_functions: The widest filter that it takes, or 0 for any.
 * @refusal: Why it may refuse a function. Optional.
 * @update: Hooks exactly these functions, starting up if need be. @count is
 *	never 0. Those hooked already stay so without a gap. If it fails, all
 *	is as before. A function that turns out to be unhookable is no failure:
 *	it is marked as refused and left out. @targets lasts only for the call.
 *	Functions of a departing module are dropped while it is still mapped.
 * @stop: Unhooks all. After it, no entry handler is running or will run.
 * @restore: Makes a task's open calls return without this module. Called
 *	after @stop with all CPUs frozen. NULL if @stop has seen to that.
 * @restored: Called once @restore has been through all tasks. Optional.
 * @missed: Calls that the mechanism dropped before kp_hook_enter(), since the
 *	module loaded. Optional.
 */
struct kp_backend {
	const char *name;
	enum kp_exit exit;
	const char *(*unusable)(void);
	const char *(*unproven)(void);
	unsigned int max_functions;
	const char *refusal;
	int (*update)(struct kp_target *targets, size_t count, struct kp_error *err);
	void (*stop)(void);
	void (*restore)(struct kp_task *task);
	void (*restored)(void);
	u64 (*missed)(void);
};

#endif
