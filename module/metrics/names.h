/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps every name in the output unique, those derived from a metric's too. */
#ifndef PM_METRICS_NAMES_H
#define PM_METRICS_NAMES_H

#include <linux/hashtable.h>

#include "declare.h"

/**
 * struct pm_names - The names that are taken. Zeroed, it is empty.
 * @table: Holds them by hash. The caller serialises.
 */
struct pm_names {
	DECLARE_HASHTABLE(table, 8);
};

/* Takes all the names of a checked group, or none. */
int pm_names_claim(struct pm_names *names, const struct prof_group *group, struct pm_error *err);

/*
 * A tree counter is printed after its client has gone. So from now on the
 * names of @desc outlive their group, and go only to a metric of its kind.
 */
void pm_names_keep(struct pm_names *names, const struct prof_desc *desc);

void pm_names_release(struct pm_names *names, const struct prof_group *group);
void pm_names_destroy(struct pm_names *names);

#endif
