// SPDX-License-Identifier: GPL-2.0
#include <linux/suspend.h>

#include "engine/clock.h"
#include "engine/engine.h"
#include "apply.h"
#include "hooks.h"
#include "refiller.h"
#include "watch.h"

/* The TSC may jump, and must not be used. Under kp_control.lock. */
static bool suspending;

static void watch(struct work_struct *work)
{
	struct kp_error err;
	const char *fault;

	kp_control_lock();
	fault = READ_ONCE(kp_control.core->fault);
	if (fault) {
		kp_instances_halt(fault);
		WRITE_ONCE(kp_control.core->fault, NULL);
	}
	kp_engine_choose_clock(!suspending);
	if (kp_clock_check_speed(kp_hooks_count(), &err))
		kp_instances_halt(err.text);
	kp_control_unlock();
}

static DECLARE_WORK(watch_work, watch);

/* The TSC may stop or start again from 0 while the machine sleeps. */
static int on_power_event(struct notifier_block *block, unsigned long event, void *unused)
{
	kp_control_lock();
	suspending = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
		     event == PM_RESTORE_PREPARE;
	kp_engine_choose_clock(!suspending);
	kp_control_unlock();
	return NOTIFY_DONE;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_event };

int kp_watch_start(void)
{
	int ret = kp_refiller_start(kp_control.core, &watch_work);

	if (!ret)
		register_pm_notifier(&power_notifier);
	return ret;
}

void kp_watch_stop(void)
{
	unregister_pm_notifier(&power_notifier);
	kp_refiller_stop();
	cancel_work_sync(&watch_work);
}
