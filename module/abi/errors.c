// SPDX-License-Identifier: GPL-2.0
#include "errors.h"

int kp_snapshot_copy_trails(struct kp_snapshot *snap)
{
	/* Pairs with reserve_trails(). */
	const struct kp_trails *trails = smp_load_acquire(&snap->profile->trails);
	u32 id, used = trails ? atomic_read(&trails->used) : 0;
	struct kp_trail_view *view, *from;

	if (!used)
		return 0;
	if (kp_array_reserve(&snap->trails, used + 1))
		return -ENOMEM;
	snap->trails.count = used + 1;
	for (id = 1; id <= used; id++) {
		const struct kp_trail *trail = &trails->at[id];
		/* Pairs with count_failure(). */
		u64 count = atomic64_read_acquire(&trail->count);

		if (!count)
			continue;
		from = &snap->trails.at[trail->from];
		/* One that follows from a trail which came too late is left to the next snapshot. */
		if (trail->from && !from->trail)
			continue;
		view = &snap->trails.at[id];
		*view = (struct kp_trail_view){ .trail = trail, .origin = trail, .count = count };
		if (trail->from && from->trail->errno == trail->errno) {
			view->origin = from->origin;
			from->passed = min(from->passed + count, from->count);
		}
	}
	return 0;
}
