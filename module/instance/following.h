/* SPDX-License-Identifier: GPL-2.0 */
/* The setting "follow". All of these need &kp_control.lock. */
#ifndef KP_INSTANCE_FOLLOWING_H
#define KP_INSTANCE_FOLLOWING_H

#include "instance.h"

/* This one needs &kp_instance.settings_lock too. */
int kp_instance_set_follow(struct kp_instance *instance, bool on, struct kp_error *err);

/* For a profile that is running: makes it follow or not, as the setting says. */
int kp_following_apply(struct kp_instance *instance, struct kp_error *err);

/* Makes it follow no more. Harmless if it does not. */
void kp_following_stop(struct kp_instance *instance);

#endif
