// SPDX-License-Identifier: GPL-2.0
/* Seeded random sequences of events, on which the engine must agree with model.c. */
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
	/* A recording's functions, task filter and threshold for slow calls change. */
	SETTINGS	= BIT(11),
	/* Recordings start and stop, and are made and removed. */
	COMINGS		= BIT(12),
	EVERYTHING	= BIT(13) - 1,
	ROOMY		= EVERYTHING & ~(LOW_CEILING | SMALL_POOLS),
};

struct scenario {
	const char *name;
	unsigned int features;
	/* How many may run besides the first. */
	unsigned int others;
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
	{ "settings", SETTINGS | UNDER | SWITCHES | DEATHS },
	{ "stops", COMINGS | TAIL_CALLS | MISSING_EXITS | SWITCHES },
	{ "all with room", ROOMY },
	{ "all", EVERYTHING & ~COMINGS },
	{ "two recordings", TAIL_CALLS, 1 },
	{ "three, with interrupts and switches", INTERRUPTS | SWITCHES | DEATHS, 2 },
	{ "three, with resets", RESETS | INTERRUPTS | SWITCHES, 2 },
	{ "three, with settings", SETTINGS | UNDER | INTERRUPTS | SWITCHES | DEATHS, 2 },
	{ "three that come and go", COMINGS | TAIL_CALLS | INTERRUPTS | SWITCHES, 2 },
	{ "three, with all", EVERYTHING, 2 },
	{ "eight, with all and room", ROOMY, KP_PROFILES - 1 },
};

KUNIT_ARRAY_PARAM_DESC(scenario, scenarios, name);

struct player {
	struct model model;
	struct rig *rig;
	struct rnd_state random;
	unsigned int features;
	unsigned int others;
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

	if (!rig_in_call(player->rig)) {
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
	if (rig_in_call(player->rig) && !rig_top(player->rig)->restored &&
	    player->rig->cpu->running->depth < MAX_DEPTH)
		model_enter(&player->model, some_func(player), RIG_TAIL);
}

/* On an interrupt's stack nothing proves that a call is over; the stack suite has that case. */
static void miss_exit(struct player *player)
{
	const struct rig_activation *call = rig_top(player->rig);

	if (rig_in_call(player->rig) && !call->tail && in_task_context(player))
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
		model_enter(model, some_func(player), some_way(player));
		if (rig_top(player->rig)->recorded)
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

	/* While no recording runs, the engine learns of a death only when it starts again. */
	if (next < 0 || is_idle(player) || !in_task_context(player) || !player->rig->core->running)
		return;
	model_die(&player->model, next);
}

/* Recordings share the pools of task states and stacks, so those run out only under one. */
static bool is_short_of_stacks(struct player *player)
{
	return (player->features & SMALL_POOLS) && !player->others;
}

/* Takes away the deep stacks that a refill has added, as the model knows of none. */
static void drain_stacks(struct player *player)
{
	struct kp_pool *stacks = &player->rig->core->tasks.stacks[KP_STACK_DEEP];

	while (is_short_of_stacks(player) && atomic_read(&stacks->spare) > player->model.free_deep_stacks)
		kp_pool_get(stacks);
}

static void check_all(struct player *player, bool ended)
{
	struct model_recording *recording;

	model_for_each(recording, &player->model)
		model_check(recording, ended);
}

/* NULL if the place that is drawn is free. */
static struct model_recording *some_recording(struct player *player)
{
	return player->model.recordings[below(player, player->others + 1)];
}

static void reset(struct player *player)
{
	struct model_recording *recording = some_recording(player);

	if (!recording)
		return;
	model_check(recording, false);
	model_reset(recording);
}

static void refill(struct player *player)
{
	if (below(player, 16))
		kp_core_refill(player->rig->core);
	else
		rig_rehash(player->rig);
}

static unsigned long some_bits(struct player *player, int count)
{
	return below(player, BIT(count));
}

static unsigned long some_under(struct player *player, unsigned long funcs)
{
	return funcs & some_bits(player, RIG_FUNCS) & some_bits(player, RIG_FUNCS);
}

static struct rig_settings some_settings(struct player *player)
{
	struct rig_settings settings = {
		.funcs = some_bits(player, RIG_FUNCS) | BIT(below(player, RIG_FUNCS)),
		.slow_ns = below(player, 2) ? 0 : 500 << below(player, 8),
	};

	if ((player->features & UNDER) && below(player, 2))
		settings.under = some_under(player, settings.funcs);
	if ((player->features & SETTINGS) && below(player, 2)) {
		settings.filtered = true;
		settings.tasks = (some_bits(player, RIG_TASKS - RIG_CPUS) ?: 1) << RIG_CPUS;
	}
	return settings;
}

static void change_under(struct player *player)
{
	struct model_recording *recording = some_recording(player);
	struct rig_settings settings;

	if (!recording || !recording->running)
		return;
	settings = recording->settings;
	settings.under = some_under(player, settings.funcs);
	/* If all its tasks have died, there is no list of pids to give it again. */
	settings.filtered &= !!settings.tasks;
	model_start(recording, &settings);
}

static void start(struct player *player, struct model_recording *recording)
{
	struct rig_settings settings = some_settings(player);

	model_start(recording, &settings);
}

static void change_settings(struct player *player)
{
	struct model_recording *recording = some_recording(player);

	if (recording && recording->running)
		start(player, recording);
}

/* On a real machine no interrupt is running when the engine restores return addresses. */
static bool may_stop(struct player *player)
{
	const struct rig_cpu *cpu;

	for (cpu = player->rig->cpus; cpu < player->rig->cpus + RIG_CPUS; cpu++)
		if (cpu->running->stack[cpu->running->depth].level != KP_LEVEL_TASK)
			return !is_power_of_2(player->rig->core->running);
	return true;
}

/* The first recording is never removed, as in the module. Most are running most of the time. */
static void come_or_go(struct player *player)
{
	unsigned int index = below(player, player->others + 1);
	struct model_recording *recording = player->model.recordings[index];

	if (!recording) {
		model_add(&player->model, index);
		start(player, player->model.recordings[index]);
	} else if (!recording->running) {
		start(player, recording);
	} else if (below(player, 2) && may_stop(player)) {
		model_stop(recording);
		model_check(recording, false);
		if (index && below(player, 2))
			model_remove(recording);
	}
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
		{ change_under, UNDER, 4 },
		{ change_settings, SETTINGS, 4 },
		{ come_or_go, COMINGS, 6 },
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
	drain_stacks(player);
}

/* The event at the end lets the engine charge what the task had been away. */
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
	check_all(player, i == RIG_TASKS);
}

static void set_up(struct kunit *test, struct player *player, struct rig_options *options, u64 seed)
{
	struct rig_settings settings = { .funcs = RIG_ALL_FUNCS, .slow_ns = seed % 2 ? 5000 : 0 };
	struct model *model = &player->model;
	unsigned int index;

	prandom_seed_state(&player->random, seed);
	options->limits.depth = player->features & LOW_CEILING ? 2 + below(player, 7) : RIG_DEPTH;
	options->limits.nodes = player->features & SMALL_POOLS ? 1 + below(player, 40) : MODEL_PATHS;
	options->limits.tasks = is_short_of_stacks(player) ? 3 : RIG_TASKS;
	player->rig = rig_create(test, options);
	player->depth = 4;
	model_init(model, player->rig, seed);
	model->alone = !player->others && !(player->features & COMINGS);
	if (is_short_of_stacks(player))
		model->free_deep_stacks = 1;
	if (player->others && seed % 3)
		start(player, model->recordings[0]);
	else
		model_start(model->recordings[0], &settings);
	for (index = 1; index <= player->others; index++) {
		model_add(model, index);
		start(player, model->recordings[index]);
	}
	drain_stacks(player);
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
	player->others = scenario->others;
	for (seed = 1; seed <= seeds; seed++) {
		set_up(test, player, &options, seed);
		for (i = 1; i <= STEPS; i++) {
			step(player);
			if (!(i % CHECK_EVERY))
				check_all(player, false);
		}
		finish(player);
		served += player->rig->served[way];
		model_free(&player->model);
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

/* KUnit prints why a case was skipped only if it has no parameters. */
#define TRAMPOLINE_SCENARIOS (MACHINE_HAS_TRAMPOLINE ? scenario_gen_params : NULL)

static struct kunit_case sequence_cases[] = {
	KUNIT_CASE_PARAM(slow_path__agrees_with_model, scenario_gen_params),
	KUNIT_CASE_PARAM(slow_path__removes_hook_costs, scenario_gen_params),
	KUNIT_CASE_PARAM(trampoline__agrees_with_model, TRAMPOLINE_SCENARIOS),
	KUNIT_CASE_PARAM(trampoline__removes_hook_costs, TRAMPOLINE_SCENARIOS),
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
