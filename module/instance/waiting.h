/* SPDX-License-Identifier: GPL-2.0 */
/* Has an instance fill its table of waits. Call these without &kp_control.lock. */
#ifndef KP_INSTANCE_WAITING_H
#define KP_INSTANCE_WAITING_H

#include "instance.h"

/* Turning either off cannot fail, and keeps the figures until a reset. */
int kp_instance_track_wakeups(struct kp_instance *instance, bool on, struct kp_error *err);
int kp_instance_track_locks(struct kp_instance *instance, bool on, struct kp_error *err);

#endif
