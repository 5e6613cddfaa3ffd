// SPDX-License-Identifier: GPL-2.0
#include <linux/pid.h>

#include "client/collect/track.h"
#include "engine/gate.h"
#include "engine/work.h"
#include "instance/instance.h"
#include "lib/memory.h"
#include "rulefile.h"
#include "settings.h"

#define BOM		"\xef\xbb\xbf"
/* More than a day is a slip, and would overflow in ticks at some point. */
#define MAX_SLOW_NS	(86400ULL * NSEC_PER_SEC)

static int parse_switch(const char *name, const char *text, bool *on, struct kp_error *err)
{
	static const char *const words[] = { "0", "1", "n", "y", "N", "Y", "off", "on" };
	int index = match_string(words, ARRAY_SIZE(words), text);

	if (index < 0)
		return kp_fail(err, -EINVAL, "%s takes 0 or 1, not \"%.40s\"", name, text);
	*on = index % 2;
	return 0;
}

static int set_enable(char *text, struct kp_error *err)
{
	bool before = kp_session.enabled;
	int ret = parse_switch("enable", text, &kp_session.enabled, err);

	if (ret)
		return ret;
	ret = kp_session_apply(err);
	if (ret) {
		kp_session.enabled = before;
		kp_session_revert();
	}
	return ret;
}

static void show_enable(char *buf, size_t size)
{
	snprintf(buf, size, "%d", kp_session.enabled);
}

static int set_reset(char *text, struct kp_error *err)
{
	if (strcmp(text, "1"))
		return kp_fail(err, -EINVAL, "reset takes 1, not \"%.40s\"", text);
	return kp_rulefile_settle() ?: kp_session_reset();
}

static int set_backend(char *text, struct kp_error *err)
{
	const struct kp_backend *backend = kp_backend_find(text, err), *before = kp_session.backend;
	int ret;

	if (IS_ERR(backend))
		return PTR_ERR(backend);
	kp_session.backend = backend;
	ret = backend == before ? 0 : kp_session_apply(err);
	if (ret) {
		kp_session.backend = before;
		kp_session_revert();
		return ret;
	}
	kp_session.backend_choice = strcmp(text, "auto") ? backend->name : "auto";
	return 0;
}

static void show_backend(char *buf, size_t size)
{
	strscpy(buf, kp_session.backend_choice, size);
}

static void frozen_set_slow(void *unused)
{
	kp_profile_set_slow(kp_session.profile, kp_session.slow_ns);
}

static int set_slow_ns(char *text, struct kp_error *err)
{
	u64 ns = 0;

	if (*text && (kstrtou64(text, 10, &ns) || ns > MAX_SLOW_NS))
		return kp_fail(err, -EINVAL,
			       "slow_ns takes whole nanoseconds from 0 to %llu, not \"%.40s\"",
			       MAX_SLOW_NS, text);
	if (kp_profile_keep_slow_calls(kp_session.profile, ns, err))
		return -ENOMEM;
	kp_session.slow_ns = ns;
	kp_freeze(frozen_set_slow, NULL, NULL);
	return 0;
}

static void show_slow_ns(char *buf, size_t size)
{
	snprintf(buf, size, "%llu", kp_session.slow_ns);
}

static void frozen_swap_scope(void *scope)
{
	swap(kp_session.scope, *(struct kp_task_filter *)scope);
	kp_task_filter_set(&kp_session.scope);
}

static int set_pids(char *text, struct kp_error *err)
{
	struct kp_task_filter scope = { kp_family_create(text, err), kp_session.scope.cgroup };

	if (IS_ERR(scope.family))
		return PTR_ERR(scope.family);
	kp_freeze(frozen_swap_scope, NULL, &scope);
	kp_family_destroy(scope.family);
	return 0;
}

static void show_pids(char *buf, size_t size)
{
	const struct kp_family *family = kp_session.scope.family;
	size_t length = 0;
	u32 i;

	for (i = 0; family && i < family->nr_pids; i++)
		length += scnprintf(buf + length, size - length, "%s%d", i ? " " : "",
				    pid_vnr(family->pids[i]) ?: pid_nr(family->pids[i]));
}

static int set_cgroup(char *text, struct kp_error *err)
{
	struct kp_task_filter scope = { kp_session.scope.family, kp_cgroup_path_create(text, err) };
	char *path;
	int ret = 0;

	if (IS_ERR(scope.cgroup))
		return PTR_ERR(scope.cgroup);
	path = kp_strdup(text);
	if (path) {
		kp_freeze(frozen_swap_scope, NULL, &scope);
		swap(path, kp_session.cgroup_path);
	} else {
		ret = kp_fail(err, -ENOMEM, "out of memory for the cgroup");
	}
	kp_cgroup_path_destroy(scope.cgroup);
	kp_strfree(path);
	return ret;
}

static void show_cgroup(char *buf, size_t size)
{
	strscpy(buf, kp_session.cgroup_path ?: "", size);
}

static int set_track(char *text, struct kp_error *err)
{
	return kp_track_set(text, err);
}

const struct kp_setting kp_settings[KP_SETTINGS] = {
	[KP_SET_BACKEND] = { "backend", set_backend, show_backend },
	[KP_SET_ENABLE] = { "enable", set_enable, show_enable },
	[KP_SET_PIDS] = { "pids", set_pids, show_pids },
	[KP_SET_CGROUP] = { "cgroup", set_cgroup, show_cgroup },
	[KP_SET_SLOW_NS] = { "slow_ns", set_slow_ns, show_slow_ns },
	[KP_SET_TRACK] = { "track", set_track, kp_track_show, .unlocked = true },
	[KP_SET_RESET] = { "reset", set_reset, .unlocked = true },
};

static int write_setting(enum kp_setting_id id, const char *text, size_t length)
{
	const struct kp_setting *setting = &kp_settings[id];
	char *copy = kp_alloc(length + 1), *value = NULL;
	struct kp_error err;
	int ret = 0;

	if (!copy)
		ret = kp_fail(&err, -ENOMEM, "out of memory for %s", setting->name);
	else if (length >= PAGE_SIZE - 1 || memchr(text, '\0', length))
		ret = kp_fail(&err, -EINVAL, "%s takes less than %lu bytes of text, with no NUL",
			      setting->name, PAGE_SIZE - 1);
	else
		value = memcpy(copy, text, length);
	if (value)
		value = strim(value + str_has_prefix(value, BOM));
	if (value && setting->unlocked)
		ret = setting->set(value, &err);

	/* The holder may be changing every hook, which takes long. */
	if (ret == -EINTR || kp_settings_lock_killable()) {
		kp_free(copy, length + 1);
		return -EINTR;
	}
	kp_rulefile_flush();
	kp_session.error.text[0] = '\0';
	if (value && !setting->unlocked)
		ret = setting->set(value, &err);
	if (ret)
		kp_session_refuse(&err);
	kp_settings_unlock();
	kp_free(copy, length + 1);
	return ret;
}

int kp_setting_write(enum kp_setting_id id, const char *text, size_t length)
{
	int work = kp_work_begin();
	int ret = write_setting(id, text, length);

	kp_work_end(work);
	return ret;
}

void kp_settings_exit(void)
{
	struct kp_error err;

	kp_track_set("", &err);
	kp_settings_lock();
	kp_session.enabled = false;
	kp_session_stop();
	kp_family_destroy(kp_session.scope.family);
	kp_cgroup_path_destroy(kp_session.scope.cgroup);
	kp_strfree(kp_session.cgroup_path);
	kp_settings_unlock();
}
