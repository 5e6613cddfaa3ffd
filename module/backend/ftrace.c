// SPDX-License-Identifier: GPL-2.0
/*
 * The fast back end: an ordinary ftrace_ops, which leaves the function open to other tracers.
 * On x86 it has a trampoline of its own, and on arm64 a callback. Both are in arch/.
 */
#include <linux/ftrace.h>

#include "arch/arm64/livepatch.h"
#include "arch/hooks.h"
#include "engine/calibration_funcs.h"
#include "kcompat/compat.h"
#include "lib/memory.h"
#include "probes.h"

#ifdef KP_HAVE_FAST_BACKEND

static struct ftrace_ops ops;
/* Shares one of calibration's functions, so that it can time the shared path. */
static struct ftrace_ops rival;
static bool registered;

static void enter_rival(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *unused,
			struct ftrace_regs *fregs)
{
}

static int explain(int code, struct kp_error *err)
{
	if (code == -ENOMEM)
		return kp_fail(err, code, "out of memory for ftrace's filter");
	if (code == -EBUSY)
		return kp_fail(err, code, "ftrace is off: run sysctl kernel.ftrace_enabled=1");
	return kp_fail(err, code, "ftrace refused the hooks (error %d)", code);
}

static int set_filter(const struct kp_target *targets, size_t count)
{
	unsigned long *ips = kp_alloc(count * sizeof(*ips));
	size_t i;
	int ret;

	if (!ips)
		return -ENOMEM;
	for (i = 0; i < count; i++)
		ips[i] = targets[i].ip;
	ret = ftrace_set_filter_ips(&ops, ips, count, 0, 1);
	kp_free(ips, count * sizeof(*ips));
	return ret;
}

static int start(const struct kp_target *targets, size_t count)
{
	int ret;

	/* The kernel refuses kernel.ftrace_enabled=0 while a permanent one is in use. */
	ops = (struct ftrace_ops){ .flags = FTRACE_OPS_FL_PERMANENT };
	kp_arch_prepare(&ops);
	rival = (struct ftrace_ops){ .func = enter_rival };

	ret = set_filter(targets, count) ?:
	      ftrace_set_filter_ip(&rival, (unsigned long)kp_calibration_shared, 0, 1) ?:
	      register_ftrace_function(&ops);
	if (!ret) {
		ret = register_ftrace_function(&rival);
		if (ret)
			unregister_ftrace_function(&ops);
	}
	if (ret) {
		ftrace_free_filter(&rival);
		ftrace_free_filter(&ops);
		return ret;
	}
	registered = true;
	return 0;
}

static int ftrace_update(struct kp_target *targets, size_t count, struct kp_error *err)
{
	int ret;

	/* The first targets are calibration's, in which no task sleeps and no patch is applied. */
	if (registered) {
		ret = kp_livepatch_guard(err);
		if (ret)
			return ret;
	}
	ret = registered ? set_filter(targets, count) : start(targets, count);
	return ret ? explain(ret, err) : 0;
}

/* For an ftrace_ops in a module, ftrace waits until no task is in its trampoline. */
static void ftrace_stop(void)
{
	unregister_ftrace_function(&ops);
	unregister_ftrace_function(&rival);
	ftrace_free_filter(&rival);
	ftrace_free_filter(&ops);
	registered = false;
}

const struct kp_backend kp_ftrace_backend = {
	.name = "ftrace",
	.exit = KP_EXIT_SWAP,
	.unusable = kp_ftrace_unusable,
	.unproven = kp_ftrace_unproven,
	.update = ftrace_update,
	.stop = ftrace_stop,
	.restore = kp_arch_restore,
	.restored = kp_livepatch_unguard,
};

#endif
