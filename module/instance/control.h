/* SPDX-License-Identifier: GPL-2.0 */
/* What all instances share, and the locks that order changes to it. */
#ifndef KP_INSTANCE_CONTROL_H
#define KP_INSTANCE_CONTROL_H

#include <linux/workqueue.h>

#include "engine/backend.h"
#include "profile/profile.h"
#include "symbols/catalog.h"

struct kp_instance;

/**
 * struct kp_control - The control plane. Documentation/locking.rst has the order of its locks.
 * @roster_lock: Keeps instances from being made or freed.
 * @snapshot_lock: Held to take and render a snapshot, and to free what one points to.
 * @lock: Serialises changes of the hooks, and guards the rest. Hooks never take it.
 * @work: The token from kp_work_begin() of the task that holds @lock.
 * @core: The profiles' common part. Constant.
 * @instances: By the index of their profiles, or NULL. Changes with @roster_lock held too.
 * @regions: Each &struct kp_region that a client has ever registered.
 * @catalog: The functions that rules can select, or NULL until it is needed.
 * @catalog_holds: Writers that are about to need @catalog again.
 * @backend: The chosen back end.
 * @backend_choice: The setting "backend".
 * @tidy: Runs kp_core_tidy(), which a module notifier must not wait for.
 */
struct kp_control {
	struct mutex roster_lock;
	struct mutex snapshot_lock;
	struct mutex lock;
	int work;
	struct kp_core *core;
	struct kp_instance *instances[KP_PROFILES];
	struct list_head regions;
	struct kp_catalog *catalog;
	unsigned int catalog_holds;
	const struct kp_backend *backend;
	const char *backend_choice;
	struct work_struct tidy;
};

/**
 * struct kp_region - A client's named stretch of code, which profiles show like a function.
 * It lasts until the module unloads, because its address stands for it in the profiles.
 * @list: In &kp_control.regions.
 * @users: Registered groups that have it.
 * @module: The name of the client's module.
 * @name: Its own name.
 */
struct kp_region {
	struct list_head list;
	unsigned int users;
	char module[MODULE_NAME_LEN];
	char name[];
};

extern struct kp_control kp_control;

#define kp_for_each_instance(instance)							\
	for (unsigned int index__ = 0; index__ < KP_PROFILES; index__++)		\
		for ((instance) = kp_control.instances[index__]; (instance); (instance) = NULL)

int kp_control_init(const struct kp_limits *limits, struct kp_error *err);
void kp_control_exit(void);

/* These take &kp_control.lock; the killable one returns -EINTR instead if the task is killed. */
void kp_control_lock(void);
int kp_control_lock_killable(void);
void kp_control_unlock(void);

/* With that lock held. */
int kp_control_need_catalog(struct kp_error *err);
void kp_control_rearrange(void (*change)(void *arg), void *arg);

/* Has the memory given back that a stop, or a client's leaving, made spare. */
static inline void kp_control_tidy_soon(void)
{
	queue_work(system_long_wq, &kp_control.tidy);
}

#endif
