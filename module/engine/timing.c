// SPDX-License-Identifier: GPL-2.0
#include "lib/memory.h"
#include "profile/bodies.h"
#include "profile/refill.h"
#include "profile/tidy.h"
#include "dial_memory.h"
#include "engine.h"
#include "gate.h"
#include "timing.h"

/* @routes goes to the profile, and is left with those that it had. */
struct change {
	struct kp_profile *profile;
	enum kp_timing timing;
	struct kp_node **routes;
};

static void frozen_change(void *data)
{
	struct change *change = data;
	struct kp_profile *profile = change->profile;
	struct kp_core *core = profile->core;

	/* The tallies would go on timing calls, and the dials counting them. */
	kp_core_retire_shards(core);
	profile->rotation.timing = change->timing;
	swap(profile->rotation.routes, change->routes);
	core->counting &= ~kp_profile_bit(profile);
	core->counting |= change->timing == KP_TIMING_ALL ? 0 : kp_profile_bit(profile);
}

/* The figures so far stay. Going back to KP_TIMING_ALL cannot fail. kp_core_tidy() is due. */
int kp_timing_set(struct kp_profile *profile, enum kp_timing timing, struct kp_error *err)
{
	struct change change = { profile, timing };
	struct kp_core *core = profile->core;
	int ret;

	if (timing == profile->rotation.timing)
		return 0;
	ret = timing == KP_TIMING_ALL ? 0 : kp_dials_provide(profile, err);
	if (!ret && timing == KP_TIMING_ROTATE) {
		change.routes = kp_alloc(KP_ROUTE_BYTES);
		if (!change.routes)
			ret = kp_fail(err, -ENOMEM, "out of memory for the table of call sites");
	}
	if (!ret) {
		mutex_lock(&core->grow_lock);
		kp_freeze(frozen_change, NULL, &change);
		mutex_unlock(&core->grow_lock);
		kp_free(change.routes, KP_ROUTE_BYTES);
		kp_core_refill(core);
		kp_profile_index_bodies(profile);
	}
	/* A hook may have the dials in hand for as long as anything is hooked. */
	if (!kp_engine_backend())
		kp_dials_trim(core);
	return ret;
}
