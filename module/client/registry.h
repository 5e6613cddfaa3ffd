/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The groups that are registered. All of these sleep, and none may be called
 * with &kp_control.lock held: the registry's is taken first.
 */
#ifndef KP_CLIENT_REGISTRY_H
#define KP_CLIENT_REGISTRY_H

struct kp_instance;
struct kp_metric_sink;

int kp_metrics_init(void);

/* Also withdraws the groups of the collectors, which must have stopped. */
void kp_metrics_exit(void);

void kp_metrics_print(struct kp_metric_sink *sink, const struct kp_instance *instance);

#endif
