/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How fast this CPU runs just now.
 *
 * The clock ticks evenly, but the same instructions take twice as long while a sibling thread
 * is busy or the frequency is low. One timed call can hold thousands of counted ones, so their
 * cost must not be stale. Each CPU times a fixed stretch of code now and then, and scales
 * &kp_costs.counted by how that compares with the same stretch during calibration.
 */
#ifndef KP_ENGINE_PACE_H
#define KP_ENGINE_PACE_H

#include "profile/cost.h"

/**
 * struct kp_pace - One CPU's pace. Only that CPU uses it, with its gate taken.
 * @counted: What &kp_costs.counted comes to at this pace; 0 until it has been measured.
 * @next: When to measure again.
 */
struct kp_pace {
	s64 counted;
	u64 next;
};

/* Runs the stretch, and returns its time in ticks. */
s64 kp_pace_measure(void);

/* Returns the cost of a counted call at @now. The caller must be timing itself. */
s64 kp_pace_counted(struct kp_pace *pace, const struct kp_costs *costs, u64 now);

#endif
