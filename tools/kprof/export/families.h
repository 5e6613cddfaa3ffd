/* SPDX-License-Identifier: GPL-2.0 */
/* A profile's metrics, named and grouped as Prometheus wants them. */
#ifndef KPROF_FAMILIES_H
#define KPROF_FAMILIES_H

#include "model/profile.h"

/**
 * struct family - the metrics that share one name, such as an array's slots
 * @name: never one of the names that write_prometheus() makes up itself
 * @label: the label that tells the members apart
 * @decimals: as in struct series
 * @series: the number of series that its members need
 * @own: whether its metrics are in the group "profiler"
 * @losses: whether it is prof_lost_total, with a member for each kind of loss
 * @chosen: set by write_prometheus() if it fits within --max-series
 * @members: in the profile's order
 */
struct family {
	char *name, *label;
	int decimals;
	u64 series;
	bool own, losses, chosen;

	VEC(const struct metric *) members;
};

struct families {
	struct family **at;
	size_t count, room;
};

struct families families_of(const struct profile *profile);
void families_free(struct families *families);
void family_write(FILE *out, const struct family *family);

#endif
