// SPDX-License-Identifier: GPL-2.0
/* What the engine does besides following calls, which the sequence suite's model leaves out. */
#include "machine/standins.h"

#include "engine/feed.h"
#include "engine/gate.h"
#include "rig.h"

/* Recording 0 takes a and b, and recording 1 takes b and c. */
static struct rig *two_recordings(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true, .costly = true);

	rig_start(rig, &(struct rig_settings){ .funcs = BIT(FUNC_A) | BIT(FUNC_B) });
	rig_add(rig, 1);
	rig_start(rig, &(struct rig_settings){ .funcs = BIT(FUNC_B) | BIT(FUNC_C) });
	return rig;
}

static void call_enter__keeps_recordings_apart(struct kunit *test)
{
	struct rig *rig = two_recordings(test);
	int i;

	for (i = 0; i < 10; i++) {
		rig_begin(rig, FUNC_A);
		rig_begin(rig, FUNC_C);
		rig_run(rig, 400);
		rig_call(rig, FUNC_B, 30);
		rig_return(rig);
		rig_return(rig);
	}
	/* Only the first round needs the slow path. The fast path in C serves no twins. */
	if (MACHINE_HAS_TRAMPOLINE)
		KUNIT_EXPECT_GE(test, rig->served[RIG_BY_ASSEMBLY], 9 * 6);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->nodes.count, 2);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "c")->self, 4000);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "c;b")->self, 300);
	rig_use(rig, 0);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->nodes.count, 2);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a")->self, 4000);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a;b")->self, 300);
}

/* As when a hook calls a function that is hooked itself. */
static void gate_take__turns_a_hook_inside_a_hook_away(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);
	struct kp_gate *gate = per_cpu_ptr(&kp_gate, 0);
	unsigned long open;

	rig_call(rig, FUNC_A, 10);
	open = gate->open;
	gate->open |= KP_GATE_BUSY;
	rig->in_hook = true;
	KUNIT_EXPECT_EQ(test, rig_enter(rig, FUNC_A, RIG_DIRECT), RIG_TURNED_AWAY);
	rig_return(rig);
	rig->in_hook = false;
	KUNIT_EXPECT_EQ(test, gate->open, open | KP_GATE_BUSY);
	gate->open = open;
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->counts.entered, 1);
}

static void call_enter__counts_calls_on_an_offline_cpu_as_lost(struct kunit *test)
{
	struct rig *rig = two_recordings(test);

	rig_on(rig, 2);
	machine.online &= ~BIT(2);
	rig_call(rig, FUNC_A, 10);
	rig_call(rig, FUNC_B, 10);
	machine.online |= BIT(2);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->counts.lost[KP_LOST_UNSEEN], 1);
	rig_use(rig, 0);
	KUNIT_EXPECT_EQ(test, rig_snapshot(rig)->counts.lost[KP_LOST_UNSEEN], 2);
	KUNIT_EXPECT_EQ(test, rig->snap->counts.entered, 2);
	KUNIT_EXPECT_EQ(test, rig->snap->returned, 0);
}

/* The tracepoint reports the whole handler, of which the hooked calls are charged already. */
static void call_nmi_handled__charges_hooked_calls_once(struct kunit *test)
{
	struct rig *rig = RIG(test, .fast = true);

	rig_begin(rig, FUNC_A);
	rig_run(rig, 5);
	rig_interrupt(rig, KP_LEVEL_NMI, true);
	rig_run(rig, 300);
	rig_call(rig, FUNC_B, 70);
	rig_call(rig, FUNC_F, 4000);
	rig_interrupt_end(rig);
	rig_return(rig);
	rig_snapshot(rig);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a")->total, 5);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "a")->not_running[KP_CAUSE_NMI], 4370);
	KUNIT_EXPECT_EQ(test, rig_path(rig, "[nmi];f")->total, 4000);
}

static void expect_site(struct rig *rig, unsigned int index, int func, s64 value)
{
	rig_use(rig, index);
	KUNIT_ASSERT_EQ(rig->test, rig_snapshot(rig)->sites.count, 1);
	KUNIT_EXPECT_PTR_EQ(rig->test, rig->snap->sites.at->site->node->func, rig->funcs[func]);
	KUNIT_EXPECT_EQ(rig->test, rig->snap->sites.at->value, value);
}

static struct kp_counter *counter_of_both(struct rig *rig, enum kp_counter_kind kind)
{
	rig_counter(rig, "counter", kind);
	rig_use(rig, 0);
	return rig_counter(rig, "counter", kind);
}

static void feed_count__goes_to_each_recordings_own_path(struct kunit *test)
{
	struct rig *rig = two_recordings(test);
	struct kp_counter *counter = counter_of_both(rig, KP_COUNTER_SUM);

	rig_begin(rig, FUNC_A);
	rig_begin(rig, FUNC_C);
	rig_begin_step(rig);
	kp_feed_count(counter, 7);
	kp_feed_count(counter, 30);
	rig_end_step(rig);
	expect_site(rig, 0, FUNC_A, 37);
	expect_site(rig, 1, FUNC_C, 37);
}

static void feed_release__credits_each_recording(struct kunit *test)
{
	struct rig *rig = two_recordings(test);
	struct kp_counter *counter = counter_of_both(rig, KP_COUNTER_RESOURCE);

	rig_begin(rig, FUNC_C);
	rig_begin(rig, FUNC_A);
	rig_begin_step(rig);
	kp_feed_acquire(counter, 8, 512, 1);
	kp_feed_acquire(counter, 16, 64, 1);
	kp_feed_release(counter, 8);
	rig_end_step(rig);
	expect_site(rig, 0, FUNC_A, 64);
	expect_site(rig, 1, FUNC_C, 64);
}

static struct kunit_case engine_cases[] = {
	KUNIT_CASE(call_enter__keeps_recordings_apart),
	KUNIT_CASE(gate_take__turns_a_hook_inside_a_hook_away),
	KUNIT_CASE(call_enter__counts_calls_on_an_offline_cpu_as_lost),
	KUNIT_CASE(call_nmi_handled__charges_hooked_calls_once),
	KUNIT_CASE(feed_count__goes_to_each_recordings_own_path),
	KUNIT_CASE(feed_release__credits_each_recording),
	{}
};

static struct kunit_suite engine_suite = {
	.name = "kp_engine",
	.init = kp_test_watch_memory,
	.test_cases = engine_cases,
};
kunit_test_suite(engine_suite);
