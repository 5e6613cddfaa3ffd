// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "slow.h"

#define READ_TRIES 1000

static void find_shortest(struct kp_slow_list *list)
{
	u32 i;

	for (i = 0; i < KP_SLOW_CALLS; i++)
		if (list->calls[i].wall < list->calls[list->shortest].wall)
			list->shortest = i;
}

/* With interrupts off, on the CPU of @share. */
void kp_slow_add(struct kp_share *share, const struct kp_slow_call *call)
{
	/* Pairs with give_slow_list(). */
	struct kp_slow_list *list = smp_load_acquire(&share->slow);
	u32 index;

	/* A CPU that has just come online has none until the next refill. */
	if (!list) {
		kp_lose(share, KP_LOST_SLOW_CALLS);
		return;
	}
	index = list->count;
	if (index == KP_SLOW_CALLS) {
		kp_lose(share, KP_LOST_SLOW_CALLS);
		index = list->shortest;
		if (call->wall <= list->calls[index].wall)
			return;
	}

	WRITE_ONCE(list->versions[index], list->versions[index] + 1);
	/* Both pair with kp_slow_read(). */
	smp_wmb();
	list->calls[index] = *call;
	/* See above. */
	smp_store_release(&list->versions[index], list->versions[index] + 1);

	if (list->count < KP_SLOW_CALLS)
		list->count++;
	if (list->count == KP_SLOW_CALLS)
		find_shortest(list);
}

/* Copies an entry from any CPU. False if it is unused, or will not hold still. */
bool kp_slow_read(const struct kp_slow_list *list, u32 index, struct kp_slow_call *call)
{
	int tries;

	for (tries = 0; tries < READ_TRIES; tries++) {
		/* Both pair with kp_slow_add(). */
		u32 version = smp_load_acquire(&list->versions[index]);

		*call = list->calls[index];
		/* See above. */
		smp_rmb();
		if (!(version & 1) && version == READ_ONCE(list->versions[index]))
			return call->func;
		cpu_relax();
	}
	return false;
}
