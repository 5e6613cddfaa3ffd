// SPDX-License-Identifier: GPL-2.0
#include "frees.h"

static int attach_hook(struct kp_free_hook *hook)
{
	int ret;

	/* Permanent, or kernel.ftrace_enabled=0 would turn frees into leaks. */
	hook->ops = (struct ftrace_ops){
		.func = hook->handler,
		.flags = FTRACE_OPS_FL_PERMANENT | KP_FTRACE_ARGUMENTS,
	};
	ret = ftrace_set_filter_ip(&hook->ops, (unsigned long)hook->target, 0, 0) ?:
	      register_ftrace_function(&hook->ops);
	if (ret)
		ftrace_free_filter(&hook->ops);
	return ret;
}

void kp_free_hooks_detach(struct kp_free_hook *hooks, size_t count)
{
	while (count--) {
		unregister_ftrace_function(&hooks[count].ops);
		ftrace_free_filter(&hooks[count].ops);
	}
}

int kp_free_hooks_attach(struct kp_free_hook *hooks, size_t count)
{
	size_t i;
	int ret;

	for (i = 0; i < count; i++) {
		ret = attach_hook(&hooks[i]);
		if (ret) {
			kp_free_hooks_detach(hooks, i);
			return ret;
		}
	}
	return 0;
}
