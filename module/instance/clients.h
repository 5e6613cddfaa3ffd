/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives clients their places in the recording. All of these sleep, and take
 * the session's lock. What they return stays valid until the module unloads,
 * and keeps its figures when the client goes and comes back.
 */
#ifndef KP_INSTANCE_CLIENTS_H
#define KP_INSTANCE_CLIENTS_H

#include "lib/error.h"
#include "profile/counter.h"

struct kp_func;

/* These two return an ERR_PTR() and fill @err on failure. */
struct kp_counter *kp_client_counter_get(const struct kp_counter *wanted, unsigned int flags,
					 struct kp_error *err);
struct kp_func *kp_client_region_get(const char *name, const char *module, struct kp_error *err);

/* @flags are the KP_CLIENT_* that the counter was got with. */
void kp_client_counter_put(unsigned int flags);
void kp_client_region_put(struct kp_func *scope);

/* Releases every live resource of @counter, for when releases go unseen. */
void kp_client_forget(struct kp_counter *counter);

/* Leaves @err in the sysfs file "error" and in the kernel log. */
void kp_client_refuse(const struct kp_error *err);

#endif
