/* SPDX-License-Identifier: GPL-2.0 */
/* Makes, resets and frees instances. These take the locks that they need. */
#ifndef KP_INSTANCE_LIFETIME_H
#define KP_INSTANCE_LIFETIME_H

#include "instance.h"

/* One with no settings, disabled. The first is the default one. Returns an ERR_PTR() on failure. */
struct kp_instance *kp_instance_create(struct task_struct *owner, struct kp_error *err);

/* Its collectors must have been dropped. */
void kp_instance_destroy(struct kp_instance *instance);

/* Returns -EINTR if the task is killed while it waits. */
int kp_instance_reset(struct kp_instance *instance);

#endif
