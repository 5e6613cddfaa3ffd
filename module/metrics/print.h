/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_METRICS_PRINT_H
#define PM_METRICS_PRINT_H

struct pm_metric_sink;
struct prof_group;

/* The group must stay registered meanwhile. A failure goes to the sink's buffer. */
void pm_group_print(const struct prof_group *group, struct pm_metric_sink *sink);

#endif
