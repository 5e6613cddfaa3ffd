// SPDX-License-Identifier: GPL-2.0
/*
 * Times the real hooks on empty functions, into a recording of its own whose
 * costs are 0. Each figure is the median of many short batches, so that an
 * interrupt or a cold cache does not move it.
 */
#include <linux/module.h>
#include <linux/sort.h>

#include "../core/memory.h"
#include "calibrate.h"
#include "call.h"
#include "scope.h"
#include "sites.h"

#define BATCHES		21
#define BATCH		64
#define WARM_UP		3
/* The share of a call's cost that caches and branch history are taken to move. */
#define NOISE_SHARE	16

enum trial {
	TRIAL_PLAIN,
	TRIAL_CALL,
	TRIAL_SHARED,
	TRIAL_SLOW_ENTRY,
	TRIAL_SLOW_EXIT,
	TRIAL_MISS,
	TRIAL_SCOPE,
	TRIAL_EVENT,
	TRIALS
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

struct bench {
	struct pm_recording *rec;
	struct pm_func *scope;
	bool hooked;
	struct timing bare[2][TRIALS];
	s64 samples[3][BATCHES];
};

static const struct {
	const char *name;
	void (*address)(unsigned long *word);
} specimens[PM_SPECIMENS] = {
	[PM_SPECIMEN_PLAIN] = { "plain", pm_specimen_plain },
	[PM_SPECIMEN_CALL] = { "call", pm_specimen_call },
	[PM_SPECIMEN_SHARED] = { "shared", pm_specimen_shared },
	[PM_SPECIMEN_STORE] = { "store", pm_specimen_store },
};

#define SPECIMEN_BYTES (sizeof(struct pm_func) + 8)

static noinline void run_scope(struct pm_func *scope)
{
	struct pm_call call = { .ip = scope->ip, .exit = PM_EXIT_SCOPE };

	call.slot = (unsigned long)&call;
	pm_call_enter(&call);
	pm_call_exit(call.slot, true, &call.ret);
}

static noinline void run_event(void)
{
	struct pm_event event;

	if (!pm_gate_take(&event))
		return;
	pm_event_begin(&event, pm_clock_now());
	pm_event_end(&event, 0);
}

#define REPEAT(what) do { for (i = 0; i < BATCH; i++) (what); } while (0)

/* Closing the gate sends the next entry or exit down the slow path. */
static noinline void run_batch(struct bench *bench, enum trial trial)
{
	unsigned long spare, *gate = bench->hooked ? &raw_cpu_ptr(&pm_gate)->open : &spare;
	int i;

	switch (trial) {
	case TRIAL_PLAIN:
	case TRIAL_MISS:
		REPEAT(pm_specimen_plain(NULL));
		break;
	case TRIAL_CALL:
		REPEAT(pm_specimen_call(NULL));
		break;
	case TRIAL_SHARED:
		REPEAT(pm_specimen_shared(NULL));
		break;
	case TRIAL_SLOW_ENTRY:
		REPEAT(({ WRITE_ONCE(*gate, 0); pm_specimen_plain(NULL); }));
		break;
	case TRIAL_SLOW_EXIT:
		REPEAT(pm_specimen_store(gate));
		break;
	case TRIAL_SCOPE:
		REPEAT(bench->hooked ? run_scope(bench->scope) : (void)0);
		break;
	default:
		REPEAT(bench->hooked ? run_event() : (void)0);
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

static struct timing time_batch(struct bench *bench, enum trial trial)
{
	struct pm_task *task = pm_tasks_find(&bench->rec->tasks, current);
	struct timing timing = { .timed = -task->overhead, .inner = -task->base->children };
	struct pm_keyed *empty_chain = NULL;
	struct pm_shard *shard, blind = { .table.chains = &empty_chain };
	struct pm_cpu *cpu;
	u64 start;

	/* No scheduler hook is attached, so the gate is cleaned by hand. */
	preempt_disable();
	pm_gate_close(raw_cpu_ptr(&pm_gate));
	cpu = bench->rec->cpus[smp_processor_id()];
	shard = cpu->shard;
	/* A shard with an empty table and no free tally makes every entry miss. */
	if (trial == TRIAL_MISS)
		cpu->shard = &blind;
	if (bench->hooked) {
		pm_specimen_plain(NULL);
		timing = (struct timing){ .timed = -task->overhead, .inner = -task->base->children };
	}
	start = pm_clock_now();
	run_batch(bench, trial);
	timing.untimed = pm_clock_now() - start;
	pm_gate_close(raw_cpu_ptr(&pm_gate));
	raw_cpu_write(pm_gate.skipped, 0);
	cpu->shard = shard;
	preempt_enable();

	timing.timed += task->overhead;
	timing.inner += task->base->children;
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

	timing.untimed -= bench->bare[pm_clock.tsc][trial].untimed;
	timing.untimed = DIV_ROUND_CLOSEST(timing.untimed, BATCH);
	timing.timed = DIV_ROUND_CLOSEST(timing.timed, BATCH);
	timing.inner = DIV_ROUND_CLOSEST(timing.inner, BATCH);
	timing.spread = DIV_ROUND_UP(timing.spread, BATCH);
	return timing;
}

static struct pm_cost cost_of(struct timing timing)
{
	return (struct pm_cost){ timing.inner, timing.untimed - timing.inner, timing.timed };
}

static struct pm_cost cost_beyond(struct timing timing, struct timing usual)
{
	timing.untimed -= usual.untimed;
	timing.inner -= usual.inner;
	return cost_of(timing);
}

/* With "under" set and no function in it, the map decides how calls are turned away. */
static s64 cost_of_refusal(struct bench *bench, bool slowly)
{
	s64 cost;

	memset(pm_under_map, slowly, sizeof(pm_under_map));
	bench->rec->under = true;
	cost = added(bench, TRIAL_PLAIN).untimed;
	bench->rec->under = false;
	memset(pm_under_map, 0, sizeof(pm_under_map));
	return cost;
}

static void measure(struct bench *bench, enum pm_exit exit, struct pm_costs *costs)
{
	struct timing plain = added(bench, TRIAL_PLAIN);

	*costs = (struct pm_costs){};
	costs->call[exit] = cost_of(plain);
	costs->call[PM_EXIT_SCOPE] = cost_of(added(bench, TRIAL_SCOPE));
	if (exit == PM_EXIT_SWAP) {
		costs->call[PM_EXIT_CALL] = cost_of(added(bench, TRIAL_CALL));
		costs->call[PM_EXIT_SHARED] = cost_of(added(bench, TRIAL_SHARED));
	}
	costs->slow_entry = cost_beyond(added(bench, TRIAL_SLOW_ENTRY), plain);
	costs->slow_exit = cost_beyond(added(bench, TRIAL_SLOW_EXIT), plain);
	/* A call that misses takes the slow path both ways. */
	costs->missed = added(bench, TRIAL_MISS).untimed - plain.untimed - costs->slow_entry.inner -
			costs->slow_entry.outer - costs->slow_exit.inner - costs->slow_exit.outer;
	costs->event = added(bench, TRIAL_EVENT).untimed;
	costs->refused = cost_of_refusal(bench, true);
	costs->skipped = cost_of_refusal(bench, false);
	costs->noise = max(plain.spread, DIV_ROUND_UP(plain.untimed, NOISE_SHARE));
}

/* Without a result, takes the times of the bare loops. */
static void measure_clocks(struct bench *bench, enum pm_exit exit, struct pm_costs costs[2])
{
	int tsc, trial, clocks = pm_clock.tsc + 1;

	for (tsc = 0; tsc < clocks; tsc++) {
		pm_clock_use(tsc);
		if (costs)
			measure(bench, exit, &costs[tsc]);
		else
			for (trial = 0; trial < TRIALS; trial++)
				bench->bare[tsc][trial] = time_trial(bench, trial);
	}
}

static struct pm_func *add_func(struct pm_recording *rec, const char *name, enum pm_exit exit,
				unsigned long ip)
{
	struct pm_func *func = pm_funcs_get(&rec->funcs, name, "", 0);

	if (!func)
		return NULL;
	func->exit = exit;
	return pm_recording_add_func(rec, func, ip ?: (unsigned long)func) ? NULL : func;
}

static int add_specimen(struct pm_recording *rec, enum pm_specimen which, enum pm_exit exit,
			struct pm_func **result, struct pm_error *err)
{
	unsigned long entry = (unsigned long)specimens[which].address, ip;
	int ret = pm_site_of(entry, &ip, err);
	struct pm_func *func;

	if (ret)
		return ret;
	if (exit == PM_EXIT_SWAP && which == PM_SPECIMEN_CALL)
		exit = PM_EXIT_CALL;
	/* The back end's copy outlives this recording. */
	func = pm_alloc(SPECIMEN_BYTES);
	*result = func;
	if (!func || !add_func(rec, specimens[which].name, exit, ip))
		return pm_fail(err, -ENOMEM, "out of memory for calibration");
	strscpy(func->name, specimens[which].name, SPECIMEN_BYTES - sizeof(*func));
	func->module = KBUILD_MODNAME;
	func->entry = entry;
	func->ip = ip;
	return 0;
}

static int prepare(struct bench *bench, struct pm_calibration *calibration, enum pm_exit exit,
		   struct pm_error *err)
{
	static const struct pm_limits limits = { .depth = 4, .tasks = 1, .nodes = 16 };
	static const struct pm_demand demand = { .functions = PM_SPECIMENS + 1 };
	struct pm_identity id;
	int i, ret;

	bench->rec = pm_recording_create(&limits, nr_cpu_ids, cpumask_bits(cpu_online_mask),
					 pm_clock.khz);
	if (!bench->rec)
		return pm_fail(err, -ENOMEM, "out of memory for calibration");
	for (i = 0; i < PM_SPECIMENS; i++) {
		ret = add_specimen(bench->rec, i, exit, &calibration->specimens[i], err);
		if (ret)
			return ret;
	}
	bench->scope = add_func(bench->rec, "scope", PM_EXIT_SCOPE, 0);
	if (!bench->scope || pm_recording_expect(bench->rec, &demand))
		return pm_fail(err, -ENOMEM, "out of memory for calibration");
	pm_identify(current, &id);
	pm_tasks_add(&bench->rec->tasks, &id);
	return 0;
}

static int hook_and_measure(struct bench *bench, struct pm_calibration *calibration,
			    const struct pm_backend *backend, struct pm_error *err)
{
	struct pm_recording *real = raw_cpu_read(pm_gate.cpu)->rec;
	const struct pm_scope *scope = pm_scope;
	u64 calls;
	int ret;

	measure_clocks(bench, backend->exit, NULL);
	ret = backend->update(calibration->specimens, PM_SPECIMENS, err);
	if (ret)
		return ret;

	bench->hooked = true;
	pm_scope = NULL;
	WRITE_ONCE(pm_calibrator, current);
	pm_gates_bind(bench->rec);
	measure_clocks(bench, backend->exit, calibration->costs);
	pm_gates_bind(real);
	WRITE_ONCE(pm_calibrator, NULL);
	pm_scope = scope;
	/* Clients' events, which run with interrupts off, look at the gates. */
	synchronize_rcu_expedited();

	/* Without hooks that fire, only the scope's trial has made calls. */
	calls = pm_tasks_find(&bench->rec->tasks, current)->calls;
	if (calls > 2 * (WARM_UP + BATCHES) * BATCH && !bench->rec->fault)
		return 0;
	backend->stop();
	return pm_fail(err, -EIO, "the %s back end does not see calls on this kernel",
		       backend->name);
}

/* Starts @backend with only the specimens hooked. Call it while nothing is. */
int pm_calibrate(struct pm_calibration *calibration, const struct pm_backend *backend,
		 struct pm_error *err)
{
	struct bench *bench = pm_alloc(sizeof(*bench));
	int ret;

	if (!bench)
		return pm_fail(err, -ENOMEM, "out of memory for calibration");
	ret = prepare(bench, calibration, backend->exit, err) ?:
	      hook_and_measure(bench, calibration, backend, err);
	if (ret)
		pm_calibration_release(calibration);
	pm_recording_destroy(bench->rec);
	pm_free(bench, sizeof(*bench));
	return ret;
}

/* After the back end has stopped. The costs stay, to be shown with the figures. */
void pm_calibration_release(struct pm_calibration *calibration)
{
	int i;

	for (i = 0; i < PM_SPECIMENS; i++) {
		pm_free(calibration->specimens[i], SPECIMEN_BYTES);
		calibration->specimens[i] = NULL;
	}
}
