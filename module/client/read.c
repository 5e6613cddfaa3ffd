// SPDX-License-Identifier: GPL-2.0
/* How a client reads its own metrics. Offline CPUs count, as they do in print.c. */
#include <linux/cpumask.h>
#include <linux/export.h>

#include "storage.h"

u64 prof_do_read_cpu(u64 __percpu *cell, unsigned int cpu)
{
	/* prof_discard holds the updates of all groups that are not registered. */
	if (cell == &prof_discard || cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return 0;
	return READ_ONCE(*per_cpu_ptr(cell, cpu));
}
EXPORT_SYMBOL_GPL(prof_do_read_cpu);

u64 prof_do_read_sum(u64 __percpu *cell)
{
	unsigned int cpu;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		sum += prof_do_read_cpu(cell, cpu);
	return sum;
}
EXPORT_SYMBOL_GPL(prof_do_read_sum);

u64 prof_do_read_max(u64 __percpu *cell)
{
	unsigned int cpu;
	u64 greatest = 0;

	for_each_possible_cpu(cpu)
		greatest = max(greatest, prof_do_read_cpu(cell, cpu));
	return greatest;
}
EXPORT_SYMBOL_GPL(prof_do_read_max);

/* It leaves &kp_integral.lock alone, whose holder an NMI may have interrupted. */
s64 prof_do_read_level(const struct prof_integral *integral)
{
	return integral->state ? READ_ONCE(integral->state->level) : 0;
}
EXPORT_SYMBOL_GPL(prof_do_read_level);

u64 prof_do_read_buckets(const struct prof_histogram *histogram)
{
	const struct kp_histogram *state = histogram->state;
	unsigned int i;
	u64 sum = 0;

	for (i = 0; state && i < state->bins.count; i++)
		sum += prof_do_read_sum(state->cells + KP_CELL_BINS + i);
	return sum;
}
EXPORT_SYMBOL_GPL(prof_do_read_buckets);
