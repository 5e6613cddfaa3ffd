// SPDX-License-Identifier: GPL-2.0
/* What the fprobe and kretprobe back ends share. */
#include <linux/cpumask.h>
#include <linux/ftrace.h>
#include <linux/reboot.h>

#include "probes.h"

static void ignore_call(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			struct ftrace_regs *fregs)
{
}

/*
 * kernel.ftrace_enabled=0 would silence the probes, whose ftrace_ops are not
 * ours to mark as permanent. One permanent ops anywhere makes the kernel
 * refuse it, so keep one on a function that hardly ever runs.
 */
static struct ftrace_ops pin;
static bool pinned;

int kp_probes_pin_ftrace(struct kp_error *err)
{
	int ret;

	if (pinned)
		return 0;
	/* ftrace_free_filter() may leave pointers to what it has freed. */
	pin = (struct ftrace_ops){ .func = ignore_call, .flags = FTRACE_OPS_FL_PERMANENT };
	ret = ftrace_set_filter_ip(&pin, (unsigned long)orderly_reboot, 0, 1);
	if (!ret)
		ret = register_ftrace_function(&pin);
	pinned = !ret;
	if (pinned)
		return 0;

	ftrace_free_filter(&pin);
	if (ret == -EBUSY)
		return kp_fail(err, ret, "ftrace is off: set kernel.ftrace_enabled to 1");
	return kp_fail(err, ret, "ftrace refused a hook (error %d)", ret);
}

void kp_probes_unpin_ftrace(void)
{
	if (!pinned)
		return;
	unregister_ftrace_function(&pin);
	ftrace_free_filter(&pin);
	pinned = false;
}

/* An objpool gives each CPU a ring that can hold all the objects. */
size_t kp_probes_pool_bytes(size_t count, size_t size)
{
	size_t cpus = num_possible_cpus();

	return cpus * round_up(count * sizeof(void *) + DIV_ROUND_UP(count, cpus) * size + 1,
			       PAGE_SIZE);
}
