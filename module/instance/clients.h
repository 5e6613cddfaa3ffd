/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives clients their places in the profiles. All of these sleep, and take &kp_control.lock.
 * What they return stays valid until the module unloads, and keeps its figures when the
 * client goes and comes back.
 */
#ifndef KP_INSTANCE_CLIENTS_H
#define KP_INSTANCE_CLIENTS_H

#include "lib/error.h"
#include "profile/counter.h"

struct kp_instance;
struct kp_region;

/*
 * These two return an ERR_PTR() and fill @err on failure. Of @wanted, only the texts,
 * @kind, @hooked_only and @everywhere count.
 */
struct kp_counter *kp_client_counter_get(const struct kp_counter *wanted, struct kp_error *err);
struct kp_region *kp_client_region_get(const char *name, const char *module, struct kp_error *err);
void kp_client_counter_put(struct kp_counter *counter);
void kp_client_region_put(struct kp_region *region);

/* For a counter that does not feed every profile. Leaving releases its live resources there. */
int kp_client_counter_join(struct kp_counter *counter, struct kp_instance *instance,
			   struct kp_error *err);
void kp_client_counter_leave(struct kp_counter *counter, struct kp_instance *instance);

/* Releases every live resource of @counter, for when releases go unseen. */
void kp_client_forget(struct kp_counter *counter);

/* Leaves @err in the sysfs file "error" and in the kernel log. */
void kp_client_refuse(const struct kp_error *err);

#endif
