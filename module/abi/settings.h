/* SPDX-License-Identifier: GPL-2.0 */
/* The settings that are one short line each, for sysfs and module parameters alike. */
#ifndef KP_ABI_SETTINGS_H
#define KP_ABI_SETTINGS_H

#include "lib/error.h"

/* In the order in which module parameters are applied. */
enum kp_setting_id {
	KP_SET_BACKEND,
	KP_SET_ENABLE,
	KP_SET_PIDS,
	KP_SET_CGROUP,
	KP_SET_SLOW_NS,
	KP_SET_TRACK,
	KP_SET_RESET,
	KP_SETTINGS
};

/**
 * struct kp_setting - One setting.
 * @name: Its name.
 * @set: Changes it, or changes nothing. @text has no space around it.
 * @show: Writes its value, with &kp_session.settings_lock held; NULL if it has none.
 * @unlocked: @set takes the locks that it needs itself.
 */
struct kp_setting {
	const char *name;
	int (*set)(char *text, struct kp_error *err);
	void (*show)(char *buf, size_t size);
	bool unlocked;
};

extern const struct kp_setting kp_settings[KP_SETTINGS];

/* Takes the session's lock, and leaves the cause of a refusal in "error". */
int kp_setting_write(enum kp_setting_id id, const char *text, size_t length);

/* Stops the collectors and the hooks, and lets go of pids and cgroup. */
void kp_settings_exit(void);

#endif
