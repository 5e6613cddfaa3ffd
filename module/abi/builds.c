// SPDX-License-Identifier: GPL-2.0
#include "builds.h"
#include "render.h"

static int add_build(struct kp_snapshot *snap, const char *module)
{
	struct kp_build *build;

	if (kp_snapshot_build(snap, module))
		return 0;
	if (kp_array_reserve(&snap->builds, 1))
		return -ENOMEM;
	build = &snap->builds.at[snap->builds.count++];
	strscpy(build->module, module, sizeof(build->module));
	kp_build_id_get(module, build->id);
	return 0;
}

/*
 * The sites were copied before this runs. So one that still has no label when it is printed
 * belongs to a module that stayed loaded all along, and the id that is read here is its own.
 */
int kp_snapshot_add_builds(struct kp_snapshot *snap)
{
	struct kp_place *place = kp_alloc(sizeof(*place));
	int ret = place ? add_build(snap, "") : -ENOMEM;
	const struct kp_func_view *func;
	const struct kp_site_view *site;

	kp_array_for_each(func, &snap->funcs)
		if (!ret && func->shown && !kp_func_is_scope(func->func))
			ret = add_build(snap, func->func->module);
	kp_array_for_each(site, &snap->sites) {
		if (ret)
			break;
		kp_place_of(site->site, place);
		ret = add_build(snap, place->module);
		cond_resched();
	}
	kp_free(place, sizeof(*place));
	return ret;
}
