// SPDX-License-Identifier: GPL-2.0
/*
 * The fast back end: an ordinary ftrace_ops with a trampoline of its own. That
 * is as quick as a direct call, and leaves the function open to other tracers.
 */
#include <linux/ftrace.h>
#include <linux/module.h>

#include "arch/x86/support.h"
#include "arch/x86/trampoline.h"
#include "engine/call.h"
#include "engine/calibration_funcs.h"
#include "engine/state.h"
#include "kcompat/compat.h"
#include "kcompat/ftrace_regs.h"
#include "lib/memory.h"
#include "probes.h"

#ifdef KP_HAVE_FAST_BACKEND

#define SHARED_REASON \
	"another tracer or a live patch had it, which with frame pointers needs the fprobe or kretprobe back end"

static struct ftrace_ops ops;
/* Shares one of calibration's functions, so that it can time the shared path. */
static struct ftrace_ops rival;
static bool registered;

/* ftrace calls this in place of the trampoline where another tracer has the function too. */
static void enter_shared(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *unused,
			 struct ftrace_regs *fregs)
{
	unsigned long *slot = (unsigned long *)kp_fregs_stack_pointer(fregs);
	struct kp_call call = {
		.ip = ip,
		.slot = (unsigned long)slot,
		.floor = (unsigned long)slot,
		.exit = KP_EXIT_SHARED,
		.args = kp_fregs_arguments(fregs),
	};

	/* See kp_trampoline about the stack. */
	if ((long)slot >= 0 || kp_call_skip(ip))
		return;
	/*
	 * A shared call can only leave by a swapped return address. With frame pointers, that
	 * drops its caller from traces which still count as reliable, so a live patch could be
	 * applied under that caller. Calibration's functions run with preemption off, where
	 * no patch is applied.
	 */
	if (KP_FRAME_POINTERS && !within_module(ip, THIS_MODULE)) {
		kp_call_lose(ip, SHARED_REASON);
		return;
	}
	call.ret = *slot;
	if (kp_call_enter(&call))
		*slot = (unsigned long)kp_swap_return;
}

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
	ops = (struct ftrace_ops){
		.func = enter_shared,
		.flags = FTRACE_OPS_FL_PERMANENT,
		.trampoline = (unsigned long)kp_trampoline,
	};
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
	kp_engine.stub_start = (unsigned long)kp_trampoline;
	kp_engine.stub_size = kp_trampoline_end - kp_trampoline;
	registered = true;
	return 0;
}

static int ftrace_update(struct kp_target *targets, size_t count, struct kp_error *err)
{
	int ret = registered ? set_filter(targets, count) : start(targets, count);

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
	.restore = kp_x86_restore,
};

#endif
