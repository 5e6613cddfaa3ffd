// SPDX-License-Identifier: GPL-2.0
#include "client/registry.h"
#include "engine/clock.h"
#include "engine/work.h"
#include "instance/edit.h"
#include "lib/memory.h"
#include "builds.h"
#include "render.h"
#include "settings.h"
#include "snapshot.h"
#include "views.h"

/* prof_status shows so many rules of each recording. */
#define STATUS_RULES 20

/*
 * Takes the instance's settings_lock and the snapshot_lock, but not &kp_control.lock: a
 * module that loads meanwhile neither holds a snapshot up nor waits for it.
 */
static bool lock(struct kp_instance *instance, struct kp_buffer *buf, struct kp_status *status)
{
	kp_buffer_fail(buf, kp_edit_settle(instance));
	/* So that memory_bytes shows what is left. */
	flush_work(&kp_control.tidy);
	if (buf->error || mutex_lock_killable(&instance->settings_lock))
		goto killed;
	if (mutex_lock_killable(&kp_control.snapshot_lock)) {
		mutex_unlock(&instance->settings_lock);
		goto killed;
	}
	kp_instance_status(instance, status);
	return true;
killed:
	kp_buffer_fail(buf, -EINTR);
	return false;
}

static struct kp_snapshot *take_snapshot(struct kp_instance *instance, struct kp_buffer *buf,
					 const struct kp_status *status)
{
	struct kp_snapshot *snap = kp_snapshot_take(instance->profile, &instance->floors,
						    status->turned_away, kp_clock_now());

	if (!snap)
		kp_buffer_fail(buf, -ENOMEM);
	return snap;
}

static void put_advice(const struct kp_instance *instance, struct kp_buffer *buf)
{
	if (instance != kp_default_instance())
		return;
	if (!kp_instance_has_rules(instance))
		kp_buffer_printf(buf, "# The filter is empty. To profile, say: %s\n",
				 "echo 'tcp_*' > /sys/kernel/prof_metrics/filter");
	else if (!instance->enabled)
		kp_buffer_printf(buf, "# Profiling is off. To go on, say: %s\n",
				 "echo 1 > /sys/kernel/prof_metrics/enable");
}

void kp_view_metrics(struct kp_instance *instance, struct kp_buffer *buf)
{
	struct kp_metric_sink sink = { .buf = buf };
	struct kp_snapshot *snap;
	struct kp_status status;

	if (!lock(instance, buf, &status))
		return;
	kp_buffer_printf(buf, "# prof_metrics 1\n");
	put_advice(instance, buf);
	mutex_unlock(&instance->settings_lock);
	snap = take_snapshot(instance, buf, &status);
	if (snap) {
		kp_render_metrics(&sink, snap, &status);
		kp_metrics_print(&sink, instance);
		kp_render_tables(buf, snap);
	}
	kp_snapshot_free(snap);
	mutex_unlock(&kp_control.snapshot_lock);
}

static void dump_setting(struct kp_buffer *buf, const char *name, const char *value)
{
	kp_line_begin(buf, "setting");
	kp_line_text(buf, "name", name);
	kp_line_text(buf, "value", value);
	kp_line_end(buf);
}

static void dump_limit(struct kp_buffer *buf, const char *name, u64 value)
{
	char text[24];

	snprintf(text, sizeof(text), "%llu", value);
	dump_setting(buf, name, text);
}

static void dump_settings(const struct kp_instance *instance, struct kp_buffer *buf)
{
	/* Escaped, a value this long still fits a line. */
	const size_t size = 4000;
	char *value = kp_alloc(size);
	int id;

	kp_buffer_fail(buf, value ? 0 : -ENOMEM);
	for (id = 0; value && id < KP_SETTINGS; id++) {
		if (!kp_settings[id].show)
			continue;
		value[0] = '\0';
		kp_settings[id].show(instance, value, size);
		dump_setting(buf, kp_settings[id].name, value);
	}
	kp_free(value, size);
}

static void dump_limits(struct kp_buffer *buf)
{
	const struct kp_limits *limits = &kp_control.core->limits;

	dump_limit(buf, "max_depth", limits->depth);
	dump_limit(buf, "max_tasks", limits->tasks);
	dump_limit(buf, "max_nodes", limits->nodes);
	dump_limit(buf, "max_sites", limits->sites);
	dump_limit(buf, "max_resources", limits->resources);
	dump_limit(buf, "max_trace_mb", limits->trace_mb);
	dump_limit(buf, "max_snapshot_mb", buf->quota->limit >> 20);
}

static void dump_rules(const struct kp_instance *instance, struct kp_buffer *buf, size_t most)
{
	struct kp_rule *rule = kp_alloc(sizeof(*rule));
	size_t offset;
	int list;

	kp_buffer_fail(buf, rule ? 0 : -ENOMEM);
	for (list = KP_LIST_FILTER; rule && list < KP_LIST_PREVIEW; list++) {
		for (offset = 0; most && kp_rules_next(&instance->rules[list], &offset, rule); most--) {
			kp_line_begin(buf, "rule");
			kp_line_text(buf, "list", kp_list_names[list]);
			kp_line_text(buf, "text", rule->text);
			kp_line_end(buf);
		}
	}
	kp_free(rule, sizeof(*rule));
}

/* @reason is NULL for a rule that was refused, and else says why it waits. */
static void dump_unmatched(struct kp_buffer *buf, const struct kp_rule *rule, const char *reason)
{
	kp_line_begin(buf, "unmatched");
	kp_line_text(buf, "text", rule->text);
	kp_line_u64(buf, "waiting", !!reason);
	kp_line_text(buf, "reason", reason);
	kp_line_end(buf);
}

/* The rules that have selected nothing since they were written. */
static void dump_waits(const struct kp_instance *instance, struct kp_buffer *buf)
{
	struct kp_rule *rule = kp_alloc(sizeof(*rule));
	const struct kp_waiting_rule *wait;
	const char *reason;
	size_t offset;
	int list;

	kp_buffer_fail(buf, rule ? 0 : -ENOMEM);
	for (list = KP_LIST_FILTER; rule && list < KP_LIST_PREVIEW; list++) {
		kp_array_for_each(wait, &instance->rules[list].waits) {
			reason = READ_ONCE(wait->reason);
			offset = wait->offset;
			if (reason && kp_rules_next(&instance->rules[list], &offset, rule))
				dump_unmatched(buf, rule, reason);
		}
	}
	kp_free(rule, sizeof(*rule));
}

void kp_view_dump(struct kp_instance *instance, struct kp_buffer *buf)
{
	struct kp_metric_sink sink = { .buf = buf, .dump = true };
	struct kp_snapshot *snap;
	struct kp_status status;

	if (!lock(instance, buf, &status))
		return;
	kp_dump_begin(buf, instance->profile, &status);
	dump_settings(instance, buf);
	dump_limits(buf);
	dump_rules(instance, buf, SIZE_MAX);
	dump_waits(instance, buf);
	mutex_unlock(&instance->settings_lock);
	snap = take_snapshot(instance, buf, &status);
	if (snap) {
		kp_render_metrics(&sink, snap, &status);
		kp_buffer_fail(buf, kp_snapshot_add_builds(snap));
		kp_dump_profile(buf, snap, &status);
		kp_metrics_print(&sink, instance);
	}
	kp_snapshot_free(snap);
	mutex_unlock(&kp_control.snapshot_lock);
	kp_dump_end(buf);
}

static void dump_recording(const struct kp_instance *instance, struct kp_buffer *buf,
			   const struct kp_snapshot *snap, const struct kp_status *status)
{
	const struct kp_rules *rules = instance->rules;

	kp_line_begin(buf, "recording");
	kp_line_u64(buf, "id", instance->profile->index);
	kp_line_u64(buf, "pid", pid_vnr(instance->owner.pid));
	kp_line_text(buf, "name", instance->owner.name);
	kp_line_u64(buf, "running", kp_profile_is_running(instance->profile));
	kp_line_u64(buf, "functions", kp_hooked_functions(snap));
	kp_line_u64(buf, "rules", rules[KP_LIST_FILTER].count + rules[KP_LIST_UNDER].count +
				  rules[KP_LIST_TRACE].count);
	kp_line_u64(buf, "calls", snap->returned);
	kp_line_u64(buf, "lost", kp_lost_calls(snap, status));
	kp_line_u64(buf, "overhead_ns", snap->overhead);
	kp_line_u64(buf, "elapsed_ns", status->time_ns - status->start_ns);
	kp_line_end(buf);
	dump_settings(instance, buf);
	dump_rules(instance, buf, STATUS_RULES);
}

/* Lists every instance; @first is the default one. */
void kp_view_status(struct kp_instance *first, struct kp_buffer *buf)
{
	struct kp_instance *instance;
	struct kp_snapshot *snap;
	struct kp_status status;

	if (mutex_lock_killable(&kp_control.roster_lock)) {
		kp_buffer_fail(buf, -EINTR);
		return;
	}
	kp_for_each_instance(instance) {
		if (!lock(instance, buf, &status))
			continue;
		if (instance == first)
			kp_dump_begin(buf, instance->profile, &status);
		snap = take_snapshot(instance, buf, &status);
		if (snap)
			dump_recording(instance, buf, snap, &status);
		kp_snapshot_free(snap);
		mutex_unlock(&kp_control.snapshot_lock);
		mutex_unlock(&instance->settings_lock);
	}
	mutex_unlock(&kp_control.roster_lock);
	kp_dump_end(buf);
}

static void preview_functions(struct kp_buffer *buf, const struct kp_rules *rules,
			      struct kp_catalog *catalog)
{
	enum kp_exit usual = kp_control.backend->exit;
	const struct kp_entry *entry;
	const char *unsafe;
	size_t i;

	kp_select(catalog, rules, KP_LIST_PREVIEW);
	if (kp_has_call_exit(usual))
		kp_buffer_fail(buf, kp_select_exits(catalog, BIT(KP_LIST_PREVIEW)));
	kp_catalog_for_each(entry, i, catalog) {
		if (!(entry->lists & BIT(KP_LIST_PREVIEW)))
			continue;
		unsafe = kp_entry_unsafe(entry, usual);
		if (unsafe) {
			kp_dump_skipped(buf, entry->name, entry->unit->name, unsafe,
					kp_entry_never_hooked(entry));
			continue;
		}
		kp_dump_function(buf, i + 1, entry->name, entry->unit->name, entry->instance);
		kp_line_text(buf, "exit", kp_exit_name(kp_entry_exit(entry, usual)));
		kp_line_end(buf);
	}
}

static void preview_unmatched(struct kp_buffer *buf, const struct kp_rules *rules,
			      struct kp_catalog *catalog)
{
	struct kp_rule *rule = &catalog->rule;
	size_t offset = 0;

	while (kp_rules_next(rules, &offset, rule)) {
		enum kp_match match = rule->exclude ? KP_MATCH_SOME : kp_select_try(catalog, rule);

		cond_resched();
		if (match != KP_MATCH_SOME)
			dump_unmatched(buf, rule,
				       match == KP_MATCH_WAITING ? kp_select_why_waiting(rule) : NULL);
	}
}

void kp_view_preview(struct kp_instance *instance, struct kp_buffer *buf)
{
	const struct kp_rules *rules = &instance->rules[KP_LIST_PREVIEW];
	struct kp_status status;
	struct kp_error err;

	if (!lock(instance, buf, &status))
		return;
	kp_dump_begin(buf, instance->profile, &status);
	mutex_unlock(&kp_control.snapshot_lock);
	kp_control_lock();
	if (rules->count) {
		kp_buffer_fail(buf, kp_control_need_catalog(&err));
		if (!buf->error) {
			preview_functions(buf, rules, kp_control.catalog);
			preview_unmatched(buf, rules, kp_control.catalog);
		}
	}
	kp_instance_unlock(instance);
	kp_dump_end(buf);
}

struct kp_buffer *kp_view_render(void (*view)(struct kp_instance *instance, struct kp_buffer *buf),
				 struct kp_instance *instance, struct kp_quota *quota)
{
	int ret, work = kp_work_begin();
	struct kp_buffer *buf = kp_buffer_create(quota);

	if (buf)
		view(instance, buf);
	ret = buf ? buf->error : -ENOMEM;
	if (ret)
		kp_buffer_destroy(buf);
	kp_work_end(work);
	return ret ? ERR_PTR(ret) : buf;
}
