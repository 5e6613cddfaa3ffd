// SPDX-License-Identifier: GPL-2.0
/* Prints the picoseconds that a call of each function of shapes.S takes, at best. */
#include "../../workload/workload.h"
#include "shapes.h"

#define BATCHES	300
#define CALLS	10000

/* A shape that left the return predictor out of step would make this return miss too. */
static void call_once(void (*function)(void))
{
	function();
	asm volatile("");
}

static unsigned long long time_batch(const struct shape *shape)
{
	unsigned long long start = now_ns();

	for (int i = 0; i < CALLS; i++)
		call_once(shape->function);
	return now_ns() - start;
}

int main(void)
{
	for (const struct shape *shape = shapes; shape->name; shape++) {
		unsigned long long best = -1ULL;

		for (int i = 0; i < BATCHES; i++) {
			unsigned long long time = time_batch(shape);

			if (time < best)
				best = time;
		}
		printf("%s %llu\n", shape->name, best * 1000 / CALLS);
	}
	return 0;
}
