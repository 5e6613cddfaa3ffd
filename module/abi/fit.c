// SPDX-License-Identifier: GPL-2.0
/*
 * Each path has an exact part, from calls that stand for themselves, which never changes here.
 * Its estimated part is found in three steps:
 *
 * 1. Each function's guess is shared out over its paths as its sketches say.
 * 2. From the leaves up, an estimate is raised until it holds the exact times below it.
 * 3. From the roots down, a path's time is divided between itself and its callees. Where their
 *    estimates and its own do not agree, the less certain give way.
 *
 * So the self times under a path add up to its total. A function's total comes from the first
 * two steps alone, so that a fault in the tree cannot spoil it.
 */
#include <linux/sched.h>

#include "fit.h"
#include "ranges.h"

/* What a function's guess is shared out by: its calls, its CPU time, and each &enum kp_cause. */
enum { BY_CALLS, BY_TOTAL, BY_CAUSE, MEASURES = BY_CAUSE + KP_CAUSES };

/**
 * struct func_fit - One function's paths together.
 * @burst_calls: The calls that its bursts stand for.
 * @weights: The sums of the paths' weights.
 * @passed: How much of those has had its share.
 * @outermost: The estimates of those paths that are not recursive.
 * @is_shared_out: Its guess has gone to its paths, of which it has none if it was only counted.
 */
struct func_fit {
	u64 burst_calls;
	u64 weights[MEASURES];
	u64 passed[MEASURES];
	struct kp_figures outermost;
	bool is_shared_out;
};

/**
 * struct path_fit - One path. Times are CPU times in nanoseconds, unless they say otherwise.
 * @weights: Its claims on its function's guess.
 * @guess: Its estimated part.
 * @least: The least that @guess.total can be, given the exact times below.
 * @need: The exact and @least times of its callees.
 * @need_not_running: Likewise, by &enum kp_cause.
 * @wish: What their estimates come to beyond that.
 * @grant: What they get.
 * @doubt: Their sampling errors.
 * @calls_made: Their calls.
 * @hooks: By how much the hooks of all calls below it may have moved its time.
 * @open: It has a call that has not ended, so that its callees can have more than it has.
 * @estimated: It or a callee has an estimated part.
 */
struct path_fit {
	u64 weights[MEASURES];
	struct kp_figures guess;
	s64 least;
	s64 need;
	s64 need_not_running[KP_CAUSES];
	s64 wish;
	s64 grant;
	s64 doubt;
	u64 calls_made;
	s64 hooks;
	bool open;
	bool estimated;
};

struct fit {
	struct kp_snapshot *snap;
	const struct kp_figures *guesses;
	struct func_fit *funcs;
	struct path_fit *paths;
};

#define for_each_path(view, path, fit)							\
	for ((view) = (fit)->snap->nodes.at, (path) = (fit)->paths;			\
	     (view) < (fit)->snap->nodes.at + (fit)->snap->nodes.count; (view)++, (path)++)

static u64 positive(const atomic64_t *sum)
{
	return max_t(s64, atomic64_read(sum), 0);
}

/* @value times @part over @whole, or 0 if @whole is. */
static s64 share(s64 value, u64 part, u64 whole)
{
	return whole && value > 0 ? mul_u64_u64_div_u64(value, part, whole) : 0;
}

/* Bursts know paths for certain. Where they have seen too little, the other timed calls help. */
static void weigh_path(const struct fit *fit, const struct kp_node_view *view, u64 *weights)
{
	const struct kp_core *core = fit->snap->profile->core;
	const struct kp_sketch *sketch = READ_ONCE(view->node->sketch);
	u32 id = view->node->func->id;
	int why;

	if (sketch) {
		weights[BY_CALLS] = positive(&sketch->calls);
		weights[BY_TOTAL] = positive(&sketch->total);
		for (why = 0; why < KP_CAUSES; why++)
			weights[BY_CAUSE + why] = positive(&sketch->not_running[why]);
	}
	if (fit->funcs[id].burst_calls * 4 < fit->guesses[id].calls) {
		weights[BY_CALLS] += view->sums.calls + (sketch ? positive(&sketch->guessed_calls) : 0);
		weights[BY_TOTAL] += kp_ns_to_ticks(&core->timebase, max_t(s64, view->sums.total, 0)) +
				     (sketch ? positive(&sketch->guessed_total) : 0);
	}
	/* The times of the shortest calls are noise, and their numbers say more. */
	weights[BY_TOTAL] += weights[BY_CALLS] * max_t(s64, core->costs.noise, 1);
}

static void weigh_paths(struct fit *fit)
{
	const struct kp_sketch *sketch;
	struct kp_node_view *view;
	struct path_fit *path;
	struct func_fit *func;
	int by;

	for_each_path(view, path, fit) {
		sketch = READ_ONCE(view->node->sketch);
		fit->funcs[view->node->func->id].burst_calls += sketch ? positive(&sketch->calls) : 0;
	}
	for_each_path(view, path, fit) {
		func = &fit->funcs[view->node->func->id];
		weigh_path(fit, view, path->weights);
		for (by = 0; by < MEASURES; by++)
			func->weights[by] += path->weights[by];
		cond_resched();
	}
}

/* The next path's part of @value. Rounded like this, the parts add up to @value exactly. */
static s64 next_part(const struct func_fit *func, const struct path_fit *path, int by, s64 value)
{
	return share(value, func->passed[by] + path->weights[by], func->weights[by]) -
	       share(value, func->passed[by], func->weights[by]);
}

static void share_out(struct fit *fit)
{
	const struct kp_figures *guess;
	struct kp_node_view *view;
	struct path_fit *path;
	struct func_fit *func;
	int by;

	for_each_path(view, path, fit) {
		func = &fit->funcs[view->node->func->id];
		guess = &fit->guesses[view->node->func->id];
		if (!guess->calls)
			continue;
		path->estimated = true;
		path->guess.calls = next_part(func, path, BY_CALLS, guess->calls);
		path->guess.total = next_part(func, path, BY_TOTAL, guess->total);
		path->guess.overhead = next_part(func, path, BY_TOTAL, guess->overhead);
		path->guess.total_above = next_part(func, path, BY_TOTAL, guess->total_above);
		for (by = 0; by < KP_CAUSES; by++)
			path->guess.not_running[by] = next_part(func, path, BY_CAUSE + by,
								guess->not_running[by]);
		for (by = 0; by < MEASURES; by++)
			func->passed[by] += path->weights[by];
		func->is_shared_out |= path->weights[BY_CALLS];
		cond_resched();
	}
}

/* Step 2 for one path, after all its callees. */
static void raise_path(struct fit *fit, const struct kp_node_view *view, struct path_fit *path)
{
	struct path_fit *caller = view->parent ? &fit->paths[view->parent - 1] : NULL;
	bool may_grow = fit->guesses[view->node->func->id].calls && !path->open;
	const struct kp_func_view *func = &fit->snap->funcs.at[view->node->func->id];
	u64 timed = share(path->guess.calls, func->samples, func->samples + func->untimed);
	const struct kp_figures *exact = &view->sums;
	s64 least;
	int why;

	path->least = may_grow ? max_t(s64, path->need - exact->total, 0) : 0;
	path->guess.total = max(path->guess.total, path->least);
	for (why = 0; why < KP_CAUSES; why++) {
		least = may_grow ? max_t(s64, path->need_not_running[why] - exact->not_running[why], 0) : 0;
		path->guess.not_running[why] = max(path->guess.not_running[why], least);
		if (caller)
			caller->need_not_running[why] += exact->not_running[why] + least;
	}
	path->guess.total_above += path->hooks;
	path->guess.total_below = kp_callee_skew(path->hooks);
	if (!view->node->recursive)
		kp_figures_add_inclusive(&fit->funcs[view->node->func->id].outermost, &path->guess);
	if (!caller)
		return;
	caller->need += exact->total + path->least;
	caller->wish += path->guess.total - path->least;
	/* The hooks further down move a caller and its callee alike, and so set up no conflict. */
	caller->doubt += path->guess.total_above - path->hooks +
			 kp_reading_doubt(fit->snap, path->guess.calls);
	caller->hooks += path->hooks + kp_callee_doubt(fit->snap, exact->calls + timed,
						       path->guess.calls - timed);
	caller->calls_made += exact->calls + path->guess.calls;
	caller->estimated |= !!fit->guesses[view->node->func->id].calls;
}

/* Divides a path's final total between itself and the estimates of its callees. */
static void divide(const struct fit *fit, struct kp_node_view *view, struct path_fit *path)
{
	const struct kp_sketch *sketch = READ_ONCE(view->node->sketch);
	s64 room = max_t(s64, view->sums.total - path->need, 0), excess, self_doubt;

	path->grant = path->wish;
	self_doubt = path->doubt + path->guess.total_above - path->hooks;
	/* Bursts have seen what part of its time is its own. Else that is whatever is left. */
	if (sketch && positive(&sketch->total) && !path->open) {
		excess = room - path->wish - share(view->sums.total, positive(&sketch->self),
						   positive(&sketch->total));
		self_doubt = kp_reading_doubt(fit->snap, view->sums.calls + path->calls_made);
		path->grant += min(share(excess, path->doubt, path->doubt + self_doubt), path->doubt) -
			       share(-excess, path->doubt, path->doubt + self_doubt);
	}
	if (!path->open)
		path->grant = clamp_t(s64, path->grant, 0, path->wish ? room : 0);
	view->sums.self = max_t(s64, room - path->grant, 0);
	view->sums.self_above = path->wish ? self_doubt : path->guess.total_above - path->hooks;
}

/* Step 3 for one path, after its caller. It adds the estimated part to the exact one. */
static void settle_path(struct fit *fit, struct kp_node_view *view, struct path_fit *path)
{
	const struct kp_node_view *above = view->parent ? &fit->snap->nodes.at[view->parent - 1] : NULL;
	const struct path_fit *caller = view->parent ? &fit->paths[view->parent - 1] : NULL;
	struct kp_figures *guess = &path->guess;
	struct kp_func_view *func = &fit->snap->funcs.at[view->node->func->id];
	s64 total = guess->total;
	int why;

	if (caller) {
		guess->total = path->least + share(total - path->least, caller->grant, caller->wish);
		fit->snap->funcs.at[above->node->func->id].calls_made += guess->calls;
	}
	for (why = 0; caller && !caller->open && why < KP_CAUSES; why++)
		guess->not_running[why] = clamp_t(s64, above->sums.not_running[why] -
						  view->sums.not_running[why], 0, guess->not_running[why]);
	view->sums.calls += guess->calls;
	kp_figures_add_inclusive(&view->sums, guess);
	view->sums.total_above += abs(guess->total - total);
	if (!path->estimated)
		return;

	func->sums.self -= view->sums.self;
	func->gained -= max_t(s64, view->sums.self, 0);
	divide(fit, view, path);
	func->sums.self += view->sums.self;
	func->sums.self_above += view->sums.self_above;
	func->gained += view->sums.self;
}

static void add_to_funcs(struct fit *fit)
{
	const struct kp_figures *guess;
	struct kp_func_view *view;
	struct func_fit *func;

	kp_array_for_each(view, &fit->snap->funcs) {
		func = &fit->funcs[view->func->id];
		guess = &fit->guesses[view->func->id];
		view->sums.calls += guess->calls;
		kp_figures_add_inclusive(&view->sums,
					 func->is_shared_out || !guess->calls ? &func->outermost : guess);
	}
}

static void fit_all(struct fit *fit)
{
	struct kp_snapshot *snap = fit->snap;
	struct kp_node_view *view;
	struct path_fit *path;
	size_t i;

	for_each_path(view, path, fit)
		path->open = view->open || (!view->sums.calls && !fit->guesses[view->node->func->id].calls);
	weigh_paths(fit);
	share_out(fit);
	for (i = snap->nodes.count; i--; cond_resched())
		raise_path(fit, &snap->nodes.at[i], &fit->paths[i]);
	for_each_path(view, path, fit) {
		settle_path(fit, view, path);
		cond_resched();
	}
	add_to_funcs(fit);
}

int kp_snapshot_fit(struct kp_snapshot *snap, const struct kp_figures *guesses)
{
	size_t func_bytes = snap->funcs.count * sizeof(struct func_fit);
	size_t path_bytes = (snap->nodes.count + 1) * sizeof(struct path_fit);
	struct fit fit = { snap, guesses, kp_alloc(func_bytes), kp_alloc(path_bytes) };
	int ret = fit.funcs && fit.paths ? 0 : -ENOMEM;

	if (!ret)
		fit_all(&fit);
	kp_free(fit.funcs, func_bytes);
	kp_free(fit.paths, path_bytes);
	return ret;
}
