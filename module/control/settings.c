// SPDX-License-Identifier: GPL-2.0
#include <linux/pid.h>

#include "../collect/track.h"
#include "../core/memory.h"
#include "../hooks/gate.h"
#include "../hooks/work.h"
#include "rulefile.h"
#include "session.h"
#include "settings.h"

#define BOM		"\xef\xbb\xbf"
/* More than a day is a slip, and would overflow in ticks at some point. */
#define MAX_SLOW_NS	(86400ULL * NSEC_PER_SEC)

static int parse_switch(const char *name, const char *text, bool *on, struct pm_error *err)
{
	static const char *const words[] = { "0", "1", "n", "y", "N", "Y", "off", "on" };
	int index = match_string(words, ARRAY_SIZE(words), text);

	if (index < 0)
		return pm_fail(err, -EINVAL, "%s takes 0 or 1, not \"%.40s\"", name, text);
	*on = index % 2;
	return 0;
}

static int set_enable(char *text, struct pm_error *err)
{
	bool before = pm_session.enabled;
	int ret = parse_switch("enable", text, &pm_session.enabled, err);

	if (ret)
		return ret;
	ret = pm_session_apply(err);
	if (ret) {
		pm_session.enabled = before;
		pm_session_revert();
	}
	return ret;
}

static void show_enable(char *buf, size_t size)
{
	snprintf(buf, size, "%d", pm_session.enabled);
}

static int set_reset(char *text, struct pm_error *err)
{
	if (strcmp(text, "1"))
		return pm_fail(err, -EINVAL, "reset takes 1, not \"%.40s\"", text);
	return pm_rulefile_settle() ?: pm_session_reset();
}

static int set_backend(char *text, struct pm_error *err)
{
	const struct pm_backend *backend = pm_backend_find(text, err), *before = pm_session.backend;
	int ret;

	if (IS_ERR(backend))
		return PTR_ERR(backend);
	pm_session.backend = backend;
	ret = backend == before ? 0 : pm_session_apply(err);
	if (ret) {
		pm_session.backend = before;
		pm_session_revert();
		return ret;
	}
	pm_session.backend_choice = strcmp(text, "auto") ? backend->name : "auto";
	return 0;
}

static void show_backend(char *buf, size_t size)
{
	strscpy(buf, pm_session.backend_choice, size);
}

static void frozen_set_slow(void *unused)
{
	pm_recording_set_slow(pm_session.rec, pm_session.slow_ns);
}

static int set_slow_ns(char *text, struct pm_error *err)
{
	u64 ns = 0;

	if (*text && (kstrtou64(text, 10, &ns) || ns > MAX_SLOW_NS))
		return pm_fail(err, -EINVAL,
			       "slow_ns takes whole nanoseconds from 0 to %llu, not \"%.40s\"",
			       MAX_SLOW_NS, text);
	if (pm_recording_keep_slow_calls(pm_session.rec, ns, err))
		return -ENOMEM;
	pm_session.slow_ns = ns;
	pm_freeze(frozen_set_slow, NULL, NULL);
	return 0;
}

static void show_slow_ns(char *buf, size_t size)
{
	snprintf(buf, size, "%llu", pm_session.slow_ns);
}

static void frozen_swap_scope(void *scope)
{
	swap(pm_session.scope, *(struct pm_scope *)scope);
	pm_scope_set(&pm_session.scope);
}

static int set_pids(char *text, struct pm_error *err)
{
	struct pm_scope scope = { pm_family_create(text, err), pm_session.scope.cgroup };

	if (IS_ERR(scope.family))
		return PTR_ERR(scope.family);
	pm_freeze(frozen_swap_scope, NULL, &scope);
	pm_family_destroy(scope.family);
	return 0;
}

static void show_pids(char *buf, size_t size)
{
	const struct pm_family *family = pm_session.scope.family;
	size_t length = 0;
	u32 i;

	for (i = 0; family && i < family->nr_pids; i++)
		length += scnprintf(buf + length, size - length, "%s%d", i ? " " : "",
				    pid_vnr(family->pids[i]) ?: pid_nr(family->pids[i]));
}

static int set_cgroup(char *text, struct pm_error *err)
{
	struct pm_scope scope = { pm_session.scope.family, pm_cgroup_path_create(text, err) };
	char *path;
	int ret = 0;

	if (IS_ERR(scope.cgroup))
		return PTR_ERR(scope.cgroup);
	path = pm_strdup(text);
	if (path) {
		pm_freeze(frozen_swap_scope, NULL, &scope);
		swap(path, pm_session.cgroup_path);
	} else {
		ret = pm_fail(err, -ENOMEM, "out of memory for the cgroup");
	}
	pm_cgroup_path_destroy(scope.cgroup);
	pm_strfree(path);
	return ret;
}

static void show_cgroup(char *buf, size_t size)
{
	strscpy(buf, pm_session.cgroup_path ?: "", size);
}

static int set_track(char *text, struct pm_error *err)
{
	return pm_track_set(text, err);
}

const struct pm_setting pm_settings[PM_SETTINGS] = {
	[PM_SET_BACKEND] = { "backend", set_backend, show_backend },
	[PM_SET_ENABLE] = { "enable", set_enable, show_enable },
	[PM_SET_PIDS] = { "pids", set_pids, show_pids },
	[PM_SET_CGROUP] = { "cgroup", set_cgroup, show_cgroup },
	[PM_SET_SLOW_NS] = { "slow_ns", set_slow_ns, show_slow_ns },
	[PM_SET_TRACK] = { "track", set_track, pm_track_show, .unlocked = true },
	[PM_SET_RESET] = { "reset", set_reset, .unlocked = true },
};

static int write_setting(enum pm_setting_id id, const char *text, size_t length)
{
	const struct pm_setting *setting = &pm_settings[id];
	char *copy = pm_alloc(length + 1), *value = NULL;
	struct pm_error err;
	int ret = 0;

	if (!copy)
		ret = pm_fail(&err, -ENOMEM, "out of memory for %s", setting->name);
	else if (length >= PAGE_SIZE - 1 || memchr(text, '\0', length))
		ret = pm_fail(&err, -EINVAL, "%s takes less than %lu bytes of text, with no NUL",
			      setting->name, PAGE_SIZE - 1);
	else
		value = memcpy(copy, text, length);
	if (value)
		value = strim(value + str_has_prefix(value, BOM));
	if (value && setting->unlocked)
		ret = setting->set(value, &err);

	/* The holder may be changing every hook, which takes long. */
	if (ret == -EINTR || pm_settings_lock_killable()) {
		pm_free(copy, length + 1);
		return -EINTR;
	}
	pm_rulefile_flush();
	pm_session.error.text[0] = '\0';
	if (value && !setting->unlocked)
		ret = setting->set(value, &err);
	if (ret)
		pm_session_refuse(&err);
	pm_settings_unlock();
	pm_free(copy, length + 1);
	return ret;
}

int pm_setting_write(enum pm_setting_id id, const char *text, size_t length)
{
	int work = pm_work_begin();
	int ret = write_setting(id, text, length);

	pm_work_end(work);
	return ret;
}

void pm_settings_exit(void)
{
	struct pm_error err;

	pm_track_set("", &err);
	pm_settings_lock();
	pm_session.enabled = false;
	pm_session_stop();
	pm_family_destroy(pm_session.scope.family);
	pm_cgroup_path_destroy(pm_session.scope.cgroup);
	pm_strfree(pm_session.cgroup_path);
	pm_settings_unlock();
}
