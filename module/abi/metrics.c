// SPDX-License-Identifier: GPL-2.0
/* The profiler's own metrics, for both formats. */
#include <linux/kernel.h>

#include "lib/memory.h"
#include "render.h"

#define NAME_SIZE 160

static const struct {
	const char *name;
	const char *help;
} losses[KP_LOSSES] = {
	[KP_LOST_DEPTH] = { "lost_depth", "Calls nested deeper than max_depth" },
	[KP_LOST_NO_STACK] = { "lost_no_stack", "Calls by a task for which no frame stack was free" },
	[KP_LOST_NO_EXIT] = { "lost_no_exit", "Calls whose return was never seen" },
	[KP_LOST_STOPPED] = { "lost_stopped", "Calls that were open when profiling stopped" },
	[KP_LOST_UNSEEN] = { "lost_unseen",
			     "Calls where no hook can run, or that the back end dropped" },
	[KP_LOST_PATHS] = { "lost_paths", "Calls under [truncated]: no tree node was free" },
	[KP_LOST_HISTOGRAM] = { "lost_histogram", "Calls missing from percentiles" },
	[KP_LOST_INTERRUPTS] = { "lost_interrupts",
				 "Interrupts whose time stayed with the call that they hit" },
	[KP_LOST_SLOW_CALLS] = { "lost_slow_calls", "Slow calls that gave way to slower ones" },
	[KP_LOST_COUNTS] = { "lost_counts", "Updates of tree counters that found no site free" },
	[KP_LOST_RESOURCES] = { "lost_resources", "Resource events that could not be tracked" },
	[KP_LOST_DEFERRED] = { "lost_deferred", "Deferred items that follow had no room for, with all their calls" },
	[KP_LOST_ERRORS] = { "lost_errors", "Failed calls that found no path or no entry free" },
	[KP_LOST_CONDITIONS] = { "lost_conditions",
				 "Calls left out because a value for \"when\" was unreadable" },
	[KP_LOST_TRACES] = { "lost_traces", "Traced calls that got no log, or lost it to a change of trace" },
	[KP_LOST_TRACE_CALLS] = { "lost_trace_calls", "Calls that a kept trace neither lists nor sums" },
	[KP_LOST_WAITS] = { "lost_waits", "Wake-ups and waits for locks that found no entry free" },
};

static void emit(struct kp_metric_sink *sink, const char *kind, const char *name,
		 const char *unit, u64 value, const char *help)
{
	kp_sink_metric(sink, &(struct kp_metric_row){
		.name = name, .kind = kind, .unit = unit, .group = "profiler", .help = help,
		.value = value,
	});
}

/* Each CPU's share of the counter that is @offset into &struct kp_counts. */
static void emit_shares(struct kp_metric_sink *sink, const struct kp_snapshot *snap, size_t offset)
{
	u32 id;

	for (id = 0; id < snap->cpus.count; id++)
		kp_sink_cpu(sink, id, *(u64 *)((void *)&snap->cpus.at[id] + offset));
}

u64 kp_hooked_functions(const struct kp_snapshot *snap)
{
	const struct kp_func_view *view;
	u64 hooked = 0;

	kp_array_for_each(view, &snap->funcs)
		hooked += view->hooked && !kp_func_is_region(view->func);
	return hooked;
}

static void emit_functions(struct kp_metric_sink *sink, const struct kp_snapshot *snap)
{
	const struct kp_func_view *view;
	u64 skipped = 0;

	kp_array_for_each(view, &snap->funcs)
		skipped += !!view->refused;
	emit(sink, "gauge", "functions_hooked", NULL, kp_hooked_functions(snap),
	     "Functions hooked now");
	emit(sink, "gauge", "functions_skipped", NULL, skipped,
	     "Functions selected but unsafe to hook; the dump names them");
}

u64 kp_lost_calls(const struct kp_snapshot *snap, const struct kp_status *status)
{
	u64 lost = status->missed;
	int why;

	for (why = 0; why < KP_CALL_LOSSES; why++)
		lost += snap->counts.lost[why];
	return lost;
}

static void emit_calls(struct kp_metric_sink *sink, const struct kp_snapshot *snap,
		       const struct kp_status *status)
{
	const struct kp_counts *counts = &snap->counts;
	int why;

	emit(sink, "counter", "calls_entered", NULL, counts->entered + status->missed,
	     "Calls in scope that began");
	emit_shares(sink, snap, offsetof(struct kp_counts, entered));
	emit(sink, "counter", "calls_returned", NULL, snap->returned, "Calls in the function table");
	emit(sink, "counter", "calls_untimed", NULL, snap->untimed,
	     "Those of them that were only counted: see the setting timing");
	emit(sink, "gauge", "calls_in_flight", NULL, snap->open.count, "Calls that are open now");
	emit(sink, "counter", "calls_out_of_scope", NULL, counts->skipped,
	     "Calls left out by under, when, pids or cgroup");
	emit(sink, "gauge", "deferred_pending", NULL, snap->pending, "Followed items that have yet to run");
	emit(sink, "counter", "lost_calls", NULL, kp_lost_calls(snap, status),
	     "Calls missing from the function table, for any reason");
	for (why = 0; why < KP_LOSSES; why++) {
		emit(sink, "counter", losses[why].name, NULL,
		     counts->lost[why] + (why == KP_LOST_UNSEEN ? status->missed : 0),
		     losses[why].help);
		emit_shares(sink, snap, offsetof(struct kp_counts, lost) + why * sizeof(*counts->lost));
	}
	/* Scripts may still read it. */
	emit(sink, "counter", "lost_task_exit", NULL, 0, "Always 0: a call that its task dies in is a call");
	emit(sink, "counter", "resources_replaced", NULL, counts->replaced,
	     "Resources acquired under a key that was still live");
	emit_shares(sink, snap, offsetof(struct kp_counts, replaced));
	emit(sink, "counter", "pair_releases_ignored", NULL, counts->ignored_puts,
	     "Releases of a held object by other code than that which holds it");
	emit(sink, "counter", "pair_releases_guessed", NULL, counts->guessed_puts,
	     "Releases that could have answered any of several call sites");
}

static void emit_cost(struct kp_metric_sink *sink, const struct kp_profile *profile,
		      const char *what, const char *part, s64 ticks, const char *help)
{
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), "cost_%s%s_ps", what, part);
	emit(sink, "gauge", name, "ps", kp_ticks_to_shown_ns(&profile->core->timebase, ticks * 1000), help);
}

static void emit_costs(struct kp_metric_sink *sink, const struct kp_snapshot *snap)
{
	const struct kp_profile *profile = snap->profile;
	const struct kp_costs *costs = &profile->core->costs;
	int exit;

	emit(sink, "counter", "overhead_ns", "ns", snap->overhead,
	     "The profiler's own cost, which is in no other time");
	emit(sink, "gauge", "clamped_ns", "ns", snap->clamped,
	     "Added to self times that noise would have made negative or fall");
	emit(sink, "gauge", "noise_floor_ns", "ns",
	     kp_ticks_to_shown_ns(&profile->core->timebase, costs->noise),
	     "Self time per call and callee below which a row means little");
	for (exit = KP_EXIT_NONE + 1; exit < KP_EXITS; exit++) {
		const struct kp_cost *cost = &costs->call[exit];

		if (!cost->inner && !cost->outer && !cost->timed)
			continue;
		emit_cost(sink, profile, kp_exit_name(exit), "_inner", cost->inner,
			  "Calibrated cost taken out of a call's own time");
		emit_cost(sink, profile, kp_exit_name(exit), "_outer", cost->outer + cost->timed,
			  "The rest of its cost, taken out of its callers' times");
	}
	emit_cost(sink, profile, "out_of_scope", "", costs->skipped,
		  "Calibrated cost of a call that is out of scope");
	emit(sink, "gauge", "cost_counted_ps", "ps",
	     kp_ticks_to_shown_ns(&profile->core->timebase, costs->counted * 1000 / KP_COUNTED_SCALE),
	     "Calibrated cost of a call that is only counted");
}

static void emit_tree_total(struct kp_metric_sink *sink, const struct kp_counter *counter,
			    const char *kind, const char *figure, const char *unit, u64 value)
{
	char name[NAME_SIZE];

	if (figure)
		snprintf(name, sizeof(name), "%s_%s_%s", counter->name, figure, unit ?: "count");
	kp_sink_metric(sink, &(struct kp_metric_row){
		.name = figure ? name : counter->name, .kind = kind, .unit = unit, .group = "tree",
		.help = counter->help, .value = value,
	});
}

static void emit_counter(struct kp_metric_sink *sink, const struct kp_counter *counter,
			 const struct kp_site_view *sum)
{
	static const char *const kinds[] = {
		[KP_COUNTER_SUM] = "counter",
		[KP_COUNTER_PEAK] = "gauge",
		[KP_COUNTER_MAX] = "max",
	};

	if (counter->kind != KP_COUNTER_RESOURCE) {
		emit_tree_total(sink, counter, kinds[counter->kind], NULL, counter->unit,
				sum->value);
		return;
	}
	emit_tree_total(sink, counter, "gauge", "live", counter->unit, sum->value);
	emit_tree_total(sink, counter, "counter", "total", counter->unit, sum->total);
	if (!strcmp(counter->unit, "count"))
		return;
	emit_tree_total(sink, counter, "gauge", "live", NULL, sum->live);
	emit_tree_total(sink, counter, "counter", "total", NULL, sum->events);
}

static void emit_counters(struct kp_metric_sink *sink, const struct kp_snapshot *snap)
{
	const struct kp_counter *const *counter;
	const struct kp_site_view *view;
	struct kp_site_view *sums;
	size_t bytes;

	if (!snap->counters.count)
		return;
	bytes = (snap->counters.at[snap->counters.count - 1]->id + 1) * sizeof(*sums);
	sums = kp_alloc(bytes);
	if (!sums) {
		kp_buffer_fail(sink->buf, -ENOMEM);
		return;
	}
	kp_array_for_each(view, &snap->sites) {
		struct kp_site_view *sum = &sums[view->site->counter->id];

		sum->value = view->site->counter->kind == KP_COUNTER_MAX ?
			     max(sum->value, view->value) : sum->value + view->value;
		sum->events += view->events;
		sum->total += view->total;
		sum->live += view->live;
	}
	kp_sink_title(sink, "Counters on the call tree, over all paths");
	kp_array_for_each(counter, &snap->counters)
		emit_counter(sink, *counter, &sums[(*counter)->id]);
	kp_free(sums, bytes);
}

void kp_render_metrics(struct kp_metric_sink *sink, const struct kp_snapshot *snap,
		       const struct kp_status *status)
{
	emit(sink, "gauge", "time_ns", "ns", status->time_ns, "Monotonic time of this snapshot");
	emit(sink, "gauge", "generation", NULL, snap->profile->generation, "Raised by each reset");
	emit(sink, "counter", "elapsed_ns", "ns", status->time_ns - status->start_ns,
	     "Time since the last reset");
	emit_functions(sink, snap);
	emit_calls(sink, snap, status);
	emit_costs(sink, snap);
	emit(sink, "gauge", "traces_kept", NULL, snap->nr_traces, "Traces in the dump");
	emit(sink, "counter", "traces_dropped", NULL, snap->counts.dropped_traces,
	     "Traces that gave way to slower ones");
	emit(sink, "gauge", "nodes", NULL, snap->nodes.count, "Paths in the call tree");
	emit(sink, "gauge", "memory_bytes", "bytes", status->memory_bytes,
	     "Memory that the module holds");
	emit_counters(sink, snap);
}
