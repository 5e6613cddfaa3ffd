// SPDX-License-Identifier: GPL-2.0
#include <linux/atomic.h>

#include "stat.h"

/* Each figure changes by itself, since an NMI could not wait for a lock around them all. */
static void add_to(s64 *sum, s64 value)
{
	s64 seen;

	if (!value)
		return;
	do {
		seen = READ_ONCE(*sum);
	} while (cmpxchg(sum, seen, seen + value) != seen);
}

static void lower_to(s64 *least, s64 value)
{
	s64 seen;

	do {
		seen = READ_ONCE(*least);
	} while (value < seen && cmpxchg(least, seen, value) != seen);
}

static void raise_to(s64 *greatest, s64 value)
{
	s64 seen;

	do {
		seen = READ_ONCE(*greatest);
	} while (value > seen && cmpxchg(greatest, seen, value) != seen);
}

void kp_stat_share(struct kp_stat *shared, const struct kp_stat *from)
{
	int why;

	lower_to(&shared->min_fast, from->min_fast);
	lower_to(&shared->min_slow, from->min_slow);
	lower_to(&shared->min_self, from->min_self);
	lower_to(&shared->min_wall, from->min_wall);
	raise_to(&shared->max_total, from->max_total);
	raise_to(&shared->max_self, from->max_self);
	raise_to(&shared->max_wall, from->max_wall);
	for (why = 0; why < KP_CAUSES; why++)
		add_to(&shared->not_running[why], from->not_running[why]);
	add_to(&shared->total, from->total);
	add_to(&shared->self, from->self);
	add_to(&shared->span, from->span);
	add_to(&shared->calls, from->calls);
}
