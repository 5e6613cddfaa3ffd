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

void kp_slow_add(struct kp_cpu *cpu, const struct kp_frame *frame, s64 wall, s64 total, u64 now)
{
	/* Pairs with give_slow_list(). */
	struct kp_slow_list *list = smp_load_acquire(&cpu->slow);
	struct kp_slow_call *call;
	u32 index, why;

	/* A CPU that has just come online has none until the next refill. */
	if (!list) {
		kp_lose(cpu, KP_LOST_SLOW_CALLS);
		return;
	}
	index = list->count;
	if (index == KP_SLOW_CALLS) {
		kp_lose(cpu, KP_LOST_SLOW_CALLS);
		index = list->shortest;
		if (wall <= list->calls[index].wall)
			return;
	}
	call = &list->calls[index];

	WRITE_ONCE(list->versions[index], list->versions[index] + 1);
	/* Both pair with kp_slow_read(). */
	smp_wmb();
	call->wall = wall;
	call->total = total;
	call->self = total - frame->children;
	for (why = 0; why < KP_CAUSES; why++)
		call->not_running[why] = kp_frame_not_running(frame, why);
	call->ended = now;
	call->node = frame->node;
	call->func = kp_frame_func(frame);
	call->pid = cpu->task->id.pid;
	call->cpu = cpu->id;
	memcpy(call->name, cpu->task->id.name, KP_NAME_SIZE);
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
