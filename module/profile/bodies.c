// SPDX-License-Identifier: GPL-2.0
#include <linux/overflow.h>
#include <linux/sort.h>

#include "lib/memory.h"
#include "bodies.h"
#include "profile.h"

struct body {
	unsigned long ip;
	struct kp_func *func;
};

/**
 * struct kp_bodies - A profile's functions by address.
 * @older: The index that it replaced, which a hook may still be reading.
 * @serial: &kp_core.serial at that time. Once that has changed there has been a freeze.
 * @room: Room in @at.
 * @count: Entries in @at.
 * @at: The functions, with the addresses that they had when they were sorted.
 */
struct kp_bodies {
	struct kp_bodies *older;
	u64 serial;
	size_t room;
	size_t count;
	struct body at[];
};

static int by_address(const void *a, const void *b)
{
	const struct body *left = a, *right = b;

	return (left->ip > right->ip) - (left->ip < right->ip);
}

static void destroy(struct kp_bodies *bodies)
{
	struct kp_bodies *older;

	for (; bodies; bodies = older) {
		older = bodies->older;
		kp_free(bodies, struct_size(bodies, at, bodies->room));
	}
}

void kp_profile_forget_bodies(struct kp_profile *profile)
{
	destroy(profile->rotation.bodies);
	profile->rotation.bodies = NULL;
}

void kp_profile_index_bodies(struct kp_profile *profile)
{
	struct kp_bodies *bodies, *old = profile->rotation.bodies;
	struct kp_func *func;
	size_t i;

	if (profile->rotation.timing != KP_TIMING_ROTATE)
		return;
	bodies = kp_alloc(struct_size(bodies, at, profile->funcs.count));
	if (!bodies)
		return;
	bodies->room = profile->funcs.count;
	kp_funcs_for_each(func, i, &profile->funcs)
		if (func->ip && func->size)
			bodies->at[bodies->count++] = (struct body){ func->ip, func };
	sort(bodies->at, bodies->count, sizeof(*bodies->at), by_address, NULL);

	if (old && old->serial != profile->core->serial) {
		destroy(old->older);
		old->older = NULL;
	}
	bodies->older = old;
	bodies->serial = profile->core->serial;
	/* Pairs with kp_bodies_find(). */
	smp_store_release(&profile->rotation.bodies, bodies);
}

/* The kernel's bsearch() can be hooked, and finds only an exact match. */
struct kp_func *kp_bodies_find(const struct kp_profile *profile, unsigned long address)
{
	/* Pairs with kp_profile_index_bodies(). */
	const struct kp_bodies *bodies = smp_load_acquire(&profile->rotation.bodies);
	size_t middle, low = 0, high = bodies ? bodies->count : 0;
	struct kp_func *func;

	while (low < high) {
		middle = (low + high) / 2;
		if (bodies->at[middle].ip < address)
			low = middle + 1;
		else
			high = middle;
	}
	func = low ? bodies->at[low - 1].func : NULL;
	return func && func->selected && address - func->ip <= func->size ? func : NULL;
}
