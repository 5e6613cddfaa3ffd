/* SPDX-License-Identifier: GPL-2.0 */
/* The one recording that sysfs controls, with its settings. */
#ifndef PM_CONTROL_SESSION_H
#define PM_CONTROL_SESSION_H

#include <linux/workqueue.h>

#include "../core/recording.h"
#include "../export/render.h"
#include "../hooks/backend.h"
#include "../hooks/scope.h"
#include "select.h"

/**
 * struct pm_session - The session. All of it is under @lock, unless said otherwise.
 * @snapshot_lock: Held to take and render a snapshot, and to free what one points to.
 * @settings_lock: Held around @lock to change the settings and rules, so that a
 *	snapshot can read those while a notifier has @lock.
 * @lock: Serialises changes of the hooks. Hooks never take it.
 * @work: The token from pm_work_begin() of the task that holds @lock.
 * @rec: The recording.
 * @rules: By &enum pm_list.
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
 * @missed_before: pm_run_missed() at that time.
 * @missed: pm_run_missed() when a snapshot could last ask.
 * @load: Tells this load of the module from others.
 * @watch: Attends to a fault, or to a clock that has gone bad.
 * @tidy: Runs pm_recording_tidy(), which a notifier must not wait for.
 */
struct pm_session {
	struct mutex snapshot_lock;
	struct mutex settings_lock;
	struct mutex lock;
	int work;
	struct pm_recording *rec;
	struct pm_rules rules[PM_LISTS];
	struct pm_catalog *catalog;
	bool enabled;
	bool suspending;
	const struct pm_backend *backend;
	const char *backend_choice;
	struct pm_scope scope;
	char *cgroup_path;
	u64 slow_ns;
	struct pm_error error;
	u64 start_ns;
	u64 missed_before;
	u64 missed;
	u64 load;
	struct work_struct watch;
	struct work_struct tidy;
};

extern struct pm_session pm_session;

int pm_session_init(const struct pm_limits *limits, struct pm_error *err);
void pm_session_exit(void);

/* These take &pm_session.lock. */
void pm_session_lock(void);
void pm_session_unlock(void);

/* These take &pm_session.settings_lock, and then &pm_session.lock. */
void pm_settings_lock(void);
int pm_settings_lock_killable(void);
void pm_settings_unlock(void);

/* With no lock held. Returns -EINTR if the task is killed while it waits. */
int pm_session_reset(void);

/* With &pm_session.snapshot_lock and &pm_session.settings_lock held. */
void pm_session_status(struct pm_status *status);

/* Has the memory given back that a stop, or a client's leaving, made spare. */
static inline void pm_session_tidy_soon(void)
{
	queue_work(system_long_wq, &pm_session.tidy);
}

/* With the lock held. */
int pm_session_need_catalog(struct pm_error *err);
void pm_session_drop_catalog(void);
void pm_session_refuse(const struct pm_error *err);
void pm_session_halt(const char *why);
void pm_session_rehash(void (*move)(void *arg), void *arg);

/*
 * In apply.c. Makes the hooks match the settings. If that fails, put the old
 * settings back and call pm_session_revert(), which cannot.
 */
int pm_session_apply(struct pm_error *err);
void pm_session_revert(void);
void pm_session_stop(void);

#endif
