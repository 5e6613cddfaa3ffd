/* SPDX-License-Identifier: GPL-2.0 */
/* The setting "pair", and the counters that it feeds. */
#ifndef KP_INSTANCE_PAIRS_H
#define KP_INSTANCE_PAIRS_H

#include "capturing.h"

/* As kp_instance_set_captures(), and with the same lock. */
int kp_instance_set_pairs(struct kp_instance *instance, struct kp_capture_list **list,
			  struct kp_error *err);

#endif
