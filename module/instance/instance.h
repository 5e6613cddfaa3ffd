/* SPDX-License-Identifier: GPL-2.0 */
/* The one recording that sysfs controls, with its settings. */
#ifndef KP_INSTANCE_INSTANCE_H
#define KP_INSTANCE_INSTANCE_H

#include <linux/workqueue.h>

#include "abi/render.h"
#include "engine/backend.h"
#include "engine/task_filter.h"
#include "profile/profile.h"
#include "symbols/select.h"

/**
 * struct kp_session - The session. All of it is under @lock, unless said otherwise.
 * @snapshot_lock: Held to take and render a snapshot, and to free what one points to.
 * @settings_lock: Held around @lock to change the settings and rules, so that a
 *	snapshot can read those while a notifier has @lock.
 * @lock: Serialises changes of the hooks. Hooks never take it.
 * @work: The token from kp_work_begin() of the task that holds @lock.
 * @profile: The recording.
 * @rules: By &enum kp_list.
 * @catalog: The functions that rules can select, or NULL until it is needed.
 * @enabled: The setting "enable".
 * @suspending: The TSC may jump, and must not be used.
 * @backend: The chosen back end.
 * @backend_choice: The setting "backend".
 * @scope: The settings "pids" and "cgroup".
 * @cgroup_path: The latter as it was written, or NULL.
 * @slow_ns: The setting "slow_ns".
 * @error: Why the last write was refused, what it skipped, or why profiling stopped.
 * @start_ns: When the last reset was. Under @snapshot_lock, as are the next two.
 * @missed_before: kp_engine_missed() at that time.
 * @missed: kp_engine_missed() when a snapshot could last ask.
 * @load: Tells this load of the module from others.
 * @watch: Attends to a fault, or to a clock that has gone bad.
 * @tidy: Runs kp_profile_tidy(), which a notifier must not wait for.
 */
struct kp_session {
	struct mutex snapshot_lock;
	struct mutex settings_lock;
	struct mutex lock;
	int work;
	struct kp_profile *profile;
	struct kp_rules rules[KP_LISTS];
	struct kp_catalog *catalog;
	bool enabled;
	bool suspending;
	const struct kp_backend *backend;
	const char *backend_choice;
	struct kp_task_filter scope;
	char *cgroup_path;
	u64 slow_ns;
	struct kp_error error;
	u64 start_ns;
	u64 missed_before;
	u64 missed;
	u64 load;
	struct work_struct watch;
	struct work_struct tidy;
};

extern struct kp_session kp_session;

int kp_session_init(const struct kp_limits *limits, struct kp_error *err);
void kp_session_exit(void);

/* These take &kp_session.lock. */
void kp_session_lock(void);
void kp_session_unlock(void);

/* These take &kp_session.settings_lock, and then &kp_session.lock. */
void kp_settings_lock(void);
int kp_settings_lock_killable(void);
void kp_settings_unlock(void);

/* With no lock held. Returns -EINTR if the task is killed while it waits. */
int kp_session_reset(void);

/* With &kp_session.snapshot_lock and &kp_session.settings_lock held. */
void kp_session_status(struct kp_status *status);

/* Has the memory given back that a stop, or a client's leaving, made spare. */
static inline void kp_session_tidy_soon(void)
{
	queue_work(system_long_wq, &kp_session.tidy);
}

/* With the lock held. */
int kp_session_need_catalog(struct kp_error *err);
void kp_session_drop_catalog(void);
void kp_session_refuse(const struct kp_error *err);
void kp_session_halt(const char *why);
void kp_session_rehash(void (*move)(void *arg), void *arg);

/*
 * In apply.c. Makes the hooks match the settings. If that fails, put the old
 * settings back and call kp_session_revert(), which cannot.
 */
int kp_session_apply(struct kp_error *err);
void kp_session_revert(void);
void kp_session_stop(void);

#endif
