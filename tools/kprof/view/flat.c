// SPDX-License-Identifier: GPL-2.0
/* Tables with a row for each function, module or task. */
#include <math.h>

#include "lib/map.h"
#include "lib/near.h"
#include "model/naming.h"
#include "model/ranges.h"
#include "model/slice.h"
#include "view/source.h"
#include "view/views.h"

double ratio(double part, double whole)
{
	return whole ? part / whole : NAN;
}

const char *marks_text(unsigned int marks)
{
	static const char *const texts[] = {
		"", "~", "*", "~*", "e", "e~", "e*", "e~*",
		"?", "?~", "?*", "?~*", "?e", "?e~", "?e*", "?e~*",
	};

	return texts[marks];
}

const char *function_marks(const struct function *function, u64 noise_floor_ns)
{
	return marks_text((function_is_noise(function, noise_floor_ns) ? MARK_NOISE : 0) |
			  (function->partial ? MARK_PARTIAL : 0) |
			  (function_is_estimated(function) ? MARK_ESTIMATE : 0));
}

static bool has_mark(const struct table *table, size_t rows, char mark)
{
	int column = table_column(table, "");

	for (size_t i = 0; column >= 0 && i < rows; i++) {
		if (strchr(table->rows.at[i][column].text, mark))
			return true;
	}
	return false;
}

void explain_marks(const struct page *page, const struct table *table)
{
	static const char *const lines[] = {
		"? not sure: more or fewer hooked calls, or the ranges of the times, could explain the change",
		"e estimated: these times come from the share of the calls that was timed",
		"~ under the noise floor: the self time means little",
		"* partial: unhooked on the way, so later calls are missing",
	};
	size_t rows = table_rows_shown(table, page->limit);
	bool first = true;

	for (size_t i = 0; page->style == STYLE_TEXT && i < ARRAY_SIZE(lines); i++) {
		char mark = lines[i][0];

		if (!has_mark(table, rows, mark) && !(mark == 'e' && rows && table->estimated))
			continue;
		if (first)
			putc('\n', page->out);
		first = false;
		page_remark(page, "%s", lines[i]);
	}
}

void explain_no_calls(const struct page *page, const struct profile *profile)
{
	if (profile_ranks_by_calls(profile) && profile_has_untimed(profile))
		page_remark(page, "Calls were only counted (timing off), and have no paths or times.");
	else if (profile->slice && slice_cuts(&profile->slice->request))
		page_remark(page, "No call in the slice has returned.");
	else if (profile->inflight.count)
		page_remark(page, "No hooked call has returned; kprof inflight shows those that are open.");
	else if (profile->rules.count && !profile->functions.count &&
		 streq(profile_setting(profile, "enable"), "1"))
		page_remark(page, "No function is hooked.");
	else if (profile->rules.count || profile->functions.count)
		page_remark(page, "No hooked function was called in scope.");
	else
		page_remark(page, "Nothing is hooked. Try: kprof record -f 'vfs_*' -- ls");
}

/* Says why @name, which selects no function of @profile, does not. */
static void explain_no_function(const struct profile *profile, const char *name)
{
	const struct function *function;
	const struct skipped *skipped;
	struct near near = { name };
	char *names;

	vec_for_each(skipped, &profile->skipped) {
		const struct function unhooked = {
			.name = skipped->name, .module = skipped->module, .label = "", .full_label = "",
		};

		if (!function_is_named(&unhooked, name))
			continue;
		fail("%s has no function %s: %s was not hooked, since %s", profile->source, name,
		     skipped->name, skipped->reason);
		return;
	}
	vec_for_each(function, &profile->functions)
		near_offer(&near, function->name);
	names = near_names(&near);
	fail("%s has no function %s%s%s", profile->source, name,
	     near.count ? ". Near names: " : *name == '!' ? ": that only takes functions out" :
	     kp_is_glob(name) ? ": nothing that was hooked matches it" : ": it was not hooked", names);
	free(names);
}

bool *choose_functions(const struct profile *profile, const char *name)
{
	bool *chosen = functions_selected(profile, name);

	if (memchr(chosen, true, profile->functions.count))
		return chosen;
	free(chosen);
	explain_no_function(profile, name);
	return NULL;
}

void view_estimate_all(struct table *table)
{
	table_estimate(table, "calls");
	table_estimate_times(table);
}

static double all_self_ns(const struct profile *profile)
{
	struct function *function;
	double sum = 0;

	vec_for_each(function, &profile->functions)
		sum += function->times.self_ns;
	return sum;
}

static const struct column function_columns[] = {
	{ "name", NULL, CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ "instance", NULL, CELL_COUNT },
	{ "label", NULL, CELL_TEXT },
	{ "calls", "calls", CELL_COUNT },
	{ "self_ns", "self", CELL_TIME },
	{ "self_percent", "self%", CELL_PERCENT },
	{ "total_ns", "total", CELL_TIME },
	{ "per_call_ns", "per call", CELL_MEAN_TIME },
	{ "sleep_ns", "sleep", CELL_TIME },
	{ "wait_ns", "wait", CELL_TIME },
	{ "irq_ns", "irq", CELL_TIME },
	{ "hardirq_ns", NULL, CELL_TIME },
	{ "softirq_ns", NULL, CELL_TIME },
	{ "nmi_ns", NULL, CELL_TIME },
	{ "wall_ns", NULL, CELL_TIME },
	{ "overhead_ns", NULL, CELL_TIME },
	{ "p50_ns", NULL, CELL_TIME },
	{ "p90_ns", NULL, CELL_TIME },
	{ "p99_ns", "p99", CELL_TIME },
	{ "p999_ns", NULL, CELL_TIME },
	{ "max_ns", "max", CELL_TIME },
	{ "min_total_ns", NULL, CELL_TIME },
	{ "max_total_ns", NULL, CELL_TIME },
	{ "min_self_ns", NULL, CELL_TIME },
	{ "max_self_ns", NULL, CELL_TIME },
	{ "calls_made", NULL, CELL_COUNT },
	{ "exit", NULL, CELL_TEXT },
	{ "scope", NULL, CELL_FLAG },
	{ "hooked", NULL, CELL_FLAG },
	{ "partial", NULL, CELL_FLAG },
	{ "noise", NULL, CELL_FLAG },
	{ "min_ns", NULL, CELL_TIME },
	{ "timed_calls", "timed", CELL_COUNT },
	{ "total_low_ns", "total from", CELL_TIME },
	{ "total_high_ns", "to", CELL_TIME },
	{ "self_low_ns", "self from", CELL_TIME },
	{ "self_high_ns", "to", CELL_TIME },
	{ "estimated", NULL, CELL_FLAG },
	{ NULL, "", CELL_TEXT },
	{ NULL, "function", CELL_TEXT },
	SOURCE_COLUMNS,
	{ "inlined_in", NULL, CELL_TEXT },
};

/* The columns that people see only on request. The tree has some of them. */
static const char *const range_columns[] = {
	"timed_calls", "total_low_ns", "total_high_ns", "self_low_ns", "self_high_ns",
};

void view_show_ranges(struct table *table)
{
	for (size_t i = 0; i < ARRAY_SIZE(range_columns); i++) {
		if (table_column(table, range_columns[i]) >= 0)
			table_show(table, range_columns[i]);
	}
}

static void blank_unknown(struct table *table, const struct function *function)
{
	static const char *const of_samples[] = {
		"p50_ns", "p90_ns", "p99_ns", "p999_ns", "min_ns", "max_ns",
		"min_total_ns", "max_total_ns", "min_self_ns", "max_self_ns",
	};
	static const char *const of_self[] = { "self_ns", "self_percent", "self_low_ns", "self_high_ns" };

	if (function_lacks_times(function)) {
		table_blank_times(table);
		table_blank(table, "calls_made");
	} else if (function_lacks_samples(function)) {
		for (size_t i = 0; i < ARRAY_SIZE(of_samples); i++)
			table_blank(table, of_samples[i]);
	}
	if (function->unknown & UNKNOWN_SELF_EXTREMES) {
		table_blank(table, "min_self_ns");
		table_blank(table, "max_self_ns");
	}
	for (size_t i = 0; function->unknown & UNKNOWN_SELF && i < ARRAY_SIZE(of_self); i++)
		table_blank(table, of_self[i]);
}

void view_add_function(struct table *table, const struct function *f, double all_ns,
		       u64 noise_floor_ns)
{
	const struct times *t = &f->times;

	table_add(table, TEXT(f->name), TEXT(f->module), NUMBER(f->instance), TEXT(f->label),
		  NUMBER(t->calls), NUMBER(t->self_ns), REAL(100 * ratio(t->self_ns, all_ns)),
		  NUMBER(t->total_ns), REAL(ratio(t->total_ns, t->calls)),
		  NUMBER(t->sleep_ns), NUMBER(t->wait_ns), NUMBER(times_irq_ns(t)),
		  NUMBER(t->hardirq_ns), NUMBER(t->softirq_ns), NUMBER(t->nmi_ns),
		  NUMBER(times_wall_ns(t)), NUMBER(t->overhead_ns),
		  NUMBER(function_percentile(f, 50)), NUMBER(function_percentile(f, 90)),
		  NUMBER(function_percentile(f, 99)), NUMBER(function_percentile(f, 99.9)),
		  NUMBER(f->max_ns), NUMBER(f->min_total_ns), NUMBER(f->max_total_ns),
		  NUMBER(f->min_self_ns), NUMBER(f->max_self_ns), NUMBER(f->calls_made),
		  TEXT(f->exit), NUMBER(!!f->scope), NUMBER(!!f->hooked), NUMBER(!!f->partial),
		  NUMBER(function_is_noise(f, noise_floor_ns)), NUMBER(function_min_ns(f)),
		  NUMBER(function_timed_calls(f)), NUMBER(range_low(t->total_ns, t->range)),
		  NUMBER(range_high(t->total_ns, t->range)),
		  NUMBER(range_low(t->self_ns, f->self_range)),
		  NUMBER(range_high(t->self_ns, f->self_range)), NUMBER(function_is_estimated(f)),
		  TEXT(function_marks(f, noise_floor_ns)), TEXT(f->full_label), SOURCE_CELLS,
		  TEXT(f->inlined_in ?: ""));
	view_set_source(table, f->source, function_is_inlined(f) ? " (also inlined)" : "");
	if (!f->inlined_in)
		table_blank(table, "inlined_in");
	blank_unknown(table, f);
}

struct table view_function_columns(void)
{
	struct table table = TABLE("functions", function_columns);

	for (size_t i = 0; i < ARRAY_SIZE(range_columns); i++)
		table_hide(&table, range_columns[i]);
	table_hide(&table, "source");
	return table;
}

struct table view_functions(const struct profile *profile, enum function_rows rows)
{
	struct table table = view_function_columns();
	u64 noise_floor_ns = profile_number(profile, "noise_floor_ns");
	double all_ns = all_self_ns(profile);
	struct function *function;

	vec_for_each(function, &profile->functions) {
		if ((rows == ROWS_ALL && !function->left_out) ||
		    (rows == ROWS_PARTIAL ? function->partial : function_has_figures(function)))
			view_add_function(&table, function, all_ns, noise_floor_ns);
	}
	if (profile_is_estimated(profile)) {
		table_estimate(&table, "self_ns");
		table_estimate(&table, "self_percent");
	}
	if (profile->slice && profile->slice->calls_estimated)
		view_estimate_all(&table);
	table_sort_by(&table, "function");
	return table;
}

/* No total_ns: it includes callees, so calls within a module would count twice. */
static const struct column module_columns[] = {
	{ "module", NULL, CELL_TEXT },
	{ "functions", "functions", CELL_COUNT },
	{ "calls", "calls", CELL_COUNT },
	{ "self_ns", "self", CELL_TIME },
	{ "self_percent", "self%", CELL_PERCENT },
	{ "name", "module", CELL_TEXT },
	{ "estimated", NULL, CELL_FLAG },
};

struct table view_modules(const struct profile *profile)
{
	struct table table = TABLE("modules", module_columns);
	struct module_sum {
		const char *name;
		u64 functions;
		bool has_times;
		struct times times;
	} *sum;
	VEC(struct module_sum *) sums = {};
	bool estimated = profile_is_estimated(profile);
	double all_ns = all_self_ns(profile);
	struct function *function;
	struct map map = {};

	vec_for_each(function, &profile->functions) {
		const char *module = function->means ? "[deferred]" : function->module;
		void **slot;

		if (!function_has_figures(function))
			continue;
		slot = map_slot_text(&map, 0, module, "");
		if (!*slot) {
			*slot = arena_alloc(&table.arena, sizeof(*sum));
			vec_push(&sums, *slot);
		}
		sum = *slot;
		sum->name = module;
		sum->functions++;
		sum->has_times |= !function_lacks_times(function);
		times_add(&sum->times, &function->times);
	}
	vec_for_each(sum, &sums) {
		table_add(&table, TEXT(sum->name), NUMBER(sum->functions), NUMBER(sum->times.calls),
			  NUMBER(sum->times.self_ns), REAL(100 * ratio(sum->times.self_ns, all_ns)),
			  TEXT(*sum->name ? sum->name : "vmlinux"),
			  NUMBER(estimated && sum->has_times));
		if (!sum->has_times)
			table_blank_times(&table);
	}
	if (estimated)
		table_estimate_times(&table);
	map_free(&map);
	free(sums.at);
	return table;
}

static const struct column task_columns[] = {
	{ "name", NULL, CELL_TEXT },
	{ "pid", NULL, CELL_COUNT },
	{ "exited", NULL, CELL_COUNT },
	{ "calls", "calls", CELL_COUNT },
	{ "cpu_ns", "cpu", CELL_TIME },
	{ "sleep_ns", "sleep", CELL_TIME },
	{ "wait_ns", "wait", CELL_TIME },
	{ "irq_ns", "irq", CELL_TIME },
	{ "overhead_ns", "overhead", CELL_TIME },
	{ "max_depth", "depth", CELL_COUNT },
	{ "max_stack_bytes", "stack", CELL_BYTES },
	{ "overflows", "overflows", CELL_COUNT },
	{ "unwinds", "unwinds", CELL_COUNT },
	{ "estimated", NULL, CELL_FLAG },
	{ NULL, "pid", CELL_NUMERAL },
	{ NULL, "task", CELL_TEXT },
};

struct table view_tasks(const struct profile *profile)
{
	struct table table = TABLE("tasks", task_columns);
	bool estimated = profile_is_estimated(profile), lacks_times = profile_lacks_times(profile);
	struct task *t;

	vec_for_each(t, &profile->tasks) {
		const char *who = t->exited ? arena_printf(&table.arena, "%llu exited", t->exited) :
					      arena_printf(&table.arena, "%llu", t->pid);

		table_add(&table, TEXT(t->name), NUMBER(t->pid), NUMBER(t->exited),
			  NUMBER(t->calls), NUMBER(t->cpu_ns), NUMBER(t->sleep_ns),
			  NUMBER(t->wait_ns), NUMBER(t->irq_ns), NUMBER(t->overhead_ns),
			  NUMBER(t->max_depth), NUMBER(t->max_stack_bytes), NUMBER(t->overflows),
			  NUMBER(t->unwinds), NUMBER(estimated), TEXT(who), TEXT(t->name));
		if (lacks_times)
			table_blank_times(&table);
	}
	if (estimated)
		view_estimate_all(&table);
	return table;
}

static const struct column skipped_columns[] = {
	{ "name", "skipped", CELL_TEXT },
	{ "module", "module", CELL_TEXT },
	{ "reason", "reason", CELL_TEXT },
};

struct table view_skipped(const struct profile *profile)
{
	struct table table = TABLE("skipped", skipped_columns);
	struct skipped *skipped;

	vec_for_each(skipped, &profile->skipped)
		table_add(&table, TEXT(skipped->name), TEXT(skipped->module),
			  TEXT(skipped->reason));
	return table;
}
