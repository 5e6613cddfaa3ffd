// SPDX-License-Identifier: GPL-2.0
/* The tables of deferred work. Guest tests cover its frames, which need the kernel's own events. */
#include "lib/memory.h"
#include "profile/ticket.h"
#include "rig.h"

#define OBJECTS		(2 * KP_TICKET_WAYS)
#define CALLBACK	0x1000

/* The object of a cancelled item. */
static unsigned long cancelled;

static bool is_due(const struct kp_ticket *ticket)
{
	return ticket->object != cancelled;
}

static void tickets__agree_with_model(struct kunit *test)
{
	struct kp_tickets *tickets = kp_alloc(sizeof(*tickets));
	struct kp_node *origins = kp_test_alloc(test, 4 * sizeof(*origins)), *model[OBJECTS] = {};
	unsigned long objects[OBJECTS], address = 0;
	struct kp_ticket ticket;
	struct rnd_state random;
	u32 i, held = 0, refused = 0;

	KUNIT_ASSERT_NOT_NULL(test, tickets);
	tickets->is_due = is_due;
	/* All in one set, so that it is often full. */
	for (i = 0; i < OBJECTS; address += 8)
		if (kp_ticket_set(tickets, address + 8) == tickets->sets)
			objects[i++] = address + 8;
	prandom_seed_state(&random, 1);
	for (i = 0; i < 20000; i++) {
		u32 which = kp_test_below(&random, OBJECTS), step = kp_test_below(&random, 6);
		struct kp_item item = { objects[which], CALLBACK, KP_MEANS_WORK };
		struct kp_node *origin = step < 4 ? &origins[step] : NULL;
		bool fits = !origin || model[which] || held < KP_TICKET_WAYS;

		if (step == 5)
			KUNIT_EXPECT_PTR_EQ(test, model[which],
					    kp_tickets_take(tickets, &item, false, &ticket) ? ticket.origin : NULL);
		else
			KUNIT_EXPECT_EQ(test, kp_tickets_put(tickets, &item, origin, 1, i, false), fits);
		refused += !fits;
		if (fits) {
			held += !!origin - !!model[which];
			model[which] = origin;
		}
	}
	KUNIT_EXPECT_GT(test, refused, 0);

	/* A cancelled item gives way, and only that one. */
	tickets->sets->count = 0;
	cancelled = objects[3];
	for (i = 0; i < KP_TICKET_WAYS + 2; i++)
		KUNIT_EXPECT_EQ(test, i <= KP_TICKET_WAYS,
				kp_tickets_put(tickets, &(struct kp_item){ objects[i] }, origins, 1, 0, false));
	cancelled = 0;
	kp_free(tickets, sizeof(*tickets));
}

static struct kp_node *defer(struct rig *rig, struct kp_node *origin, unsigned long callback)
{
	return kp_handoffs_get(rig->profile->handoffs, &rig->profile->tree, origin,
			       &(struct kp_item){ 1, callback, KP_MEANS_WORK }, KP_LEVEL_TASK);
}

static struct kp_node *start(struct kunit *test, struct rig *rig)
{
	struct kp_profile *profile = rig->profile;

	profile->handoffs = kp_handoffs_create();
	KUNIT_ASSERT_NOT_NULL(test, profile->handoffs);
	profile->handoffs->funcs[KP_MEANS_WORK] = rig->funcs[FUNC_B];
	return kp_tree_child(&profile->tree, profile->tree.roots, rig->funcs[FUNC_A]);
}

static void handoffs__fold_cycles_and_bound_chains(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_node *submitter = start(test, rig), *first = defer(rig, submitter, CALLBACK), *node;
	u32 i, hops = 0;

	KUNIT_EXPECT_PTR_EQ(test, defer(rig, first, CALLBACK), first);
	node = defer(rig, first, CALLBACK + 1);
	KUNIT_EXPECT_PTR_EQ(test, kp_node_above(node), first);
	KUNIT_EXPECT_PTR_EQ(test, defer(rig, node, CALLBACK), first);

	for (i = 2; i < 30; i++)
		node = defer(rig, node, CALLBACK + i);
	for (; node->deferred; node = kp_node_above(node))
		hops++;
	KUNIT_EXPECT_EQ(test, hops, 12);
	KUNIT_EXPECT_PTR_EQ(test, node, submitter);
}

static void handoffs_prune__keeps_the_way_to_a_kept_node(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_node *submitter = start(test, rig), *first = defer(rig, submitter, CALLBACK);
	struct kp_node *second = defer(rig, first, CALLBACK + 1);

	defer(rig, second, CALLBACK);
	defer(rig, second, CALLBACK + 2);
	kp_tree_keep(second);
	kp_handoffs_prune(rig->profile->handoffs);
	kp_tree_prune(&rig->profile->tree);
	KUNIT_EXPECT_EQ(test, kp_pool_used(&rig->profile->handoffs->pool), 2);
	KUNIT_EXPECT_EQ(test, kp_pool_used(&rig->profile->tree.nodes), 3);
	KUNIT_EXPECT_PTR_EQ(test, defer(rig, defer(rig, submitter, CALLBACK), CALLBACK + 1), second);
}

static struct kunit_case deferred_cases[] = {
	KUNIT_CASE(tickets__agree_with_model),
	KUNIT_CASE(handoffs__fold_cycles_and_bound_chains),
	KUNIT_CASE(handoffs_prune__keeps_the_way_to_a_kept_node),
	{}
};

static struct kunit_suite deferred_suite = {
	.name = "kp_deferred",
	.init = kp_test_watch_memory,
	.test_cases = deferred_cases,
};
kunit_test_suite(deferred_suite);
