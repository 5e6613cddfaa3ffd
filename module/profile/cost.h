/* SPDX-License-Identifier: GPL-2.0 */
/* What the hooks cost, as engine/calibrate.c measures it. */
#ifndef KP_PROFILE_COST_H
#define KP_PROFILE_COST_H

#include "func.h"

/* A counted call costs only a few ticks, and one timed call can hold thousands. */
#define KP_COUNTED_SCALE 256

/**
 * struct kp_cost - What hooking one call costs, in ticks, beyond what the hooks time.
 * @inner: Between the clock reads of its entry and exit.
 * @outer: Before the first and after the second: only its callers pay this.
 * @timed: What the slow path, which times itself, usually comes to. Only for showing.
 */
struct kp_cost {
	s64 inner;
	s64 outer;
	s64 timed;
};

/**
 * struct kp_costs - A calibration, in ticks.
 * @call: By &enum kp_exit, on the path that each normally takes.
 * @twin: What each further frame adds, when the trampoline serves a call that
 *	several profiles want.
 * @slow_entry: What differs from @call when an entry that could have been fast is
 *	not. It can be negative, as the timed part replaces work that @call includes.
 * @slow_exit: Likewise for an exit.
 * @missed: What a slow entry costs on top of that if it first looked for a tally in vain.
 * @run_down: Likewise, if it first looked for a dial that could count it.
 * @flagged: What a slow exit costs on top of @slow_exit if the gate was open, so that it first
 *	looked at the frame.
 * @tail: What differs from all of the above for a timed function's tail call. It is negative: no
 *	tally is looked for, and the kernel's probes serve both returns in one pass.
 * @refused: The untimed part of an entry that pushes no frame.
 * @event: The untimed part of any other event.
 * @blame: What each profile but the first adds to the untimed part of an event.
 * @skipped: A call that is turned away unseen, as no profile covers its task.
 * @looked_up: One that is turned away after a look at its address.
 * @passed: One that is turned away by an open gate, having found no tally.
 * @counted: One that a dial counts, in 1 / KP_COUNTED_SCALE of a tick.
 * @further: What it adds to look at one more table of dials, in 1 / KP_COUNTED_SCALE of @counted.
 * @pace: What kp_pace_measure() took while @counted was measured; 0 if that is to stay as it is.
 * @checked: What it adds to the trampoline's exit to look for an error.
 * @logged: What the trampoline's logging adds to a call.
 * @noise: How far a call's corrected time may be off.
 */
struct kp_costs {
	struct kp_cost call[KP_EXITS];
	struct kp_cost twin;
	struct kp_cost slow_entry;
	struct kp_cost slow_exit;
	s64 missed;
	s64 run_down;
	s64 flagged;
	s64 tail;
	s64 refused;
	s64 event;
	s64 blame;
	s64 skipped;
	s64 looked_up;
	s64 passed;
	s64 counted;
	s64 further;
	s64 pace;
	s64 checked;
	s64 logged;
	s64 noise;
};

static inline s64 kp_whole_cost(const struct kp_cost *cost)
{
	return cost->inner + cost->outer + cost->timed;
}

static inline s64 kp_call_cost(const struct kp_costs *costs, enum kp_exit exit)
{
	return costs->call[exit].inner + costs->call[exit].outer;
}

#endif
