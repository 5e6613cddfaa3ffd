// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

#define MANY	1000
#define THREADS	4

static struct kp_task *add(struct kp_tasks *tasks, unsigned long key, int name)
{
	struct kp_identity id = { .key = (void *)key };
	struct kp_task *task;
	unsigned long flags;

	snprintf(id.name, sizeof(id.name), "name%d", name);
	local_irq_save(flags);
	task = kp_tasks_add(tasks, &id);
	local_irq_restore(flags);
	return task;
}

static void fold(struct kp_tasks *tasks, struct kp_task *task)
{
	unsigned long flags;

	task->parts[0] = (struct kp_part){ .calls = 3, .max_depth = 1 };
	local_irq_save(flags);
	kp_switch_free_task(container_of(tasks, struct kp_core, tasks), task);
	local_irq_restore(flags);
}

static unsigned long key_of(unsigned long i)
{
	return 64 * (i * i + 1);
}

static void tasks_find__agrees_with_model(struct kunit *test)
{
	struct kp_task **live = kp_test_alloc(test, 2 * MANY * sizeof(*live));
	struct rig *rig = RIG(test, .limits.tasks = MANY - RIG_CPUS);
	struct kp_tasks *tasks = &rig->core->tasks;
	struct rnd_state random;
	u32 step, count = 0;

	KUNIT_ASSERT_EQ(test, kp_profile_expect(rig->profile, RIG_FUNCS, MANY), 0);
	prandom_seed_state(&random, 1);
	for (step = 0; step < 20 * MANY; step++) {
		u32 i = kp_test_below(&random, 2 * MANY);

		KUNIT_ASSERT_PTR_EQ(test, kp_tasks_find(tasks, (void *)key_of(i)), live[i]);
		if (live[i]) {
			fold(tasks, live[i]);
			live[i] = NULL;
			count--;
		} else {
			live[i] = add(tasks, key_of(i), 0);
			KUNIT_ASSERT_EQ(test, !!live[i], count < MANY);
			count += !!live[i];
		}
	}
	KUNIT_EXPECT_EQ(test, kp_pool_used(&tasks->states), count);
}

static void expect_exited(struct rig *rig, u64 count)
{
	const struct kp_task_view *view;
	u64 exited = 0, calls = 0;

	rig_snapshot(rig);
	kp_array_for_each(view, &rig->snap->tasks) {
		exited += view->sums.exited;
		calls += view->sums.calls;
	}
	KUNIT_EXPECT_EQ(rig->test, exited, count);
	KUNIT_EXPECT_EQ(rig->test, calls, 3 * count);
}

static void tasks_fold__bounds_a_storm_of_names(struct kunit *test)
{
	struct rig *rig = RIG(test);
	int i;

	for (i = 0; i < 4 * KP_EXITED_NAMES; i++)
		fold(&rig->core->tasks, add(&rig->core->tasks, 64, i % 2 ? i : 0));
	expect_exited(rig, 4 * KP_EXITED_NAMES);
	KUNIT_ASSERT_NOT_NULL(test, rig_task_view(rig, "name0", true));
	KUNIT_EXPECT_EQ(test, rig_task_view(rig, "name0", true)->sums.exited, 2 * KP_EXITED_NAMES);
	KUNIT_EXPECT_NOT_NULL(test, rig_task_view(rig, "[other]", true));
}

struct race {
	struct kp_tasks *tasks;
	atomic_t wrong;
};

/* Records move between threads' hash chains all the time. */
static void come_and_go(void *arg, int thread)
{
	struct race *race = arg;
	int i;

	for (i = 0; i < MANY * kp_test_rounds; i++) {
		unsigned long key = key_of(i * THREADS + thread);
		struct kp_task *task = add(race->tasks, key, i % 3);

		if (!(i % 100))
			schedule();
		if (!task || kp_tasks_find(race->tasks, (void *)key) != task)
			atomic_inc(&race->wrong);
		if (task)
			fold(race->tasks, task);
		if (kp_tasks_find(race->tasks, (void *)key))
			atomic_inc(&race->wrong);
	}
}

static void tasks_fold__is_safe_between_threads(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct race race = { &rig->core->tasks };

	kp_test_threads(test, THREADS, come_and_go, &race);
	KUNIT_EXPECT_EQ(test, atomic_read(&race.wrong), 0);
	expect_exited(rig, THREADS * MANY * kp_test_rounds);
}

static void task_deepen__takes_a_stack_only_when_needed(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);
	struct kp_pool *stacks = &rig->core->tasks.stacks[KP_STACK_DEEP];
	int depth;

	for (depth = 1; depth <= RIG_DEPTH; depth++) {
		rig_begin(rig, depth % RIG_FUNCS);
		KUNIT_EXPECT_EQ(test, kp_pool_used(stacks), depth > KP_SHALLOW_DEPTH);
	}
	while (rig->cpu->running->depth)
		rig_return(rig);
	rig_die(rig, &rig->tasks[0]);
	KUNIT_EXPECT_EQ(test, kp_pool_used(stacks), 0);
	KUNIT_ASSERT_EQ(test, rig_snapshot(rig)->tasks.count, 1);
	KUNIT_EXPECT_EQ(test, rig->snap->tasks.at->sums.max_depth, RIG_DEPTH);
	KUNIT_EXPECT_EQ(test, rig->snap->tasks.at->sums.max_stack, RIG_DEPTH * RIG_FRAME_BYTES);
}

/* What a reader sees between the two stores of kp_task_deepen(). */
static void task_frames__bears_a_stack_that_is_moving(struct kunit *test)
{
	struct rig *rig = RIG(test);
	struct kp_task *task;
	struct kp_frame *top;
	u32 count;

	rig_begin(rig, FUNC_A);
	task = rig->cpu->view->task;
	top = task->top;
	KUNIT_ASSERT_TRUE(test, kp_task_deepen(&rig->core->tasks, task));
	KUNIT_EXPECT_PTR_EQ(test, kp_task_frames(task, &count), task->base);
	KUNIT_EXPECT_EQ(test, count, 2);
	task->top = top;
	kp_task_frames(task, &count);
	KUNIT_EXPECT_EQ(test, count, 1);
	task->top = task->base + 1;
}

static struct kunit_case task_cases[] = {
	KUNIT_CASE(tasks_find__agrees_with_model),
	KUNIT_CASE(tasks_fold__bounds_a_storm_of_names),
	KUNIT_CASE(tasks_fold__is_safe_between_threads),
	KUNIT_CASE(task_deepen__takes_a_stack_only_when_needed),
	KUNIT_CASE(task_frames__bears_a_stack_that_is_moving),
	{}
};

static struct kunit_suite task_suite = {
	.name = "kp_task",
	.init = kp_test_watch_memory,
	.test_cases = task_cases,
};
kunit_test_suite(task_suite);
