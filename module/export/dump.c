// SPDX-License-Identifier: GPL-2.0
/* The records of Documentation/dump-format.rst. */
#include <linux/cpumask.h>
#include <linux/ktime.h>
#include <linux/utsname.h>

#include "../core/memory.h"
#include "render.h"

#define FORMAT_VERSION 1

/* Too large for the stack. */
union scratch {
	u64 buckets[PM_BUCKETS];
	struct pm_place place;
};

void pm_dump_begin(struct pm_buffer *buf, const struct pm_recording *rec,
		   const struct pm_status *status)
{
	const struct new_utsname *uts = init_utsname();

	pm_buffer_printf(buf, "prof_dump %d\n", FORMAT_VERSION);
	pm_record_begin(buf, "system");
	pm_record_text(buf, "release", uts->release);
	pm_record_text(buf, "machine", uts->machine);
	pm_record_text(buf, "host", uts->nodename);
	pm_record_text(buf, "version", PM_VERSION);
	pm_record_u64(buf, "cpus", num_online_cpus());
	pm_record_u64(buf, "time_ns", status->time_ns);
	pm_record_u64(buf, "start_ns", status->start_ns);
	pm_record_u64(buf, "realtime_ns", ktime_mono_to_real(status->time_ns));
	pm_record_u64(buf, "load", status->load);
	pm_record_u64(buf, "generation", rec->generation);
	pm_record_text(buf, "backend", status->backend);
	pm_record_text(buf, "clock", status->clock);
	pm_record_end(buf);
}

void pm_dump_end(struct pm_buffer *buf)
{
	pm_buffer_printf(buf, "end records=%llu\n", buf->lines);
}

/* Begins the record, which the caller ends. */
void pm_dump_function(struct pm_buffer *buf, u32 id, const char *name, const char *module,
		      u32 instance)
{
	pm_record_begin(buf, "function");
	pm_record_u64(buf, "id", id);
	pm_record_text(buf, "name", name);
	pm_record_text(buf, "module", module);
	pm_record_u64(buf, "instance", instance);
}

void pm_dump_skipped(struct pm_buffer *buf, const char *name, const char *module,
		     const char *reason)
{
	pm_record_begin(buf, "skipped");
	pm_record_text(buf, "name", name);
	pm_record_text(buf, "module", module);
	pm_record_text(buf, "reason", reason);
	pm_record_end(buf);
}

static u32 func_id(const struct pm_func *func)
{
	return func->id + 1;
}

/* Roots come first, with 0 for the tasks' own; then the pool; then [truncated]'s children. */
static u32 node_id(const struct pm_recording *rec, const struct pm_node *node)
{
	return node->func ? PM_ROOTS + node->pooled.index : node - rec->tree.roots;
}

static u32 spilled_id(const struct pm_recording *rec, const struct pm_func *func)
{
	return PM_ROOTS + rec->tree.nodes.limit + func->id;
}

static void put_away(struct pm_buffer *buf, const s64 away[PM_AWAYS])
{
	pm_record_u64(buf, "sleep_ns", away[PM_AWAY_SLEEP]);
	pm_record_u64(buf, "wait_ns", away[PM_AWAY_WAIT]);
	pm_record_u64(buf, "hardirq_ns", away[PM_AWAY_HARDIRQ]);
	pm_record_u64(buf, "softirq_ns", away[PM_AWAY_SOFTIRQ]);
	pm_record_u64(buf, "nmi_ns", away[PM_AWAY_NMI]);
}

static void put_figures(struct pm_buffer *buf, const struct pm_figures *figures)
{
	pm_record_u64(buf, "calls", figures->calls);
	pm_record_u64(buf, "self_ns", figures->self);
	pm_record_u64(buf, "total_ns", figures->total);
	put_away(buf, figures->away);
	pm_record_u64(buf, "overhead_ns", figures->overhead);
}

static void dump_func(struct pm_buffer *buf, const struct pm_func *func,
		      const struct pm_func_view *view)
{
	const char *unseen = READ_ONCE(func->unseen);

	pm_dump_function(buf, func_id(func), func->name, func->module, func->instance);
	pm_record_u64(buf, "scope", pm_func_is_scope(func));
	pm_record_u64(buf, "hooked", view->hooked);
	pm_record_text(buf, "exit", pm_exit_name(func->exit));
	pm_record_u64(buf, "partial", func->partial || unseen);
	if (unseen)
		pm_record_text(buf, "reason", unseen);
	put_figures(buf, &view->sums);
	pm_record_u64(buf, "calls_made", view->calls_made);
	pm_record_u64(buf, "min_total_ns", view->min_total);
	pm_record_u64(buf, "max_total_ns", view->max_total);
	pm_record_u64(buf, "min_self_ns", view->min_self);
	pm_record_u64(buf, "max_self_ns", view->max_self);
	pm_record_u64(buf, "min_ns", view->min_wall);
	pm_record_u64(buf, "max_ns", view->max_wall);
	pm_record_end(buf);
}

static void dump_funcs(struct pm_buffer *buf, const struct pm_snapshot *snap, u64 *buckets)
{
	const struct pm_func_view *view;
	u32 b;

	pm_array_for_each(view, &snap->funcs) {
		const struct pm_func *func = view->func;

		if (view->refused)
			pm_dump_skipped(buf, func->name, func->module, view->refused);
		if (view->shown)
			dump_func(buf, func, view);
		if (!view->sums.calls)
			continue;
		pm_snapshot_histogram(snap, func, buckets);
		for (b = 0; b < PM_BUCKETS; b++)
			if (buckets[b])
				pm_record_bucket(buf, "function", func_id(func), pm_bucket_low(b),
						 pm_bucket_high(b), buckets[b], 0);
	}
}

static void dump_node(struct pm_buffer *buf, u32 id, u32 parent, const struct pm_func *func,
		      const char *name, const struct pm_figures *figures)
{
	pm_record_begin(buf, "node");
	pm_record_u64(buf, "id", id);
	pm_record_u64(buf, "parent", parent);
	pm_record_u64(buf, "function", func ? func_id(func) : 0);
	pm_record_text(buf, "name", name);
	put_figures(buf, figures);
	pm_record_end(buf);
}

/* One bit for each root that some record refers to. */
static unsigned long roots_in_use(const struct pm_snapshot *snap)
{
	const struct pm_recording *rec = snap->rec;
	const struct pm_func_view *func;
	const struct pm_node_view *node;
	const struct pm_open_call *open;
	const struct pm_site_view *site;
	unsigned long used = 0;

	pm_array_for_each(node, &snap->nodes)
		used |= BIT(node->node->level);
	pm_array_for_each(func, &snap->funcs)
		used |= func->spilled ? BIT(PM_ROOT_TRUNCATED) : 0;
	pm_array_for_each(open, &snap->open)
		used |= open->node->func ? 0 : BIT(node_id(rec, open->node));
	pm_array_for_each(site, &snap->sites)
		used |= site->site->node->func ? 0 : BIT(node_id(rec, site->site->node));
	return used;
}

static void dump_tree(struct pm_buffer *buf, const struct pm_snapshot *snap)
{
	const struct pm_recording *rec = snap->rec;
	unsigned long used = roots_in_use(snap);
	const struct pm_node_view *view;
	const struct pm_func_view *func;
	size_t i;

	for (i = PM_LEVEL_TASK + 1; i < PM_ROOTS; i++)
		if (used & BIT(i))
			dump_node(buf, i, 0, NULL, pm_root_name(rec, &rec->tree.roots[i]),
				  &snap->roots[i]);
	pm_array_for_each(view, &snap->nodes)
		dump_node(buf, node_id(rec, view->node), node_id(rec, view->node->parent),
			  view->node->func, NULL, &view->sums);
	pm_array_for_each(func, &snap->funcs)
		if (func->spilled)
			dump_node(buf, spilled_id(rec, func->func), PM_ROOT_TRUNCATED, func->func, NULL,
				  func->spilled);
}

static void dump_counters(struct pm_buffer *buf, const struct pm_snapshot *snap,
			  struct pm_place *place)
{
	static const char *const kinds[] = {
		[PM_COUNTER_SUM] = "sum",
		[PM_COUNTER_PEAK] = "peak",
		[PM_COUNTER_MAX] = "max",
		[PM_COUNTER_RESOURCE] = "resource",
	};
	const struct pm_counter *const *each;
	const struct pm_site_view *view;

	pm_array_for_each(each, &snap->counters) {
		const struct pm_counter *counter = *each;

		pm_record_begin(buf, "counter");
		pm_record_u64(buf, "id", counter->id);
		pm_record_text(buf, "name", counter->name);
		pm_record_text(buf, "kind", kinds[counter->kind]);
		pm_record_text(buf, "unit", counter->unit);
		pm_record_text(buf, "help", counter->help);
		pm_record_end(buf);
	}
	pm_array_for_each(view, &snap->sites) {
		pm_place_of(view->site, place);
		pm_record_begin(buf, "site");
		pm_record_u64(buf, "counter", view->site->counter->id);
		pm_record_u64(buf, "node", node_id(snap->rec, view->site->node));
		pm_record_text(buf, "at", place->at);
		pm_record_text(buf, "module", place->module);
		pm_record_u64(buf, "events", view->events);
		pm_record_u64(buf, "value", view->value);
		pm_record_u64(buf, "peak", view->peak);
		pm_record_u64(buf, "total", view->total);
		pm_record_u64(buf, "live", view->live);
		pm_record_u64(buf, "largest", view->largest);
		pm_record_u64(buf, "oldest_ns", view->oldest);
		pm_record_end(buf);
	}
}

static void begin_with_task(struct pm_buffer *buf, const char *type, pid_t pid, const char *name)
{
	pm_record_begin(buf, type);
	pm_record_u64(buf, "pid", pid);
	pm_record_text(buf, "name", name);
}

static void dump_tasks(struct pm_buffer *buf, const struct pm_snapshot *snap)
{
	const struct pm_task_view *task;
	const struct pm_open_call *call;

	pm_array_for_each(task, &snap->tasks) {
		begin_with_task(buf, "task", task->pid, task->name);
		pm_record_u64(buf, "exited", task->sums.exited);
		pm_record_u64(buf, "calls", task->sums.calls);
		pm_record_u64(buf, "cpu_ns", task->sums.cpu);
		pm_record_u64(buf, "sleep_ns", task->sums.away[PM_AWAY_SLEEP]);
		pm_record_u64(buf, "wait_ns", task->sums.away[PM_AWAY_WAIT]);
		pm_record_u64(buf, "irq_ns", pm_irq_time(task->sums.away));
		pm_record_u64(buf, "overhead_ns", task->sums.overhead);
		pm_record_u64(buf, "max_depth", task->sums.max_depth);
		pm_record_u64(buf, "max_stack_bytes", task->sums.max_stack);
		pm_record_u64(buf, "overflows", task->sums.overflows);
		pm_record_u64(buf, "unwinds", task->sums.unwinds);
		pm_record_end(buf);
	}
	pm_array_for_each(call, &snap->open) {
		task = &snap->tasks.at[call->task];
		begin_with_task(buf, "inflight", task->pid, task->name);
		pm_record_u64(buf, "depth", call->depth);
		pm_record_u64(buf, "function", func_id(call->func));
		pm_record_u64(buf, "node", node_id(snap->rec, call->node));
		pm_record_text(buf, "state", task->state);
		pm_record_u64(buf, "elapsed_ns", call->elapsed);
		pm_record_end(buf);
	}
}

static void dump_slow_calls(struct pm_buffer *buf, const struct pm_snapshot *snap, u64 time_ns)
{
	const struct pm_recording *rec = snap->rec;
	const struct pm_slow_call *call;

	pm_array_for_each(call, &snap->slow) {
		begin_with_task(buf, "slow", call->pid, call->name);
		pm_record_u64(buf, "cpu", call->cpu);
		pm_record_u64(buf, "time_ns",
			      time_ns - pm_ticks_to_shown_ns(&rec->timebase, snap->now - call->ended));
		pm_record_u64(buf, "function", func_id(call->func));
		pm_record_u64(buf, "node", call->node->func ? node_id(rec, call->node) :
							      spilled_id(rec, call->func));
		pm_record_u64(buf, "wall_ns", call->wall);
		pm_record_u64(buf, "self_ns", call->self);
		pm_record_u64(buf, "total_ns", call->total);
		put_away(buf, call->away);
		pm_record_end(buf);
	}
}

/* All records but the system's, settings and metrics. */
void pm_dump_profile(struct pm_buffer *buf, const struct pm_snapshot *snap,
		     const struct pm_status *status)
{
	union scratch *scratch = pm_alloc(sizeof(*scratch));

	if (!scratch) {
		pm_buffer_fail(buf, -ENOMEM);
		return;
	}
	dump_funcs(buf, snap, scratch->buckets);
	dump_tree(buf, snap);
	dump_counters(buf, snap, &scratch->place);
	dump_tasks(buf, snap);
	dump_slow_calls(buf, snap, status->time_ns);
	pm_free(scratch, sizeof(*scratch));
}
