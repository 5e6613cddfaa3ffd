// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>

#include "profile.h"
#include "trail.h"

static u32 make_trail(struct kp_trails *trails, const struct kp_trail *key)
{
	u32 id = atomic_fetch_add_unless(&trails->used, 1, KP_TRAILS) + 1;

	if (id > KP_TRAILS)
		return 0;
	trails->at[id] = *key;
	/* The CPU that added the node may not have marked it yet, and a snapshot must list it. */
	WRITE_ONCE(key->node->linked, true);
	return id;
}

/* Finds or adds a trail, as kp_tree_child() does a node. Returns 0 if none is free. */
static u32 get_trail(struct kp_trails *trails, const struct kp_trail *key)
{
	u64 mixed = (unsigned long)key->node + ((u64)key->from << 32) + ((u64)key->errno << 48);
	u32 id, fresh = 0, *link = &trails->chains[hash_64(mixed, KP_TRAIL_BITS)];
	struct kp_trail *trail;

	for (;; link = &trail->next) {
		id = READ_ONCE(*link);
		if (!id) {
			fresh = fresh ?: make_trail(trails, key);
			id = fresh ? cmpxchg(link, 0, fresh) : 0;
			if (!id)
				return fresh;
		}
		trail = &trails->at[id];
		if (trail->node == key->node && trail->from == key->from &&
		    trail->errno == key->errno && trail->at_once == key->at_once)
			return id;
	}
}

/* The latest error with @errno among those of @frame's callees, or 0. */
static u16 find_pending(const struct kp_trails *trails, const struct kp_frame *frame, u16 errno)
{
	const struct kp_pending *pending = &frame->pending;

	/* The trail with id 0 is never used, and has no errno. */
	if (trails->at[pending->latest].errno == errno)
		return pending->latest;
	if (trails->at[pending->earlier].errno == errno)
		return pending->earlier;
	return trails->at[pending->unseen].errno == errno ? pending->unseen : 0;
}

/* Counts a call that failed, and returns its trail or 0. */
static u16 count_failure(struct kp_trails *trails, const struct kp_frame *frame, u16 errno)
{
	struct kp_trail key = { .node = kp_node_plain(frame->node), .errno = errno };
	u32 id;

	if (frame->flags & KP_FRAME_SPILLED)
		return 0;
	if (frame->has_pending) {
		key.from = find_pending(trails, frame, errno);
		if (!key.from && frame->pending.latest) {
			key.from = frame->pending.latest;
			key.at_once = frame->pending.children == (u16)frame->children;
		}
	}
	id = get_trail(trails, &key);
	if (id)
		/* Fully ordered, so a snapshot that sees a count sees the trail. */
		atomic64_inc_return(&trails->at[id].count);
	return id;
}

/* Leaves the trail @id with @caller. It is @seen if the result told the caller of a failure. */
static void hand_up(const struct kp_trails *trails, struct kp_frame *caller, u16 id, bool seen)
{
	struct kp_pending *pending = &caller->pending;
	enum kp_result type = kp_frame_func(caller)->result;

	/* It began before the profile timed every call, and its @weight is where @pending would be. */
	if (caller->role)
		return;
	if (!caller->has_pending)
		*pending = (struct kp_pending){};
	caller->has_pending = true;
	if (seen) {
		if (trails->at[pending->latest].errno != trails->at[id].errno)
			pending->earlier = pending->latest;
		pending->latest = id;
		pending->children = caller->children;
	} else {
		pending->unseen = id;
	}
	if (type != KP_RESULT_POINTER && type < KP_RESULT_VOID)
		return;
	/* It may pass the error on without returning one, which the fast exit would not notice. */
	while (caller[1].flags & KP_FRAME_TWIN)
		caller++;
	caller->flags |= KP_FRAME_SLOW;
}

/* For a call that returned no error, though a callee did. */
static void pass_through(const struct kp_trails *trails, const struct kp_frame *frame,
			 struct kp_frame *caller, unsigned long result)
{
	const struct kp_func *func = kp_frame_func(frame);
	u16 id = frame->pending.latest ?: frame->pending.unseen;

	if (kp_func_is_region(func) || (func->result == KP_RESULT_POINTER && !result)) {
		hand_up(trails, caller, id, frame->pending.latest);
	} else if (func->result == KP_RESULT_VOID) {
		/* Many functions return -1 for "none", among them some that each sleep calls. */
		if (trails->at[id].errno != EPERM)
			hand_up(trails, caller, id, false);
	} else if (func->result > KP_RESULT_VOID && kp_may_be_error(result)) {
		/* An unsigned function, such as do_mmap(), may have the callee's very errno. */
		id = find_pending(trails, frame, -(s32)result);
		if (id)
			hand_up(trails, caller, id, true);
	}
}

static void note_frame(struct kp_cpu *cpu, struct kp_frame *frame, unsigned long result)
{
	unsigned int index = kp_frame_index(frame);
	struct kp_trails *trails = cpu->core->profiles[index]->trails;
	const struct kp_func *func = kp_frame_func(frame);
	u16 id, errno = kp_func_is_region(func) ? 0 : kp_result_errno(func->result, result);
	struct kp_frame *caller;

	if (!errno && !frame->has_pending)
		return;
	caller = kp_frame_caller(frame);
	if (!errno) {
		if (caller)
			pass_through(trails, frame, caller, result);
		return;
	}
	id = count_failure(trails, frame, errno);
	if (!id)
		kp_lose(&cpu->shares[index], KP_LOST_ERRORS);
	else if (caller)
		hand_up(trails, caller, id, true);
}

/* The frames have been popped, but stay as they were until this hook ends. */
void kp_trails_note(struct kp_cpu *cpu, struct kp_frame *last, unsigned long result)
{
	struct kp_frame *frame;

	for (frame = kp_frame_first(last); frame <= last; frame++)
		if (cpu->core->checking & BIT(kp_frame_index(frame)))
			note_frame(cpu, frame, result);
}

void kp_trails_clear(struct kp_trails *trails)
{
	memset(trails->chains, 0, sizeof(trails->chains));
	memset(trails->at, 0, (atomic_read(&trails->used) + 1) * sizeof(*trails->at));
	atomic_set(&trails->used, 0);
}
