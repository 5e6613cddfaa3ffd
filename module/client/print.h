/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_CLIENT_PRINT_H
#define KP_CLIENT_PRINT_H

struct kp_metric_sink;
struct prof_group;

/* The group must stay registered meanwhile. A failure goes to the sink's buffer. */
void kp_group_print(const struct prof_group *group, struct kp_metric_sink *sink);

#endif
