// SPDX-License-Identifier: GPL-2.0
/* Compares a snapshot with the model. */
#include "model.h"

static void same(struct model *model, const char *owner, const char *figure, s64 got, s64 wanted)
{
	if (got != wanted)
		KUNIT_FAIL_AND_ABORT(model->rig->test, "seed %llu, at %llu: %s of %s is %lld, not %lld",
				     model->seed, model->now, figure, owner, got, wanted);
}

static void same_not_running(struct model *model, const char *owner, const s64 *got, const s64 *wanted)
{
	static const char *const names[KP_CAUSES] = { "sleep", "wait", "softirq", "hardirq", "nmi" };
	int why;

	for (why = 0; why < KP_CAUSES; why++)
		same(model, owner, names[why], got[why], wanted[why]);
}

static void same_figures(struct model *model, const char *owner, const struct kp_figures *got,
			 const struct kp_figures *wanted)
{
	same(model, owner, "calls", got->calls, wanted->calls);
	same_not_running(model, owner, got->not_running, wanted->not_running);
	same(model, owner, "self", got->self, wanted->self);
	/* Inner recursive calls can have returned while the outermost has not. */
	same(model, owner, "total", got->total, max(wanted->total, wanted->self));
	same(model, owner, "overhead", got->overhead, wanted->overhead);
}

static void check_func(struct model *model, const struct kp_func *func, u64 *bins)
{
	const struct kp_func_view *got = &model->rig->snap->funcs.at[func->id];
	const struct model_func *own = &model->funcs[func->id];
	const struct kp_func_view *wanted = &own->view;
	int i;

	same_figures(model, func->name, &got->sums, &wanted->sums);
	same_figures(model, "[truncated]", got->spilled ?: &(struct kp_figures){}, &own->spilled);
	same(model, func->name, "calls_made", got->calls_made, wanted->calls_made);
	same(model, func->name, "min_total", got->min_total, wanted->min_total);
	same(model, func->name, "max_total", got->max_total, wanted->max_total);
	same(model, func->name, "min_self", got->min_self, wanted->min_self);
	same(model, func->name, "max_self", got->max_self, wanted->max_self);
	same(model, func->name, "min_wall", got->min_wall, wanted->min_wall);
	same(model, func->name, "max_wall", got->max_wall, wanted->max_wall);
	kp_snapshot_histogram(model->rig->snap, func, bins);
	for (i = 0; i < KP_BINS; i++)
		same(model, func->name, "a bucket", bins[i], own->bins[i]);
}

static int path_of(struct model *model, const struct kp_node *node)
{
	int path;

	if (!node->func)
		return node - model->rig->profile->tree.roots;
	path = model->paths[path_of(model, node->parent)].children[node->func->id];
	same(model, "a node", "the existence", true, path != 0);
	return path;
}

static void check_tree(struct model *model)
{
	const struct kp_snapshot *snap = model->rig->snap;
	const struct kp_node_view *view;

	same(model, "the tree", "nodes", snap->nodes.count, model->nr_paths);
	kp_array_for_each(view, &snap->nodes)
		same_figures(model, "a node", &view->sums,
			     &model->paths[path_of(model, view->node)].sums);
}

static void same_task(struct model *model, const char *name, const struct kp_task_view *view,
		      const struct kp_task_sums *wanted, bool not_running)
{
	same(model, name, "the existence", !!view, wanted->max_depth != 0);
	if (!view)
		return;
	same(model, name, "exited", view->sums.exited, wanted->exited);
	same(model, name, "calls", view->sums.calls, wanted->calls);
	same(model, name, "cpu", view->sums.cpu, wanted->cpu);
	same(model, name, "overhead", view->sums.overhead, wanted->overhead);
	same(model, name, "max_depth", view->sums.max_depth, wanted->max_depth);
	same(model, name, "max_stack", view->sums.max_stack, wanted->max_stack);
	same(model, name, "overflows", view->sums.overflows, wanted->overflows);
	same(model, name, "unwinds", view->sums.unwinds, wanted->unwinds);
	if (not_running)
		same_not_running(model, name, view->sums.not_running, wanted->not_running);
}

static void check_open_calls(struct model *model, const struct model_task *task,
			     const struct kp_task_view *view)
{
	const struct model_frame *frame = task->frames, *end = frame + task->nr_frames;
	const struct kp_snapshot *snap = model->rig->snap;
	const struct kp_open_call *call;
	u32 depth = 0;

	kp_array_for_each(call, &snap->open) {
		if (&snap->tasks.at[call->task] != view)
			continue;
		while (frame < end && frame->func == MODEL_MARKER)
			frame++;
		same(model, view->name, "an open call's existence", true, frame < end);
		same(model, view->name, "an open call's depth", call->depth, ++depth);
		same(model, view->name, "an open call's function", call->func->id, frame->func);
		same(model, view->name, "an open call's path", path_of(model, call->node),
		     frame->path);
		same(model, view->name, "an open call's age", call->elapsed,
		     model->now - frame->entered);
		frame++;
	}
	if (depth && task->state != MODEL_RUNNING)
		same(model, view->name, "the state", view->state[0],
		     task->state == MODEL_WAITING ? 'w' : 's');
}

static void check_counts(struct model *model)
{
	const struct kp_snapshot *snap = model->rig->snap;
	u64 lost = 0;
	int why;

	same(model, "all", "entered", snap->counts.entered, model->counts.entered);
	same(model, "all", "skipped", snap->counts.skipped, model->counts.skipped);
	for (why = 0; why < KP_LOSSES; why++) {
		if (why != KP_LOST_SLOW_CALLS)
			same(model, "all", "a loss", snap->counts.lost[why], model->counts.lost[why]);
		if (why < KP_CALL_LOSSES)
			lost += snap->counts.lost[why];
	}
	same(model, "all", "the ledger", snap->returned + snap->open.count + lost,
	     snap->counts.entered);
	same(model, "all", "clamped", snap->clamped, 0);
	same(model, "all", "slow calls", snap->slow.count + snap->counts.lost[KP_LOST_SLOW_CALLS],
	     model->slow_calls);
	same(model, "all", "the slowest", snap->slow.count ? snap->slow.at->wall : 0, model->slowest);
	same(model, "all", "the fault", !!model->rig->profile->fault, false);
}

void model_check(struct model *model, bool ended)
{
	struct rig *rig = model->rig;
	u64 *bins = kp_test_alloc(rig->test, KP_BINS * sizeof(*bins));
	int i;

	rig_snapshot(rig);
	for (i = 0; i < RIG_FUNCS; i++)
		check_func(model, rig->funcs[i], bins);
	kunit_kfree(rig->test, bins);
	check_tree(model);
	for (i = 0; i < RIG_TASKS; i++) {
		const char *name = rig->tasks[i].task->comm;
		const struct kp_task_view *view = rig_task_view(rig, name, false);

		same_task(model, name, view, &model->tasks[i].sums, ended);
		same_task(model, name, rig_task_view(rig, name, true), &model->tasks[i].folded, true);
		check_open_calls(model, &model->tasks[i], view);
	}
	check_counts(model);
}
