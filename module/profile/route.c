// SPDX-License-Identifier: GPL-2.0
#include "kcompat/call_target.h"
#include "bodies.h"
#include "route.h"

/* The most untimed callers that are copied from one path to another. */
#define MAX_COPIED 32
/* So many bytes from its start is past a function's ip, and still inside it. */
#define INTO_BODY 5

/* The table has no keys: a node of another function is how a collision shows. */
static struct kp_node **route_of(struct kp_profile *profile, const struct kp_func *func,
				 unsigned long site)
{
	return &profile->rotation.routes[hash_32(site * 31 + func->ip, KP_ROUTE_BITS)];
}

void kp_route_learn(struct kp_profile *profile, struct kp_node *node, unsigned long site)
{
	struct kp_node **route = route_of(profile, node->func, site);
	struct kp_meter *meter = READ_ONCE(node->func->meter);

	if (READ_ONCE(*route) != node)
		/* Whoever finds @node here must see it filled in. */
		smp_store_release(route, node);
	if (meter && READ_ONCE(meter->node) != node)
		/* Likewise. */
		smp_store_release(&meter->node, node);
}

/* Whether the last function of @node may be open above @framed, with no frame of its own. */
static bool may_be_unseen(const struct kp_node *node, const struct kp_node *framed)
{
	const struct kp_meter *meter = node->func ? READ_ONCE(node->func->meter) : NULL;

	return meter && node->func != framed->func &&
	       (READ_ONCE(meter->wound) || !kp_func_is_framed(node->func));
}

/* Goes up from @node past all such functions. Returns where it stopped, and how far that is. */
static struct kp_node *past_untimed(struct kp_node *node, const struct kp_node *framed, u32 *steps)
{
	for (*steps = 0; may_be_unseen(node, framed); node = node->parent)
		++*steps;
	return node;
}

/* Makes the last @steps functions of the path @from a path under @to. NULL if no node is free. */
static struct kp_node *copy_path(struct kp_tree *tree, const struct kp_node *from, u32 steps,
				 struct kp_node *to)
{
	const struct kp_node *node;
	u32 i;

	while (to && steps--) {
		for (node = from, i = 0; i < steps; i++)
			node = node->parent;
		if (node->func->selected)
			to = kp_tree_child(tree, to, node->func);
	}
	return to;
}

/* The path under @framed of a caller that has been seen on the path @seen. */
static struct kp_node *place_caller(struct kp_tree *tree, struct kp_node *seen,
				    struct kp_node *framed)
{
	u32 steps;
	struct kp_node *above = past_untimed(seen, framed, &steps);

	if (above == framed)
		return seen;
	/* That path does not lead here, so only the caller itself is known. */
	if (above->func != framed->func || above->level != framed->level || steps > MAX_COPIED)
		steps = min(steps, 1U);
	return copy_path(tree, seen, steps, framed);
}

/*
 * The hooked function that has called @func with the return address @site, or NULL. If the
 * instruction there calls another function, that one has made a tail call.
 */
static const struct kp_func *find_caller(const struct kp_profile *profile, const struct kp_func *func,
					 unsigned long site)
{
	const struct kp_func *called = kp_bodies_find(profile, kp_call_target(site) + INTO_BODY);

	return called && called != func ? called : kp_bodies_find(profile, site);
}

struct kp_route kp_route_guess(struct kp_profile *profile, struct kp_func *func, unsigned long site,
			       struct kp_node *framed, bool careful)
{
	struct kp_node *parent, *seen = READ_ONCE(*route_of(profile, func, site));
	const struct kp_meter *meter = NULL;
	const struct kp_func *caller;
	bool known = true;

	if (seen && seen->func == func) {
		if (!careful && may_be_unseen(seen->parent, framed))
			return (struct kp_route){ seen, true };
		parent = place_caller(&profile->tree, seen->parent, framed);
		if (parent == seen->parent)
			return (struct kp_route){ seen, true };
	} else {
		caller = find_caller(profile, func, site);
		known = caller;
		if (caller)
			meter = READ_ONCE(caller->meter);
		seen = meter ? READ_ONCE(meter->node) : NULL;
		parent = seen ? place_caller(&profile->tree, seen, framed) : framed;
	}
	return (struct kp_route){ parent ? kp_tree_child(&profile->tree, parent, func) : NULL, known };
}
