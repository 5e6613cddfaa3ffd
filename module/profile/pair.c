// SPDX-License-Identifier: GPL-2.0
#include "kcompat/unloading.h"
#include "capture.h"
#include "pair.h"
#include "references.h"
#include "result.h"

#define for_each_end(end, i, captures, func)			\
	for ((i) = 0; (i) < (captures)->nr_pairs; (i)++)	\
		for ((end) = &(captures)->pairs[i]; (end) && (captures)->pair_funcs[i] == (func); \
		     (end) = NULL)

static struct kp_captures *captures_of(const struct kp_cpu *cpu, const struct kp_func *func)
{
	return cpu->core->profiles[func->index]->captures;
}

/* The entry by which @func gets a reference, or NULL. A function has at most one. */
static struct kp_capture *acquiring_end(const struct kp_cpu *cpu, const struct kp_func *func)
{
	struct kp_captures *captures = captures_of(cpu, func);
	struct kp_capture *end;
	u32 i;

	for_each_end(end, i, captures, func)
		if (!end->releases)
			return end;
	return NULL;
}

/* Reads the object that @end names from the register @word. False if there is none. */
static bool read_key(struct kp_share *share, struct kp_capture *end, unsigned long word,
		     unsigned long *key)
{
	struct kp_reading reading;

	/* Many releasing functions take NULL, and do nothing. */
	if (end->expr.steps && IS_ERR_OR_NULL((void *)word))
		return false;
	if (!kp_expr_read(&end->expr, word, &reading)) {
		kp_lose(share, KP_LOST_RESOURCES);
		return false;
	}
	*key = reading.number;
	return end->expr.type != KP_TYPE_POINTER || !IS_ERR_OR_NULL((void *)*key);
}

/*
 * The selected exit function that the current task is running, or NULL. It has no frame, and
 * leaves no return address if it ends by jumping to the put, so the module's state has to tell.
 */
static struct kp_func *running_exit(const struct kp_profile *profile)
{
	/* Pairs with kp_funcs_note_exit(). */
	struct kp_func *func = smp_load_acquire(&profile->funcs.exits);

	if (!func || !kp_may_be_unloading())
		return NULL;
	for (; func; func = func->next_exit)
		if (func->selected && func->ip && kp_module_is_going(func->owner))
			break;
	return func;
}

/*
 * At the entry of @call, while the object is still there. @caller is its caller's frame, or NULL.
 * Returns whether the call is to be recorded.
 */
bool kp_pairs_put(struct kp_cpu *cpu, const struct kp_func *func, const struct kp_call *call,
		  struct kp_frame *caller)
{
	struct kp_profile *profile = cpu->core->profiles[func->index];
	struct kp_put put = { .func = func, .caller = caller, .exit = running_exit(profile) };
	struct kp_share *share = &cpu->shares[func->index];
	struct kp_capture *end;
	u32 i;

	put.recorded = caller || put.exit || !READ_ONCE(func->only_nested);
	for_each_end(end, i, profile->captures, func) {
		put.counter = end->counter;
		if (end->releases &&
		    read_key(share, end, kp_argument(call->args, end->expr.source), &put.key))
			kp_reference_put(&profile->resources, share, &put);
	}
	return put.recorded;
}

/* Whether the call gets a reference is known only at its end, when its arguments are gone. */
void kp_pairs_enter(struct kp_cpu *cpu, struct kp_frame *frame, const struct kp_call *call)
{
	const struct kp_func *func = kp_frame_func(frame);
	struct kp_capture *end = acquiring_end(cpu, func);
	struct kp_share *share = &cpu->shares[func->index];

	if (!end || end->expr.source == KP_FROM_RESULT)
		return;
	/* Its @func is where @key would be. */
	if (frame->flags & KP_FRAME_SPILLED)
		kp_lose(share, KP_LOST_RESOURCES);
	else
		frame->has_key = read_key(share, end, kp_argument(call->args, end->expr.source),
					  &frame->key);
}

/* An error, NULL and false all say that the call got nothing. */
static bool has_failed(const struct kp_func *func, bool by_result, unsigned long result)
{
	if (kp_result_errno(func->result, result))
		return true;
	if (func->result == KP_RESULT_POINTER || (by_result && func->result == KP_RESULT_UNKNOWN))
		return !result;
	return !by_result && func->result == KP_RESULT_U8 && !(u8)result;
}

/* The path that a reference is charged to which the call of @frame has got. */
static struct kp_node *holder_of(struct kp_profile *profile, struct kp_frame *frame)
{
	const struct kp_frame *caller = kp_frame_caller(frame);
	struct kp_func *exit = caller ? NULL : running_exit(profile);
	struct kp_tree *tree = &profile->tree;

	if (exit)
		return kp_tree_child(tree, &tree->roots[KP_LEVEL_TASK], exit) ?: frame->node;
	return caller ? caller->node : frame->node;
}

static void get(struct kp_cpu *cpu, struct kp_frame *frame, struct kp_capture *end,
		unsigned long result, unsigned long call_site, u64 now)
{
	struct kp_profile *profile = cpu->core->profiles[kp_frame_index(frame)];
	struct kp_share *share = &cpu->shares[profile->index];
	bool by_result = end->expr.source == KP_FROM_RESULT;
	unsigned long key = frame->key;
	struct kp_site *site;

	if (has_failed(kp_frame_func(frame), by_result, result) ||
	    !(by_result ? read_key(share, end, result, &key) : frame->has_key))
		return;
	site = kp_sites_get(&profile->sites, end->counter, holder_of(profile, frame), call_site);
	kp_reference_get(&profile->resources, share, site, key, now);
}

void kp_pairs_leave(struct kp_cpu *cpu, struct kp_frame *last, unsigned long result,
		    unsigned long call_site, u64 now)
{
	const struct kp_func *func;
	struct kp_capture *end;
	struct kp_frame *frame;

	for (frame = kp_frame_first(last); frame <= last; frame++) {
		func = kp_frame_func(frame);
		end = func && func->paired ? acquiring_end(cpu, func) : NULL;
		if (end && !(frame->flags & KP_FRAME_OUTSIDE))
			get(cpu, frame, end, result, call_site, now);
	}
}
