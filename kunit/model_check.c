// SPDX-License-Identifier: GPL-2.0
/* Compares a snapshot with the model. */
#include "model.h"

static void same(struct model_recording *rec, const char *owner, const char *figure, s64 got, s64 wanted)
{
	if (got != wanted)
		KUNIT_FAIL_AND_ABORT(rec->model->rig->test,
				     "seed %llu, at %llu, recording %u: %s of %s is %lld, not %lld",
				     rec->model->seed, rec->model->now, rec->index, figure, owner,
				     got, wanted);
}

static void same_not_running(struct model_recording *rec, const char *owner, const s64 *got, const s64 *wanted)
{
	static const char *const names[KP_CAUSES] = { "sleep", "wait", "softirq", "hardirq", "nmi" };
	int why;

	for (why = 0; why < KP_CAUSES; why++)
		same(rec, owner, names[why], got[why], wanted[why]);
}

static void same_figures(struct model_recording *rec, const char *owner, const struct kp_figures *got,
			 const struct kp_figures *wanted)
{
	same(rec, owner, "calls", got->calls, wanted->calls);
	same_not_running(rec, owner, got->not_running, wanted->not_running);
	same(rec, owner, "self", got->self, wanted->self);
	/* Inner recursive calls can have returned while the outermost has not. */
	same(rec, owner, "total", got->total, max(wanted->total, wanted->self));
	same(rec, owner, "overhead", got->overhead, wanted->overhead);
}

static void check_func(struct model_recording *rec, const struct kp_func *func, u64 *bins)
{
	const struct kp_func_view *got = &rec->model->rig->snap->funcs.at[func->id];
	const struct model_func *own = &rec->funcs[func->id];
	const struct kp_func_view *wanted = &own->view;
	int i;

	same_figures(rec, func->name, &got->sums, &wanted->sums);
	same_figures(rec, "[truncated]", got->spilled ?: &(struct kp_figures){}, &own->spilled);
	same(rec, func->name, "calls_made", got->calls_made, wanted->calls_made);
	same(rec, func->name, "min_total", got->min_total, wanted->min_total);
	same(rec, func->name, "max_total", got->max_total, wanted->max_total);
	same(rec, func->name, "min_self", got->min_self, wanted->min_self);
	same(rec, func->name, "max_self", got->max_self, wanted->max_self);
	same(rec, func->name, "min_wall", got->min_wall, wanted->min_wall);
	same(rec, func->name, "max_wall", got->max_wall, wanted->max_wall);
	kp_snapshot_histogram(rec->model->rig->snap, func, bins);
	for (i = 0; i < KP_BINS; i++)
		same(rec, func->name, "a bin", bins[i], own->bins[i]);
}

static int path_of(struct model_recording *rec, const struct kp_node *node)
{
	int path;

	if (!node->func)
		return node - rec->model->rig->profile->tree.roots;
	path = rec->paths[path_of(rec, node->parent)].children[node->func->id];
	same(rec, "a node", "the existence", true, path != 0);
	return path;
}

static void check_tree(struct model_recording *rec)
{
	const struct kp_snapshot *snap = rec->model->rig->snap;
	const struct kp_node_view *view;

	same(rec, "the tree", "nodes", snap->nodes.count, rec->nr_paths);
	kp_array_for_each(view, &snap->nodes)
		same_figures(rec, "a node", &view->sums,
			     &rec->paths[path_of(rec, view->node)].sums);
}

static void same_task(struct model_recording *rec, const char *name, const struct kp_task_view *view,
		      const struct kp_task_sums *wanted, s64 least_overhead, bool not_running)
{
	same(rec, name, "the existence", !!view, wanted->max_depth || wanted->overflows);
	if (!view)
		return;
	same(rec, name, "exited", view->sums.exited, wanted->exited);
	same(rec, name, "calls", view->sums.calls, wanted->calls);
	same(rec, name, "cpu", view->sums.cpu, wanted->cpu);
	/* A hook that served only other recordings is no part of this one's overhead. */
	same(rec, name, "overhead", view->sums.overhead, rec->model->alone ? wanted->overhead :
	     clamp(view->sums.overhead, least_overhead, wanted->overhead));
	same(rec, name, "max_depth", view->sums.max_depth, wanted->max_depth);
	same(rec, name, "max_stack", view->sums.max_stack, wanted->max_stack);
	same(rec, name, "overflows", view->sums.overflows, wanted->overflows);
	same(rec, name, "unwinds", view->sums.unwinds, wanted->unwinds);
	if (not_running)
		same_not_running(rec, name, view->sums.not_running, wanted->not_running);
}

static void check_open_calls(struct model_recording *rec, int task, const struct kp_task_view *view)
{
	enum model_state state = rec->model->tasks[task].state;
	const struct kp_snapshot *snap = rec->model->rig->snap;
	const struct model_part *part = &rec->parts[task];
	const struct model_call *wanted = part->calls;
	const struct kp_open_call *call;
	u32 depth = 0;

	kp_array_for_each(call, &snap->open) {
		if (&snap->tasks.at[call->task] != view)
			continue;
		same(rec, view->name, "an open call's existence", true, depth < part->depth);
		same(rec, view->name, "an open call's depth", call->depth, ++depth);
		same(rec, view->name, "an open call's function", call->func->id, wanted->func);
		same(rec, view->name, "an open call's path", path_of(rec, call->node), wanted->path);
		same(rec, view->name, "an open call's age", call->elapsed,
		     rec->model->now - wanted->entered);
		wanted++;
	}
	same(rec, "a task", "the open calls", depth, part->depth);
	if (depth && state != MODEL_RUNNING)
		same(rec, view->name, "the state", view->state[0], state == MODEL_WAITING ? 'w' : 's');
}

static void check_counts(struct model_recording *rec)
{
	const struct kp_snapshot *snap = rec->model->rig->snap;
	u64 lost = 0;
	int why;

	same(rec, "all", "entered", snap->counts.entered, rec->counts.entered);
	same(rec, "all", "skipped", snap->counts.skipped, rec->counts.skipped);
	for (why = 0; why < KP_LOSSES; why++) {
		if (why != KP_LOST_SLOW_CALLS)
			same(rec, "all", "a loss", snap->counts.lost[why], rec->counts.lost[why]);
		if (why < KP_CALL_LOSSES)
			lost += snap->counts.lost[why];
	}
	same(rec, "all", "the ledger", snap->returned + snap->open.count + lost,
	     snap->counts.entered);
	same(rec, "all", "clamped", snap->clamped, 0);
	same(rec, "all", "slow calls", snap->slow.count + snap->counts.lost[KP_LOST_SLOW_CALLS],
	     rec->slow_calls);
	same(rec, "all", "the slowest", snap->slow.count ? snap->slow.at->wall : 0, rec->slowest);
	same(rec, "all", "the fault", !!rec->model->rig->core->fault, false);
}

void model_check(struct model_recording *rec, bool ended)
{
	struct rig *rig = rec->model->rig;
	u64 *bins = kp_test_alloc(rig->test, KP_BINS * sizeof(*bins));
	int i;

	rig_use(rig, rec->index);
	rig_snapshot(rig);
	for (i = 0; i < RIG_FUNCS; i++)
		check_func(rec, rig->funcs[i], bins);
	kunit_kfree(rig->test, bins);
	check_tree(rec);
	for (i = 0; i < RIG_TASKS; i++) {
		const struct model_part *part = &rec->parts[i];
		const char *name = rig->tasks[i].task->comm;
		const struct kp_task_view *view = rig_task_view(rig, name, false);

		same_task(rec, name, view, &part->sums, part->least_overhead, ended && !part->cut_short);
		same_task(rec, name, rig_task_view(rig, name, true), &part->exited, 0, !part->cut_short);
		check_open_calls(rec, i, view);
	}
	check_counts(rec);
}
