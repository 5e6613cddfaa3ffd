/* SPDX-License-Identifier: GPL-2.0 */
/* Makes an instance record what its settings say. All of these need &kp_control.lock. */
#ifndef KP_INSTANCE_APPLY_H
#define KP_INSTANCE_APPLY_H

#include "instance.h"

/* If this fails, put the old settings back and call kp_instance_revert(), which cannot. */
int kp_instance_apply(struct kp_instance *instance, struct kp_error *err);
void kp_instance_revert(struct kp_instance *instance);

/* Stops it until the next kp_instance_apply(), and keeps its figures. */
void kp_instance_stop(struct kp_instance *instance);

/* Stops and disables every instance that runs, as profiling cannot go on truthfully. */
void kp_instances_halt(const char *why);

#endif
