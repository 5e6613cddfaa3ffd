// SPDX-License-Identifier: GPL-2.0
/*
 * The fast back end: an ordinary ftrace_ops with a trampoline of its own. That
 * is as quick as a direct call, and leaves the function open to other tracers.
 */
#include <linux/ftrace.h>
#include <linux/module.h>

#include "../../compat.h"
#include "../../core/memory.h"
#include "../call.h"
#include "../probes.h"
#include "../run.h"
#include "judge.h"
#include "trampoline.h"

#ifdef PM_HAVE_FAST_BACKEND

#define SHARED_REASON \
	"another tracer or a live patch had it, which with frame pointers needs the fprobe or kretprobe back end"

static struct ftrace_ops ops;
/* Shares one specimen, so that calibration can time the shared path. */
static struct ftrace_ops rival;
static bool registered;

/*
 * A shared call can only leave by a swapped return address. With frame pointers,
 * that drops its caller from traces which still count as reliable, so a live patch
 * could be applied under that caller. The call is counted as lost instead.
 */
static void lose_shared(unsigned long ip)
{
	struct pm_event event;
	struct pm_func *func;

	if ((pm_is_working() && !pm_context()) || !pm_gate_take(&event))
		return;
	/* A freeze does not stop an offline CPU, so that must touch nothing else. */
	if (unlikely(!cpu_online(event.cpu->id))) {
		pm_lose_call(event.cpu, PM_LOST_UNSEEN);
		pm_gate_release(&event);
		return;
	}
	pm_event_begin(&event, pm_clock_now());
	func = pm_funcs_find(&event.cpu->rec->funcs, ip);
	if (func && pm_event_in_scope(&event) && (func->under || !pm_stack_outside(event.cpu))) {
		pm_lose_call(event.cpu, PM_LOST_UNSEEN);
		if (!READ_ONCE(func->unseen))
			WRITE_ONCE(func->unseen, SHARED_REASON);
	} else {
		event.cpu->counts.skipped++;
	}
	pm_event_steer(&event);
	pm_event_end(&event, event.cpu->costs.refused);
}

/* ftrace calls this in place of the trampoline where another tracer has the function too. */
static void enter_shared(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *unused,
			 struct ftrace_regs *fregs)
{
	unsigned long *slot = (unsigned long *)pm_fregs_stack_pointer(fregs);
	struct pm_call call = {
		.ip = ip,
		.slot = (unsigned long)slot,
		.floor = (unsigned long)slot,
		.exit = PM_EXIT_SHARED,
	};

	/* See pm_trampoline about the stack. */
	if ((long)slot >= 0 || pm_call_skip(ip))
		return;
	/* Calibration's own functions run with preemption off, where no patch is applied. */
	if (PM_FRAME_POINTERS && !within_module(ip, THIS_MODULE)) {
		lose_shared(ip);
		return;
	}
	call.ret = *slot;
	if (pm_call_enter(&call))
		*slot = (unsigned long)pm_swap_return;
}

static void enter_rival(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *unused,
			struct ftrace_regs *fregs)
{
}

static int explain(int code, struct pm_error *err)
{
	if (code == -ENOMEM)
		return pm_fail(err, code, "out of memory for ftrace's filter");
	if (code == -EBUSY)
		return pm_fail(err, code, "ftrace is off: run sysctl kernel.ftrace_enabled=1");
	return pm_fail(err, code, "ftrace refused the hooks (error %d)", code);
}

static int set_filter(struct pm_func *const *funcs, size_t count)
{
	unsigned long *ips = pm_alloc(count * sizeof(*ips));
	size_t i;
	int ret;

	if (!ips)
		return -ENOMEM;
	for (i = 0; i < count; i++)
		ips[i] = funcs[i]->ip;
	ret = ftrace_set_filter_ips(&ops, ips, count, 0, 1);
	pm_free(ips, count * sizeof(*ips));
	return ret;
}

static int start(struct pm_func *const *funcs, size_t count)
{
	int ret;

	/* The kernel refuses kernel.ftrace_enabled=0 while a permanent one is in use. */
	ops = (struct ftrace_ops){
		.func = enter_shared,
		.flags = FTRACE_OPS_FL_PERMANENT,
		.trampoline = (unsigned long)pm_trampoline,
	};
	rival = (struct ftrace_ops){ .func = enter_rival };

	ret = set_filter(funcs, count) ?:
	      ftrace_set_filter_ip(&rival, (unsigned long)pm_specimen_shared, 0, 1) ?:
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
	pm_run.stub_start = (unsigned long)pm_trampoline;
	pm_run.stub_size = pm_trampoline_end - pm_trampoline;
	registered = true;
	return 0;
}

static int ftrace_update(struct pm_func *const *funcs, size_t count, struct pm_error *err)
{
	int ret = registered ? set_filter(funcs, count) : start(funcs, count);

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

const struct pm_backend pm_ftrace_backend = {
	.name = "ftrace",
	.exit = PM_EXIT_SWAP,
	.unusable = pm_ftrace_unusable,
	.unproven = pm_ftrace_unproven,
	.update = ftrace_update,
	.stop = ftrace_stop,
	.restore = pm_x86_restore,
};

#endif
