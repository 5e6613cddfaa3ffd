/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What client/collect/track.c needs to stand in for a client's module: refusals with
 * a cause, and memory that counts as the profiler's own. The collectors
 * themselves declare their metrics through prof_metrics.h, as any client does.
 */
#ifndef KP_CLIENT_HOST_H
#define KP_CLIENT_HOST_H

#include "lib/error.h"
#include "lib/memory.h"

struct kp_instance;
struct prof_group;

/* Like prof_register(), but leaves the cause to the caller. No instance shows it yet. */
int kp_metrics_register(struct prof_group *group, struct kp_error *err);

/*
 * For such a group: has its counters on the tree feed @instance, or no longer. Leaving
 * releases the live resources, whose frees would go unseen. The other figures stay.
 */
int kp_metrics_join(struct prof_group *group, struct kp_instance *instance, struct kp_error *err);
void kp_metrics_leave(struct prof_group *group, struct kp_instance *instance);

/* Has @instance's snapshots show the group, or no longer. Harmless if it is not registered. */
void kp_metrics_show(struct prof_group *group, const struct kp_instance *instance, bool show);

#endif
