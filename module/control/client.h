/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives clients their places in the recording. All of these sleep, and take
 * the session's lock. What they return stays valid until the module unloads,
 * and keeps its figures when the client goes and comes back.
 */
#ifndef PM_CONTROL_CLIENT_H
#define PM_CONTROL_CLIENT_H

#include "../core/counter.h"
#include "../core/error.h"

struct pm_func;

/* These two return an ERR_PTR() and fill @err on failure. */
struct pm_counter *pm_client_counter_get(const struct pm_counter *wanted, unsigned int flags,
					 struct pm_error *err);
struct pm_func *pm_client_scope_get(const char *name, const char *module, struct pm_error *err);

/* @flags are the PM_CLIENT_* that the counter was got with. */
void pm_client_counter_put(unsigned int flags);
void pm_client_scope_put(struct pm_func *scope);

/* Releases every live resource of @counter, for when releases go unseen. */
void pm_client_forget(struct pm_counter *counter);

/* Leaves @err in the sysfs file "error" and in the kernel log. */
void pm_client_refuse(const struct pm_error *err);

#endif
