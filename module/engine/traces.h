/* SPDX-License-Identifier: GPL-2.0 */
/* Names the callers that hooks hide from a trace in the kernel's log. */
#ifndef KP_ENGINE_TRACES_H
#define KP_ENGINE_TRACES_H

struct kp_error;

/*
 * Both sleep, and do nothing if it is done already. The caller serialises them,
 * and attaches only between kp_engine_start() and kp_engine_stop(). @stack_ip and
 * @regs_ip are the ftrace sites of show_stack() and show_regs(), which are not
 * exported, or 0 where the kernel has none.
 */
int kp_traces_attach(unsigned long stack_ip, unsigned long regs_ip, struct kp_error *err);
void kp_traces_detach(void);

#endif
