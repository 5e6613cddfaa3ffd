// SPDX-License-Identifier: GPL-2.0
/* What hooks do with captures. capture_setup.c sets them up. */
#include "capture.h"
#include "profile.h"

static struct kp_value *make_value(struct kp_split *split, const struct kp_reading *reading)
{
	u32 index = atomic_fetch_add_unless(&split->used, 1, KP_VALUES);
	struct kp_value *value = &split->values[index];

	if (index == KP_VALUES)
		return NULL;
	value->next = NULL;
	value->reading = *reading;
	return value;
}

/* Adds a value as kp_tree_child() does a node. One that loses the race for a link goes unused. */
static noinline struct kp_value *add_value(struct kp_split *split, struct kp_value **link,
					   const struct kp_reading *reading)
{
	struct kp_value *value, *fresh = make_value(split, reading);

	if (!fresh)
		return &split->values[KP_VALUE_OTHER];
	for (;; link = &value->next) {
		value = cmpxchg(link, NULL, fresh);
		if (!value)
			return fresh;
		if (kp_readings_equal(&value->reading, reading))
			return value;
	}
}

struct kp_value *kp_split_value(struct kp_split *split, unsigned long word, bool add)
{
	struct kp_value *value, **link;
	struct kp_reading reading;

	if (unlikely(!kp_expr_read(&split->expr, word, &reading)))
		return &split->values[KP_VALUE_UNREADABLE];
	link = &split->chains[hash_64(reading.number, KP_VALUE_BITS)];
	for (; (value = READ_ONCE(*link)); link = &value->next)
		if (likely(kp_readings_equal(&value->reading, &reading)))
			return value;
	if (atomic_read(&split->used) == KP_VALUES)
		return &split->values[KP_VALUE_OTHER];
	return add ? add_value(split, link, &reading) : NULL;
}

static struct kp_split *split_of(const struct kp_profile *profile, const struct kp_func *func)
{
	return profile->captures->splits[func->split - 1];
}

/*
 * For the new @frame of a split function, on its plain node. A call moves to its value's node
 * now, so that its callees are kept apart too. It does so only at its end if the value is its
 * result, or if it has a role: the paths of its callees are then guessed, from plain nodes.
 */
void kp_split_enter(struct kp_profile *profile, struct kp_frame *frame, const struct kp_call *call)
{
	struct kp_node *node = frame->node;
	struct kp_split *split = split_of(profile, node->func);
	struct kp_value *value;

	/* kp_keys_attach() will flag the frame, as it has no value. */
	if (split->expr.source == KP_FROM_RESULT)
		return;
	value = kp_split_value(split, kp_argument(call->args, split->expr.source), true);
	if (frame->role)
		frame->value = kp_value_id(split, value);
	else
		frame->node = kp_tree_value_child(&profile->tree, node->parent, node->func, value) ?: node;
}

/* The value whose node @frame is to end on, or NULL if it is to stay where it is. */
static struct kp_value *late_value(const struct kp_profile *profile, const struct kp_frame *frame,
				   unsigned long result)
{
	struct kp_split *split = split_of(profile, frame->node->func);
	u32 id = frame->role ? frame->value : 0;

	if (frame->role > KP_ROLE_EXACT || frame->node->has_value)
		return NULL;
	if (id--)
		return &profile->captures->splits[id / KP_ALL_VALUES]->values[id % KP_ALL_VALUES];
	return split->expr.source == KP_FROM_RESULT ? kp_split_value(split, result, true) : NULL;
}

/* Before kp_stack_leave(), for the call whose last frame is @last. */
void kp_split_leave(struct kp_cpu *cpu, struct kp_frame *last, unsigned long result)
{
	struct kp_frame *frame, *first = kp_frame_first(last);
	struct kp_profile *profile;
	struct kp_value *value;
	struct kp_node *node;
	bool moved = false;

	for (frame = first; frame <= last; frame++) {
		node = frame->node;
		if (!node->func || !node->func->split)
			continue;
		profile = cpu->core->profiles[node->index];
		value = late_value(profile, frame, result);
		node = value ? kp_tree_value_child(&profile->tree, node->parent, node->func, value) : NULL;
		if (node)
			WRITE_ONCE(frame->node, node);
		moved |= !!node;
	}
	/* kp_keys_attach() then finds the tallies of the new nodes. */
	for (frame = first; moved && frame <= last; frame++)
		frame->tally = NULL;
}

/* Whether all conditions on @func, an "under" function, hold for @call. */
bool kp_conditions_hold(struct kp_cpu *cpu, const struct kp_func *func, const struct kp_call *call)
{
	struct kp_captures *captures = cpu->core->profiles[func->index]->captures;
	struct kp_capture *condition;
	struct kp_reading reading;
	u32 i;

	for (i = 0; captures && i < captures->nr_conditions; i++) {
		if (captures->condition_funcs[i] != func)
			continue;
		condition = &captures->conditions[i];
		if (!kp_expr_read(&condition->expr, kp_argument(call->args, condition->expr.source),
				  &reading)) {
			kp_lose(&cpu->shares[func->index], KP_LOST_CONDITIONS);
			return false;
		}
		if (!kp_expr_compare(&condition->expr, &reading, condition->op, &condition->operand))
			return false;
	}
	return true;
}
