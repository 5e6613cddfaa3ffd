/* SPDX-License-Identifier: GPL-2.0 */
/* The settings that are one short line each, for sysfs, module parameters and prof_control. */
#ifndef KP_ABI_SETTINGS_H
#define KP_ABI_SETTINGS_H

#include "instance/instance.h"

/* In the order in which module parameters are applied. */
enum kp_setting_id {
	KP_SET_BACKEND,
	KP_SET_ENABLE,
	KP_SET_PIDS,
	KP_SET_CGROUP,
	KP_SET_SLOW_NS,
	KP_SET_TIMING,
	KP_SET_TRACK,
	KP_SET_ERRORS,
	KP_SET_FOLLOW,
	KP_SET_WHEN,
	KP_SET_SPLIT,
	KP_SET_PAIR,
	KP_SET_RESET,
	KP_SETTINGS
};

/**
 * struct kp_setting - One setting.
 * @name: Its name.
 * @set: Changes it, or changes nothing. @text has no space around it.
 * @show: Writes its value, with &kp_instance.settings_lock held; NULL if it has none.
 * @unlocked: @set is called with that lock alone, and takes &kp_control.lock itself.
 */
struct kp_setting {
	const char *name;
	int (*set)(struct kp_instance *instance, char *text, struct kp_error *err);
	void (*show)(const struct kp_instance *instance, char *buf, size_t size);
	bool unlocked;
};

extern const struct kp_setting kp_settings[KP_SETTINGS];
extern const char *const kp_list_names[KP_LISTS];

/* Takes the locks, and leaves the cause of a refusal in @err and in the instance's "error". */
int kp_setting_write(struct kp_instance *instance, enum kp_setting_id id, const char *text,
		     size_t length, struct kp_error *err);

/* Stands for the file "error" in kp_setting_read(). */
#define KP_SET_ERROR KP_SETTINGS

/* Takes the locks, and fills @page as sysfs does. Returns the length, or an errno. */
ssize_t kp_setting_read(struct kp_instance *instance, enum kp_setting_id id, char *page);

#endif
