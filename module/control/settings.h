/* SPDX-License-Identifier: GPL-2.0 */
/* The settings that are one short line each, for sysfs and module parameters alike. */
#ifndef PM_CONTROL_SETTINGS_H
#define PM_CONTROL_SETTINGS_H

#include "../core/error.h"

/* In the order in which module parameters are applied. */
enum pm_setting_id {
	PM_SET_BACKEND,
	PM_SET_ENABLE,
	PM_SET_PIDS,
	PM_SET_CGROUP,
	PM_SET_SLOW_NS,
	PM_SET_TRACK,
	PM_SET_RESET,
	PM_SETTINGS
};

/**
 * struct pm_setting - One setting.
 * @name: Its name.
 * @set: Changes it, or changes nothing. @text has no space around it.
 * @show: Writes its value, with &pm_session.settings_lock held; NULL if it has none.
 * @unlocked: @set takes the locks that it needs itself.
 */
struct pm_setting {
	const char *name;
	int (*set)(char *text, struct pm_error *err);
	void (*show)(char *buf, size_t size);
	bool unlocked;
};

extern const struct pm_setting pm_settings[PM_SETTINGS];

/* Takes the session's lock, and leaves the cause of a refusal in "error". */
int pm_setting_write(enum pm_setting_id id, const char *text, size_t length);

/* Stops the collectors and the hooks, and lets go of pids and cgroup. */
void pm_settings_exit(void);

#endif
