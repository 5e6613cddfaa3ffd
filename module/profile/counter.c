// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/string.h>

#include "lib/memory.h"
#include "counter.h"

void kp_counters_init(struct kp_counters *counters)
{
	counters->count = 0;
	INIT_LIST_HEAD(&counters->all);
}

static void free_counter(struct kp_counter *counter)
{
	kp_strfree(counter->name);
	kp_strfree(counter->unit);
	kp_strfree(counter->help);
	kp_free(counter, sizeof(*counter));
}

static struct kp_counter *make_counter(const char *name, const char *unit, const char *help)
{
	struct kp_counter *counter = kp_alloc(sizeof(*counter));

	if (!counter)
		return NULL;
	counter->name = kp_strdup(name);
	counter->unit = kp_strdup(unit ?: "");
	counter->help = kp_strdup(help ?: "");
	if (counter->name && counter->unit && counter->help)
		return counter;
	free_counter(counter);
	return NULL;
}

/* Finds the counter of that name, or adds it. Returns an ERR_PTR() on failure. */
struct kp_counter *kp_counters_get(struct kp_counters *counters, const char *name,
				   const char *unit, const char *help,
				   enum kp_counter_kind kind, struct kp_error *err)
{
	struct kp_counter *counter;

	list_for_each_entry(counter, &counters->all, list) {
		if (strcmp(counter->name, name))
			continue;
		if (counter->kind == kind && !strcmp(counter->unit, unit ?: ""))
			return counter;
		return ERR_PTR(kp_fail(err, -EEXIST,
				       "the counter %s has figures of another kind or unit", name));
	}
	if (counters->count == KP_MAX_COUNTERS)
		return ERR_PTR(kp_fail(err, -ENOSPC, "no room for %s: the limit is %d counters",
				       name, KP_MAX_COUNTERS));
	counter = make_counter(name, unit, help);
	if (!counter)
		return ERR_PTR(kp_fail(err, -ENOMEM, "out of memory for the counter %s", name));
	counter->kind = kind;
	counter->id = ++counters->count;
	list_add_tail(&counter->list, &counters->all);
	return counter;
}

void kp_counters_destroy(struct kp_counters *counters)
{
	struct kp_counter *counter, *next;

	list_for_each_entry_safe(counter, next, &counters->all, list)
		free_counter(counter);
}
