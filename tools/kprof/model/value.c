// SPDX-License-Identifier: GPL-2.0
#include "model/value.h"

/*
 * Values of struct value's @field, past any real offset, for sums of several in
 * struct times.
 */
enum { FIELD_IRQ = sizeof(struct times), FIELD_OFF_CPU, FIELD_WALL };

#define TIME(name, help) { #name, "ns", help, NULL, true, offsetof(struct times, name) }

static const struct value times[] = {
	TIME(self_ns, "CPU time"),
	{ "calls", "count", "Calls that ended", NULL, true, offsetof(struct times, calls) },
	TIME(sleep_ns, "Time blocked"),
	TIME(wait_ns, "Time runnable but off the CPU"),
	{ "off_cpu_ns", "ns", "Time blocked or waiting for a CPU", NULL, true, FIELD_OFF_CPU },
	{ "irq_ns", "ns", "Time taken by interrupts of any kind", NULL, true, FIELD_IRQ },
	TIME(hardirq_ns, "Time taken by hard interrupts"),
	TIME(softirq_ns, "Time taken by softirqs"),
	TIME(nmi_ns, "Time taken by NMIs"),
	{ "wall_ns", "ns", "Wall time", NULL, true, FIELD_WALL },
	TIME(overhead_ns, "The profiler's cost, which was removed"),
};

static const struct resource_value {
	const char *word;
	bool is_count, additive;
	size_t field;
	const char *help;
} resource_values[] = {
	{ "live", false, true, offsetof(struct site, value), "not yet released" },
	{ "live", true, true, offsetof(struct site, live), "not yet released" },
	{ "peak", false, false, offsetof(struct site, peak), "the most held at once" },
	{ "total", false, true, offsetof(struct site, total), "all ever acquired" },
	{ "total", true, true, offsetof(struct site, events), "all ever acquired" },
	{ "largest", false, false, offsetof(struct site, largest), "the largest one" },
};

static struct value resource_value(struct profile *profile, const struct counter *counter,
				   const struct resource_value *kind)
{
	const char *unit = kind->is_count ? "count" : counter->unit;

	return (struct value){
		arena_printf(&profile->arena, "%s_%s_%s", counter->name, kind->word, unit),
		unit,
		arena_printf(&profile->arena, "%s: %s",
			     *counter->help ? counter->help : counter->name, kind->help),
		counter, kind->additive, kind->field,
	};
}

const struct value *value_list(struct profile *profile)
{
	size_t most = ARRAY_SIZE(times) + profile->counters.count * ARRAY_SIZE(resource_values);
	struct value *list = arena_alloc(&profile->arena, (most + 2) * sizeof(*list));
	struct value *next = mempcpy(list, times, sizeof(times));
	struct counter *counter;

	if (profile->waits.count)
		*next++ = (struct value){ "woken_ns", "ns", "Time blocked, by who ended it",
					  .additive = true, .has_wakers = true };
	vec_for_each(counter, &profile->counters) {
		if (!streq(counter->kind, "resource")) {
			*next++ = (struct value){ counter->name, counter->unit, counter->help,
						  counter, !streq(counter->kind, "max"),
						  offsetof(struct site, value) };
			continue;
		}
		for (size_t i = 0; i < ARRAY_SIZE(resource_values); i++) {
			/*
			 * If the unit is "count", the amount and the count would get
			 * the same name.
			 */
			if (!resource_values[i].is_count || !streq(counter->unit, "count"))
				*next++ = resource_value(profile, counter, &resource_values[i]);
		}
	}
	return list;
}

const struct value *value_find(struct profile *profile, const char *name)
{
	const struct value *list = value_list(profile), *value;
	const char *advice = "";
	char *names = NULL;

	/*
	 * A viewer adds up self_ns over a subtree to get total_ns, so use
	 * self_ns, the first.
	 */
	if (streq(name, "total_ns"))
		return list;
	for (value = list; value->name; value++) {
		if (streq(value->name, name))
			return value;
	}
	for (value = list; value->name; value++) {
		/* A resource's bare name selects its first value, the live amount. */
		if (value->counter && streq(value->counter->name, name))
			return value;
	}
	for (value = list; value->name && value - list < 60; value++)
		xappendf(&names, " %.60s", value->name);
	if (starts_with(name, "slab_") || starts_with(name, "pages_") ||
	    starts_with(name, "vmalloc_") || starts_with(name, "percpu_"))
		advice = " Memory is recorded with kprof record --track slab,pages,vmalloc,percpu.";
	if (streq(name, "woken_ns"))
		advice = " Wakers are recorded with kprof record --track wakeups.";
	fail("%s has no value named %s. It has:%s.%s", profile->source, name, names, advice);
	free(names);
	return NULL;
}

u64 value_of_site(const struct value *value, const struct site *site)
{
	if (site->counter != value->counter)
		return 0;
	return *(const u64 *)((const char *)site + value->field);
}

static u64 time_of(const struct times *sums, size_t field)
{
	switch (field) {
	case FIELD_IRQ:
		return times_irq_ns(sums);
	case FIELD_OFF_CPU:
		return sat_add(sums->sleep_ns, sums->wait_ns);
	case FIELD_WALL:
		return times_wall_ns(sums) - sums->total_ns;
	default:
		return *(const u64 *)((const char *)sums + field);
	}
}

static void weigh_by_time(size_t field, const struct profile *profile, u64 *shares)
{
	bool inclusive = field != offsetof(struct times, calls) &&
			 field != offsetof(struct times, self_ns);
	struct node *node;

	vec_for_each(node, &profile->nodes) {
		u64 share = time_of(&node->times, field);

		/* A named root only sums its children. */
		if (!node->function)
			continue;
		for (struct node *child = node->child; child && inclusive; child = child->sibling)
			share = sat_sub(share, time_of(&child->times, field));
		if (field == FIELD_WALL)
			share = sat_add(share, node->times.self_ns);
		shares[node->index] = share;
	}
}

u64 *value_of_nodes(const struct value *value, const struct profile *profile)
{
	u64 *shares = xcalloc(profile->nodes.count + 1, sizeof(*shares));
	struct site *site;
	struct wait *wait;
	bool greatest;

	if (value->has_wakers) {
		vec_for_each(wait, &profile->waits) {
			const struct node *node = wait->sleeper.node;

			if (node)
				shares[node->index] = sat_add(shares[node->index], wait->sleep_ns);
		}
		return shares;
	}
	if (!value->counter) {
		weigh_by_time(value->field, profile, shares);
		return shares;
	}
	greatest = !value->additive && value->field != offsetof(struct site, peak);
	vec_for_each(site, &profile->sites) {
		u64 *share = &shares[site->node ? site->node->index : profile->nodes.count];
		u64 amount = value_of_site(value, site);

		*share = greatest ? max_u64(*share, amount) : sat_add(*share, amount);
	}
	return shares;
}
