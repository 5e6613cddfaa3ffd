/* SPDX-License-Identifier: GPL-2.0 */
/* Applies the settings "errors", "split", "when" and "pair". All need &kp_control.lock. */
#ifndef KP_INSTANCE_VALUES_H
#define KP_INSTANCE_VALUES_H

#include "capturing.h"

int kp_instance_set_errors(struct kp_instance *instance, bool on, struct kp_error *err);
int kp_instance_set_captures(struct kp_instance *instance, enum kp_capture_kind kind,
			     struct kp_capture_list **list, struct kp_error *err);

#endif
