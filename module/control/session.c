// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/random.h>
#include <linux/suspend.h>

#include "../core/memory.h"
#include "../hooks/gate.h"
#include "../hooks/run.h"
#include "../hooks/work.h"
#include "rulefile.h"
#include "session.h"
#include "topup.h"

#define STOPPED "profiling stopped: "

/* Listing the functions and reading BTF take about this much for a moment. */
#define CATALOG_BYTES (12 * SZ_1M)

struct pm_session pm_session = {
	.snapshot_lock = __MUTEX_INITIALIZER(pm_session.snapshot_lock),
	.settings_lock = __MUTEX_INITIALIZER(pm_session.settings_lock),
	.lock = __MUTEX_INITIALIZER(pm_session.lock),
};

void pm_session_lock(void)
{
	int work = pm_work_begin();

	mutex_lock(&pm_session.lock);
	pm_session.work = work;
}

/* Also lets go of @outer, if that is given. */
static void unlock_inside(struct mutex *outer)
{
	int work = pm_session.work;

	if (!pm_run.backend && !pm_rulefile_is_open())
		pm_session_drop_catalog();
	mutex_unlock(&pm_session.lock);
	if (outer)
		mutex_unlock(outer);
	pm_work_end(work);
}

void pm_session_unlock(void)
{
	unlock_inside(NULL);
}

/* Takes @outer and then the session's lock, or neither if the task is killed meanwhile. */
static int lock_inside(struct mutex *outer)
{
	int work = pm_work_begin();

	if (!mutex_lock_killable(outer)) {
		if (!mutex_lock_killable(&pm_session.lock)) {
			pm_session.work = work;
			return 0;
		}
		mutex_unlock(outer);
	}
	pm_work_end(work);
	return -EINTR;
}

void pm_settings_lock(void)
{
	int work = pm_work_begin();

	mutex_lock(&pm_session.settings_lock);
	mutex_lock(&pm_session.lock);
	pm_session.work = work;
}

int pm_settings_lock_killable(void)
{
	return lock_inside(&pm_session.settings_lock);
}

void pm_settings_unlock(void)
{
	unlock_inside(&pm_session.settings_lock);
}

int pm_session_need_catalog(struct pm_error *err)
{
	struct pm_catalog *catalog;

	if (pm_session.catalog)
		return pm_catalog_complete(pm_session.catalog, err);
	if (pm_memory_check(CATALOG_BYTES, "the list of functions", err))
		return -ENOMEM;
	catalog = pm_catalog_create(err);
	if (!IS_ERR(catalog))
		pm_session.catalog = catalog;
	return PTR_ERR_OR_ZERO(catalog);
}

void pm_session_drop_catalog(void)
{
	pm_catalog_destroy(pm_session.catalog);
	pm_session.catalog = NULL;
}

/* That profiling has stopped matters more, and stays until a write clears it. */
void pm_session_refuse(const struct pm_error *err)
{
	if (!str_has_prefix(pm_session.error.text, STOPPED))
		pm_session.error = *err;
	pr_notice("%s\n", err->text);
}

/* Stops profiling, because it cannot go on truthfully. */
void pm_session_halt(const char *why)
{
	struct pm_error err;

	pm_session.enabled = false;
	pm_session_stop();
	pm_fail(&err, 0, STOPPED "%s", why);
	pm_session.error = err;
	pr_err("%s\n", err.text);
}

struct rehash {
	void (*move)(void *arg);
	void *arg;
};

static void frozen_rehash(void *data)
{
	const struct rehash *rehash = data;

	if (rehash->move)
		rehash->move(rehash->arg);
	pm_recording_rehash(pm_session.rec);
}

/* Makes the paths follow functions that have moved, or that @move moves while frozen. */
void pm_session_rehash(void (*move)(void *arg), void *arg)
{
	struct pm_recording *rec = pm_session.rec;

	mutex_lock(&rec->grow_lock);
	pm_freeze(frozen_rehash, NULL, &(struct rehash){ move, arg });
	mutex_unlock(&rec->grow_lock);
	pm_recording_top_up(rec);
	pm_session_tidy_soon();
}

static void tidy(struct work_struct *work)
{
	int token = pm_work_begin();

	mutex_lock(&pm_session.snapshot_lock);
	pm_recording_tidy(pm_session.rec);
	mutex_unlock(&pm_session.snapshot_lock);
	pm_work_end(token);
}

static void frozen_clear_part(void *rec, u32 id)
{
	/* First, or a call that is open could outlast the recording. */
	if (!id)
		pm_session.start_ns = ktime_get_mono_fast_ns();
	pm_recording_clear_part(rec, id, pm_clock_now());
}

static void frozen_clear(void *rec)
{
	pm_recording_clear(rec);
}

int pm_session_reset(void)
{
	struct pm_recording *rec = pm_session.rec;

	if (lock_inside(&pm_session.snapshot_lock))
		return -EINTR;
	mutex_lock(&rec->grow_lock);
	pm_freeze(frozen_clear, frozen_clear_part, rec);
	mutex_unlock(&rec->grow_lock);
	pm_session.missed_before = pm_run_missed();
	pm_session.missed = pm_session.missed_before;
	pm_recording_finish_clear(rec);
	if (!pm_run.backend) {
		/* Its entries point into the function table. */
		pm_session_drop_catalog();
		pm_recording_shrink(rec);
		pm_recording_tidy(rec);
	}
	unlock_inside(&pm_session.snapshot_lock);
	return 0;
}

void pm_session_status(struct pm_status *status)
{
	/* A back end that is changing cannot be asked. The next snapshot catches up. */
	if (mutex_trylock(&pm_session.lock)) {
		pm_session.missed = pm_run_missed();
		mutex_unlock(&pm_session.lock);
	}
	*status = (struct pm_status){
		.time_ns = ktime_get_ns(),
		.start_ns = pm_session.start_ns,
		.memory_bytes = pm_memory_bytes(),
		.missed = pm_session.missed - pm_session.missed_before,
		.load = pm_session.load,
		.backend = pm_session.backend->name,
		.clock = pm_clock.tsc ? "tsc" : "monotonic",
	};
}

static void watch(struct work_struct *work)
{
	struct pm_error err;
	const char *fault;

	pm_session_lock();
	fault = READ_ONCE(pm_session.rec->fault);
	if (fault) {
		pm_session_halt(fault);
		WRITE_ONCE(pm_session.rec->fault, NULL);
	}
	pm_run_choose_clock(!pm_session.suspending);
	if (pm_clock_check_speed(pm_session.rec->demand.functions, &err))
		pm_session_halt(err.text);
	pm_session_unlock();
}

/* The TSC may stop or start again from 0 while the machine sleeps. */
static int on_power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	pm_session_lock();
	pm_session.suspending = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
				event == PM_RESTORE_PREPARE;
	pm_run_choose_clock(!pm_session.suspending);
	pm_session_unlock();
	return NOTIFY_DONE;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_event };

int pm_session_init(const struct pm_limits *limits, struct pm_error *err)
{
	struct pm_session *session = &pm_session;
	int ret;

	session->backend_choice = "auto";
	session->backend = pm_backend_find(session->backend_choice, err);
	if (IS_ERR(session->backend))
		return PTR_ERR(session->backend);
	pm_clock_init();
	session->enabled = true;
	session->start_ns = ktime_get_ns();
	/* Tools read numbers as signed, or as doubles. */
	session->load = (get_random_u64() >> 12) + 1;
	INIT_WORK(&session->watch, watch);
	INIT_WORK(&session->tidy, tidy);

	session->rec = pm_recording_create(limits, nr_cpu_ids, cpumask_bits(cpu_online_mask),
					   pm_clock.khz);
	ret = session->rec ? pm_run_init(session->rec) : -ENOMEM;
	if (ret)
		goto free;
	ret = pm_topup_start(session->rec, &session->watch);
	if (ret)
		goto exit_run;
	register_pm_notifier(&power_notifier);
	return 0;

exit_run:
	pm_run_exit();
free:
	pm_recording_destroy(session->rec);
	return pm_fail(err, ret, "cannot set up a recording (error %d)", ret);
}

/* Nothing is hooked any more, and the scope is empty. */
void pm_session_exit(void)
{
	int list;

	unregister_pm_notifier(&power_notifier);
	pm_topup_stop();
	cancel_work_sync(&pm_session.watch);
	cancel_work_sync(&pm_session.tidy);
	pm_run_exit();
	pm_session_drop_catalog();
	for (list = 0; list < PM_LISTS; list++)
		pm_rules_free(&pm_session.rules[list]);
	pm_recording_destroy(pm_session.rec);
}
