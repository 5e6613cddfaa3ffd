// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

#define NODES	1500
#define THREADS	4

static struct kp_node *child(struct rig *rig, struct kp_node *parent, int func)
{
	return kp_tree_child(&rig->profile->tree, parent ?: rig->profile->tree.roots, rig->funcs[func]);
}

/* Looks a node up without adding it, by leaving none free. */
static struct kp_node *find(struct rig *rig, struct kp_node *parent, int func)
{
	atomic64_t *free_list = &rig->profile->tree.nodes.head;
	s64 head = atomic64_xchg(free_list, 0);
	struct kp_node *node = child(rig, parent, func);

	atomic64_set(free_list, head);
	return node;
}

/* Entry 0 is the root. */
struct naive_node {
	struct kp_node *node;
	unsigned long funcs_above;
	u16 children[RIG_FUNCS];
};

static void tree_child__agrees_with_model(struct kunit *test)
{
	struct naive_node *nodes = kp_test_alloc(test, (NODES + 1) * sizeof(*nodes));
	struct rig *rig = RIG(test, .limits.nodes = NODES);
	struct rnd_state random;
	u32 i, count = 1;

	prandom_seed_state(&random, 1);
	nodes->node = &rig->profile->tree.roots[KP_LEVEL_SOFTIRQ];
	for (i = 0; i < 10 * NODES; i++) {
		struct naive_node *parent = &nodes[kp_test_below(&random, count)];
		int func = kp_test_below(&random, RIG_FUNCS);
		struct kp_node *known = parent->children[func] ? nodes[parent->children[func]].node :
								 NULL;
		struct kp_node *node;

		KUNIT_ASSERT_PTR_EQ(test, find(rig, parent->node, func), known);
		node = child(rig, parent->node, func);
		if (known || count > NODES) {
			KUNIT_ASSERT_PTR_EQ(test, node, known);
			continue;
		}
		KUNIT_ASSERT_TRUE(test, node && node->parent == parent->node &&
				  node->func == rig->funcs[func] && node->level == KP_LEVEL_SOFTIRQ);
		KUNIT_ASSERT_EQ(test, node->recursive, !!(parent->funcs_above & BIT(func)));
		parent->children[func] = count;
		nodes[count++] = (struct naive_node){ node, parent->funcs_above | BIT(func) };
	}
	KUNIT_EXPECT_EQ(test, count, NODES + 1);
}

struct race {
	struct rig *rig;
	struct kp_node *seen[THREADS][NODES];
};

static void build_same_tree(void *arg, int thread)
{
	struct race *race = arg;
	struct kp_node **seen = race->seen[thread];
	int i;

	for (i = 0; i < NODES; i++) {
		seen[i] = child(race->rig, i < RIG_FUNCS ? NULL : seen[i / RIG_FUNCS - 1],
				i % RIG_FUNCS);
		if (!(i % 100))
			schedule();
	}
}

static void tree_child__gives_threads_the_same_nodes(struct kunit *test)
{
	struct race *race = kp_test_alloc(test, sizeof(*race));
	int round, i;

	for (round = 0; round < kp_test_rounds; round++) {
		race->rig = RIG(test, .limits.nodes = NODES + THREADS);
		kp_test_threads(test, THREADS, build_same_tree, race);
		for (i = 1; i < THREADS; i++)
			KUNIT_EXPECT_EQ(test, memcmp(race->seen[i], race->seen[0],
						     sizeof(race->seen[0])), 0);
		KUNIT_EXPECT_EQ(test, kp_pool_used(&race->rig->profile->tree.nodes), NODES);
		rig_destroy(race->rig);
	}
}

static void tree_prune__keeps_marked_paths_once(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_node *a = child(rig, NULL, FUNC_A), *b = child(rig, a, FUNC_B);
	struct kp_tree *tree = &rig->profile->tree;

	child(rig, b, FUNC_C);
	child(rig, NULL, FUNC_D);
	kp_tree_keep(b);
	kp_tree_prune(tree);
	KUNIT_EXPECT_EQ(test, kp_pool_used(&tree->nodes), 2);
	KUNIT_EXPECT_PTR_EQ(test, find(rig, NULL, FUNC_A), a);
	KUNIT_EXPECT_PTR_EQ(test, find(rig, a, FUNC_B), b);
	KUNIT_EXPECT_NULL(test, find(rig, b, FUNC_C));
	kp_tree_prune(tree);
	KUNIT_EXPECT_EQ(test, kp_pool_used(&tree->nodes), 0);
}

/* The module of a unloads, b takes its address, and a comes back elsewhere. */
static void tree_rehash__follows_a_function(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);
	unsigned long ip = rig->funcs[FUNC_A]->ip;
	struct kp_profile *profile = rig->profile;

	rig_call(rig, FUNC_A, 100);
	kp_funcs_place(&profile->funcs, rig->funcs[FUNC_A], 0);
	kp_funcs_place(&profile->funcs, rig->funcs[FUNC_B], ip);
	rig_rehash(rig);
	rig_call(rig, FUNC_B, 20);
	rig->funcs[FUNC_A]->exit = KP_EXIT_SWAP;
	KUNIT_ASSERT_EQ(test, kp_profile_add_func(profile, rig->funcs[FUNC_A],
						  rig_address(rig, RIG_FUNCS)), 0);
	rig_rehash(rig);
	rig_call(rig, FUNC_A, 3);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.self, 103);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_B)->sums.self, 20);
	KUNIT_EXPECT_EQ(test, rig->snap->nodes.count, 2);
}

/* As other CPUs do for a moment, when they race to another function's first call. */
static void take_blank_histograms(struct rig *rig)
{
	while (kp_pool_get(&rig->profile->tree.histograms))
		;
}

static void tree_histogram__of_few_functions_needs_no_blank(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);

	take_blank_histograms(rig);
	rig_call(rig, FUNC_A, 100);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.total, 100);
	KUNIT_EXPECT_EQ(test, rig->snap->counts.lost[KP_LOST_PATHS], 0);
	KUNIT_EXPECT_EQ(test, rig->snap->counts.lost[KP_LOST_HISTOGRAM], 0);
}

static void tree_histogram__loss_leaves_calls_exact(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);

	take_blank_histograms(rig);
	rig->funcs[FUNC_A]->histogram = NULL;
	rig_call(rig, FUNC_A, 100);
	rig_call(rig, FUNC_A, 100);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.total, 200);
	KUNIT_EXPECT_EQ(test, rig->snap->returned, 2);
	KUNIT_EXPECT_EQ(test, rig->snap->counts.lost[KP_LOST_HISTOGRAM], 2);
}

static struct kunit_case tree_cases[] = {
	KUNIT_CASE(tree_child__agrees_with_model),
	KUNIT_CASE(tree_child__gives_threads_the_same_nodes),
	KUNIT_CASE(tree_prune__keeps_marked_paths_once),
	KUNIT_CASE(tree_rehash__follows_a_function),
	KUNIT_CASE(tree_histogram__of_few_functions_needs_no_blank),
	KUNIT_CASE(tree_histogram__loss_leaves_calls_exact),
	{}
};

static struct kunit_suite tree_suite = {
	.name = "kp_tree",
	.init = kp_test_watch_memory,
	.test_cases = tree_cases,
};
kunit_test_suite(tree_suite);
