/* SPDX-License-Identifier: GPL-2.0 */
/* The quantities that a call tree can be weighed by, as --value names them. */
#ifndef KPROF_VALUE_H
#define KPROF_VALUE_H

#include "model/profile.h"

/*
 * struct value - one quantity; it lives as long as its profile
 * @name: such as "self_ns", "calls", "off_cpu_ns" or "slab_live_bytes"
 * @unit: "ns", "bytes", "count" or a counter's own
 * @counter: NULL for calls and times. If set, the figures are in the sites
 * @additive: false for peaks and maxima, whose sum over paths means little
 * @has_wakers: its figures are in the profile's waits, so a flame graph can go on to the wakers
 * @field: for value.c: an offset in struct site if @counter is set, else in struct times
 */
struct value {
	const char *name, *unit, *help;
	const struct counter *counter;
	bool additive;
	size_t field;
	bool has_wakers;
};

/* All that @profile offers, "self_ns" first, ended by one whose name is NULL. */
const struct value *value_list(struct profile *profile);
/* For an unknown name, this says which there are and returns NULL. */
const struct value *value_find(struct profile *profile, const char *name);

/*
 * Returns, for the caller to free, each node's own share by index: without its
 * children's, with its sites'. One more element at the end holds what was
 * counted outside any hooked call.
 */
u64 *value_of_nodes(const struct value *value, const struct profile *profile);
/* One site's share, which is 0 if it belongs to another counter. */
u64 value_of_site(const struct value *value, const struct site *site);

#endif
