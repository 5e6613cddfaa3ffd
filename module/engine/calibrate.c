// SPDX-License-Identifier: GPL-2.0
/*
 * Times the real hooks on empty functions, into a recording of its own whose
 * costs are 0. Each figure is the median of many short batches, so that an
 * interrupt or a cold cache does not move it.
 */
#include <linux/module.h>
#include <linux/sort.h>

#include "kcompat/ftrace_ips.h"
#include "lib/memory.h"
#include "calibrate.h"
#include "call.h"
#include "task_filter.h"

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
	struct kp_profile *profile;
	struct kp_func *scope;
	bool hooked;
	struct timing bare[2][TRIALS];
	s64 samples[3][BATCHES];
};

static const struct {
	const char *name;
	void (*address)(unsigned long *word);
} funcs[KP_CALIBRATION_FUNCS] = {
	[KP_CALIBRATION_PLAIN] = { "plain", kp_calibration_plain },
	[KP_CALIBRATION_CALL] = { "call", kp_calibration_call },
	[KP_CALIBRATION_SHARED] = { "shared", kp_calibration_shared },
	[KP_CALIBRATION_STORE] = { "store", kp_calibration_store },
};

#define FUNC_BYTES (sizeof(struct kp_func) + 8)

static noinline void run_scope(struct kp_func *scope)
{
	struct kp_call call = { .ip = scope->ip, .exit = KP_EXIT_REGION };

	call.slot = (unsigned long)&call;
	kp_call_enter(&call);
	kp_call_exit(call.slot, true, &call.ret);
}

static noinline void run_event(void)
{
	struct kp_event event;

	if (!kp_gate_take(&event))
		return;
	kp_event_begin(&event, kp_clock_now());
	kp_event_end(&event, 0);
}

#define REPEAT(what) do { for (i = 0; i < BATCH; i++) (what); } while (0)

/* Closing the gate sends the next entry or exit down the slow path. */
static noinline void run_batch(struct bench *bench, enum trial trial)
{
	unsigned long spare, *gate = bench->hooked ? &raw_cpu_ptr(&kp_gate)->open : &spare;
	int i;

	switch (trial) {
	case TRIAL_PLAIN:
	case TRIAL_MISS:
		REPEAT(kp_calibration_plain(NULL));
		break;
	case TRIAL_CALL:
		REPEAT(kp_calibration_call(NULL));
		break;
	case TRIAL_SHARED:
		REPEAT(kp_calibration_shared(NULL));
		break;
	case TRIAL_SLOW_ENTRY:
		REPEAT(({ WRITE_ONCE(*gate, 0); kp_calibration_plain(NULL); }));
		break;
	case TRIAL_SLOW_EXIT:
		REPEAT(kp_calibration_store(gate));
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
	struct kp_task *task = kp_tasks_find(&bench->profile->tasks, current);
	struct timing timing = { .timed = -task->overhead, .inner = -task->base->children };
	struct kp_keyed *empty_chain = NULL;
	struct kp_shard *shard, blind = { .table.chains = &empty_chain };
	struct kp_cpu *cpu;
	u64 start;

	/* No scheduler hook is attached, so the gate is cleaned by hand. */
	preempt_disable();
	kp_gate_close(raw_cpu_ptr(&kp_gate));
	cpu = bench->profile->cpus[smp_processor_id()];
	shard = cpu->shard;
	/* A shard with an empty table and no free tally makes every entry miss. */
	if (trial == TRIAL_MISS)
		cpu->shard = &blind;
	if (bench->hooked) {
		kp_calibration_plain(NULL);
		timing = (struct timing){ .timed = -task->overhead, .inner = -task->base->children };
	}
	start = kp_clock_now();
	run_batch(bench, trial);
	timing.untimed = kp_clock_now() - start;
	kp_gate_close(raw_cpu_ptr(&kp_gate));
	raw_cpu_write(kp_gate.skipped, 0);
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

	timing.untimed -= bench->bare[kp_clock.tsc][trial].untimed;
	timing.untimed = DIV_ROUND_CLOSEST(timing.untimed, BATCH);
	timing.timed = DIV_ROUND_CLOSEST(timing.timed, BATCH);
	timing.inner = DIV_ROUND_CLOSEST(timing.inner, BATCH);
	timing.spread = DIV_ROUND_UP(timing.spread, BATCH);
	return timing;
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

/* With "under" set and no function in it, the map decides how calls are turned away. */
static s64 cost_of_refusal(struct bench *bench, bool slowly)
{
	s64 cost;

	memset(kp_under_map, slowly, sizeof(kp_under_map));
	bench->profile->under = true;
	cost = added(bench, TRIAL_PLAIN).untimed;
	bench->profile->under = false;
	memset(kp_under_map, 0, sizeof(kp_under_map));
	return cost;
}

static void measure(struct bench *bench, enum kp_exit exit, struct kp_costs *costs)
{
	struct timing plain = added(bench, TRIAL_PLAIN);

	*costs = (struct kp_costs){};
	costs->call[exit] = cost_of(plain);
	costs->call[KP_EXIT_REGION] = cost_of(added(bench, TRIAL_SCOPE));
	if (exit == KP_EXIT_SWAP) {
		costs->call[KP_EXIT_CALL] = cost_of(added(bench, TRIAL_CALL));
		costs->call[KP_EXIT_SHARED] = cost_of(added(bench, TRIAL_SHARED));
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
static void measure_clocks(struct bench *bench, enum kp_exit exit, struct kp_costs costs[2])
{
	int tsc, trial, clocks = kp_clock.tsc + 1;

	for (tsc = 0; tsc < clocks; tsc++) {
		kp_clock_use(tsc);
		if (costs)
			measure(bench, exit, &costs[tsc]);
		else
			for (trial = 0; trial < TRIALS; trial++)
				bench->bare[tsc][trial] = time_trial(bench, trial);
	}
}

static struct kp_func *add_func(struct kp_profile *profile, const char *name, enum kp_exit exit,
				unsigned long ip)
{
	struct kp_func *func = kp_funcs_get(&profile->funcs, name, "", 0);

	if (!func)
		return NULL;
	func->exit = exit;
	return kp_profile_add_func(profile, func, ip ?: (unsigned long)func) ? NULL : func;
}

static int add_calibration_func(struct kp_profile *profile, enum kp_calibration_func which, enum kp_exit exit,
			struct kp_func **result, struct kp_error *err)
{
	unsigned long entry = (unsigned long)funcs[which].address, ip;
	int ret = kp_ftrace_ip_of(entry, &ip, err);
	struct kp_func *func;

	if (ret)
		return ret;
	if (exit == KP_EXIT_SWAP && which == KP_CALIBRATION_CALL)
		exit = KP_EXIT_CALL;
	/* The back end's copy outlives this recording. */
	func = kp_alloc(FUNC_BYTES);
	*result = func;
	if (!func || !add_func(profile, funcs[which].name, exit, ip))
		return kp_fail(err, -ENOMEM, "out of memory for calibration");
	strscpy(func->name, funcs[which].name, FUNC_BYTES - sizeof(*func));
	func->module = KBUILD_MODNAME;
	func->entry = entry;
	func->ip = ip;
	return 0;
}

static int prepare(struct bench *bench, struct kp_calibration *calibration, enum kp_exit exit,
		   struct kp_error *err)
{
	static const struct kp_limits limits = { .depth = 4, .tasks = 1, .nodes = 16 };
	static const struct kp_demand demand = { .functions = KP_CALIBRATION_FUNCS + 1 };
	struct kp_identity id;
	int i, ret;

	bench->profile = kp_profile_create(&limits, nr_cpu_ids, cpumask_bits(cpu_online_mask),
					 kp_clock.khz);
	if (!bench->profile)
		return kp_fail(err, -ENOMEM, "out of memory for calibration");
	for (i = 0; i < KP_CALIBRATION_FUNCS; i++) {
		ret = add_calibration_func(bench->profile, i, exit, &calibration->funcs[i], err);
		if (ret)
			return ret;
	}
	bench->scope = add_func(bench->profile, "scope", KP_EXIT_REGION, 0);
	if (!bench->scope || kp_profile_expect(bench->profile, &demand))
		return kp_fail(err, -ENOMEM, "out of memory for calibration");
	kp_identify(current, &id);
	kp_tasks_add(&bench->profile->tasks, &id);
	return 0;
}

static int hook_and_measure(struct bench *bench, struct kp_calibration *calibration,
			    const struct kp_backend *backend, struct kp_error *err)
{
	struct kp_profile *real = raw_cpu_read(kp_gate.cpu)->profile;
	const struct kp_task_filter *scope = kp_task_filter;
	u64 calls;
	int ret;

	measure_clocks(bench, backend->exit, NULL);
	ret = backend->update(calibration->funcs, KP_CALIBRATION_FUNCS, err);
	if (ret)
		return ret;

	bench->hooked = true;
	kp_task_filter = NULL;
	WRITE_ONCE(kp_calibrator, current);
	kp_gates_bind(bench->profile);
	measure_clocks(bench, backend->exit, calibration->costs);
	kp_gates_bind(real);
	WRITE_ONCE(kp_calibrator, NULL);
	kp_task_filter = scope;
	/* Clients' events, which run with interrupts off, look at the gates. */
	synchronize_rcu_expedited();

	/* Without hooks that fire, only the scope's trial has made calls. */
	calls = kp_tasks_find(&bench->profile->tasks, current)->calls;
	if (calls > 2 * (WARM_UP + BATCHES) * BATCH && !bench->profile->fault)
		return 0;
	backend->stop();
	return kp_fail(err, -EIO, "the %s back end does not see calls on this kernel",
		       backend->name);
}

/* Starts @backend with only the specimens hooked. Call it while nothing is. */
int kp_calibrate(struct kp_calibration *calibration, const struct kp_backend *backend,
		 struct kp_error *err)
{
	struct bench *bench = kp_alloc(sizeof(*bench));
	int ret;

	if (!bench)
		return kp_fail(err, -ENOMEM, "out of memory for calibration");
	ret = prepare(bench, calibration, backend->exit, err) ?:
	      hook_and_measure(bench, calibration, backend, err);
	if (ret)
		kp_calibration_release(calibration);
	kp_profile_destroy(bench->profile);
	kp_free(bench, sizeof(*bench));
	return ret;
}

/* After the back end has stopped. The costs stay, to be shown with the figures. */
void kp_calibration_release(struct kp_calibration *calibration)
{
	int i;

	for (i = 0; i < KP_CALIBRATION_FUNCS; i++) {
		kp_free(calibration->funcs[i], FUNC_BYTES);
		calibration->funcs[i] = NULL;
	}
}
