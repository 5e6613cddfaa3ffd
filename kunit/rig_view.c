// SPDX-License-Identifier: GPL-2.0
/* Takes snapshots of the rig's recording, and looks things up in them. */
#include "engine/engine.h"
#include "rig.h"

struct kp_snapshot *rig_snapshot(struct rig *rig)
{
	rig_settle(rig);
	kp_snapshot_free(rig->snap);
	rig->snap = kp_snapshot_take(rig->profile, &rig->recording->floors,
				     kp_engine_turned_away(rig->profile->index) -
				     rig->recording->turned_away, rig->now);
	KUNIT_ASSERT_NOT_NULL(rig->test, rig->snap);
	return rig->snap;
}

const struct kp_func_view *rig_view(struct rig *rig, int func)
{
	return &rig_snapshot(rig)->funcs.at[rig->funcs[func]->id];
}

static bool has_path(struct rig *rig, const struct kp_node *node, const char *path, int length)
{
	const char *root;

	if (node->func)
		return length > 0 && path[length - 1] == node->func->name[0] &&
		       has_path(rig, node->parent, path, length - 2);
	root = kp_root_name(rig->profile, node);
	return root ? length == strlen(root) && !strncmp(path, root, length) : length < 0;
}

const struct kp_figures *rig_path(struct rig *rig, const char *path)
{
	const struct kp_node_view *view;

	kp_array_for_each(view, &rig->snap->nodes)
		if (has_path(rig, view->node, path, strlen(path)))
			return &view->sums;
	KUNIT_FAIL_AND_ABORT(rig->test, "the tree has no path %s", path);
	return NULL;
}

/* NULL if there is none. */
const struct kp_task_view *rig_task_view(struct rig *rig, const char *name, bool exited)
{
	const struct kp_task_view *view;

	kp_array_for_each(view, &rig->snap->tasks)
		if (!strcmp(view->name, name) && !!view->sums.exited == exited)
			return view;
	return NULL;
}

const struct kp_site_view *rig_site_view(struct rig *rig, const struct kp_site *site)
{
	const struct kp_site_view *view;

	kp_array_for_each(view, &rig->snap->sites)
		if (view->site == site)
			return view;
	KUNIT_FAIL_AND_ABORT(rig->test, "the snapshot lacks a site");
	return NULL;
}
