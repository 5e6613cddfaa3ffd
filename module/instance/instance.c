// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/pid.h>
#include <linux/sched/signal.h>

#include "backend/choice.h"
#include "engine/work.h"
#include "instance.h"

#define STOPPED "profiling stopped: "

void kp_instance_lock(struct kp_instance *instance)
{
	int work = kp_work_begin();

	mutex_lock(&instance->settings_lock);
	mutex_lock(&kp_control.lock);
	kp_control.work = work;
}

/* Takes neither lock, and returns -EINTR, if the task is killed meanwhile. */
int kp_instance_lock_killable(struct kp_instance *instance)
{
	int work = kp_work_begin();

	if (!mutex_lock_killable(&instance->settings_lock)) {
		if (!mutex_lock_killable(&kp_control.lock)) {
			kp_control.work = work;
			return 0;
		}
		mutex_unlock(&instance->settings_lock);
	}
	kp_work_end(work);
	return -EINTR;
}

void kp_instance_unlock(struct kp_instance *instance)
{
	mutex_unlock(&instance->settings_lock);
	kp_control_unlock();
}

void kp_instance_set_owner(struct kp_instance *instance, struct task_struct *task)
{
	put_pid(instance->owner.pid);
	instance->owner = (struct kp_owner){};
	if (!task)
		return;
	instance->owner.pid = get_pid(task_tgid(task));
	get_task_comm(instance->owner.name, task);
}

/*
 * Leaves @err in the file "error". That profiling has stopped matters more, and stays
 * there until a write clears it. A shell that writes to sysfs shows only an errno, so
 * the default instance's refusals go to the kernel log too.
 */
void kp_instance_refuse(struct kp_instance *instance, const struct kp_error *err)
{
	if (!str_has_prefix(instance->error.text, STOPPED))
		instance->error = *err;
	if (instance == kp_default_instance())
		pr_notice("%s\n", err->text);
}

void kp_instance_note_halt(struct kp_instance *instance, const char *why)
{
	struct kp_error err;

	kp_fail(&err, 0, STOPPED "%s", why);
	instance->error = err;
	pr_err("%s\n", err.text);
}

/* A back end does not say whose calls it dropped, so each instance that ran counts them all. */
void kp_instance_count_missed(struct kp_instance *instance, bool was_running)
{
	u64 missed = kp_backends_missed();

	if (was_running)
		WRITE_ONCE(instance->missed, instance->missed + missed - instance->missed_seen);
	instance->missed_seen = missed;
}
