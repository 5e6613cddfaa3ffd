// SPDX-License-Identifier: GPL-2.0
#include "../core/memory.h"
#include "../hooks/clock.h"
#include "../metrics/registry.h"
#include "rulefile.h"
#include "session.h"
#include "settings.h"
#include "views.h"

/*
 * Takes the two locks that pm_session_status() needs, but not the session's: a module
 * that loads meanwhile neither holds a snapshot up nor waits for it.
 */
static bool lock(struct pm_buffer *buf, struct pm_status *status)
{
	pm_buffer_fail(buf, pm_rulefile_settle());
	/* So that memory_bytes shows what is left. */
	flush_work(&pm_session.tidy);
	if (buf->error || mutex_lock_killable(&pm_session.snapshot_lock))
		goto killed;
	if (mutex_lock_killable(&pm_session.settings_lock)) {
		mutex_unlock(&pm_session.snapshot_lock);
		goto killed;
	}
	pm_session_status(status);
	return true;
killed:
	pm_buffer_fail(buf, -EINTR);
	return false;
}

/* Lets go of the settings, which the slow part does not need. */
static struct pm_snapshot *take_snapshot(struct pm_buffer *buf)
{
	struct pm_snapshot *snap;

	mutex_unlock(&pm_session.settings_lock);
	snap = pm_snapshot_take(pm_session.rec, pm_clock_now());
	if (!snap)
		pm_buffer_fail(buf, -ENOMEM);
	return snap;
}

static void put_advice(struct pm_buffer *buf)
{
	const struct pm_rules *rules = pm_session.rules;

	if (!rules[PM_LIST_FILTER].count && !rules[PM_LIST_UNDER].count)
		pm_buffer_printf(buf, "# The filter is empty. To profile, say: %s\n",
				 "echo 'tcp_*' > /sys/kernel/prof_metrics/filter");
	else if (!pm_session.enabled)
		pm_buffer_printf(buf, "# Profiling is off. To go on, say: %s\n",
				 "echo 1 > /sys/kernel/prof_metrics/enable");
}

void pm_view_metrics(struct pm_buffer *buf)
{
	struct pm_metric_sink sink = { .buf = buf };
	struct pm_snapshot *snap;
	struct pm_status status;

	if (!lock(buf, &status))
		return;
	pm_buffer_printf(buf, "# prof_metrics 1\n");
	put_advice(buf);
	snap = take_snapshot(buf);
	if (snap) {
		pm_render_metrics(&sink, snap, &status);
		pm_metrics_print(&sink);
		pm_render_tables(buf, snap);
	}
	pm_snapshot_free(snap);
	mutex_unlock(&pm_session.snapshot_lock);
}

static void dump_setting(struct pm_buffer *buf, const char *name, const char *value)
{
	pm_record_begin(buf, "setting");
	pm_record_text(buf, "name", name);
	pm_record_text(buf, "value", value);
	pm_record_end(buf);
}

static void dump_limit(struct pm_buffer *buf, const char *name, u64 value)
{
	char text[24];

	snprintf(text, sizeof(text), "%llu", value);
	dump_setting(buf, name, text);
}

static void dump_rules(struct pm_buffer *buf, enum pm_list list, const char *name,
		       struct pm_rule *rule)
{
	size_t offset = 0;

	while (pm_rules_next(&pm_session.rules[list], &offset, rule)) {
		pm_record_begin(buf, "rule");
		pm_record_text(buf, "list", name);
		pm_record_text(buf, "text", rule->text);
		pm_record_end(buf);
	}
}

static void dump_settings(struct pm_buffer *buf)
{
	const struct pm_limits *limits = &pm_session.rec->limits;
	union {
		/* Escaped, this still fits a line. */
		char value[4000];
		struct pm_rule rule;
	} *scratch = pm_alloc(sizeof(*scratch));
	int id;

	if (!scratch) {
		pm_buffer_fail(buf, -ENOMEM);
		return;
	}
	for (id = 0; id < PM_SETTINGS; id++) {
		if (!pm_settings[id].show)
			continue;
		scratch->value[0] = '\0';
		pm_settings[id].show(scratch->value, sizeof(scratch->value));
		dump_setting(buf, pm_settings[id].name, scratch->value);
	}
	dump_limit(buf, "max_depth", limits->depth);
	dump_limit(buf, "max_tasks", limits->tasks);
	dump_limit(buf, "max_nodes", limits->nodes);
	dump_limit(buf, "max_sites", limits->sites);
	dump_limit(buf, "max_resources", limits->resources);
	dump_limit(buf, "max_snapshot_mb", buf->quota->limit >> 20);
	dump_rules(buf, PM_LIST_FILTER, "filter", &scratch->rule);
	dump_rules(buf, PM_LIST_UNDER, "under", &scratch->rule);
	pm_free(scratch, sizeof(*scratch));
}

void pm_view_dump(struct pm_buffer *buf)
{
	struct pm_metric_sink sink = { .buf = buf, .dump = true };
	struct pm_snapshot *snap;
	struct pm_status status;

	if (!lock(buf, &status))
		return;
	pm_dump_begin(buf, pm_session.rec, &status);
	dump_settings(buf);
	snap = take_snapshot(buf);
	if (snap) {
		pm_render_metrics(&sink, snap, &status);
		pm_dump_profile(buf, snap, &status);
		pm_metrics_print(&sink);
	}
	pm_snapshot_free(snap);
	mutex_unlock(&pm_session.snapshot_lock);
	pm_dump_end(buf);
}

static void preview_functions(struct pm_buffer *buf, struct pm_catalog *catalog)
{
	enum pm_exit usual = pm_session.backend->exit;
	const struct pm_entry *entry;
	const char *unsafe;
	size_t i;

	pm_select(catalog, &pm_session.rules[PM_LIST_PREVIEW], PM_LIST_PREVIEW);
	if (usual == PM_EXIT_SWAP)
		pm_buffer_fail(buf, pm_select_exits(catalog, BIT(PM_LIST_PREVIEW)));
	pm_catalog_for_each(entry, i, catalog) {
		if (!(entry->lists & BIT(PM_LIST_PREVIEW)))
			continue;
		unsafe = pm_entry_unsafe(entry, usual);
		if (unsafe) {
			pm_dump_skipped(buf, entry->name, entry->unit->name, unsafe);
			continue;
		}
		pm_dump_function(buf, i + 1, entry->name, entry->unit->name, entry->instance);
		pm_record_text(buf, "exit", pm_exit_name(pm_entry_exit(entry, usual)));
		pm_record_end(buf);
	}
}

static void preview_unmatched(struct pm_buffer *buf, struct pm_catalog *catalog)
{
	struct pm_rule *rule = &catalog->rule;
	size_t offset = 0;

	while (pm_rules_next(&pm_session.rules[PM_LIST_PREVIEW], &offset, rule)) {
		enum pm_match match = rule->exclude ? PM_MATCH_SOME : pm_select_try(catalog, rule);

		cond_resched();
		if (match == PM_MATCH_SOME)
			continue;
		pm_record_begin(buf, "unmatched");
		pm_record_text(buf, "text", rule->text);
		pm_record_u64(buf, "waiting", match == PM_MATCH_WAITING);
		pm_record_end(buf);
	}
}

void pm_view_preview(struct pm_buffer *buf)
{
	struct pm_status status;
	struct pm_error err;

	if (!lock(buf, &status))
		return;
	pm_dump_begin(buf, pm_session.rec, &status);
	mutex_unlock(&pm_session.snapshot_lock);
	pm_session_lock();
	if (pm_session.rules[PM_LIST_PREVIEW].count) {
		pm_buffer_fail(buf, pm_session_need_catalog(&err));
		if (!buf->error) {
			preview_functions(buf, pm_session.catalog);
			preview_unmatched(buf, pm_session.catalog);
		}
	}
	pm_settings_unlock();
	pm_dump_end(buf);
}
