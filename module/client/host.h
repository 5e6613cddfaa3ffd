/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What client/collect/track.c needs to stand in for a client's module: refusals with
 * a cause, and memory that counts as the profiler's own. The collectors
 * themselves use prof_metrics.h alone.
 */
#ifndef KP_CLIENT_HOST_H
#define KP_CLIENT_HOST_H

#include "lib/error.h"
#include "lib/memory.h"

struct prof_group;

/* Like prof_register(), but leaves the cause to the caller. */
int kp_metrics_register(struct prof_group *group, struct kp_error *err);

/*
 * For a registered group that is not being updated: lets the recording give back
 * the pools behind its counters on the tree, and takes them again. The figures stay.
 */
void kp_metrics_pause(struct prof_group *group);
int kp_metrics_resume(struct prof_group *group, struct kp_error *err);

#endif
