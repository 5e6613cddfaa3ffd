// SPDX-License-Identifier: GPL-2.0
/* The tables of /proc/net/prof_metrics. Each has whole numbers, and then names. */
#include <linux/sort.h>

#include "lib/memory.h"
#include "ranges.h"
#include "errors.h"
#include "render.h"

#define MAX_RESOURCE_ROWS 20

/* An item of the snapshot, and what it is sorted by. */
struct row {
	u64 key;
	size_t index;
};

struct module_sums {
	const char *name;
	u64 functions;
	u64 calls;
	u64 self;
};

struct tables {
	struct kp_buffer *buf;
	const struct kp_snapshot *snap;
	KP_DECLARE_ARRAY(struct row, rows);
	KP_DECLARE_ARRAY(struct module_sums, modules);
	KP_DECLARE_ARRAY(const struct kp_node *, path);
	u64 bins[KP_BINS];
	struct kp_place place;
};

#define put(tables, ...) kp_buffer_printf((tables)->buf, __VA_ARGS__)

static void add_row(struct tables *t, u64 key, size_t index)
{
	if (kp_array_reserve(&t->rows, 1))
		kp_buffer_fail(t->buf, -ENOMEM);
	else
		t->rows.at[t->rows.count++] = (struct row){ key, index };
}

static int largest_first(const void *a, const void *b)
{
	const struct row *left = a, *right = b;

	if (left->key != right->key)
		return left->key < right->key ? 1 : -1;
	return (left->index > right->index) - (left->index < right->index);
}

/* Sorts the rows that were added, and returns how many there are. The next table reuses them. */
static size_t sorted_rows(struct tables *t)
{
	size_t count = t->rows.count;

	sort(t->rows.at, count, sizeof(*t->rows.at), largest_first, NULL);
	t->rows.count = 0;
	return count;
}

static void put_name(struct tables *t, const char *name, const char *module)
{
	kp_buffer_escape(t->buf, *name ? name : "-", false);
	if (!*module)
		return;
	put(t, " [");
	kp_buffer_escape(t->buf, module, false);
	put(t, "]");
}

/* Prints "outer;inner". False if the path is empty. */
static bool put_path(struct tables *t, const struct kp_node *node)
{
	const char *root;
	size_t i;

	for (t->path.count = 0; node->func; node = kp_node_above(node)) {
		if (kp_array_reserve(&t->path, 1)) {
			kp_buffer_fail(t->buf, -ENOMEM);
			return false;
		}
		t->path.at[t->path.count++] = node;
	}
	root = kp_root_name(t->snap->profile, node);
	if (root)
		put(t, "%s", root);
	for (i = t->path.count; i--;) {
		if (root || i != t->path.count - 1)
			put(t, ";");
		put_name(t, t->path.at[i]->func->name, "");
	}
	return root || t->path.count;
}

/* Scripts know the function table's columns, so what qualifies them stands in comments. */
static void put_caveats(struct tables *t)
{
	const struct kp_snapshot *snap = t->snap;

	if (snap->untimed && snap->untimed == snap->returned)
		put(t, "\n# Calls were only counted (timing=off), so a time of 0 means that none was taken.\n");
	else if (snap->estimated)
		put(t, "\n# Counts are exact. Times are estimates from the %llu of %llu calls that were timed.\n",
		    snap->returned - snap->untimed, snap->returned);
	else if (kp_ranges_are_wide(snap))
		put(t, "\n# The hooks cost so much here that times may be off by half or more.%s\n",
		    snap->profile->rotation.timing == KP_TIMING_ALL ? " Try timing=rotate." : "");
	if (snap->estimated && snap->sites.count)
		put(t, "# Counters on the tree are on the path of the nearest call that was timed.\n");
}

static void function_table(struct tables *t)
{
	const struct kp_snapshot *snap = t->snap;
	size_t i, count;

	for (i = 0; i < snap->funcs.count; i++)
		if (snap->funcs.at[i].sums.calls)
			add_row(t, snap->untimed == snap->returned ? snap->funcs.at[i].sums.calls :
								     snap->funcs.at[i].sums.self, i);
	put_caveats(t);
	put(t, "\n#%9s %12s %12s %12s %10s %10s %10s %10s function\n", "calls", "self_ns",
	    "total_ns", "sleep_ns", "wait_ns", "irq_ns", "p99_ns", "max_ns");
	for (i = 0, count = sorted_rows(t); i < count; i++) {
		const struct kp_func_view *view = &snap->funcs.at[t->rows.at[i].index];
		const struct kp_func *func = view->func;
		const struct kp_figures *sums = &view->sums;

		kp_snapshot_histogram(snap, func, t->bins);
		put(t, "%10llu %12lld %12lld %12lld %10lld %10lld %10llu %10lld ", sums->calls,
		    sums->self, sums->total, sums->not_running[KP_CAUSE_SLEEP], sums->not_running[KP_CAUSE_WAIT],
		    kp_irq_time(sums->not_running),
		    kp_percentile(t->bins, 990, view->min_wall, view->max_wall), view->max_wall);
		put_name(t, func->name, func->module);
		put(t, "\n");
	}
}

static struct module_sums *sums_of_module(struct tables *t, const char *name)
{
	struct module_sums *module;

	kp_array_for_each(module, &t->modules)
		if (!strcmp(module->name, name))
			return module;
	if (kp_array_reserve(&t->modules, 1)) {
		kp_buffer_fail(t->buf, -ENOMEM);
		return NULL;
	}
	module = &t->modules.at[t->modules.count++];
	module->name = name;
	return module;
}

static void module_table(struct tables *t)
{
	struct module_sums *module;
	const struct kp_func_view *view;
	size_t i, count;

	kp_array_for_each(view, &t->snap->funcs) {
		const struct kp_figures *sums = &view->sums;

		module = sums->calls ? sums_of_module(t, view->func->is_means ? "[deferred]" : view->func->module) : NULL;
		if (!module)
			continue;
		module->functions++;
		module->calls += sums->calls;
		module->self += sums->self;
	}
	for (i = 0; i < t->modules.count; i++)
		add_row(t, t->modules.at[i].self, i);
	count = sorted_rows(t);
	if (count)
		put(t, "\n# Modules\n#%10s %12s %12s module\n", "functions", "calls", "self_ns");
	for (i = 0; i < count; i++) {
		module = &t->modules.at[t->rows.at[i].index];
		put(t, "%11llu %12llu %12llu ", module->functions, module->calls, module->self);
		put_name(t, *module->name ? module->name : "vmlinux", "");
		put(t, "\n");
	}
}

static void task_table(struct tables *t)
{
	size_t i, count;

	for (i = 0; i < t->snap->tasks.count; i++)
		add_row(t, t->snap->tasks.at[i].sums.cpu, i);
	count = sorted_rows(t);
	if (count)
		put(t, "\n# Tasks\n#%7s %6s %10s %12s %12s %10s %10s %11s %9s %15s %9s %7s name\n",
		    "pid", "exited", "calls", "cpu_ns", "sleep_ns", "wait_ns", "irq_ns",
		    "overhead_ns", "max_depth", "max_stack_bytes", "overflows", "unwinds");
	for (i = 0; i < count; i++) {
		const struct kp_task_view *task = &t->snap->tasks.at[t->rows.at[i].index];
		const struct kp_task_sums *sums = &task->sums;

		put(t, "%8d %6llu %10llu %12lld %12lld %10lld %10lld %11lld %9u %15u %9llu %7llu ",
		    task->pid, sums->exited, sums->calls, sums->cpu, sums->not_running[KP_CAUSE_SLEEP],
		    sums->not_running[KP_CAUSE_WAIT], kp_irq_time(sums->not_running), sums->overhead,
		    sums->max_depth, sums->max_stack, sums->overflows, sums->unwinds);
		put_name(t, task->name, "");
		put(t, "\n");
	}
}

static void open_call_table(struct tables *t)
{
	const struct kp_open_call *call;

	if (t->snap->open.count)
		put(t, "\n# Calls in flight\n#%7s %5s %14s %-8s name function\n", "pid", "depth",
		    "elapsed_ns", "state");
	kp_array_for_each(call, &t->snap->open) {
		const struct kp_task_view *task = &t->snap->tasks.at[call->task];

		put(t, "%8d %5u %14llu %-8s ", task->pid, call->depth, call->elapsed, task->state);
		put_name(t, task->name, "");
		put(t, " ");
		put_name(t, call->func->name, call->func->module);
		put(t, "\n");
	}
}

static void slow_call_table(struct tables *t)
{
	const struct kp_snapshot *snap = t->snap;
	const struct kp_slow_call *call;

	if (snap->slow.count)
		put(t, "\n# Slow calls\n#%7s %14s %12s %12s %12s %10s %10s name path\n", "pid",
		    "ago_ns", "wall_ns", "total_ns", "sleep_ns", "wait_ns", "irq_ns");
	kp_array_for_each(call, &snap->slow) {
		put(t, "%8d %14llu %12lld %12lld %12lld %10lld %10lld ", call->pid,
		    kp_ticks_to_shown_ns(&snap->profile->core->timebase, snap->now - call->ended), call->wall,
		    call->total, call->not_running[KP_CAUSE_SLEEP], call->not_running[KP_CAUSE_WAIT],
		    kp_irq_time(call->not_running));
		put_name(t, call->name, "");
		put(t, " ");
		put_path(t, call->node);
		if (!call->node->func) {
			put(t, ";");
			put_name(t, call->func->name, "");
		}
		put(t, "\n");
	}
}

static u32 depth_of(const struct kp_node *node)
{
	u32 depth = 0;

	for (; node->func && !node->deferred; node = node->parent)
		depth++;
	return depth;
}

/* A row for each way in which errors ended: those that got furthest out first, then by count. */
static void error_table(struct tables *t)
{
	const struct kp_trail_view *view;
	size_t i, count;
	char name[24];

	kp_array_for_each(view, &t->snap->trails)
		if (view->count > view->passed)
			add_row(t, (u64)(U16_MAX - depth_of(view->trail->node)) << 48 |
				   min(view->count - view->passed, BIT_ULL(48) - 1),
				view - t->snap->trails.at);
	count = sorted_rows(t);
	if (count)
		put(t, "\n# Errors\n#%9s %-16s %7s %7s reached path\n", "count", "errno", "handled",
		    "guessed");
	for (i = 0; i < count; i++) {
		view = &t->snap->trails.at[t->rows.at[i].index];
		/* That is "-EINVAL", or "-22" if the kernel has no name for it. */
		snprintf(name, sizeof(name), "%pe", ERR_PTR(-view->trail->errno));
		put(t, "%10llu %-16s %7d %7d ", view->count - view->passed, name + 1,
		    depth_of(view->trail->node) > 1, kp_trail_is_guess(view->origin));
		put_name(t, view->trail->node->func->name, "");
		put(t, " ");
		put_path(t, view->origin->node);
		put(t, "\n");
	}
}

static void resource_table(struct tables *t, const struct kp_counter *counter)
{
	size_t i, count;

	for (i = 0; i < t->snap->sites.count; i++)
		if (t->snap->sites.at[i].site->counter == counter && t->snap->sites.at[i].live)
			add_row(t, t->snap->sites.at[i].value, i);
	count = min_t(size_t, sorted_rows(t), MAX_RESOURCE_ROWS);
	if (count)
		put(t, "\n# Paths that hold most %s (%s)\n#%11s %10s %12s %12s %10s %14s path\n",
		    counter->name, counter->unit, "live", "live_count", "peak", "total", "largest",
		    "oldest_ns");
	for (i = 0; i < count; i++) {
		const struct kp_site_view *view = &t->snap->sites.at[t->rows.at[i].index];

		put(t, "%12llu %10llu %12llu %12llu %10llu %14llu ", view->value, view->live,
		    view->peak, view->total, view->largest, view->oldest);
		if (put_path(t, view->site->node))
			put(t, ";");
		kp_place_of(view->site, &t->place);
		put_name(t, t->place.at, t->place.module);
		put(t, "\n");
	}
}

void kp_render_tables(struct kp_buffer *buf, const struct kp_snapshot *snap)
{
	struct tables *t = kp_alloc(sizeof(*t));
	const struct kp_counter *const *counter;

	if (!t) {
		kp_buffer_fail(buf, -ENOMEM);
		return;
	}
	t->buf = buf;
	t->snap = snap;
	function_table(t);
	module_table(t);
	task_table(t);
	open_call_table(t);
	slow_call_table(t);
	error_table(t);
	kp_array_for_each(counter, &snap->counters)
		if ((*counter)->kind == KP_COUNTER_RESOURCE)
			resource_table(t, *counter);
	kp_array_free(&t->rows);
	kp_array_free(&t->modules);
	kp_array_free(&t->path);
	kp_free(t, sizeof(*t));
}
