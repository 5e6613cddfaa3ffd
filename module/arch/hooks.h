/* SPDX-License-Identifier: GPL-2.0 */
/* What each architecture gives the ftrace back end. See &struct kp_backend. */
#ifndef KP_ARCH_HOOKS_H
#define KP_ARCH_HOOKS_H

struct ftrace_ops;
struct kp_task;

const char *kp_ftrace_unusable(void);
const char *kp_ftrace_unproven(void);

/* Sets the code that @ops runs, and tells &kp_engine where the exit stubs are. */
void kp_arch_prepare(struct ftrace_ops *ops);

/* Makes the open calls of @task return without this module. All CPUs are frozen. */
void kp_arch_restore(struct kp_task *task);

#endif
