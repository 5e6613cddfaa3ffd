/* SPDX-License-Identifier: GPL-2.0 */
/* An instance is what users call a recording: some settings, and the profile that they fill. */
#ifndef KP_INSTANCE_INSTANCE_H
#define KP_INSTANCE_INSTANCE_H

#include "engine/task_filter.h"
#include "profile/floors.h"
#include "symbols/select.h"
#include "control.h"

/* The index of the instance that the sysfs files control. */
#define KP_DEFAULT_INDEX 0

enum kp_capture_kind { KP_CAPTURE_SPLIT, KP_CAPTURE_WHEN, KP_CAPTURE_PAIR, KP_CAPTURE_KINDS };

/**
 * struct kp_edit - A change of one rule list, which edit.h makes.
 * @serial: Counts the instance's edits.
 * @open: It has begun and not ended.
 * @holds_catalog: It is counted in &kp_control.catalog_holds.
 * @list: The list that it changes.
 * @before: That list as it was.
 * @checked: How much of the list is known to match.
 * @applied: How often it has changed the hooks.
 * @pending: The hooks lag behind the list.
 * @waiting: Says which rule waits for its module, if any does.
 * @parser: Holds an unfinished rule.
 */
struct kp_edit {
	u64 serial;
	bool open;
	bool holds_catalog;
	enum kp_list list;
	struct kp_rules before;
	size_t checked;
	u32 applied;
	bool pending;
	struct kp_error waiting;
	struct kp_parser parser;
};

/**
 * struct kp_owner - The process that made an instance, or has borrowed the default one.
 * @pid: Its id, with a reference; NULL if there is no such process.
 * @name: Its name at that time.
 */
struct kp_owner {
	struct pid *pid;
	char name[TASK_COMM_LEN];
};

/**
 * struct kp_instance - An instance.
 * @profile: Its figures. Constant, as is @load.
 * @load: Tells it from every other instance, of other loads of the module too.
 * @settings_lock: The members down to @collectors change with both this and
 *	&kp_control.lock held, so either is enough to read them.
 * @rules: By &enum kp_list.
 * @edit: The latest change of those.
 * @task_filter: The settings "pids" and "cgroup".
 * @cgroup_path: The latter as it was written, or NULL.
 * @slow_ns: The setting "slow_ns".
 * @errors: The setting "errors".
 * @follow: The setting "follow".
 * @captures: The settings "split", "when" and "pair"; NULL for an empty one.
 * @captures_changed: The profile has yet to get those.
 * @owner: See &struct kp_owner.
 * @collectors: The setting "track", as a bit for each. It needs only @settings_lock.
 * @enabled: The setting "enable". Under &kp_control.lock, as are the next three.
 * @error: Why the last write was refused, what it skipped, or why profiling stopped.
 * @missed: Calls that the back end has dropped while it ran, since the last reset.
 * @missed_seen: kp_backends_missed() when @missed was brought up to date.
 * @start_ns: When the last reset was. Under &kp_control.snapshot_lock, as is the rest.
 * @turned_away: kp_engine_turned_away() at that time.
 * @floors: See &struct kp_floors.
 */
struct kp_instance {
	struct kp_profile *profile;
	u64 load;
	struct mutex settings_lock;
	struct kp_rules rules[KP_LISTS];
	struct kp_edit edit;
	struct kp_task_filter task_filter;
	char *cgroup_path;
	u64 slow_ns;
	bool errors;
	bool follow;
	struct kp_capture_list *captures[KP_CAPTURE_KINDS];
	bool captures_changed;
	struct kp_owner owner;
	unsigned long collectors;
	bool enabled;
	struct kp_error error;
	u64 missed;
	u64 missed_seen;
	u64 start_ns;
	u64 turned_away;
	struct kp_floors floors;
};

/* It exists from the module's load to its unloading. */
static inline struct kp_instance *kp_default_instance(void)
{
	return kp_control.instances[KP_DEFAULT_INDEX];
}

static inline bool kp_instance_traces(const struct kp_instance *instance)
{
	return instance->rules[KP_LIST_TRACE].count;
}

/* Marks in @catalog what its rules select for hooking. */
static inline void kp_instance_select(const struct kp_instance *instance, struct kp_catalog *catalog)
{
	int list;

	for (list = 0; list < KP_LIST_PREVIEW; list++)
		kp_select(catalog, &instance->rules[list], list);
}

/* Whether it has rules that could hook something. */
static inline bool kp_instance_has_rules(const struct kp_instance *instance)
{
	return instance->rules[KP_LIST_FILTER].count || instance->rules[KP_LIST_UNDER].count ||
	       kp_instance_traces(instance) || instance->captures[KP_CAPTURE_PAIR] ||
	       instance->captures[KP_CAPTURE_SPLIT] || instance->captures[KP_CAPTURE_WHEN];
}

/* These take &kp_instance.settings_lock, and then &kp_control.lock. */
void kp_instance_lock(struct kp_instance *instance);
int kp_instance_lock_killable(struct kp_instance *instance);
void kp_instance_unlock(struct kp_instance *instance);

/* With both held. A NULL @task leaves it with no owner. */
void kp_instance_set_owner(struct kp_instance *instance, struct task_struct *task);

/* With &kp_control.lock held. */
void kp_instance_refuse(struct kp_instance *instance, const struct kp_error *err);
void kp_instance_note_halt(struct kp_instance *instance, const char *why);
void kp_instance_count_missed(struct kp_instance *instance, bool was_running);

#endif
