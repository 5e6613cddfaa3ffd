/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The groups that are registered. All of these sleep, and none may be called
 * with the session's lock held: the registry's is taken first.
 */
#ifndef PM_METRICS_REGISTRY_H
#define PM_METRICS_REGISTRY_H

struct pm_metric_sink;

int pm_metrics_init(void);

/* Also withdraws the groups of the collectors, which must have stopped. */
void pm_metrics_exit(void);

void pm_metrics_print(struct pm_metric_sink *sink);

#endif
