/* SPDX-License-Identifier: GPL-2.0 */
/* Names the callers that hooks hide from a trace in the kernel's log. */
#ifndef PM_HOOKS_TRACES_H
#define PM_HOOKS_TRACES_H

struct pm_error;

/*
 * Both sleep, and do nothing if it is done already. The caller serialises them,
 * and attaches only between pm_run_start() and pm_run_stop(). @stack_ip and
 * @regs_ip are the ftrace sites of show_stack() and show_regs(), which are not
 * exported, or 0 where the kernel has none.
 */
int pm_traces_attach(unsigned long stack_ip, unsigned long regs_ip, struct pm_error *err);
void pm_traces_detach(void);

#endif
