// SPDX-License-Identifier: GPL-2.0
/* The records of Documentation/dump-format.rst. */
#include <linux/cpumask.h>
#include <linux/ktime.h>
#include <linux/utsname.h>

#include "lib/memory.h"
#include "builds.h"
#include "render.h"
#include "waits.h"

#define FORMAT_VERSION 1

/* Too large for the stack. */
union scratch {
	u64 bins[KP_BINS];
	struct kp_place place;
};

void kp_dump_begin(struct kp_buffer *buf, const struct kp_profile *profile,
		   const struct kp_status *status)
{
	const struct new_utsname *uts = init_utsname();

	kp_buffer_printf(buf, "prof_dump %d\n", FORMAT_VERSION);
	kp_line_begin(buf, "system");
	kp_line_text(buf, "release", uts->release);
	kp_line_text(buf, "machine", uts->machine);
	kp_line_text(buf, "host", uts->nodename);
	kp_line_text(buf, "version", KP_VERSION);
	kp_line_u64(buf, "cpus", num_online_cpus());
	kp_line_u64(buf, "time_ns", status->time_ns);
	kp_line_u64(buf, "start_ns", status->start_ns);
	kp_line_u64(buf, "realtime_ns", ktime_mono_to_real(status->time_ns));
	kp_line_u64(buf, "load", status->load);
	kp_line_u64(buf, "generation", profile->generation);
	kp_line_text(buf, "backend", status->backend);
	kp_line_text(buf, "clock", status->clock);
	kp_line_u64(buf, "ranges", 1);
	kp_line_u64(buf, "estimated", READ_ONCE(profile->rotation.sampling));
	kp_line_end(buf);
}

/* Begins the record, which the caller ends. */
void kp_dump_function(struct kp_buffer *buf, u32 id, const char *name, const char *module,
		      u32 instance)
{
	kp_line_begin(buf, "function");
	kp_line_u64(buf, "id", id);
	kp_line_text(buf, "name", name);
	kp_line_text(buf, "module", module);
	kp_line_u64(buf, "instance", instance);
}

void kp_dump_skipped(struct kp_buffer *buf, const char *name, const char *module,
		     const char *reason, bool always)
{
	kp_line_begin(buf, "skipped");
	kp_line_text(buf, "name", name);
	kp_line_text(buf, "module", module);
	kp_line_text(buf, "reason", reason);
	kp_line_u64(buf, "always", always);
	kp_line_end(buf);
}

static u32 func_id(const struct kp_func *func)
{
	return func->id + 1;
}

static u32 spilled_id(const struct kp_profile *profile, const struct kp_func *func)
{
	return KP_ROOTS + profile->tree.nodes.limit + func->id;
}

static void put_not_running(struct kp_buffer *buf, const s64 not_running[KP_CAUSES])
{
	kp_line_u64(buf, "sleep_ns", not_running[KP_CAUSE_SLEEP]);
	kp_line_u64(buf, "wait_ns", not_running[KP_CAUSE_WAIT]);
	kp_line_u64(buf, "hardirq_ns", not_running[KP_CAUSE_HARDIRQ]);
	kp_line_u64(buf, "softirq_ns", not_running[KP_CAUSE_SOFTIRQ]);
	kp_line_u64(buf, "nmi_ns", not_running[KP_CAUSE_NMI]);
}

static void put_figures(struct kp_buffer *buf, const struct kp_figures *figures)
{
	kp_line_u64(buf, "calls", figures->calls);
	kp_line_u64(buf, "self_ns", figures->self);
	kp_line_u64(buf, "total_ns", figures->total);
	put_not_running(buf, figures->not_running);
	kp_line_u64(buf, "overhead_ns", figures->overhead);
	kp_line_u64(buf, "total_below_ns", figures->total_below);
	kp_line_u64(buf, "total_above_ns", figures->total_above);
}

static void dump_func(struct kp_buffer *buf, const struct kp_func *func,
		      const struct kp_func_view *view)
{
	const char *unseen = READ_ONCE(func->unseen);

	kp_dump_function(buf, func_id(func), func->name, func->module, func->instance);
	/* Pairs with plan_entry(). */
	kp_line_text(buf, "aliases", smp_load_acquire(&func->aliases));
	kp_line_u64(buf, "size", func->size);
	kp_line_u64(buf, "scope", kp_func_is_scope(func));
	if (func->is_means)
		kp_line_u64(buf, "means", 1);
	kp_line_u64(buf, "hooked", view->hooked);
	kp_line_text(buf, "exit", kp_exit_name(func->is_exit ? KP_EXIT_NONE : func->exit));
	kp_line_u64(buf, "partial", func->partial || unseen);
	if (unseen)
		kp_line_text(buf, "reason", unseen);
	put_figures(buf, &view->sums);
	kp_line_u64(buf, "self_below_ns", view->sums.self_below);
	kp_line_u64(buf, "self_above_ns", view->sums.self_above);
	kp_line_u64(buf, "untimed", view->untimed);
	kp_line_u64(buf, "calls_made", view->calls_made);
	kp_line_u64(buf, "min_total_ns", view->min_total);
	kp_line_u64(buf, "max_total_ns", view->max_total);
	kp_line_u64(buf, "min_self_ns", view->min_self);
	kp_line_u64(buf, "max_self_ns", view->max_self);
	kp_line_u64(buf, "min_ns", view->min_wall);
	kp_line_u64(buf, "max_ns", view->max_wall);
	kp_line_end(buf);
}

static void dump_funcs(struct kp_buffer *buf, const struct kp_snapshot *snap, u64 *bins)
{
	const struct kp_func_view *view;
	u32 b;

	kp_array_for_each(view, &snap->funcs) {
		const struct kp_func *func = view->func;

		if (view->refused)
			kp_dump_skipped(buf, func->name, func->module, view->refused,
					func->never_hooked);
		if (view->shown)
			dump_func(buf, func, view);
		if (!view->sums.calls)
			continue;
		kp_snapshot_histogram(snap, func, bins);
		for (b = 0; b < KP_BINS; b++)
			if (bins[b])
				kp_line_bin(buf, "function", func_id(func), kp_bin_low(b),
						 kp_bin_high(b), bins[b], 0);
	}
}

static void dump_node(struct kp_buffer *buf, u32 id, u32 parent, const struct kp_func *func,
		      const char *name, const struct kp_figures *figures)
{
	kp_line_begin(buf, "node");
	kp_line_u64(buf, "id", id);
	kp_line_u64(buf, "parent", parent);
	kp_line_u64(buf, "function", func ? func_id(func) : 0);
	kp_line_text(buf, "name", name);
	put_figures(buf, figures);
	kp_line_end(buf);
}

/* One bit for each root that some record refers to. */
static unsigned long roots_in_use(const struct kp_snapshot *snap)
{
	const struct kp_profile *profile = snap->profile;
	const struct kp_func_view *func;
	const struct kp_node_view *node;
	const struct kp_open_call *open;
	const struct kp_site_view *site;
	unsigned long used = kp_waits_are_truncated(snap) ? BIT(KP_ROOT_TRUNCATED) : 0;

	kp_array_for_each(node, &snap->nodes) {
		const struct kp_node *above = kp_node_above(node->node);

		used |= above->func ? 0 : BIT(kp_node_id(profile, above));
	}
	kp_array_for_each(func, &snap->funcs)
		used |= func->spilled ? BIT(KP_ROOT_TRUNCATED) : 0;
	kp_array_for_each(open, &snap->open)
		used |= open->node->func ? 0 : BIT(kp_node_id(profile, open->node));
	kp_array_for_each(site, &snap->sites)
		used |= site->site->node->func ? 0 : BIT(kp_node_id(profile, site->site->node));
	return used;
}

static void dump_paths(struct kp_buffer *buf, const struct kp_snapshot *snap)
{
	const struct kp_profile *profile = snap->profile;
	struct kp_root_names *names = NULL;
	const struct kp_node_view *view;

	kp_array_for_each(view, &snap->nodes) {
		const struct kp_node *node = view->node;
		u32 parent = kp_node_id(profile, node->parent);

		if (node->deferred && kp_dump_deferred_root(buf, profile, node, &names)) {
			struct kp_figures sums = view->sums;

			sums.calls = 0;
			sums.self = 0;
			put_figures(buf, &sums);
			kp_line_end(buf);
			parent = kp_deferred_root_id(node);
		}
		dump_node(buf, kp_node_id(profile, node), parent, node->func, NULL, &view->sums);
	}
	kp_root_names_free(names);
}

static void dump_tree(struct kp_buffer *buf, const struct kp_snapshot *snap)
{
	const struct kp_profile *profile = snap->profile;
	unsigned long used = roots_in_use(snap);
	const struct kp_func_view *func;
	size_t i;

	for (i = KP_LEVEL_TASK + 1; i < KP_ROOTS; i++)
		if (used & BIT(i))
			dump_node(buf, i, 0, NULL, kp_root_name(profile, &profile->tree.roots[i]),
				  &snap->roots[i]);
	dump_paths(buf, snap);
	kp_array_for_each(func, &snap->funcs)
		if (func->spilled)
			dump_node(buf, spilled_id(profile, func->func), KP_ROOT_TRUNCATED, func->func, NULL,
				  func->spilled);
}

static void dump_builds(struct kp_buffer *buf, const struct kp_snapshot *snap)
{
	const struct kp_build *build;

	kp_array_for_each(build, &snap->builds) {
		if (!build->id[0])
			continue;
		kp_line_begin(buf, "build");
		kp_line_text(buf, "module", build->module);
		kp_line_text(buf, "build_id", build->id);
		kp_line_end(buf);
	}
}

/* The fields with which kprof finds the source line of @place. */
static void put_place_build(struct kp_buffer *buf, const struct kp_snapshot *snap,
			    const struct kp_place *place)
{
	const struct kp_build *loaded = kp_snapshot_build(snap, place->module);

	if (!place->size)
		return;
	kp_line_u64(buf, "size", place->size);
	kp_line_text(buf, "build_id", place->build ?: loaded ? loaded->id : "");
}

static void dump_counters(struct kp_buffer *buf, const struct kp_snapshot *snap,
			  struct kp_place *place)
{
	static const char *const kinds[] = {
		[KP_COUNTER_SUM] = "sum",
		[KP_COUNTER_PEAK] = "peak",
		[KP_COUNTER_MAX] = "max",
		[KP_COUNTER_RESOURCE] = "resource",
	};
	const struct kp_counter *const *each;
	const struct kp_site_view *view;

	kp_array_for_each(each, &snap->counters) {
		const struct kp_counter *counter = *each;

		kp_line_begin(buf, "counter");
		kp_line_u64(buf, "id", counter->id);
		kp_line_text(buf, "name", counter->name);
		kp_line_text(buf, "kind", kinds[counter->kind]);
		kp_line_text(buf, "unit", counter->unit);
		kp_line_text(buf, "help", counter->help);
		kp_line_end(buf);
	}
	kp_array_for_each(view, &snap->sites) {
		kp_place_of(view->site, place);
		kp_line_begin(buf, "site");
		kp_line_u64(buf, "counter", view->site->counter->id);
		kp_line_u64(buf, "node", kp_node_id(snap->profile, view->site->node));
		kp_line_text(buf, "at", place->at);
		kp_line_text(buf, "module", place->module);
		put_place_build(buf, snap, place);
		kp_line_u64(buf, "events", view->events);
		kp_line_u64(buf, "value", view->value);
		kp_line_u64(buf, "peak", view->peak);
		kp_line_u64(buf, "total", view->total);
		kp_line_u64(buf, "live", view->live);
		kp_line_u64(buf, "largest", view->largest);
		kp_line_u64(buf, "oldest_ns", view->oldest);
		kp_name_helper(view->site, place->at);
		kp_line_text(buf, "via", place->at);
		kp_line_text(buf, "kept_by", kp_keeper_name(view->site->keeper));
		kp_line_end(buf);
	}
}

static void begin_with_task(struct kp_buffer *buf, const char *type, pid_t pid, const char *name)
{
	kp_line_begin(buf, type);
	kp_line_u64(buf, "pid", pid);
	kp_line_text(buf, "name", name);
}

static void dump_tasks(struct kp_buffer *buf, const struct kp_snapshot *snap)
{
	const struct kp_task_view *task;
	const struct kp_open_call *call;

	kp_array_for_each(task, &snap->tasks) {
		begin_with_task(buf, "task", task->pid, task->name);
		kp_line_u64(buf, "exited", task->sums.exited);
		kp_line_u64(buf, "calls", task->sums.calls);
		kp_line_u64(buf, "cpu_ns", task->sums.cpu);
		kp_line_u64(buf, "sleep_ns", task->sums.not_running[KP_CAUSE_SLEEP]);
		kp_line_u64(buf, "wait_ns", task->sums.not_running[KP_CAUSE_WAIT]);
		kp_line_u64(buf, "irq_ns", kp_irq_time(task->sums.not_running));
		kp_line_u64(buf, "overhead_ns", task->sums.overhead);
		kp_line_u64(buf, "max_depth", task->sums.max_depth);
		kp_line_u64(buf, "max_stack_bytes", task->sums.max_stack);
		kp_line_u64(buf, "overflows", task->sums.overflows);
		kp_line_u64(buf, "unwinds", task->sums.unwinds);
		kp_line_end(buf);
	}
	kp_array_for_each(call, &snap->open) {
		task = &snap->tasks.at[call->task];
		begin_with_task(buf, "inflight", task->pid, task->name);
		kp_line_u64(buf, "depth", call->depth);
		kp_line_u64(buf, "function", func_id(call->func));
		kp_line_u64(buf, "node", kp_node_id(snap->profile, call->node));
		kp_line_text(buf, "state", task->state);
		kp_line_u64(buf, "elapsed_ns", call->elapsed);
		kp_line_end(buf);
	}
}

/* The fields that the records "slow" and "trace" share. @time_ns is that of the snapshot. */
void kp_dump_slow_call(struct kp_buffer *buf, const struct kp_snapshot *snap,
		       const struct kp_slow_call *call, u64 time_ns)
{
	const struct kp_profile *profile = snap->profile;

	kp_line_u64(buf, "pid", call->pid);
	kp_line_text(buf, "name", call->name);
	kp_line_u64(buf, "cpu", call->cpu);
	kp_line_u64(buf, "time_ns",
		    time_ns - kp_ticks_to_shown_ns(&profile->core->timebase, snap->now - call->ended));
	kp_line_u64(buf, "elapsed_ns", kp_ticks_to_shown_ns(&profile->core->timebase, call->ended - call->began));
	if (call->deferred) {
		kp_line_u64(buf, "submitter", call->submitter);
		kp_line_u64(buf, "delay_ns",
			    kp_ticks_to_shown_ns(&profile->core->timebase, call->began - call->deferred) ?: 1);
	}
	kp_line_u64(buf, "function", func_id(call->func));
	kp_line_u64(buf, "node", call->node->func ? kp_node_id(profile, call->node) :
						    spilled_id(profile, call->func));
	kp_line_u64(buf, "wall_ns", call->wall);
	kp_line_u64(buf, "self_ns", call->self);
	kp_line_u64(buf, "total_ns", call->total);
	put_not_running(buf, call->not_running);
	if (kp_snapshot_has_wait(snap, call->wait)) {
		kp_line_u64(buf, "woken", call->wait);
		kp_line_u64(buf, "woken_ns", call->woken);
	}
}

static void dump_slow_calls(struct kp_buffer *buf, const struct kp_snapshot *snap, u64 time_ns)
{
	const struct kp_slow_call *call;

	kp_array_for_each(call, &snap->slow) {
		kp_line_begin(buf, "slow");
		kp_dump_slow_call(buf, snap, call, time_ns);
		kp_line_end(buf);
	}
}

/* All records but the system's, settings and metrics. */
void kp_dump_profile(struct kp_buffer *buf, const struct kp_snapshot *snap,
		     const struct kp_status *status)
{
	union scratch *scratch = kp_alloc(sizeof(*scratch));

	if (!scratch) {
		kp_buffer_fail(buf, -ENOMEM);
		return;
	}
	dump_builds(buf, snap);
	dump_funcs(buf, snap, scratch->bins);
	dump_tree(buf, snap);
	kp_dump_values(buf, snap);
	kp_dump_waits(buf, snap, scratch->place.at);
	dump_counters(buf, snap, &scratch->place);
	dump_tasks(buf, snap);
	dump_slow_calls(buf, snap, status->time_ns);
	kp_dump_traces(buf, snap, status->time_ns);
	kp_free(scratch, sizeof(*scratch));
}
