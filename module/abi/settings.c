// SPDX-License-Identifier: GPL-2.0
#include <linux/pid.h>

#include "backend/choice.h"
#include "client/collect/track.h"
#include "engine/gate.h"
#include "engine/work.h"
#include "instance/apply.h"
#include "instance/edit.h"
#include "instance/following.h"
#include "instance/lifetime.h"
#include "instance/pairs.h"
#include "instance/timing.h"
#include "instance/values.h"
#include "lib/memory.h"
#include "profile/manage.h"
#include "profile/refill.h"
#include "capture_text.h"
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

static int set_enable(struct kp_instance *instance, char *text, struct kp_error *err)
{
	bool before = instance->enabled;
	int ret = parse_switch("enable", text, &instance->enabled, err);

	if (ret)
		return ret;
	ret = kp_instance_apply(instance, err);
	if (ret) {
		instance->enabled = before;
		kp_instance_revert(instance);
	}
	return ret;
}

static void show_enable(const struct kp_instance *instance, char *buf, size_t size)
{
	snprintf(buf, size, "%d", instance->enabled);
}

static int set_reset(struct kp_instance *instance, char *text, struct kp_error *err)
{
	if (strcmp(text, "1"))
		return kp_fail(err, -EINVAL, "reset takes 1, not \"%.40s\"", text);
	return kp_instance_reset(instance);
}

/* One engine serves all instances, so they share this setting. */
static int set_backend(struct kp_instance *instance, char *text, struct kp_error *err)
{
	const struct kp_backend *backend = kp_backend_find(text, err), *before = kp_control.backend;
	int ret;

	if (IS_ERR(backend))
		return PTR_ERR(backend);
	if (backend != before && (kp_control.core->running & ~kp_profile_bit(instance->profile)))
		return kp_fail(err, -EBUSY,
			       "another recording runs on the %s back end, and all share one",
			       before->name);
	WRITE_ONCE(kp_control.backend, backend);
	ret = backend == before ? 0 : kp_instance_apply(instance, err);
	if (ret) {
		WRITE_ONCE(kp_control.backend, before);
		kp_instance_revert(instance);
		return ret;
	}
	WRITE_ONCE(kp_control.backend_choice, strcmp(text, "auto") ? backend->name : "auto");
	return 0;
}

static void show_backend(const struct kp_instance *instance, char *buf, size_t size)
{
	strscpy(buf, READ_ONCE(kp_control.backend_choice), size);
}

static void frozen_set_slow(void *data)
{
	struct kp_instance *instance = data;

	kp_profile_set_slow(instance->profile, instance->slow_ns);
}

static int set_slow_ns(struct kp_instance *instance, char *text, struct kp_error *err)
{
	u64 ns = 0;

	if (*text && (kstrtou64(text, 10, &ns) || ns > MAX_SLOW_NS))
		return kp_fail(err, -EINVAL,
			       "slow_ns takes whole nanoseconds from 0 to %llu, not \"%.40s\"",
			       MAX_SLOW_NS, text);
	if (kp_profile_keep_slow_calls(instance->profile, ns, err))
		return -ENOMEM;
	instance->slow_ns = ns;
	kp_freeze(frozen_set_slow, NULL, instance);
	return 0;
}

static void show_slow_ns(const struct kp_instance *instance, char *buf, size_t size)
{
	snprintf(buf, size, "%llu", instance->slow_ns);
}

static int set_timing(struct kp_instance *instance, char *text, struct kp_error *err)
{
	int timing = *text ? match_string(kp_timing_names, KP_TIMINGS, text) : KP_TIMING_ALL;

	if (timing < 0)
		return kp_fail(err, -EINVAL, "timing takes all, rotate or off, not \"%.40s\"", text);
	if (instance->errors && kp_timing_conflict(timing, "errors=1", err))
		return -EINVAL;
	if (instance->follow && kp_timing_conflict(timing, "follow=1", err))
		return -EINVAL;
	if (kp_instance_traces(instance) && kp_timing_conflict(timing, "trace", err))
		return -EINVAL;
	if (instance->captures[KP_CAPTURE_PAIR] && kp_timing_conflict(timing, "pair", err))
		return -EINVAL;
	return kp_track_check_timing(instance->collectors, timing, err) ?:
	       kp_instance_set_timing(instance, timing, err);
}

static void show_timing(const struct kp_instance *instance, char *buf, size_t size)
{
	strscpy(buf, kp_timing_names[kp_instance_timing(instance)], size);
}

static int set_errors(struct kp_instance *instance, char *text, struct kp_error *err)
{
	bool on = false;

	if (*text && parse_switch("errors", text, &on, err))
		return -EINVAL;
	return kp_instance_set_errors(instance, on, err);
}

static void show_errors(const struct kp_instance *instance, char *buf, size_t size)
{
	snprintf(buf, size, "%d", instance->errors);
}

static int set_follow(struct kp_instance *instance, char *text, struct kp_error *err)
{
	bool on = false;

	if (*text && parse_switch("follow", text, &on, err))
		return -EINVAL;
	return kp_instance_set_follow(instance, on, err);
}

static void show_follow(const struct kp_instance *instance, char *buf, size_t size)
{
	snprintf(buf, size, "%d", instance->follow);
}

static int set_captures(struct kp_instance *instance, enum kp_capture_kind kind, char *text,
			struct kp_error *err)
{
	struct kp_capture_list *list = *text ? kp_alloc(sizeof(*list)) : NULL;
	int ret = 0;

	if (*text)
		ret = list ? kp_captures_parse(text, kind, list, err) :
			     kp_fail(err, -ENOMEM, "out of memory for the expressions");
	if (!ret)
		ret = kind == KP_CAPTURE_PAIR ? kp_instance_set_pairs(instance, &list, err) :
						kp_instance_set_captures(instance, kind, &list, err);
	kp_free(list, sizeof(*list));
	return ret;
}

static int set_split(struct kp_instance *instance, char *text, struct kp_error *err)
{
	return set_captures(instance, KP_CAPTURE_SPLIT, text, err);
}

static int set_when(struct kp_instance *instance, char *text, struct kp_error *err)
{
	return set_captures(instance, KP_CAPTURE_WHEN, text, err);
}

static int set_pair(struct kp_instance *instance, char *text, struct kp_error *err)
{
	return set_captures(instance, KP_CAPTURE_PAIR, text, err);
}

static void show_captures(const struct kp_capture_list *list, char *buf, size_t size)
{
	strscpy(buf, list ? list->text : "", size);
}

static void show_split(const struct kp_instance *instance, char *buf, size_t size)
{
	show_captures(instance->captures[KP_CAPTURE_SPLIT], buf, size);
}

static void show_when(const struct kp_instance *instance, char *buf, size_t size)
{
	show_captures(instance->captures[KP_CAPTURE_WHEN], buf, size);
}

static void show_pair(const struct kp_instance *instance, char *buf, size_t size)
{
	show_captures(instance->captures[KP_CAPTURE_PAIR], buf, size);
}

struct filter_swap {
	struct kp_instance *instance;
	struct kp_task_filter *filter;
};

static void frozen_swap_filter(void *data)
{
	const struct filter_swap *request = data;
	struct kp_instance *instance = request->instance;

	swap(instance->task_filter, *request->filter);
	kp_task_filter_set(instance->profile->index, &instance->task_filter);
}

/* Leaves the old one in @filter, for the caller to free what has been replaced. */
static void swap_filter(struct kp_instance *instance, struct kp_task_filter *filter)
{
	struct filter_swap request = { instance, filter };

	/* Which functions may have dials depends on which profiles have a filter, as does kp_core_picky(). */
	if (kp_control.core->counting || kp_control.core->following)
		kp_control_rearrange(frozen_swap_filter, &request);
	else
		kp_freeze(frozen_swap_filter, NULL, &request);
}

static int set_pids(struct kp_instance *instance, char *text, struct kp_error *err)
{
	struct kp_task_filter filter = { kp_family_create(text, err), instance->task_filter.cgroup };

	if (IS_ERR(filter.family))
		return PTR_ERR(filter.family);
	swap_filter(instance, &filter);
	kp_family_destroy(filter.family);
	return 0;
}

static void show_pids(const struct kp_instance *instance, char *buf, size_t size)
{
	const struct kp_family *family = instance->task_filter.family;
	size_t length = 0;
	u32 i;

	for (i = 0; family && i < family->nr_pids; i++)
		length += scnprintf(buf + length, size - length, "%s%d", i ? " " : "",
				    pid_vnr(family->pids[i]) ?: pid_nr(family->pids[i]));
}

static int set_cgroup(struct kp_instance *instance, char *text, struct kp_error *err)
{
	struct kp_task_filter filter = { instance->task_filter.family, kp_cgroup_path_create(text, err) };
	char *path;
	int ret = 0;

	if (IS_ERR(filter.cgroup))
		return PTR_ERR(filter.cgroup);
	path = kp_strdup(text);
	if (path) {
		swap_filter(instance, &filter);
		swap(path, instance->cgroup_path);
	} else {
		ret = kp_fail(err, -ENOMEM, "out of memory for the cgroup");
	}
	kp_cgroup_path_destroy(filter.cgroup);
	kp_strfree(path);
	return ret;
}

static void show_cgroup(const struct kp_instance *instance, char *buf, size_t size)
{
	strscpy(buf, instance->cgroup_path ?: "", size);
}

const char *const kp_list_names[KP_LISTS] = { "filter", "under", "trace", "preview" };

static int set_track(struct kp_instance *instance, char *text, struct kp_error *err)
{
	return kp_track_set(instance, text, err);
}

const struct kp_setting kp_settings[KP_SETTINGS] = {
	[KP_SET_BACKEND] = { "backend", set_backend, show_backend },
	[KP_SET_ENABLE] = { "enable", set_enable, show_enable },
	[KP_SET_PIDS] = { "pids", set_pids, show_pids },
	[KP_SET_CGROUP] = { "cgroup", set_cgroup, show_cgroup },
	[KP_SET_SLOW_NS] = { "slow_ns", set_slow_ns, show_slow_ns },
	[KP_SET_TIMING] = { "timing", set_timing, show_timing },
	[KP_SET_TRACK] = { "track", set_track, kp_track_show, .unlocked = true },
	[KP_SET_ERRORS] = { "errors", set_errors, show_errors },
	[KP_SET_FOLLOW] = { "follow", set_follow, show_follow },
	[KP_SET_WHEN] = { "when", set_when, show_when },
	[KP_SET_SPLIT] = { "split", set_split, show_split },
	[KP_SET_PAIR] = { "pair", set_pair, show_pair },
	[KP_SET_RESET] = { "reset", set_reset, .unlocked = true },
};

static int write_locked(struct kp_instance *instance, const struct kp_setting *setting,
			char *value, struct kp_error *err)
{
	int ret = 0;

	if (value && setting->unlocked)
		ret = setting->set(instance, value, err);
	/* The holder may be changing every hook, which takes long. */
	if (ret == -EINTR || kp_control_lock_killable())
		return -EINTR;
	kp_edit_flush(instance);
	instance->error.text[0] = '\0';
	if (value && !setting->unlocked)
		ret = setting->set(instance, value, err);
	if (ret || !value)
		kp_instance_refuse(instance, err);
	kp_control_unlock();
	return ret;
}

int kp_setting_write(struct kp_instance *instance, enum kp_setting_id id, const char *text,
		     size_t length, struct kp_error *err)
{
	const struct kp_setting *setting = &kp_settings[id];
	int ret = 0, work = kp_work_begin();
	char *copy = NULL, *value = NULL;

	if (length >= PAGE_SIZE - 1 || memchr(text, '\0', length))
		ret = kp_fail(err, -EINVAL, "%s takes less than %lu bytes of text, with no NUL",
			      setting->name, PAGE_SIZE - 1);
	else
		copy = kp_alloc(length + 1);
	if (copy) {
		memcpy(copy, text, length);
		value = strim(copy + str_has_prefix(copy, BOM));
	} else if (!ret) {
		ret = kp_fail(err, -ENOMEM, "out of memory for %s", setting->name);
	}

	if (kp_edit_settle(instance) || mutex_lock_killable(&instance->settings_lock)) {
		ret = -EINTR;
	} else {
		ret = write_locked(instance, setting, value, err) ?: ret;
		mutex_unlock(&instance->settings_lock);
	}
	kp_free(copy, length + 1);
	kp_work_end(work);
	return ret;
}

static void show_backends(char *buf, size_t size)
{
	const struct kp_backend *const *each;
	size_t length = scnprintf(buf, size, "auto");

	for (each = kp_backends; *each; each++)
		if (!(*each)->unusable || !(*each)->unusable())
			length += scnprintf(buf + length, size - length,
					    *each == kp_control.backend ? " [%s]" : " %s",
					    (*each)->name);
}

ssize_t kp_setting_read(struct kp_instance *instance, enum kp_setting_id id, char *page)
{
	size_t length;

	if (id != KP_SET_ERROR && !kp_settings[id].show)
		return -EIO;
	if (kp_instance_lock_killable(instance))
		return -EINTR;
	kp_edit_flush(instance);
	page[0] = '\0';
	if (id == KP_SET_ERROR)
		strscpy(page, instance->error.text, PAGE_SIZE - 1);
	else if (id == KP_SET_BACKEND)
		show_backends(page, PAGE_SIZE - 1);
	else
		kp_settings[id].show(instance, page, PAGE_SIZE - 1);
	kp_instance_unlock(instance);

	length = strlen(page);
	if (length)
		page[length++] = '\n';
	return length;
}
