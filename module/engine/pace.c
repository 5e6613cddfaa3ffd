// SPDX-License-Identifier: GPL-2.0
#include "clock.h"
#include "pace.h"

#define ROUNDS		64
/* The time between two measurements, in units of one. They then take 0.1% of a CPU. */
#define REST		1024
/* A measurement that is this many times off the calibration's has been interrupted. */
#define MOST_CHANGE	3

/*
 * Kernel code and the hook that counts are limited by how fast the CPU takes instructions in,
 * which a sibling thread halves. No-ops measure just that, and depend on no cache or predictor.
 */
noinline s64 kp_pace_measure(void)
{
	u64 start = kp_clock_now();
	int i;

	for (i = 0; i < ROUNDS; i++)
		asm volatile(".rept 64\n\tnop\n\t.endr");
	return kp_clock_now() - start;
}

s64 kp_pace_counted(struct kp_pace *pace, const struct kp_costs *costs, u64 now)
{
	s64 ticks, counted;

	if (costs->pace <= 0)
		return costs->counted;
	if (pace->counted && (s64)(now - pace->next) < 0)
		return pace->counted;

	ticks = clamp(kp_pace_measure(), div_s64(costs->pace, MOST_CHANGE), costs->pace * MOST_CHANGE);
	counted = div64_s64(costs->counted * ticks, costs->pace);
	pace->counted = pace->counted ? (pace->counted + counted) / 2 : counted;
	pace->next = now + REST * costs->pace;
	return pace->counted;
}
