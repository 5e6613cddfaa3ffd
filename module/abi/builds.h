/* SPDX-License-Identifier: GPL-2.0 */
/* Adds to a snapshot the build ids of the code that it names. */
#ifndef KP_ABI_BUILDS_H
#define KP_ABI_BUILDS_H

#include "figures.h"

int kp_snapshot_add_builds(struct kp_snapshot *snap);

static inline struct kp_build *kp_snapshot_build(const struct kp_snapshot *snap, const char *module)
{
	struct kp_build *build;

	kp_array_for_each(build, &snap->builds)
		if (!strcmp(build->module, module))
			return build;
	return NULL;
}

#endif
