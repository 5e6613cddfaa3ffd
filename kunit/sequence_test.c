// SPDX-License-Identifier: GPL-2.0
/* Seeded random sequences of events, on which the core must agree with model.c. */
#include "model.h"

#define SEEDS		6
#define STEPS		4000
#define CHECK_EVERY	250
/* Leaves room on the rig's stack for interrupts and calls on the way out. */
#define MAX_DEPTH	(RIG_DEPTH - 4)

/* What may happen, besides calls and recursion. */
enum {
	TAIL_CALLS	= BIT(0),
	MISSING_EXITS	= BIT(1),
	INTERRUPTS	= BIT(2),
	SWITCHES	= BIT(3),
	HALTS		= BIT(4),
	DEATHS		= BIT(5),
	RESETS		= BIT(6),
	UNDER		= BIT(7),
	LOW_CEILING	= BIT(8),
	SMALL_POOLS	= BIT(9),
	REFILLS		= BIT(10),
	EVERYTHING	= BIT(11) - 1,
};

struct scenario {
	const char *name;
	unsigned int features;
};

static const struct scenario scenarios[] = {
	{ "calls", 0 },
	{ "tail calls and missing exits", TAIL_CALLS | MISSING_EXITS },
	{ "overflow", LOW_CEILING | TAIL_CALLS | INTERRUPTS },
	{ "interrupts", INTERRUPTS },
	{ "switches and deaths", SWITCHES | DEATHS },
	{ "switches and missing exits", SWITCHES | MISSING_EXITS },
	{ "halts", HALTS | INTERRUPTS },
	{ "resets", RESETS | SWITCHES | INTERRUPTS },
	{ "under", UNDER | INTERRUPTS | SWITCHES },
	{ "shards that grow and go", REFILLS | SWITCHES | INTERRUPTS },
	{ "full pools", SMALL_POOLS | SWITCHES | DEATHS | INTERRUPTS | RESETS },
	{ "all with room", EVERYTHING & ~(LOW_CEILING | SMALL_POOLS) },
	{ "all", EVERYTHING },
};

KUNIT_ARRAY_PARAM_DESC(scenario, scenarios, name);

struct player {
	struct model model;
	struct rig *rig;
	struct rnd_state random;
	unsigned int features;
	/* Calls and returns drift towards this depth, which changes now and then. */
	u32 depth;
};

static u32 below(struct player *player, u32 limit)
{
	return kp_test_below(&player->random, limit);
}

/* Mostly short, and now and then seconds. */
static s64 some_ticks(struct player *player)
{
	return below(player, 200) ? below(player, 1 << below(player, 13)) :
				    (s64)below(player, 1 << 20) << below(player, 18);
}

/* Uneven, so that paths are taken again. */
static int some_func(struct player *player)
{
	return below(player, 3) ? (player->rig->cpu->running->depth * 5) % RIG_FUNCS :
				  below(player, RIG_FUNCS);
}

static enum rig_how some_way(struct player *player)
{
	return below(player, 4) ? RIG_DIRECT : RIG_INDIRECT;
}

static bool in_task_context(struct player *player)
{
	return rig_top(player->rig)->level == KP_LEVEL_TASK;
}

static bool is_idle(struct player *player)
{
	return !player->rig->cpu->running->task->pid;
}

/* Ends whatever is innermost. */
static void unwind(struct player *player)
{
	bool tail;

	if (!rig_top(player->rig)->func) {
		model_interrupt_end(&player->model);
		return;
	}
	do {
		tail = rig_top(player->rig)->tail;
		model_return(&player->model);
	} while (tail);
}

static void call_or_return(struct player *player)
{
	u32 depth = player->rig->cpu->running->depth;
	bool deeper = below(player, 10) < (depth < player->depth ? 7 : 3);

	if (!depth || (deeper && depth < MAX_DEPTH))
		model_enter(&player->model, some_func(player), some_way(player));
	else
		unwind(player);
}

static void change_depth(struct player *player)
{
	player->depth = below(player, below(player, 4) ? 6 : 16);
}

static void tail_call(struct player *player)
{
	if (rig_top(player->rig)->func && player->rig->cpu->running->depth < MAX_DEPTH)
		model_enter(&player->model, some_func(player), RIG_TAIL);
}

/* On an interrupt's stack nothing proves that a call is over; the stack suite has that case. */
static void miss_exit(struct player *player)
{
	const struct rig_activation *call = rig_top(player->rig);

	if (call->func && !call->tail && in_task_context(player))
		rig_escape(player->rig);
}

static void interrupt(struct player *player)
{
	enum kp_level level = KP_LEVEL_SOFTIRQ + below(player, 3);

	if (level == KP_LEVEL_NMI)
		model_nmi(&player->model, some_ticks(player));
	else if (level > rig_top(player->rig)->level)
		model_interrupt(&player->model, level, below(player, 2));
}

/* Any task that is on no CPU, but for other CPUs' idle tasks; -1 if the draw is none. */
static int some_next(struct player *player)
{
	int next = below(player, RIG_TASKS);

	if (next < RIG_CPUS)
		next = player->rig->cpu->id;
	return player->model.tasks[next].state == MODEL_RUNNING ? -1 : next;
}

static void switch_to_task(struct player *player, int next)
{
	struct model *model = &player->model;
	bool runnable = is_idle(player) || below(player, 2);

	if (model_current(model)->halted)
		model_halt(model, false);
	model_wake(model, next);
	rig_leave(player->rig, &player->rig->tasks[next], runnable);
	/* The scheduler makes calls between its tracepoint and the switch. */
	if (!below(player, 3)) {
		if (model_enter(model, some_func(player), some_way(player)) == RIG_RECORDED)
			model_run(model, some_ticks(player));
		model_return(model);
	}
	model_switch(model, next, runnable);
}

static void switch_tasks(struct player *player)
{
	int next = some_next(player);

	if (next >= 0 && in_task_context(player))
		switch_to_task(player, next);
}

static void wake(struct player *player)
{
	model_wake(&player->model, RIG_CPUS + below(player, RIG_TASKS - RIG_CPUS));
}

static void toggle_halt(struct player *player)
{
	if (is_idle(player) && in_task_context(player))
		model_halt(&player->model, !model_current(&player->model)->halted);
}

static void die_in_calls(struct player *player)
{
	int next = some_next(player);

	if (next < 0 || is_idle(player) || !in_task_context(player))
		return;
	model_die(&player->model, next);
}

/* Takes away the deep stacks that a refill has added, as the model knows of none. */
static void drain_stacks(struct player *player)
{
	struct kp_pool *stacks = &player->rig->profile->tasks.stacks;

	while (atomic_read(&stacks->spare) > player->model.free_deep_stacks)
		kp_pool_get(stacks);
}

static void reset(struct player *player)
{
	model_check(&player->model, false);
	model_reset(&player->model);
	drain_stacks(player);
}

static void refill(struct player *player)
{
	if (below(player, 16))
		kp_profile_refill(player->rig->profile);
	else
		rig_rehash(player->rig);
	drain_stacks(player);
}

static void change_under(struct player *player)
{
	player->model.under = below(player, BIT(RIG_FUNCS)) & below(player, BIT(RIG_FUNCS));
	rig_set_under(player->rig, player->model.under);
}

static void step(struct player *player)
{
	static const struct {
		void (*play)(struct player *player);
		unsigned int feature;
		u32 per_mille;
	} moves[] = {
		{ change_depth, 0, 10 },
		{ tail_call, TAIL_CALLS, 50 },
		{ miss_exit, MISSING_EXITS, 40 },
		{ interrupt, INTERRUPTS, 70 },
		{ switch_tasks, SWITCHES, 90 },
		{ wake, SWITCHES, 50 },
		{ toggle_halt, HALTS, 50 },
		{ die_in_calls, DEATHS, 10 },
		{ reset, RESETS, 2 },
		{ refill, REFILLS, 8 },
		{ change_under, UNDER, 8 },
	};
	u32 i, draw = below(player, 1000);

	if (!below(player, 4))
		rig_on(player->rig, below(player, RIG_CPUS));
	model_run(&player->model, some_ticks(player));
	for (i = 0; i < ARRAY_SIZE(moves) && draw >= moves[i].per_mille; i++)
		draw -= moves[i].per_mille;
	if (i < ARRAY_SIZE(moves) && !(moves[i].feature & ~player->features))
		moves[i].play(player);
	else
		call_or_return(player);
}

/* The event at the end lets the core charge what the task had been away. */
static void unwind_all(struct player *player)
{
	while (player->rig->cpu->running->depth)
		unwind(player);
	model_halt(&player->model, false);
}

static void finish(struct player *player)
{
	struct model *model = &player->model;
	int i;

	for (i = 0; i < RIG_CPUS; i++) {
		rig_on(player->rig, i);
		unwind_all(player);
	}
	for (i = 0; i < RIG_TASKS; i++) {
		if (model->tasks[i].state == MODEL_RUNNING)
			continue;
		rig_on(player->rig, i % RIG_CPUS);
		switch_to_task(player, i);
		unwind_all(player);
	}
	/* A task that left with frames of missed exits has been away since. */
	for (i = 0; i < RIG_TASKS; i++)
		if (model->tasks[i].nr_frames)
			break;
	model_check(model, i == RIG_TASKS);
}

static void set_up(struct kunit *test, struct player *player, struct rig_options *options, u64 seed)
{
	bool small = player->features & SMALL_POOLS;
	struct kp_pool *stacks;

	prandom_seed_state(&player->random, seed);
	options->limits.depth = player->features & LOW_CEILING ? 2 + below(player, 7) : RIG_DEPTH;
	options->limits.nodes = small ? 1 + below(player, 40) : MODEL_PATHS;
	options->limits.tasks = small ? 3 : RIG_TASKS;
	player->rig = rig_create(test, options);
	player->depth = 4;
	stacks = &player->rig->profile->tasks.stacks;
	while (small && atomic_read(&stacks->spare) > 1)
		kp_pool_get(stacks);
	model_init(&player->model, player->rig, seed);
	player->model.slow_ns = seed % 2 ? 5000 : 0;
	rig_set_slow(player->rig, player->model.slow_ns);
}

/* @way is the code that is under test, and must have served some of the calls. */
static void play(struct kunit *test, enum rig_way way, struct rig_options options)
{
	const struct scenario *scenario = test->param_value;
	struct player *player = kp_test_alloc(test, sizeof(*player));
	/* More seeds under KASAN would take a quarter of an hour; UML plays them. */
	u64 seeds = SEEDS * (IS_ENABLED(CONFIG_KASAN) ? 1 : kp_test_rounds);
	u64 seed, served = 0;
	int i;

	if (way == RIG_BY_ASSEMBLY && !MACHINE_HAS_TRAMPOLINE)
		kunit_skip(test, "the trampoline is built only for UML on x86-64");
	player->features = scenario->features;
	for (seed = 1; seed <= seeds; seed++) {
		set_up(test, player, &options, seed);
		for (i = 1; i <= STEPS; i++) {
			step(player);
			if (!(i % CHECK_EVERY))
				model_check(&player->model, false);
		}
		finish(player);
		served += player->rig->served[way];
		rig_destroy(player->rig);
		cond_resched();
	}
	KUNIT_EXPECT_GT(test, served, seeds * STEPS / 1000);
}

static void slow_path__agrees_with_model(struct kunit *test)
{
	play(test, RIG_BY_SLOW_C, (struct rig_options){});
}

static void slow_path__removes_hook_costs(struct kunit *test)
{
	play(test, RIG_BY_SLOW_C, (struct rig_options){ .costly = true });
}

static void trampoline__agrees_with_model(struct kunit *test)
{
	play(test, RIG_BY_ASSEMBLY, (struct rig_options){ .fast = true });
}

static void trampoline__removes_hook_costs(struct kunit *test)
{
	play(test, RIG_BY_ASSEMBLY, (struct rig_options){ .fast = true, .costly = true });
}

static void fast_path__removes_hook_costs_for_probes(struct kunit *test)
{
	play(test, RIG_BY_FAST_C,
	     (struct rig_options){ .fast = true, .costly = true, .probes = true });
}

static void fast_path__removes_hook_costs_without_the_tsc(struct kunit *test)
{
	play(test, RIG_BY_FAST_C,
	     (struct rig_options){ .fast = true, .costly = true, .monotonic = true });
}

static struct kunit_case sequence_cases[] = {
	KUNIT_CASE_PARAM(slow_path__agrees_with_model, scenario_gen_params),
	KUNIT_CASE_PARAM(slow_path__removes_hook_costs, scenario_gen_params),
	KUNIT_CASE_PARAM(trampoline__agrees_with_model, scenario_gen_params),
	KUNIT_CASE_PARAM(trampoline__removes_hook_costs, scenario_gen_params),
	KUNIT_CASE_PARAM(fast_path__removes_hook_costs_for_probes, scenario_gen_params),
	KUNIT_CASE_PARAM(fast_path__removes_hook_costs_without_the_tsc, scenario_gen_params),
	{}
};

static struct kunit_suite sequence_suite = {
	.name = "kp_sequence",
	.init = kp_test_watch_memory,
	.test_cases = sequence_cases,
};
kunit_test_suite(sequence_suite);
