// SPDX-License-Identifier: GPL-2.0
#include <linux/ctype.h>

#include "sample.h"

#define TASK	"pid=100 name=a\\x20b\\x0a\\x5c\\xff\\x207"
#define AWAY	"sleep_ns=4000 wait_ns=500 hardirq_ns=70 softirq_ns=6 nmi_ns=800"

static char *render(struct rig *rig)
{
	static const struct kp_status status = {
		.time_ns = 9000, .start_ns = 500, .load = 77, .backend = "ftrace", .clock = "tsc",
	};
	struct kp_buffer *buf = kp_test_buffer(rig->test);

	kp_dump_begin(buf, rig->profile, &status);
	kp_dump_profile(buf, rig_snapshot(rig), &status);
	kp_dump_end(buf);
	return kp_test_text(rig->test, buf);
}

static void dump_profile__puts_each_figure_under_its_key(struct kunit *test)
{
	static const char *const parts[] = {
		"prof_dump 1\nsystem release=",
		" time_ns=9000 start_ns=500 realtime_ns=",
		" load=77 generation=1 backend=ftrace clock=tsc ranges=1\n",
		"\nfunction id=1 name=a hooked=1 exit=call calls=1 self_ns=100 total_ns=151 " AWAY
		" calls_made=2 min_total_ns=151 max_total_ns=151 min_self_ns=100 max_self_ns=100 min_ns=5527 max_ns=5527\n",
		"\nbucket function=1 lo=5120 hi=6143 count=1\nfunction id=2 name=b hooked=1 exit=call\n",
		"\nfunction id=6 name=f module=mod hooked=1 exit=swap calls=2 self_ns=51 total_ns=51 min_total_ns=21 max_total_ns=30 min_self_ns=21 max_self_ns=30 min_ns=21 max_ns=30\n",
		"\nbucket function=6 lo=20 hi=23 count=1\nbucket function=6 lo=28 hi=31 count=1\n",
		" function=1 calls=1 self_ns=100 total_ns=151 " AWAY "\n",
		" function=6 calls=2 self_ns=51 total_ns=51\n",
		"\ncounter id=1 name=held kind=resource unit=bytes help=Some\\x20help\nsite counter=1 node=",
		" at=[unknown] events=3 value=96 peak=576 total=608 live=2 largest=512 oldest_ns=5406\n",
		"\ntask " TASK " calls=3 cpu_ns=151 sleep_ns=4000 wait_ns=500 irq_ns=876 max_depth=2 max_stack_bytes=128\n",
		"\ninflight " TASK " depth=1 function=2 node=",
		" state=running elapsed_ns=9\n",
		"\nslow " TASK " cpu=2 time_ns=8991 elapsed_ns=",
		" function=1 node=",
		" wall_ns=5527 self_ns=100 total_ns=151 " AWAY "\ncheck first=0 marks=",
		"\nend records=19 adler32=",
	};
	const char *text = render(rig_play_sample(test));
	int i;

	for (i = 0; i < ARRAY_SIZE(parts); i++)
		EXPECT_HAS(test, text, parts[i]);
}

static void dump_profile__tells_skipped_from_dropped(struct kunit *test)
{
	struct rig *rig = RIG(test);
	const char *text;

	rig_call(rig, FUNC_A, 0);
	rig->funcs[FUNC_A]->hooked = false;
	rig->funcs[FUNC_A]->partial = true;
	rig->funcs[FUNC_F]->hooked = false;
	rig->funcs[FUNC_F]->skipped = "not safe";
	text = render(rig);
	EXPECT_HAS(test, text, "\nfunction id=1 name=a exit=call partial=1 calls=1\n");
	EXPECT_HAS(test, text, "\nskipped name=f module=mod reason=not\\x20safe\n");
	EXPECT_LACKS(test, text, "function id=6");
}

static bool is_defined(const char *text, const char *end, const char *type, unsigned long id)
{
	char start[40];

	snprintf(start, sizeof(start), "\n%s id=%lu ", type, id);
	return strnstr(text, start, end - text);
}

/* Each value of @key must be the id of an earlier record of @type. Returns how many there are. */
static int check_references(struct kunit *test, const char *text, const char *key,
			    const char *type)
{
	const char *at;
	int count = 0;

	for (at = text; (at = strstr(at + 1, key)); count++) {
		u32 id = 0;
		const char *digit;

		for (digit = at + strlen(key); isdigit(*digit); digit++)
			id = 10 * id + *digit - '0';
		KUNIT_ASSERT_TRUE_MSG(test, is_defined(text, at, type, id), "%s%u in:\n%s", key, id,
				      text);
	}
	return count;
}

static void wander(struct rig *rig, struct rnd_state *random, struct kp_counter *counter)
{
	u32 draw = kp_test_below(random, 20), depth = rig->cpu->running->depth;
	enum kp_level level = KP_LEVEL_SOFTIRQ + draw % 2;

	rig_run(rig, kp_test_below(random, 100));
	if (draw < 2 && level > rig_top(rig)->level)
		rig_interrupt(rig, level, kp_test_below(random, 2));
	else if (draw < 4)
		rig_acquire(rig, counter, rig_site(rig, counter, 1), kp_test_below(random, 4), 8);
	else if (draw == 4 && !kp_test_below(random, 4))
		rig_reset(rig);
	else if (!depth || (draw < 12 && depth < 8))
		rig_begin(rig, kp_test_below(random, RIG_FUNCS));
	else if (rig_in_call(rig))
		rig_return(rig);
	else
		rig_interrupt_end(rig);
}

static void dump_profile__defines_all_that_it_refers_to(struct kunit *test)
{
	struct rig *rig = RIG(test, .limits.nodes = 8);
	struct kp_counter *counter = rig_counter(rig, "held", KP_COUNTER_RESOURCE);
	struct rnd_state random;
	int i, references = 0;
	const char *text;

	for (i = 0; i < RIG_FUNCS; i++)
		rig->funcs[i]->hooked = false;
	rig_set_slow(rig, 300);
	prandom_seed_state(&random, 1);
	for (i = 1; i <= 2000; i++) {
		wander(rig, &random, counter);
		if (i % 25)
			continue;
		text = render(rig);
		references += check_references(test, text, " function=", "function");
		references += check_references(test, text, " node=", "node");
		references += check_references(test, text, " parent=", "node");
	}
	KUNIT_EXPECT_GT(test, references, 1000);
}

static struct kunit_case dump_cases[] = {
	KUNIT_CASE(dump_profile__puts_each_figure_under_its_key),
	KUNIT_CASE(dump_profile__tells_skipped_from_dropped),
	KUNIT_CASE(dump_profile__defines_all_that_it_refers_to),
	{}
};

static struct kunit_suite dump_suite = {
	.name = "kp_dump",
	.init = kp_test_watch_memory,
	.test_cases = dump_cases,
};
kunit_test_suite(dump_suite);
