// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/random.h>
#include <linux/suspend.h>

#include "abi/rulefile.h"
#include "engine/engine.h"
#include "engine/gate.h"
#include "engine/work.h"
#include "lib/memory.h"
#include "instance.h"
#include "refiller.h"

#define STOPPED "profiling stopped: "

/* Listing the functions and reading BTF take about this much for a moment. */
#define CATALOG_BYTES (12 * SZ_1M)

struct kp_session kp_session = {
	.snapshot_lock = __MUTEX_INITIALIZER(kp_session.snapshot_lock),
	.settings_lock = __MUTEX_INITIALIZER(kp_session.settings_lock),
	.lock = __MUTEX_INITIALIZER(kp_session.lock),
};

void kp_session_lock(void)
{
	int work = kp_work_begin();

	mutex_lock(&kp_session.lock);
	kp_session.work = work;
}

/* Also lets go of @outer, if that is given. */
static void unlock_inside(struct mutex *outer)
{
	int work = kp_session.work;

	if (!kp_engine.backend && !kp_rulefile_is_open())
		kp_session_drop_catalog();
	mutex_unlock(&kp_session.lock);
	if (outer)
		mutex_unlock(outer);
	kp_work_end(work);
}

void kp_session_unlock(void)
{
	unlock_inside(NULL);
}

/* Takes @outer and then the session's lock, or neither if the task is killed meanwhile. */
static int lock_inside(struct mutex *outer)
{
	int work = kp_work_begin();

	if (!mutex_lock_killable(outer)) {
		if (!mutex_lock_killable(&kp_session.lock)) {
			kp_session.work = work;
			return 0;
		}
		mutex_unlock(outer);
	}
	kp_work_end(work);
	return -EINTR;
}

void kp_settings_lock(void)
{
	int work = kp_work_begin();

	mutex_lock(&kp_session.settings_lock);
	mutex_lock(&kp_session.lock);
	kp_session.work = work;
}

int kp_settings_lock_killable(void)
{
	return lock_inside(&kp_session.settings_lock);
}

void kp_settings_unlock(void)
{
	unlock_inside(&kp_session.settings_lock);
}

int kp_session_need_catalog(struct kp_error *err)
{
	struct kp_catalog *catalog;

	if (kp_session.catalog)
		return kp_catalog_complete(kp_session.catalog, err);
	if (kp_memory_check(CATALOG_BYTES, "the list of functions", err))
		return -ENOMEM;
	catalog = kp_catalog_create(err);
	if (!IS_ERR(catalog))
		kp_session.catalog = catalog;
	return PTR_ERR_OR_ZERO(catalog);
}

void kp_session_drop_catalog(void)
{
	kp_catalog_destroy(kp_session.catalog);
	kp_session.catalog = NULL;
}

/* That profiling has stopped matters more, and stays until a write clears it. */
void kp_session_refuse(const struct kp_error *err)
{
	if (!str_has_prefix(kp_session.error.text, STOPPED))
		kp_session.error = *err;
	pr_notice("%s\n", err->text);
}

/* Stops profiling, because it cannot go on truthfully. */
void kp_session_halt(const char *why)
{
	struct kp_error err;

	kp_session.enabled = false;
	kp_session_stop();
	kp_fail(&err, 0, STOPPED "%s", why);
	kp_session.error = err;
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
	kp_profile_rehash(kp_session.profile);
}

/* Makes the paths follow functions that have moved, or that @move moves while frozen. */
void kp_session_rehash(void (*move)(void *arg), void *arg)
{
	struct kp_profile *profile = kp_session.profile;

	mutex_lock(&profile->grow_lock);
	kp_freeze(frozen_rehash, NULL, &(struct rehash){ move, arg });
	mutex_unlock(&profile->grow_lock);
	kp_profile_refill(profile);
	kp_session_tidy_soon();
}

static void tidy(struct work_struct *work)
{
	int token = kp_work_begin();

	mutex_lock(&kp_session.snapshot_lock);
	kp_profile_tidy(kp_session.profile);
	mutex_unlock(&kp_session.snapshot_lock);
	kp_work_end(token);
}

static void frozen_clear_part(void *profile, u32 id)
{
	/* First, or a call that is open could outlast the recording. */
	if (!id)
		kp_session.start_ns = ktime_get_mono_fast_ns();
	kp_profile_clear_part(profile, id, kp_clock_now());
}

static void frozen_clear(void *profile)
{
	kp_profile_clear(profile);
}

int kp_session_reset(void)
{
	struct kp_profile *profile = kp_session.profile;

	if (lock_inside(&kp_session.snapshot_lock))
		return -EINTR;
	mutex_lock(&profile->grow_lock);
	kp_freeze(frozen_clear, frozen_clear_part, profile);
	mutex_unlock(&profile->grow_lock);
	kp_session.missed_before = kp_engine_missed();
	kp_session.missed = kp_session.missed_before;
	kp_profile_finish_clear(profile);
	if (!kp_engine.backend) {
		/* Its entries point into the function table. */
		kp_session_drop_catalog();
		kp_profile_shrink(profile);
		kp_profile_tidy(profile);
	}
	unlock_inside(&kp_session.snapshot_lock);
	return 0;
}

void kp_session_status(struct kp_status *status)
{
	/* A back end that is changing cannot be asked. The next snapshot catches up. */
	if (mutex_trylock(&kp_session.lock)) {
		kp_session.missed = kp_engine_missed();
		mutex_unlock(&kp_session.lock);
	}
	*status = (struct kp_status){
		.time_ns = ktime_get_ns(),
		.start_ns = kp_session.start_ns,
		.memory_bytes = kp_memory_bytes(),
		.missed = kp_session.missed - kp_session.missed_before,
		.load = kp_session.load,
		.backend = kp_session.backend->name,
		.clock = kp_clock.tsc ? "tsc" : "monotonic",
	};
}

static void watch(struct work_struct *work)
{
	struct kp_error err;
	const char *fault;

	kp_session_lock();
	fault = READ_ONCE(kp_session.profile->fault);
	if (fault) {
		kp_session_halt(fault);
		WRITE_ONCE(kp_session.profile->fault, NULL);
	}
	kp_engine_choose_clock(!kp_session.suspending);
	if (kp_clock_check_speed(kp_session.profile->demand.functions, &err))
		kp_session_halt(err.text);
	kp_session_unlock();
}

/* The TSC may stop or start again from 0 while the machine sleeps. */
static int on_power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	kp_session_lock();
	kp_session.suspending = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
				event == PM_RESTORE_PREPARE;
	kp_engine_choose_clock(!kp_session.suspending);
	kp_session_unlock();
	return NOTIFY_DONE;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_event };

int kp_session_init(const struct kp_limits *limits, struct kp_error *err)
{
	struct kp_session *session = &kp_session;
	int ret;

	session->backend_choice = "auto";
	session->backend = kp_backend_find(session->backend_choice, err);
	if (IS_ERR(session->backend))
		return PTR_ERR(session->backend);
	kp_clock_init();
	session->enabled = true;
	session->start_ns = ktime_get_ns();
	/* Tools read numbers as signed, or as doubles. */
	session->load = (get_random_u64() >> 12) + 1;
	INIT_WORK(&session->watch, watch);
	INIT_WORK(&session->tidy, tidy);

	session->profile = kp_profile_create(limits, nr_cpu_ids, cpumask_bits(cpu_online_mask),
					   kp_clock.khz);
	ret = session->profile ? kp_engine_init(session->profile) : -ENOMEM;
	if (ret)
		goto free;
	ret = kp_refiller_start(session->profile, &session->watch);
	if (ret)
		goto exit_run;
	register_pm_notifier(&power_notifier);
	return 0;

exit_run:
	kp_engine_exit();
free:
	kp_profile_destroy(session->profile);
	return kp_fail(err, ret, "cannot set up a recording (error %d)", ret);
}

/* Nothing is hooked any more, and the scope is empty. */
void kp_session_exit(void)
{
	int list;

	unregister_pm_notifier(&power_notifier);
	kp_refiller_stop();
	cancel_work_sync(&kp_session.watch);
	cancel_work_sync(&kp_session.tidy);
	kp_engine_exit();
	kp_session_drop_catalog();
	for (list = 0; list < KP_LISTS; list++)
		kp_rules_free(&kp_session.rules[list]);
	kp_profile_destroy(kp_session.profile);
}
