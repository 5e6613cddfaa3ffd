// SPDX-License-Identifier: GPL-2.0
#include "dials.h"
#include "rotation.h"
#include "route.h"

/* Every call is timed while that takes less than one part in so many of the function's time. */
#define COST_SHARE	32
/* So are a function's first calls, and as many after it has been rare for a while. */
#define FIRST_CALLS	16
/* And its calls up to this number, while the profile has had few such: so many a second. */
#define EARLY_CALLS	256
#define EARLY_ALLOWANCE	1024
/* The most calls that long ones can pay for in advance. */
#define MAX_CREDIT	1024
/* A function that is called less often than this is rare. Any other gets a sample as often. */
#define RARE_NS		(50 * NSEC_PER_MSEC)
/* A sample stands for at most one part in so many of the calls that came before it. */
#define YOUTH		8
#define MIN_INTERVAL	4
#define MAX_INTERVAL	4096
/* A burst stands for so many samples' worth of calls; more if its first call may be no root. */
#define BURST_SAMPLES	4
#define UNSURE_SAMPLES	8
/* The most calls that one burst times. */
#define BURST_CALLS	4096
/* Under timing=off, a function gets a dial after so many calls. */
#define CALLS_FOR_DIAL	16

/* The time that a call must take to pay for being timed. */
static s64 price_of(const struct kp_core *core, const struct kp_func *func)
{
	const struct kp_costs *costs = &core->costs;
	s64 cost = kp_call_cost(costs, func->exit) + kp_whole_cost(&costs->slow_entry) +
		   kp_whole_cost(&costs->slow_exit);

	return COST_SHARE * max_t(s64, cost, 1);
}

/* Below @limit. This is Marsaglia's xorshift, as the kernel's generators can be hooked. */
static u32 draw(struct kp_cpu *cpu, u32 limit, u64 now)
{
	u32 bits = cpu->random ?: (u32)now | 1;

	bits ^= bits << 13;
	bits ^= bits >> 17;
	bits ^= bits << 5;
	cpu->random = bits;
	return (u64)bits * limit >> 32;
}

/* For a call that no dial counts. Returns how many such calls the function has had. */
static u64 count_call(struct kp_cpu *cpu, struct kp_func *func)
{
	cpu->shares[func->index].counts.entered++;
	cpu->task->parts[func->index].calls++;
	return atomic64_inc_return(&func->untimed);
}

static bool count_on_dial(struct kp_cpu *cpu, const struct kp_func *func, struct kp_my_dial mine)
{
	if (!mine.dial || !kp_dial_turn(mine.dial))
		return false;
	cpu->task->parts[func->index].calls++;
	/* On the slow path, the others have seen this call for themselves. */
	kp_skip_calls(cpu, kp_dials_unserved(cpu->core, func), -1);
	return true;
}

/* With an "under", a function that begins an interrupt must close the gate: see enter_slowly(). */
static bool may_have_dial(const struct kp_core *core, const struct kp_func *func)
{
	return !func->level || !(core->under & BIT(func->index));
}

static void only_count(struct kp_cpu *cpu, struct kp_func *func)
{
	struct kp_my_dial mine = kp_dials_find(cpu, func);

	if (count_on_dial(cpu, func, mine))
		return;
	if (count_call(cpu, func) >= CALLS_FOR_DIAL && !mine.dial && may_have_dial(cpu->core, func))
		mine = kp_dials_give(cpu, func);
	if (mine.dial)
		kp_dial_wind(mine, KP_MAX_WEIGHT, 0);
}

/*
 * Returns how many calls this one is to stand for, or 0 if it has been counted instead. The
 * gaps between samples are random, so that no periodic load can stay in step with them.
 */
static u32 take_turn(struct kp_cpu *cpu, struct kp_func *func, struct kp_meter *meter, u64 now)
{
	u32 weight, gap = 1, interval = max_t(u32, READ_ONCE(meter->interval), MIN_INTERVAL);
	struct kp_my_dial mine = kp_dials_find(cpu, func);
	bool framed = kp_func_is_framed(func);

	if (count_on_dial(cpu, func, mine))
		return 0;
	if (!framed && !mine.dial && may_have_dial(cpu->core, func))
		mine = kp_dials_give(cpu, func);
	if (!mine.dial) {
		if (framed || !draw(cpu, interval, now))
			return framed ? 1 : interval;
		count_call(cpu, func);
		return 0;
	}
	weight = mine.ledger->weight ?: 1;
	if (!framed)
		gap = interval / 2 + draw(cpu, interval + 1, now);
	if (gap > 1 || weight > 1) {
		kp_dial_wind(mine, gap - 1, gap);
		WRITE_ONCE(meter->wound, gap > 1);
	}
	return weight;
}

/*
 * Turns a sample into the first call of a burst, if one is due. That takes a call whose path
 * is known, and so one made by a frame that stands for itself alone, or by no hooked function.
 */
static void consider_burst(struct kp_cpu *cpu, struct kp_meter *meter, bool known,
			   struct kp_choice *choice)
{
	u32 interval = READ_ONCE(meter->interval), owed = READ_ONCE(meter->owed);
	struct kp_my_dial mine;

	/*
	 * No sample is enough by itself. Or the one that stands in for a burst could be a burst too,
	 * and hand on a greater weight still, until every call was one.
	 */
	owed += min_t(u32, choice->weight, interval * (BURST_SAMPLES - 1));
	if (owed < interval * (known ? BURST_SAMPLES : UNSURE_SAMPLES)) {
		WRITE_ONCE(meter->owed, owed);
		return;
	}
	WRITE_ONCE(meter->owed, 0);
	/* The hooks below will spoil its time, so the next sample stands in for this one. */
	mine = kp_dials_find(cpu, meter->func);
	if (mine.dial)
		kp_dial_wind(mine, 0, mine.ledger->weight + choice->weight);
	cpu->task->burst_left = BURST_CALLS;
	choice->role = KP_ROLE_BURST;
	choice->weight = min_t(u32, owed, KP_MAX_WEIGHT);
}

static bool is_truncated(const struct kp_profile *profile, const struct kp_node *parent)
{
	return parent == &profile->tree.roots[KP_ROOT_TRUNCATED];
}

/* For a call that @parent has certainly made itself. */
static struct kp_node *child_of(struct kp_profile *profile, struct kp_node *parent,
				struct kp_func *func)
{
	return is_truncated(profile, parent) ? NULL : kp_tree_child(&profile->tree, parent, func);
}

bool kp_rotation_choose(struct kp_cpu *cpu, struct kp_func *func, unsigned long site,
			const struct kp_frame *caller, struct kp_node *parent, u64 now,
			struct kp_choice *choice)
{
	struct kp_profile *profile = cpu->core->profiles[func->index];
	bool in_burst = kp_is_in_burst(cpu->task, caller);
	struct kp_route route = {};
	struct kp_meter *meter;

	*choice = (struct kp_choice){ .role = KP_ROLE_EXACT, .weight = 1 };
	if (!READ_ONCE(profile->rotation.sampling) &&
	    (profile->rotation.timing == KP_TIMING_OFF || !kp_func_is_framed(func)))
		WRITE_ONCE(profile->rotation.sampling, true);
	if (profile->rotation.timing == KP_TIMING_OFF) {
		if (!func->under && !func->always_timed && !kp_func_is_region(func)) {
			only_count(cpu, func);
			return false;
		}
		choice->role = func->always_timed ? KP_ROLE_EXACT : KP_ROLE_UNTIMED;
		choice->node = child_of(profile, parent, func);
		return true;
	}

	meter = READ_ONCE(func->meter) ?:
		kp_meter_of(&profile->rotation, func, FIRST_CALLS * price_of(cpu->core, func), now);
	if (in_burst && !kp_func_is_framed(func)) {
		cpu->task->burst_left--;
		*choice = (struct kp_choice){ .role = KP_ROLE_BURST, .weight = caller->weight };
	} else if (meter && !in_burst) {
		choice->weight = take_turn(cpu, func, meter, now);
		if (!choice->weight)
			return false;
		choice->role = choice->weight > 1 ? KP_ROLE_SAMPLE : KP_ROLE_EXACT;
	}

	if (in_burst)
		route.node = child_of(profile, parent, func);
	else if (!is_truncated(profile, parent))
		route = kp_route_guess(profile, func, site, parent, choice->role == KP_ROLE_EXACT);
	choice->node = route.node;
	if (!route.node)
		return true;
	if (in_burst || choice->role == KP_ROLE_EXACT)
		kp_route_learn(profile, route.node, site);
	else if (route.node->parent == parent && (!caller || caller->role <= KP_ROLE_EXACT))
		consider_burst(cpu, meter, route.known, choice);
	else if (route.node->recursive)
		/* Only a burst shows how deep a recursion goes, so its inner calls bring one nearer. */
		WRITE_ONCE(meter->owed, READ_ONCE(meter->owed) + choice->weight);
	return true;
}

/* Takes one call from EARLY_ALLOWANCE, if any is left. */
static bool allow_early_call(struct kp_profile *profile, u64 now)
{
	s64 second = kp_ns_to_ticks(&profile->core->timebase, NSEC_PER_SEC);
	u64 spent = READ_ONCE(profile->rotation.allowance_spent);

	if ((s64)(spent - now) > second)
		return false;
	WRITE_ONCE(profile->rotation.allowance_spent, max(spent, now) + second / EARLY_ALLOWANCE);
	return true;
}

/* A timed call has ended, which stood for @weight calls that each took @took. */
static void steer(struct kp_profile *profile, struct kp_meter *meter, u32 weight, s64 took, u64 now)
{
	const struct kp_core *core = profile->core;
	s64 rare = kp_ns_to_ticks(&core->timebase, RARE_NS), price = price_of(core, meter->func);
	s64 elapsed = clamp_t(s64, now - READ_ONCE(meter->last), 1, FIRST_CALLS * rare);
	s64 credit = READ_ONCE(meter->credit);
	u64 interval, seen = READ_ONCE(meter->seen) + weight;

	/* A function earns credit by being rare and by being long, and each call costs some. */
	if (credit < FIRST_CALLS * price)
		credit += div64_s64(elapsed * price, rare);
	credit += weight * (min(took, MAX_CREDIT * price) - price);
	if (credit <= 0 && seen < EARLY_CALLS && READ_ONCE(meter->credit) &&
	    allow_early_call(profile, now))
		credit = 1;
	WRITE_ONCE(meter->credit, clamp_t(s64, credit, 0, MAX_CREDIT * price));

	/* One long pause does not undo what the calls before it have shown. */
	interval = max_t(u64, div64_u64(weight * rare, elapsed), READ_ONCE(meter->interval) / 2);
	WRITE_ONCE(meter->interval, clamp_t(u64, min(interval, seen / YOUTH), MIN_INTERVAL, MAX_INTERVAL));
	WRITE_ONCE(meter->seen, seen);
	WRITE_ONCE(meter->last, now);
}

/*
 * A sample that was preempted or slept would count that once for each call that it stands for.
 * So a long one stands for no more calls than could have fitted in since the last.
 */
static u32 credible_weight(const struct kp_core *core, const struct kp_meter *meter, u32 weight,
			   s64 wall, u64 now)
{
	s64 elapsed = now - READ_ONCE(meter->last);

	if (likely(wall < price_of(core, meter->func)))
		return weight;
	return clamp_t(s64, div64_s64(elapsed, wall) * bitmap_weight(core->online, core->nr_cpus), 1,
		       weight);
}

static void add_sample(struct kp_meter *meter, const struct kp_frame *frame, u32 weight, s64 wall,
		       s64 total, u64 now)
{
	s64 calls = READ_ONCE(meter->sums.calls), distance;
	struct kp_stat one = KP_STAT_BLANK;
	int why;

	distance = calls ? abs(total - div64_s64(READ_ONCE(meter->sums.total), calls)) : 0;
	distance = min_t(s64, distance * weight, BIT(30));
	atomic64_add(distance * distance >> KP_SCATTER_SHIFT, &meter->scatter);
	atomic64_inc(&meter->samples);

	one.calls = weight;
	one.total = weight * total;
	one.span = weight * (now - frame->entered);
	for (why = 0; why < KP_CAUSES; why++)
		one.not_running[why] = weight * kp_frame_not_running(frame, why);
	one.min_slow = total;
	one.max_total = total;
	one.min_wall = wall;
	one.max_wall = wall;
	kp_stat_share(&meter->sums, &one);
}

static void add_to_sketch(struct kp_profile *profile, const struct kp_frame *frame, u32 weight,
			  s64 total)
{
	struct kp_sketch *sketch;
	int why;

	sketch = frame->flags & KP_FRAME_SPILLED ? NULL : kp_sketch_of(&profile->rotation, frame->node);
	if (!sketch)
		return;
	if (frame->role == KP_ROLE_BURST) {
		atomic64_add(weight, &sketch->calls);
		atomic64_add(weight * total, &sketch->total);
		atomic64_add(weight * (total - frame->children), &sketch->self);
	} else {
		atomic64_add(weight, &sketch->guessed_calls);
		atomic64_add(weight * total, &sketch->guessed_total);
	}
	if (frame->flags & KP_FRAME_NOT_RUNNING)
		for (why = 0; why < KP_CAUSES; why++)
			atomic64_add(weight * frame->not_running[why], &sketch->not_running[why]);
}

/*
 * A task's times are those of its outermost calls, and leave_part() takes any frame with none
 * below it for one such call. This makes it count @weight times if it is one, and else not at all.
 */
static void weigh_for_task(struct kp_task *task, struct kp_frame *frame, u32 weight, s64 total)
{
	unsigned int why, index = kp_frame_index(frame);
	s64 more = (s64)weight - 1;

	if (kp_frame_level(frame) != KP_LEVEL_TASK || kp_task_depth(task, index) != 1)
		return;
	if (frame->node->func && frame->node->parent->func)
		more = -1;
	kp_stack_of(task->base)->cpu[index] += more * total;
	for (why = 0; why < KP_CAUSES; why++)
		task->parts[index].not_running[why] += more * kp_frame_not_running(frame, why);
}

u32 kp_rotation_end(struct kp_cpu *cpu, struct kp_frame *frame, s64 wall, s64 total, u64 now)
{
	struct kp_func *func = kp_frame_func(frame);
	struct kp_profile *profile = cpu->core->profiles[func->index];
	struct kp_meter *meter = READ_ONCE(func->meter);
	u32 weight = frame->role == KP_ROLE_EXACT;

	if (frame->role == KP_ROLE_SAMPLE && meter) {
		weight = credible_weight(cpu->core, meter, frame->weight, wall, now);
		add_sample(meter, frame, weight, wall, total, now);
		add_to_sketch(profile, frame, weight, total);
	} else if (frame->role != KP_ROLE_EXACT) {
		/* A sample whose meter a reset has taken ends here too. */
		atomic64_inc(&func->untimed);
		add_to_sketch(profile, frame, meter ? frame->weight : 1, total);
	}
	if (meter && weight)
		steer(profile, meter, weight, total + kp_frame_not_running(frame, KP_CAUSE_SLEEP), now);
	weigh_for_task(cpu->task, frame, weight, total);
	return weight;
}
