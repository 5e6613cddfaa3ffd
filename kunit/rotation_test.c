// SPDX-License-Identifier: GPL-2.0
/* Profiles that do not time every call, against loads whose truth is known. */
#include "machine/standins.h"

#include "engine/timing.h"
#include "rig.h"

#define EXPECT_NEAR(test, value, truth, percent) \
	KUNIT_EXPECT_LE_MSG(test, abs((s64)(value) - (s64)(truth)) * 100, (s64)(truth) * (percent), \
			    "%lld is not near %lld", (s64)(value), (s64)(truth))

static void set_timing(struct rig *rig, enum kp_timing timing)
{
	struct kp_error err;

	rig_settle(rig);
	KUNIT_ASSERT_EQ(rig->test, kp_timing_set(rig->profile, timing, &err), 0);
}

/* A profile must time every call again before it goes. */
static void time_all(void *arg)
{
	struct rig *rig = arg;
	int index;

	for (index = 0; index < KP_PROFILES; index++) {
		rig_use(rig, index);
		if (rig->profile)
			set_timing(rig, KP_TIMING_ALL);
	}
}

/* Its calls are long from about 2,200 ticks on. */
static struct rig *rotating(struct kunit *test, bool probes)
{
	struct rig *rig = RIG(test, .fast = true, .costly = true, .probes = probes,
			      .limits.nodes = 4096);

	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, time_all, rig), 0);
	/* The rig charges that for any call which reads no clock. */
	rig->core->costs.counted = rig->costs.looked_up * KP_COUNTED_SCALE;
	set_timing(rig, KP_TIMING_ROTATE);
	return rig;
}

static void finish(struct rig *rig)
{
	kunit_release_action(rig->test, time_all, rig);
	rig_destroy(rig);
}

static void call_through(struct rig *rig, int caller, s64 own, int callee, int calls, s64 each)
{
	rig_begin(rig, caller);
	rig_run(rig, own);
	while (calls--)
		rig_call(rig, callee, each);
	rig_return(rig);
}

/* With fixed gaps of an even length, the samples would all be short or all be long. */
static void take_turn__is_not_fooled_by_a_periodic_load(struct kunit *test)
{
	const struct kp_func_view *view;
	int period, i;
	s64 truth;

	for (period = 2; period <= 4; period++) {
		struct rig *rig = rotating(test, false);

		for (i = 0, truth = 0; i < 20000; i++) {
			rig_call(rig, FUNC_A, i % period ? 100 : 400);
			truth += i % period ? 100 : 400;
			/* At 2,000 calls a second, the gaps stay near 100. */
			rig_run(rig, 500 * NSEC_PER_USEC);
		}
		view = rig_view(rig, FUNC_A);
		KUNIT_EXPECT_EQ(test, view->sums.calls, 20000);
		KUNIT_EXPECT_GT(test, view->untimed, 19000);
		EXPECT_NEAR(test, view->sums.total, truth, 15);
		KUNIT_EXPECT_GE(test, truth, view->sums.total - view->sums.total_below);
		KUNIT_EXPECT_LE(test, truth, view->sums.total + view->sums.total_above);
		finish(rig);
	}
}

static void fit__divides_a_helper_between_its_callers(struct kunit *test)
{
	struct rig *rig = rotating(test, false);
	int i;

	for (i = 0; i < 4000; i++) {
		call_through(rig, FUNC_A, 300, FUNC_C, 1, 600);
		call_through(rig, FUNC_B, 500, FUNC_C, 3, 100);
	}
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_C)->sums.calls, 16000);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a;c")->calls + rig_path(rig, "b;c")->calls, 16000);
	EXPECT_NEAR(test, rig_path(rig, "a;c")->calls, 4000, 35);
	EXPECT_NEAR(test, rig_path(rig, "a")->total, 4000 * 900, 2);
	EXPECT_NEAR(test, rig_path(rig, "a;c")->self, 4000 * 600, 10);
	EXPECT_NEAR(test, rig_path(rig, "b")->self, 4000 * 500, 10);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "b")->self + rig_path(rig, "b;c")->self,
			rig_path(rig, "b")->total);
}

static void steer__times_every_call_that_is_long_or_rare(struct kunit *test)
{
	struct rig *rig = rotating(test, false);
	int i;

	for (i = 0; i < 2000; i++)
		rig_call(rig, FUNC_A, i == 1500 ? 1000000 : 3000);
	for (i = 0; i < 2000; i++) {
		rig_call(rig, FUNC_B, 50);
		rig_run(rig, 60 * NSEC_PER_MSEC);
	}
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.total, 1999 * 3000 + 1000000);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->max_wall, 1000000);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_B)->sums.total, 2000 * 50);
	KUNIT_EXPECT_FALSE(test, rig->snap->estimated);
}

/* The dial was wound for a long interval, and its sample then finds a short one. */
static void consider_burst__comes_to_rest_after_the_interval_drops(struct kunit *test)
{
	struct rig *rig = rotating(test, false);
	int i, bursts = 0;

	for (i = 0; i < 5000; i++)
		rig_call(rig, FUNC_A, 100);
	rig->funcs[FUNC_A]->meter->interval = 4;
	for (i = 0; i < 5000; i++) {
		rig_begin(rig, FUNC_A);
		bursts += rig->cpu->view->task->top->role == KP_ROLE_BURST;
		rig_run(rig, 100);
		rig_return(rig);
	}
	KUNIT_EXPECT_LT(test, bursts, 50);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.calls, 10000);
}

/* Returns inside a call of a that is a sample. */
static void enter_a_sample(struct rig *rig)
{
	int i;

	for (i = 0; i < 5000; i++)
		rig_call(rig, FUNC_A, 100);
	for (rig_begin(rig, FUNC_A); rig->cpu->view->task->top->role != KP_ROLE_SAMPLE;
	     rig_begin(rig, FUNC_A)) {
		rig_run(rig, 100);
		rig_return(rig);
	}
}

static void credible_weight__counts_one_stall_about_once(struct kunit *test)
{
	struct rig *rig = rotating(test, false);

	enter_a_sample(rig);
	rig_switch(rig, rig_task(rig, 1), true);
	rig_run(rig, NSEC_PER_SEC);
	rig_switch(rig, rig_task(rig, 0), true);
	rig_return(rig);
	KUNIT_EXPECT_GE(test, rig_view(rig, FUNC_A)->sums.not_running[KP_CAUSE_WAIT], NSEC_PER_SEC);
	KUNIT_EXPECT_LE(test, rig_view(rig, FUNC_A)->sums.not_running[KP_CAUSE_WAIT],
			2 * RIG_CPUS * NSEC_PER_SEC);
}

static void reset__leaves_an_open_sample_one_call(struct kunit *test)
{
	struct rig *rig = rotating(test, false);

	enter_a_sample(rig);
	rig_reset(rig);
	rig_return(rig);
	KUNIT_EXPECT_EQ(test, rig_view(rig, FUNC_A)->sums.calls, 1);
	KUNIT_EXPECT_EQ(test, rig->snap->counts.entered, 1);
}

static void take_a_step(struct rig *rig, struct rnd_state *random, u64 *calls)
{
	struct rig_task *next = rig_task(rig, kp_test_below(random, RIG_TASKS - RIG_CPUS));
	u32 cpu, draw = kp_test_below(random, 100), func = kp_test_below(random, RIG_FUNCS);
	enum kp_level level = KP_LEVEL_SOFTIRQ + kp_test_below(random, 3);

	rig_run(rig, kp_test_below(random, 50));
	if (draw < 2) {
		rig_on(rig, kp_test_below(random, RIG_CPUS));
	} else if (draw < 4 && level > rig_top(rig)->level) {
		rig_interrupt(rig, level, level != KP_LEVEL_NMI && draw % 2);
	} else if (draw < 6 && rig_top(rig)->level == KP_LEVEL_TASK) {
		for (cpu = 0; cpu < RIG_CPUS; cpu++)
			if (rig->cpus[cpu].running == next)
				return;
		rig_switch(rig, next, true);
	} else if (draw < 50 && rig->cpu->running->depth < 4) {
		rig_begin(rig, func);
		calls[func]++;
	} else if (rig_in_call(rig)) {
		rig_return(rig);
	} else if (rig->cpu->running->depth) {
		rig_interrupt_end(rig);
	}
}

/* Calls that are open with a frame are not in their function's count yet; the others are. */
static void check_counts(struct rig *rig, const u64 *calls, unsigned long funcs)
{
	const struct kp_snapshot *snap = rig_snapshot(rig);
	const struct kp_open_call *open;
	u64 seen;
	int func;

	for_each_set_bit(func, &funcs, RIG_FUNCS) {
		seen = snap->funcs.at[rig->funcs[func]->id].sums.calls;
		kp_array_for_each(open, &snap->open)
			seen += open->func == rig->funcs[func];
		KUNIT_ASSERT_EQ(rig->test, seen, calls[func]);
	}
	KUNIT_ASSERT_EQ(rig->test, snap->counts.entered, snap->returned + snap->open.count);
}

/* A second recording has some of the functions, and each changes its timing as it goes. */
static void counts__are_exact_whatever_happens(struct kunit *test)
{
	struct rnd_state random;
	u32 seed, phase, i;

	for (seed = 1; seed <= 4 * kp_test_rounds; seed++) {
		unsigned long shared = seed % 4 < 2 ? BIT(FUNC_A) | BIT(FUNC_F) : 0;
		struct rig *rig = rotating(test, seed % 2);
		u64 calls[RIG_FUNCS] = {};

		prandom_seed_state(&random, seed);
		rig_add(rig, 1);
		if (shared)
			rig_start(rig, &(struct rig_settings){ .funcs = shared });
		for (phase = 0; phase < 6; phase++) {
			for (i = 0; i < 8000; i++) {
				take_a_step(rig, &random, calls);
				if (!(i % 256))
					kp_core_refill(rig->core);
			}
			rig_use(rig, 1);
			check_counts(rig, calls, shared);
			rig_use(rig, 0);
			check_counts(rig, calls, RIG_ALL_FUNCS);
			rig_use(rig, phase % 2);
			set_timing(rig, kp_test_below(&random, KP_TIMINGS));
		}
		rig_use(rig, 0);
		KUNIT_EXPECT_GT(test, rig_snapshot(rig)->untimed, 100);
		finish(rig);
	}
}

static struct kunit_case rotation_cases[] = {
	KUNIT_CASE(take_turn__is_not_fooled_by_a_periodic_load),
	KUNIT_CASE(fit__divides_a_helper_between_its_callers),
	KUNIT_CASE(steer__times_every_call_that_is_long_or_rare),
	KUNIT_CASE(consider_burst__comes_to_rest_after_the_interval_drops),
	KUNIT_CASE(credible_weight__counts_one_stall_about_once),
	KUNIT_CASE(reset__leaves_an_open_sample_one_call),
	KUNIT_CASE(counts__are_exact_whatever_happens),
	{}
};

static struct kunit_suite rotation_suite = {
	.name = "kp_rotation",
	.init = kp_test_watch_memory,
	.test_cases = rotation_cases,
};
kunit_test_suite(rotation_suite);
