// SPDX-License-Identifier: GPL-2.0
#include "client/registry.h"
#include "engine/clock.h"
#include "instance/instance.h"
#include "lib/memory.h"
#include "rulefile.h"
#include "settings.h"
#include "views.h"

/*
 * Takes the two locks that kp_session_status() needs, but not the session's: a module
 * that loads meanwhile neither holds a snapshot up nor waits for it.
 */
static bool lock(struct kp_buffer *buf, struct kp_status *status)
{
	kp_buffer_fail(buf, kp_rulefile_settle());
	/* So that memory_bytes shows what is left. */
	flush_work(&kp_session.tidy);
	if (buf->error || mutex_lock_killable(&kp_session.snapshot_lock))
		goto killed;
	if (mutex_lock_killable(&kp_session.settings_lock)) {
		mutex_unlock(&kp_session.snapshot_lock);
		goto killed;
	}
	kp_session_status(status);
	return true;
killed:
	kp_buffer_fail(buf, -EINTR);
	return false;
}

/* Lets go of the settings, which the slow part does not need. */
static struct kp_snapshot *take_snapshot(struct kp_buffer *buf)
{
	struct kp_snapshot *snap;

	mutex_unlock(&kp_session.settings_lock);
	snap = kp_snapshot_take(kp_session.profile, kp_clock_now());
	if (!snap)
		kp_buffer_fail(buf, -ENOMEM);
	return snap;
}

static void put_advice(struct kp_buffer *buf)
{
	const struct kp_rules *rules = kp_session.rules;

	if (!rules[KP_LIST_FILTER].count && !rules[KP_LIST_UNDER].count)
		kp_buffer_printf(buf, "# The filter is empty. To profile, say: %s\n",
				 "echo 'tcp_*' > /sys/kernel/prof_metrics/filter");
	else if (!kp_session.enabled)
		kp_buffer_printf(buf, "# Profiling is off. To go on, say: %s\n",
				 "echo 1 > /sys/kernel/prof_metrics/enable");
}

void kp_view_metrics(struct kp_buffer *buf)
{
	struct kp_metric_sink sink = { .buf = buf };
	struct kp_snapshot *snap;
	struct kp_status status;

	if (!lock(buf, &status))
		return;
	kp_buffer_printf(buf, "# prof_metrics 1\n");
	put_advice(buf);
	snap = take_snapshot(buf);
	if (snap) {
		kp_render_metrics(&sink, snap, &status);
		kp_metrics_print(&sink);
		kp_render_tables(buf, snap);
	}
	kp_snapshot_free(snap);
	mutex_unlock(&kp_session.snapshot_lock);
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

static void dump_rules(struct kp_buffer *buf, enum kp_list list, const char *name,
		       struct kp_rule *rule)
{
	size_t offset = 0;

	while (kp_rules_next(&kp_session.rules[list], &offset, rule)) {
		kp_line_begin(buf, "rule");
		kp_line_text(buf, "list", name);
		kp_line_text(buf, "text", rule->text);
		kp_line_end(buf);
	}
}

static void dump_settings(struct kp_buffer *buf)
{
	const struct kp_limits *limits = &kp_session.profile->limits;
	union {
		/* Escaped, this still fits a line. */
		char value[4000];
		struct kp_rule rule;
	} *scratch = kp_alloc(sizeof(*scratch));
	int id;

	if (!scratch) {
		kp_buffer_fail(buf, -ENOMEM);
		return;
	}
	for (id = 0; id < KP_SETTINGS; id++) {
		if (!kp_settings[id].show)
			continue;
		scratch->value[0] = '\0';
		kp_settings[id].show(scratch->value, sizeof(scratch->value));
		dump_setting(buf, kp_settings[id].name, scratch->value);
	}
	dump_limit(buf, "max_depth", limits->depth);
	dump_limit(buf, "max_tasks", limits->tasks);
	dump_limit(buf, "max_nodes", limits->nodes);
	dump_limit(buf, "max_sites", limits->sites);
	dump_limit(buf, "max_resources", limits->resources);
	dump_limit(buf, "max_snapshot_mb", buf->quota->limit >> 20);
	dump_rules(buf, KP_LIST_FILTER, "filter", &scratch->rule);
	dump_rules(buf, KP_LIST_UNDER, "under", &scratch->rule);
	kp_free(scratch, sizeof(*scratch));
}

void kp_view_dump(struct kp_buffer *buf)
{
	struct kp_metric_sink sink = { .buf = buf, .dump = true };
	struct kp_snapshot *snap;
	struct kp_status status;

	if (!lock(buf, &status))
		return;
	kp_dump_begin(buf, kp_session.profile, &status);
	dump_settings(buf);
	snap = take_snapshot(buf);
	if (snap) {
		kp_render_metrics(&sink, snap, &status);
		kp_dump_profile(buf, snap, &status);
		kp_metrics_print(&sink);
	}
	kp_snapshot_free(snap);
	mutex_unlock(&kp_session.snapshot_lock);
	kp_dump_end(buf);
}

static void preview_functions(struct kp_buffer *buf, struct kp_catalog *catalog)
{
	enum kp_exit usual = kp_session.backend->exit;
	const struct kp_entry *entry;
	const char *unsafe;
	size_t i;

	kp_select(catalog, &kp_session.rules[KP_LIST_PREVIEW], KP_LIST_PREVIEW);
	if (usual == KP_EXIT_SWAP)
		kp_buffer_fail(buf, kp_select_exits(catalog, BIT(KP_LIST_PREVIEW)));
	kp_catalog_for_each(entry, i, catalog) {
		if (!(entry->lists & BIT(KP_LIST_PREVIEW)))
			continue;
		unsafe = kp_entry_unsafe(entry, usual);
		if (unsafe) {
			kp_dump_skipped(buf, entry->name, entry->unit->name, unsafe);
			continue;
		}
		kp_dump_function(buf, i + 1, entry->name, entry->unit->name, entry->instance);
		kp_line_text(buf, "exit", kp_exit_name(kp_entry_exit(entry, usual)));
		kp_line_end(buf);
	}
}

static void preview_unmatched(struct kp_buffer *buf, struct kp_catalog *catalog)
{
	struct kp_rule *rule = &catalog->rule;
	size_t offset = 0;

	while (kp_rules_next(&kp_session.rules[KP_LIST_PREVIEW], &offset, rule)) {
		enum kp_match match = rule->exclude ? KP_MATCH_SOME : kp_select_try(catalog, rule);

		cond_resched();
		if (match == KP_MATCH_SOME)
			continue;
		kp_line_begin(buf, "unmatched");
		kp_line_text(buf, "text", rule->text);
		kp_line_u64(buf, "waiting", match == KP_MATCH_WAITING);
		kp_line_end(buf);
	}
}

void kp_view_preview(struct kp_buffer *buf)
{
	struct kp_status status;
	struct kp_error err;

	if (!lock(buf, &status))
		return;
	kp_dump_begin(buf, kp_session.profile, &status);
	mutex_unlock(&kp_session.snapshot_lock);
	kp_session_lock();
	if (kp_session.rules[KP_LIST_PREVIEW].count) {
		kp_buffer_fail(buf, kp_session_need_catalog(&err));
		if (!buf->error) {
			preview_functions(buf, kp_session.catalog);
			preview_unmatched(buf, kp_session.catalog);
		}
	}
	kp_settings_unlock();
	kp_dump_end(buf);
}
