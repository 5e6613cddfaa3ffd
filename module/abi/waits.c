// SPDX-License-Identifier: GPL-2.0
#include "waits.h"

static u64 shown(const struct kp_snapshot *snap, const atomic64_t *ticks)
{
	return kp_ticks_to_shown_ns(&snap->profile->core->timebase, atomic64_read(ticks));
}

int kp_snapshot_copy_waits(struct kp_snapshot *snap)
{
	/* Pairs with reserve_waits(). */
	const struct kp_waits *waits = smp_load_acquire(&snap->profile->waits);
	u32 id, used = waits ? atomic_read(&waits->used) : 0;

	if (!used)
		return 0;
	if (kp_array_reserve(&snap->waits, used + 1))
		return -ENOMEM;
	snap->waits.count = used + 1;
	for (id = 1; id <= used; id++) {
		const struct kp_wait *wait = &waits->at[id];
		/* Pairs with kp_wait_count(). */
		u64 count = atomic64_read_acquire(&wait->count);

		if (count)
			snap->waits.at[id] = (struct kp_wait_view){
				wait, count, shown(snap, &wait->slept), atomic64_read(&wait->blind),
			};
	}
	return 0;
}

/* Whether some wait has a path for which no node was free. */
bool kp_waits_are_truncated(const struct kp_snapshot *snap)
{
	const struct kp_node *root = &snap->profile->tree.roots[KP_ROOT_TRUNCATED];
	const struct kp_wait_view *view;

	kp_array_for_each(view, &snap->waits)
		if (view->wait && (view->wait->key.sleeper.node == root ||
				   view->wait->key.waker.node == root))
			return true;
	return false;
}
