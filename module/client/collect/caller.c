// SPDX-License-Identifier: GPL-2.0
/*
 * An allocator names its own caller at best, which is often a helper such as __alloc_skb(). The
 * line that a developer can fix is further out: the innermost return address in the profiled code.
 * The frames say which function that is, and the kernel's unwinder where in it.
 *
 * All of this runs with the gate taken and interrupts off. That keeps a freeze away, so a function
 * whose &kp_func.ip is not 0 has its module still in memory.
 */
#include <linux/module.h>
#include <prof_metrics.h>

#include "engine/call_site.h"
#include "engine/feed.h"
#include "caller.h"
#include "roles.h"
#include "unwind.h"

/**
 * struct walk - A walk outwards over the return addresses of one allocation.
 * @asker: The function that asked, or NULL to take the first that is no helper. Any code of
 *	its module counts for it, since a module's cold parts and exit function have no frames.
 * @allocator: See &kp_counter.allocator.
 * @named: The return address that the allocator gave, or 0.
 * @last: The return address of @asker, at which the unwinding ends, or 0.
 * @bulk: See &struct kp_search.
 * @begun: The unwinding is past the tracepoint or the kretprobe.
 * @in_index: The last function that it passed has the part KP_PLAYS_INDEX.
 * @in_sysfs: One has had the part KP_PLAYS_SYSFS.
 * @found: What is known so far.
 */
struct walk {
	const struct kp_func *asker;
	enum kp_keeper allocator;
	unsigned long named;
	unsigned long last;
	bool bulk;
	bool begun;
	bool in_index;
	bool in_sysfs;
	struct kp_origin found;
};

static bool is_code_of(const struct kp_func *func, unsigned long address, struct kp_cast cast)
{
	if (func->owner)
		return cast.part == KP_PLAYS_MODULE && within_module(address, func->owner);
	return address - func->ip <= func->size ||
	       (cast.part == KP_PLAYS_COLD && kp_is_cold_part(address, func->name));
}

/* Who keeps the memory, if it was allocated through a function with this @cast. */
static enum kp_keeper keeper_through(const struct walk *walk, struct kp_cast cast)
{
	switch (cast.part) {
	case KP_PLAYS_NONE:
	case KP_PLAYS_COLD:
	case KP_PLAYS_SYSFS:
		/* An index that a driver did not fill itself may be one that all of the kernel shares. */
		return walk->in_index ? KP_KEEPER_SHARED_INDEX : KP_KEEPER_NONE;
	case KP_PLAYS_SYSFS_USER:
		return walk->in_sysfs ? cast.keeper : KP_KEEPER_NONE;
	case KP_PLAYS_HELPER:
		/* A helper that returns one socket buffer takes many only to fill that cache. */
		if (cast.keeper && walk->bulk && walk->allocator == KP_KEEPER_SLAB)
			return KP_KEEPER_SKB_CACHE;
		/* Only the collector of pages has no allocator that is a keeper. */
		return walk->allocator ? KP_KEEPER_NONE : cast.keeper;
	case KP_PLAYS_ALLOCATOR:
		return cast.keeper == walk->allocator ? KP_KEEPER_NONE : cast.keeper;
	default:
		return cast.keeper;
	}
}

/* Notes what a function between the allocator and the call site says. The innermost counts. */
static void pass_through(struct walk *walk, unsigned long address, struct kp_cast cast)
{
	if (!walk->found.via && cast.part != KP_PLAYS_ALLOCATOR)
		walk->found.via = address;
	walk->found.keeper = walk->found.keeper ?: keeper_through(walk, cast);
	walk->in_index = cast.part == KP_PLAYS_INDEX;
	walk->in_sysfs |= cast.part == KP_PLAYS_SYSFS;
}

/* Returns whether @address is the call site. */
static bool visit(struct walk *walk, unsigned long address)
{
	struct kp_cast cast = kp_cast_of(address);

	if (cast.part == KP_PLAYS_PROFILER)
		return false;
	if (walk->asker ? is_code_of(walk->asker, address, cast) : cast.part < KP_PLAYS_HELPER) {
		walk->found.ip = address;
		return true;
	}
	pass_through(walk, address, cast);
	return false;
}

static bool visit_unwound(void *arg, unsigned long address)
{
	struct walk *walk = arg;

	if (!walk->begun && address != walk->named && kp_cast_of(address).part < KP_PLAYS_ALLOCATOR)
		return false;
	walk->begun = true;
	return address == walk->last || visit(walk, address);
}

static bool unwind(struct walk *walk)
{
	kp_unwind(visit_unwound, walk);
	return walk->found.ip;
}

/* The function of @frame, if it is known where its code is; else NULL. @frame may be NULL. */
static const struct kp_func *code_of(const struct kp_frame *frame)
{
	const struct kp_func *func = frame ? kp_frame_func(frame) : NULL;

	return func && func->ip && !kp_func_is_region(func) ? func : NULL;
}

/* Visits the hooked calls from @top down to @asking, which is left out and may be NULL. */
static bool visit_frames(struct walk *walk, const struct kp_frame *top, const struct kp_frame *asking)
{
	const struct kp_frame *frame;
	const struct kp_func *func;

	for (frame = top; frame && frame != asking && kp_frame_is_call(frame); frame--) {
		func = code_of(frame);
		/* The call of the allocator itself can still be open, and is not inside it. */
		if (func && !func->owner && kp_cast_of(func->ip).keeper != walk->allocator)
			pass_through(walk, func->ip, kp_cast_of(func->ip));
		if (kp_frame_exit(frame) != KP_EXIT_REGION && visit(walk, frame->ret))
			return true;
		if (frame->flags & KP_FRAME_BOUNDARY)
			break;
	}
	return false;
}

/*
 * Returns whether it has found the call site. A swapped return address stops the unwinder, and
 * then the frames have the rest. If this profile has hooked the helpers, their frames come first
 * and mostly save the unwinding.
 */
static bool find(struct walk *walk, const struct kp_search *search, const struct kp_frame *asking)
{
	walk->named = search->origin.ip;
	walk->bulk = search->bulk;
	return (walk->named && visit(walk, walk->named)) ||
	       (asking && asking != search->call && visit_frames(walk, search->top, asking)) ||
	       unwind(walk) || visit_frames(walk, search->top, asking);
}

/* With a wide filter, allocators and helpers have frames too. They are not who asked. */
static struct kp_frame *skip_helpers(struct kp_frame *frame)
{
	const struct kp_func *func;

	while ((func = code_of(frame)) && !func->owner && kp_cast_of(func->ip).part >= KP_PLAYS_HELPER)
		frame = kp_frame_caller(frame);
	return frame;
}

/*
 * A function that ends by jumping to the allocator leaves no return address. Its caller's line
 * stands in if that is profiled code too, and otherwise its own first line.
 */
static unsigned long site_of_tail_call(struct kp_frame *asking, unsigned long ret)
{
	const struct kp_func *func = code_of(asking), *caller = code_of(kp_frame_caller(asking));
	struct kp_cast cast = kp_cast_of(ret);

	if ((func->owner && is_code_of(func, ret, cast)) || (caller && is_code_of(caller, ret, cast)))
		return ret;
	/* Like a return address, this points just past the code that it stands for. */
	return func->ip + 1;
}

static void locate_in_call(struct kp_search *search)
{
	struct kp_frame *asking = skip_helpers(search->call);
	struct walk walk = {
		.asker = code_of(asking),
		.allocator = search->counter->allocator,
		.found.node = search->origin.node,
	};
	unsigned long named = search->origin.ip;

	if (walk.asker)
		walk.last = kp_frame_call_site(asking);
	if ((named && named == walk.last) || !find(&walk, search, asking))
		walk.found.ip = walk.asker ? site_of_tail_call(asking, walk.last) : named;
	search->origin = walk.found;
}

/* Returns whether the allocation is made by an exit function, which has no frame. */
static bool locate_in_exit(struct kp_search *search)
{
	const struct kp_frame *asking = skip_helpers(search->call);
	struct kp_tree *tree = &search->profile->tree;
	struct kp_func *func;

	/* A module's hooked function that the exit function calls is charged like any other. */
	if (code_of(asking) && code_of(asking)->owner)
		return false;
	/* Pairs with kp_funcs_note_exit(). */
	for (func = smp_load_acquire(&search->profile->funcs.exits); func; func = func->next_exit) {
		struct walk walk = { .asker = func, .allocator = search->counter->allocator };

		if (!func->selected || !func->ip || READ_ONCE(func->owner->state) != MODULE_STATE_GOING ||
		    !find(&walk, search, asking))
			continue;
		/* If the kernel's own functions are hooked too, the path stays the one that they make. */
		walk.found.node = search->origin.node ?:
				  kp_tree_child(tree, &tree->roots[KP_LEVEL_TASK], func) ?:
				  &tree->roots[KP_ROOT_TRUNCATED];
		search->origin = walk.found;
		return true;
	}
	return false;
}

static void locate(struct kp_search *search)
{
	if (!(search->unloading && locate_in_exit(search)) && search->call)
		locate_in_call(search);
	/* vmalloc() gets a large area's list of pages from itself. That is no area of the caller's. */
	if (search->origin.keeper == KP_KEEPER_VMALLOC && search->counter->allocator == KP_KEEPER_VMALLOC)
		search->origin.node = NULL;
}

void kp_callers_start(struct prof_resource *resource, enum kp_keeper allocator)
{
	resource->tree.counter->allocator = allocator;
	resource->tree.counter->locate = locate;
}

void kp_callers_stop(struct prof_resource *resource)
{
	resource->tree.counter->locate = NULL;
}
