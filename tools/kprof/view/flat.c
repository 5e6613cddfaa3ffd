// SPDX-License-Identifier: GPL-2.0
/* Tables with a row for each function, module or task. */
#include <math.h>

#include "lib/map.h"
#include "lib/near.h"
#include "view/views.h"

double ratio(double part, double whole)
{
	return whole ? part / whole : NAN;
}

const char *function_marks(const struct function *function, u64 noise_floor_ns)
{
	if (function_is_noise(function, noise_floor_ns))
		return function->partial ? "~*" : "~";
	return function->partial ? "*" : "";
}

void explain_marks(const struct page *page, const struct table *table)
{
	size_t rows = table_rows_shown(table, page->limit);
	int column = table_column(table, "");
	bool noise = false, partial = false;

	if (column < 0 || page->style != STYLE_TEXT)
		return;
	for (size_t i = 0; i < rows; i++) {
		noise |= !!strchr(table->rows.at[i][column].text, '~');
		partial |= !!strchr(table->rows.at[i][column].text, '*');
	}
	if (noise || partial)
		putc('\n', page->out);
	if (noise)
		page_remark(page, "~ under the noise floor: the calls are exact, but the self time means little");
	if (partial)
		page_remark(page, "* partial: unhooked on the way, so later calls are missing");
}

void explain_no_calls(const struct page *page, const struct profile *profile)
{
	if (profile->inflight.count)
		page_remark(page, "No hooked call has returned; kprof inflight shows those that are open.");
	else if (profile->rules.count || profile->functions.count)
		page_remark(page, "No hooked function was called in scope.");
	else
		page_remark(page, "Nothing is hooked. Try: kprof record -f 'vfs_*' -- ls");
}

bool *choose_functions(const struct profile *profile, const char *name)
{
	bool *chosen = xcalloc(profile->functions.count, sizeof(*chosen)), any = false;
	struct near near = { name };
	struct function *function;
	char *names;

	vec_for_each(function, &profile->functions) {
		chosen[function->index] = function_is_named(function, name) ||
					  is_clone_of(function->name, name);
		any |= chosen[function->index];
	}
	if (any)
		return chosen;
	free(chosen);
	vec_for_each(function, &profile->functions)
		near_offer(&near, function->name);
	names = near_names(&near);
	fail("%s has no function %s%s%s", profile->source, name,
	     near.count ? ". Near names: " : ": it was not hooked", names);
	free(names);
	return NULL;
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
	{ NULL, "", CELL_TEXT },
	{ NULL, "function", CELL_TEXT },
};

static void add_function(struct table *table, const struct function *f, double all_ns,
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
		  TEXT(function_marks(f, noise_floor_ns)), TEXT(f->full_label));
}

struct table view_functions(const struct profile *profile, enum function_rows rows)
{
	struct table table = TABLE("functions", function_columns);
	u64 noise_floor_ns = profile_number(profile, "noise_floor_ns");
	double all_ns = all_self_ns(profile);
	struct function *function;

	vec_for_each(function, &profile->functions) {
		if (rows == ROWS_ALL ||
		    (rows == ROWS_PARTIAL ? function->partial : function_has_figures(function)))
			add_function(&table, function, all_ns, noise_floor_ns);
	}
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
};

struct table view_modules(const struct profile *profile)
{
	struct table table = TABLE("modules", module_columns);
	struct module_sum {
		const char *name;
		u64 functions;
		struct times times;
	} *sum;
	VEC(struct module_sum *) sums = {};
	double all_ns = all_self_ns(profile);
	struct function *function;
	struct map map = {};

	vec_for_each(function, &profile->functions) {
		void **slot;

		if (!function_has_figures(function))
			continue;
		slot = map_slot_text(&map, 0, function->module, "");
		if (!*slot) {
			*slot = arena_alloc(&table.arena, sizeof(*sum));
			vec_push(&sums, *slot);
		}
		sum = *slot;
		sum->name = function->module;
		sum->functions++;
		times_add(&sum->times, &function->times);
	}
	vec_for_each(sum, &sums)
		table_add(&table, TEXT(sum->name), NUMBER(sum->functions), NUMBER(sum->times.calls),
			  NUMBER(sum->times.self_ns), REAL(100 * ratio(sum->times.self_ns, all_ns)),
			  TEXT(*sum->name ? sum->name : "vmlinux"));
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
	{ NULL, "pid", CELL_NUMERAL },
	{ NULL, "task", CELL_TEXT },
};

struct table view_tasks(const struct profile *profile)
{
	struct table table = TABLE("tasks", task_columns);
	struct task *t;

	vec_for_each(t, &profile->tasks) {
		const char *who = t->exited ? arena_printf(&table.arena, "%llu exited", t->exited) :
					      arena_printf(&table.arena, "%llu", t->pid);

		table_add(&table, TEXT(t->name), NUMBER(t->pid), NUMBER(t->exited),
			  NUMBER(t->calls), NUMBER(t->cpu_ns), NUMBER(t->sleep_ns),
			  NUMBER(t->wait_ns), NUMBER(t->irq_ns), NUMBER(t->overhead_ns),
			  NUMBER(t->max_depth), NUMBER(t->max_stack_bytes), NUMBER(t->overflows),
			  NUMBER(t->unwinds), TEXT(who), TEXT(t->name));
	}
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
