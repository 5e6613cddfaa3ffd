// SPDX-License-Identifier: GPL-2.0
/*
 * Times the real hooks on empty functions, into a core of its own whose
 * costs are 0. Each figure is the median of many short batches, so that an
 * interrupt or a cold cache does not move it.
 *
 * The trampoline is so short that the code around it changes its cost by a third
 * or more. So its timed and its counted call are measured on the crowd as well:
 * see calibration_funcs.h.
 */
#include <linux/module.h>
#include <linux/sort.h>

#include "kcompat/ftrace_ips.h"
#include "profile/manage.h"
#include "profile/refill.h"
#include "profile/result.h"
#include "calibrate.h"
#include "call.h"
#include "dial_memory.h"
#include "task_filter.h"

#define BATCHES		21
#define BATCH		64
#define WARM_UP		3
/* The share of a call's cost that caches and branch history are taken to move. */
#define NOISE_SHARE	16
/* The fixed point of a ratio to the yardstick. */
#define RATIO_SHIFT	20
#define MAX_TARGETS	(KP_CALIBRATION_FUNCS + KP_CROWD_FUNCS)

enum trial {
	TRIAL_PLAIN,
	TRIAL_CALL,
	TRIAL_SHARED,
	TRIAL_SLOW_ENTRY,
	TRIAL_RUN_DOWN,
	TRIAL_SLOW_EXIT,
	TRIAL_MISS,
	TRIAL_TWIN,
	TRIAL_TAIL,
	TRIAL_REGION,
	TRIAL_EVENT,
	TRIAL_EVENT_OF_ALL,
	TRIAL_COUNTED,
	TRIAL_LOGGED,
	TRIALS,
	/* These need no times from before the functions were hooked. */
	TRIAL_FURTHER,
	TRIAL_LEAF,
	TRIAL_YARDSTICK_LEAF,
	TRIAL_YARDSTICK,
	TRIAL_CROWD,
	TRIAL_CROWD_COUNTED,
};

/**
 * struct timing - One batch's worth of a trial, in ticks.
 * @untimed: Its length, less what the hooks timed themselves.
 * @timed: What they did.
 * @inner: What the calls read.
 * @spread: How much @untimed varies between batches.
 */
struct timing {
	s64 untimed;
	s64 timed;
	s64 inner;
	s64 spread;
};

/**
 * struct crowd_timing - The medians of a trial of the crowd.
 * @ratio: Of its time to the yardstick's, shifted by RATIO_SHIFT.
 * @yardstick: The yardstick's time, in ticks.
 * @pace: See &kp_costs.pace.
 */
struct crowd_timing {
	s64 ratio;
	s64 yardstick;
	s64 pace;
};

/**
 * struct bench - A calibration under way.
 * @core: Where the calls go.
 * @profiles: The first records all the functions, and the second kp_calibration_twin().
 * @dials: For the trials that count calls.
 * @targets: Those of &struct kp_calibration, and then with the trampoline the crowd's.
 * @nr_targets: How many there are.
 * @tables: For each, the table of @dials that has its dial.
 * @hooked: The functions are hooked now.
 * @bare: By clock, the times of the trials before they were.
 * @bare_crowd: The ratio of the crowd to the yardstick before they were.
 * @log: For TRIAL_LOGGED. Only its cursor is used.
 * @entries: What that points to.
 * @samples: Scratch space.
 * @data: What the crowd works on.
 */
struct bench {
	struct kp_core *core;
	struct kp_profile *profiles[2];
	struct kp_dials *dials;
	struct kp_target targets[MAX_TARGETS];
	u32 nr_targets;
	u8 tables[MAX_TARGETS];
	bool hooked;
	struct timing bare[2][TRIALS];
	s64 bare_crowd;
	struct kp_log log;
	struct kp_log_entry entries[BATCH];
	s64 samples[3][BATCHES];
	struct kp_crowd_data data;
};

static const struct {
	const char *name;
	void (*address)(unsigned long *word);
} funcs[KP_CALIBRATION_FUNCS] = {
	[KP_CALIBRATION_PLAIN] = { "plain", kp_calibration_plain },
	[KP_CALIBRATION_CALL] = { "call", kp_calibration_call },
	[KP_CALIBRATION_SHARED] = { "shared", kp_calibration_shared },
	[KP_CALIBRATION_TWIN] = { "twin", kp_calibration_twin },
	[KP_CALIBRATION_STORE] = { "store", kp_calibration_store },
	[KP_CALIBRATION_TAIL] = { "tail", kp_calibration_tail },
};

/* The bench's own address stands for a client's region. */
static noinline void run_region(const struct bench *bench)
{
	struct kp_call call = { .ip = (unsigned long)bench, .exit = KP_EXIT_REGION };

	call.slot = (unsigned long)&call;
	kp_call_enter(&call);
	kp_call_exit(call.slot, true, 0, &call.ret);
}

static noinline void run_event(u8 profiles)
{
	struct kp_event event;

	if (!kp_gate_take(&event))
		return;
	kp_event_begin(&event, kp_clock_now());
	event.blamed = profiles;
	kp_event_end(&event, 0);
}

#define REPEAT(what) do { for (i = 0; i < BATCH; i++) (what); } while (0)

/* Closing the gate sends the next entry or exit down the slow path. */
static noinline void run_batch(struct bench *bench, enum trial trial)
{
	unsigned long spare, *gate = bench->hooked ? &raw_cpu_ptr(&kp_gate)->open : &spare;
	u8 spare_skip, *skip = bench->hooked ? &raw_cpu_ptr(&kp_gate)->skip : &spare_skip;
	int i;

	switch (trial) {
	case TRIAL_PLAIN:
	case TRIAL_MISS:
	case TRIAL_COUNTED:
	case TRIAL_FURTHER:
	case TRIAL_LOGGED:
		REPEAT(kp_calibration_plain(NULL));
		break;
	case TRIAL_CALL:
		REPEAT(kp_calibration_call(NULL));
		break;
	case TRIAL_SHARED:
		REPEAT(kp_calibration_shared(NULL));
		break;
	case TRIAL_TWIN:
		REPEAT(kp_calibration_twin(NULL));
		break;
	case TRIAL_TAIL:
		REPEAT(kp_calibration_tail(NULL));
		break;
	case TRIAL_SLOW_ENTRY:
		REPEAT(({ WRITE_ONCE(*gate, 0); kp_calibration_plain(NULL); }));
		break;
	case TRIAL_RUN_DOWN:
		REPEAT(({
			WRITE_ONCE(*gate, 0);
			WRITE_ONCE(*skip, KP_SKIP_BY_IP | KP_SKIP_COUNT);
			kp_calibration_plain(NULL);
		}));
		break;
	case TRIAL_SLOW_EXIT:
		REPEAT(kp_calibration_store(gate));
		break;
	case TRIAL_LEAF:
	case TRIAL_YARDSTICK_LEAF:
		kp_crowd_run_leaf(&bench->data, trial == TRIAL_YARDSTICK_LEAF, BATCH);
		break;
	case TRIAL_YARDSTICK:
	case TRIAL_CROWD:
	case TRIAL_CROWD_COUNTED:
		kp_crowd_run(&bench->data, trial == TRIAL_YARDSTICK);
		break;
	case TRIAL_REGION:
		REPEAT(bench->hooked ? run_region(bench) : (void)0);
		break;
	case TRIAL_EVENT_OF_ALL:
		REPEAT(bench->hooked ? run_event(GENMASK(KP_PROFILES - 1, 0)) : (void)0);
		break;
	default:
		REPEAT(bench->hooked ? run_event(BIT(0)) : (void)0);
	}
}

static int compare(const void *a, const void *b)
{
	s64 left = *(const s64 *)a, right = *(const s64 *)b;

	return (left > right) - (left < right);
}

static s64 median(s64 samples[BATCHES])
{
	sort(samples, BATCHES, sizeof(*samples), compare, NULL);
	return samples[BATCHES / 2];
}

static u32 place_of(const struct kp_target *target)
{
	return kp_dial_place(kp_tally_ip(target->ip));
}

/* Has this CPU's gate count so many @calls of each function. */
static void wind_dials(struct bench *bench, int calls)
{
	struct kp_gate *gate = raw_cpu_ptr(&kp_gate);
	const struct kp_target *target = bench->targets;
	u32 i;

	gate->dials = bench->dials;
	gate->first_dials = bench->dials->tables[0];
	for (i = 0; i < bench->nr_targets; i++, target++)
		raw_cpu_ptr(bench->dials->tables[bench->tables[i]])->dials[place_of(target)] =
			(struct kp_dial){ kp_tally_ip(target->ip), ATOMIC_INIT(calls) };
	gate->open = 0;
	gate->skip = KP_SKIP_BY_IP | KP_SKIP_COUNT;
}

/* After wind_dials(): moves the dial of kp_calibration_plain() from the first table to the second. */
static void displace_dial(struct bench *bench)
{
	u32 place = place_of(&bench->targets[KP_CALIBRATION_PLAIN]);
	struct kp_dial *first = &raw_cpu_ptr(bench->dials->tables[0])->dials[place];

	raw_cpu_ptr(bench->dials->tables[1])->dials[place] = *first;
	first->tag++;
}

/* Has the trampoline log the calls that repeat @task's last, or stop doing so. */
static void set_logging(struct bench *bench, struct kp_task *task, bool on)
{
	struct kp_tally *tally = task->base[1].tally;

	bench->log.next = bench->entries;
	bench->log.end = bench->entries + BATCH;
	task->logs[0] = on ? &bench->log : &kp_no_log;
	if (tally && tally->exit)
		tally->exit = on ? tally->exit | KP_TALLY_LOGGED : tally->exit & ~KP_TALLY_LOGGED;
}

static struct timing time_batch(struct bench *bench, enum trial trial)
{
	struct kp_task *task = kp_tasks_find(&bench->core->tasks, current);
	const s64 *inner = &kp_stack_of(task->base)->cpu[0];
	struct kp_keyed *empty_chain = &kp_no_key;
	struct timing timing;
	struct kp_shard *shard, blind = { .table.chains = &empty_chain };
	struct kp_cpu *cpu;
	u64 start;

	/* No scheduler hook is attached, so the gate is cleaned by hand. */
	preempt_disable();
	kp_gate_close(raw_cpu_ptr(&kp_gate));
	cpu = bench->core->cpus[smp_processor_id()];
	shard = cpu->shard;
	/* A shard with an empty table and no free tally makes every entry miss. */
	if (trial == TRIAL_MISS)
		cpu->shard = &blind;
	/* This steers the gate. With the shards swapped, it must make the keys anew too. */
	task->keys = 0;
	if (bench->hooked)
		kp_calibration_plain(NULL);
	if (bench->hooked && (trial == TRIAL_COUNTED || trial == TRIAL_FURTHER || trial == TRIAL_CROWD_COUNTED))
		wind_dials(bench, BATCH);
	if (bench->hooked && trial == TRIAL_FURTHER)
		displace_dial(bench);
	if (bench->hooked && trial == TRIAL_RUN_DOWN)
		wind_dials(bench, 0);
	if (bench->hooked && trial == TRIAL_LOGGED)
		set_logging(bench, task, true);
	/* The crowd and the yardstick take turns, and push each other out of the CPU. */
	if (trial >= TRIAL_YARDSTICK)
		run_batch(bench, trial);
	timing = (struct timing){ .timed = -task->overhead, .inner = -*inner };
	start = kp_clock_now();
	run_batch(bench, trial);
	timing.untimed = kp_clock_now() - start;
	if (bench->hooked && trial == TRIAL_LOGGED)
		set_logging(bench, task, false);
	kp_gate_close(raw_cpu_ptr(&kp_gate));
	raw_cpu_write(kp_gate.skipped, 0);
	raw_cpu_write(kp_gate.looked_up, 0);
	raw_cpu_write(kp_gate.counted, 0);
	raw_cpu_write(kp_gate.further, 0);
	cpu->shard = shard;
	preempt_enable();

	timing.timed += task->overhead;
	timing.inner += *inner;
	timing.untimed -= timing.timed;
	return timing;
}

static struct timing time_trial(struct bench *bench, enum trial trial)
{
	s64 *untimed = bench->samples[0], *timed = bench->samples[1], *inner = bench->samples[2];
	struct timing timing;
	int i;

	for (i = -WARM_UP; i < BATCHES; i++) {
		timing = time_batch(bench, trial);
		untimed[max(i, 0)] = timing.untimed;
		timed[max(i, 0)] = timing.timed;
		inner[max(i, 0)] = timing.inner;
	}
	timing.untimed = median(untimed);
	timing.timed = median(timed);
	timing.inner = median(inner);
	timing.spread = untimed[BATCHES * 3 / 4] - untimed[BATCHES / 4];
	return timing;
}

/* What hooking adds to one call of a trial. */
static struct timing added(struct bench *bench, enum trial trial)
{
	struct timing timing = time_trial(bench, trial);

	timing.untimed -= bench->bare[kp_clock.tsc][trial].untimed;
	timing.untimed = DIV_ROUND_CLOSEST(timing.untimed, BATCH);
	timing.timed = DIV_ROUND_CLOSEST(timing.timed, BATCH);
	timing.inner = DIV_ROUND_CLOSEST(timing.inner, BATCH);
	timing.spread = DIV_ROUND_UP(timing.spread, BATCH);
	return timing;
}

/* With the gate taken, as the clock's own functions may be hooked when it is measured in place. */
static s64 time_pace(void)
{
	struct kp_event event;
	s64 ticks;

	if (!kp_gate_take(&event))
		return 0;
	ticks = kp_pace_measure();
	kp_gate_release(&event);
	return ticks;
}

/*
 * The crowd's own work takes longer than a counting hook, and a busy sibling CPU or a change of
 * frequency would move it by more than that. So each batch is timed against the yardstick.
 */
static struct crowd_timing time_crowd(struct bench *bench, enum trial trial)
{
	s64 *ratios = bench->samples[0], *yardsticks = bench->samples[1], *paces = bench->samples[2];
	struct timing timing;
	s64 yardstick;
	int i;

	for (i = -WARM_UP; i < BATCHES; i++) {
		/* If this fails, the slow path serves the rest. Its own time is left out. */
		if (bench->hooked && trial == TRIAL_CROWD)
			kp_core_refill(bench->core);
		yardstick = max_t(s64, time_batch(bench, TRIAL_YARDSTICK).untimed, 1);
		timing = time_batch(bench, trial);
		ratios[max(i, 0)] = div64_s64(timing.untimed * (1 << RATIO_SHIFT), yardstick);
		yardsticks[max(i, 0)] = yardstick;
		paces[max(i, 0)] = time_pace();
	}
	return (struct crowd_timing){ median(ratios), median(yardsticks), median(paces) };
}

/* What hooking adds to a call in the crowd, in 1 / KP_COUNTED_SCALE of a tick. */
static s64 added_in_crowd(const struct bench *bench, struct crowd_timing timing)
{
	s64 ratio = timing.ratio - bench->bare_crowd;

	return (ratio * timing.yardstick >> RATIO_SHIFT) * KP_COUNTED_SCALE / KP_CROWD_CALLS;
}

static struct kp_cost cost_of(struct timing timing)
{
	return (struct kp_cost){ timing.inner, timing.untimed - timing.inner, timing.timed };
}

static struct kp_cost cost_beyond(struct timing timing, struct timing usual)
{
	timing.untimed -= usual.untimed;
	timing.inner -= usual.inner;
	return cost_of(timing);
}

/* Says in the table of ips which of the profiles want kp_calibration_plain(), and how. */
static void set_plain(const struct kp_calibration *calibration, bool selected, bool under)
{
	kp_ips_set(calibration->targets[KP_CALIBRATION_PLAIN].ip, 0, selected, under);
}

/* Times each way in which a call can be turned away. */
static void measure_refusals(struct bench *bench, const struct kp_calibration *calibration,
			     struct kp_costs *costs)
{
	struct kp_core *core = bench->core;
	u8 running = core->running;

	core->under = running;
	costs->looked_up = added(bench, TRIAL_PLAIN).untimed;
	/* The table now sends it to the slow path, which finds that it is no "under" function. */
	set_plain(calibration, true, true);
	costs->refused = added(bench, TRIAL_PLAIN).untimed;
	core->under = 0;

	core->running = 0;
	costs->skipped = added(bench, TRIAL_PLAIN).untimed;
	core->running = running;

	set_plain(calibration, false, false);
	costs->passed = added(bench, TRIAL_MISS).untimed;
	set_plain(calibration, true, false);
}

/*
 * Adds what the crowd's calls cost beyond an empty function's. Of that, only what a single leaf
 * reads too long goes inside the call, so that a function which is hooked alone keeps its time.
 */
static void measure_crowd(struct bench *bench, struct kp_costs *costs)
{
	struct crowd_timing timed = time_crowd(bench, TRIAL_CROWD);
	s64 whole = DIV_ROUND_CLOSEST(added_in_crowd(bench, timed), KP_COUNTED_SCALE);
	struct crowd_timing counted = time_crowd(bench, TRIAL_CROWD_COUNTED);
	s64 inner = time_trial(bench, TRIAL_LEAF).inner -
		    time_trial(bench, TRIAL_YARDSTICK_LEAF).untimed;
	enum kp_exit exit;

	whole = max_t(s64, whole - kp_call_cost(costs, KP_EXIT_CALL), 0);
	inner = clamp_t(s64, inner / BATCH - costs->call[KP_EXIT_CALL].inner, 0, whole);
	for (exit = KP_EXIT_CALL; exit <= KP_EXIT_SWAP; exit++) {
		costs->call[exit].inner += inner;
		costs->call[exit].outer += whole - inner;
	}
	costs->counted = max(costs->counted, added_in_crowd(bench, counted));
	costs->pace = counted.pace;
}

/* The trial's function leaves anything in the result register, so it must count as void. */
static s64 cost_of_checking(struct bench *bench, struct timing plain)
{
	s64 cost;

	bench->core->checking = kp_profile_bit(bench->profiles[0]);
	cost = added(bench, TRIAL_PLAIN).untimed - plain.untimed;
	bench->core->checking = 0;
	return cost;
}

/* What a call of @trial costs beyond what the hooks would take out for it, going by @costs. */
static s64 cost_left(struct bench *bench, enum trial trial, const struct kp_costs *costs)
{
	s64 cost;

	bench->core->costs = *costs;
	cost = added(bench, trial).untimed;
	bench->core->costs = (struct kp_costs){};
	return cost;
}

static void measure_counting(struct bench *bench, struct kp_costs *costs)
{
	s64 bare = bench->bare[kp_clock.tsc][TRIAL_COUNTED].untimed;
	s64 first = time_trial(bench, TRIAL_COUNTED).untimed - bare;
	s64 second = time_trial(bench, TRIAL_FURTHER).untimed - bare;

	if (first <= 0)
		return;
	costs->counted = first * KP_COUNTED_SCALE / BATCH;
	/* A look is only a part of the hook, so anything more is noise. */
	costs->further = div64_s64(clamp_t(s64, second - first, 0, first) * KP_COUNTED_SCALE, first);
}

static void measure(struct bench *bench, struct kp_calibration *calibration, enum kp_exit exit)
{
	struct kp_costs *costs = &calibration->costs[kp_clock.tsc];
	struct timing plain = added(bench, TRIAL_PLAIN);
	struct kp_cost missed;

	*costs = (struct kp_costs){};
	costs->call[exit] = cost_of(plain);
	costs->call[KP_EXIT_REGION] = cost_of(added(bench, TRIAL_REGION));
	if (exit == KP_EXIT_SWAP) {
		costs->call[KP_EXIT_CALL] = cost_of(added(bench, TRIAL_CALL));
		costs->call[KP_EXIT_SHARED] = cost_of(added(bench, TRIAL_SHARED));
		costs->twin = cost_beyond(added(bench, TRIAL_TWIN), plain);
		costs->checked = cost_of_checking(bench, plain);
		costs->logged = added(bench, TRIAL_LOGGED).untimed - plain.untimed;
	}
	costs->slow_entry = cost_beyond(added(bench, TRIAL_SLOW_ENTRY), plain);
	costs->slow_exit = cost_beyond(added(bench, TRIAL_SLOW_EXIT), plain);
	/* A call that misses takes the slow path both ways. */
	missed = cost_beyond(added(bench, TRIAL_MISS), plain);
	costs->flagged = missed.inner - costs->slow_entry.inner - costs->slow_exit.inner;
	costs->missed = missed.outer - costs->slow_entry.outer - costs->slow_exit.outer;
	costs->tail = cost_left(bench, TRIAL_TAIL, costs);
	costs->run_down = cost_left(bench, TRIAL_RUN_DOWN, costs);
	costs->event = added(bench, TRIAL_EVENT).untimed;
	costs->blame = added(bench, TRIAL_EVENT_OF_ALL).untimed - costs->event;
	costs->blame = max_t(s64, DIV_ROUND_CLOSEST(costs->blame, KP_PROFILES - 1), 0);
	measure_counting(bench, costs);
	if (exit == KP_EXIT_SWAP)
		measure_crowd(bench, costs);
	measure_refusals(bench, calibration, costs);
	costs->noise = max(plain.spread, DIV_ROUND_UP(plain.untimed, NOISE_SHARE));
}

/* Before the functions are hooked, this takes the times of the bare loops. */
static void measure_clocks(struct bench *bench, struct kp_calibration *calibration,
			   enum kp_exit exit)
{
	int tsc, trial, clocks = kp_clock.tsc + 1;

	for (tsc = 0; tsc < clocks; tsc++) {
		kp_clock_use(tsc);
		if (bench->hooked)
			measure(bench, calibration, exit);
		else
			for (trial = 0; trial < TRIALS; trial++)
				bench->bare[tsc][trial] = time_trial(bench, trial);
	}
	if (!bench->hooked && exit == KP_EXIT_SWAP)
		bench->bare_crowd = time_crowd(bench, TRIAL_CROWD).ratio;
}

static int add_func(struct kp_profile *profile, const char *name, enum kp_exit exit,
		    unsigned long ip)
{
	struct kp_func *func = kp_profile_get_func(profile, name, "", profile->funcs.count);

	if (!func)
		return -ENOMEM;
	func->exit = exit;
	func->selected = true;
	func->result = KP_RESULT_VOID;
	if (exit != KP_EXIT_REGION)
		kp_ips_set(ip, profile->index, true, false);
	return kp_profile_add_func(profile, func, ip);
}

static int add_target(struct bench *bench, unsigned long entry, const char *name,
		      struct kp_error *err)
{
	struct kp_target *target = &bench->targets[bench->nr_targets++];

	*target = (struct kp_target){ .entry = entry, .name = name, .own = true };
	return kp_ftrace_ip_of(entry, &target->ip, err);
}

static int find_targets(struct bench *bench, enum kp_exit exit, struct kp_error *err)
{
	int i, ret = 0;

	for (i = 0; i < KP_CALIBRATION_FUNCS && !ret; i++)
		ret = add_target(bench, (unsigned long)funcs[i].address, funcs[i].name, err);
	for (i = 0; exit == KP_EXIT_SWAP && i < KP_CROWD_FUNCS && !ret; i++)
		ret = add_target(bench, (unsigned long)kp_crowd_funcs[i], "crowd", err);
	return ret;
}

/* A function takes the first table in which its place is free. Returns how many are in use. */
static unsigned int choose_tables(struct bench *bench)
{
	u32 i, before, table, last = 0;

	for (i = 0; i < bench->nr_targets; i++) {
		for (table = 0, before = 0; before < i; before++)
			table += place_of(&bench->targets[before]) == place_of(&bench->targets[i]);
		bench->tables[i] = min_t(u32, table, KP_DIAL_TABLES - 1);
		last = max_t(u32, last, bench->tables[i]);
	}
	return last + 1;
}

static enum kp_exit exit_of(u32 target, enum kp_exit usual)
{
	bool by_call = target == KP_CALIBRATION_CALL || target >= KP_CALIBRATION_FUNCS;

	/* Only x86's trampoline has the other exit. */
	return IS_ENABLED(CONFIG_X86_64) && usual == KP_EXIT_SWAP && by_call ? KP_EXIT_CALL : usual;
}

static int prepare(struct bench *bench, enum kp_exit exit)
{
	static const struct kp_limits limits = {
		.depth = KP_CROWD_DEPTH, .tasks = 1, .nodes = KP_CROWD_CALLS + 16,
	};
	const struct kp_target *targets = bench->targets, *twin = &targets[KP_CALIBRATION_TWIN];
	struct kp_identity id;
	int i;

	kp_crowd_init(&bench->data);
	bench->core = kp_core_create(&limits, nr_cpu_ids, cpumask_bits(cpu_online_mask), kp_clock.khz);
	bench->dials = kp_dials_create(0, max(choose_tables(bench), 2U));
	if (!bench->core || !bench->dials || kp_ips_reserve(bench->nr_targets))
		return -ENOMEM;
	for (i = 0; i < ARRAY_SIZE(bench->profiles); i++) {
		bench->profiles[i] = kp_profile_create(bench->core, i);
		if (!bench->profiles[i])
			return -ENOMEM;
		kp_profile_start(bench->profiles[i], false);
	}
	for (i = 0; i < bench->nr_targets; i++)
		if (add_func(bench->profiles[0], targets[i].name, exit_of(i, exit), targets[i].ip))
			return -ENOMEM;
	if (add_func(bench->profiles[0], "region", KP_EXIT_REGION, (unsigned long)bench) ||
	    add_func(bench->profiles[1], twin->name, exit, twin->ip) ||
	    kp_profile_expect(bench->profiles[0], bench->nr_targets + 1, 0) ||
	    kp_profile_expect(bench->profiles[1], 1, 0))
		return -ENOMEM;
	kp_identify(current, &id);
	kp_tasks_add(&bench->core->tasks, &id);
	return 0;
}

/* No other hook runs, so the engine's globals can lead to the bench meanwhile. */
static void measure_hooked(struct bench *bench, struct kp_calibration *calibration,
			   enum kp_exit exit, struct kp_turned_away __percpu *turned_away)
{
	struct kp_core *real = raw_cpu_read(kp_gate.cpu)->core;

	bench->hooked = true;
	swap(kp_turned_away, turned_away);
	WRITE_ONCE(kp_calibrator, current);
	kp_gates_bind(bench->core);
	measure_clocks(bench, calibration, exit);
	kp_gates_bind(real);
	WRITE_ONCE(kp_calibrator, NULL);
	swap(kp_turned_away, turned_away);
	/* Clients' events, which run with interrupts off, look at the gates. */
	synchronize_rcu_expedited();
}

static int hook_and_measure(struct bench *bench, struct kp_calibration *calibration,
			    const struct kp_backend *backend, struct kp_error *err)
{
	struct kp_turned_away __percpu *turned_away = kp_turned_away_create();
	struct kp_task_sums sums;
	int ret;

	if (!turned_away)
		return kp_fail(err, -ENOMEM, "out of memory for calibration");
	measure_clocks(bench, calibration, backend->exit);
	ret = backend->update(bench->targets, bench->nr_targets, err);
	if (!ret)
		measure_hooked(bench, calibration, backend->exit, turned_away);
	kp_turned_away_destroy(turned_away);
	if (ret)
		return ret;

	/* Without hooks that fire, only the region's trial has made calls. */
	kp_task_sum(kp_tasks_find(&bench->core->tasks, current), 0, &bench->core->costs, &sums);
	if (sums.calls > 2 * (WARM_UP + BATCHES) * BATCH && !bench->core->fault)
		return 0;
	backend->stop();
	return kp_fail(err, -EIO, "the %s back end does not see calls on this kernel",
		       backend->name);
}

/*
 * Starts @backend with only the calibration's functions hooked, and leaves a table of
 * ips in which nobody wants them. Call it while nothing is hooked.
 */
int kp_calibrate(struct kp_calibration *calibration, const struct kp_backend *backend,
		 struct kp_error *err)
{
	struct bench *bench = kp_alloc(sizeof(*bench));
	int i, index, ret;

	if (!bench)
		return kp_fail(err, -ENOMEM, "out of memory for calibration");
	ret = find_targets(bench, backend->exit, err);
	if (ret) {
		kp_free(bench, sizeof(*bench));
		return ret;
	}
	memcpy(calibration->targets, bench->targets, sizeof(calibration->targets));
	memset(calibration->costs, 0, sizeof(calibration->costs));
	if (prepare(bench, backend->exit))
		ret = kp_fail(err, -ENOMEM, "out of memory for calibration");
	else
		ret = hook_and_measure(bench, calibration, backend, err);
	for (index = 0; index < ARRAY_SIZE(bench->profiles); index++) {
		for (i = 0; i < bench->nr_targets; i++)
			kp_ips_set(bench->targets[i].ip, index, false, false);
		if (bench->profiles[index])
			kp_profile_destroy(bench->profiles[index]);
	}
	kp_dials_destroy(bench->dials);
	kp_core_destroy(bench->core);
	kp_free(bench, sizeof(*bench));
	return ret;
}
