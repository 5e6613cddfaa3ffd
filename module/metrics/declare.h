/* SPDX-License-Identifier: GPL-2.0 */
/* What a client's declarations mean, and whether they are well formed. */
#ifndef PM_METRICS_DECLARE_H
#define PM_METRICS_DECLARE_H

#include <prof_metrics.h>

#include "../core/error.h"

/* Holds a group's name, a member's, a suffix and a unit, before any check. */
#define PM_NAME_SIZE (3 * PROF_MAX_NAME + 16)

/* The slot after an array's last. */
#define PM_SLOT_OUT_OF_RANGE "out_of_range"
#define PM_SLOT_NUMBER_SIZE 12

/* What follows a metric's name in the names of its rows. */
#define PM_SUFFIX_CALLS		"_calls"
#define PM_SUFFIX_NS		"_ns"
#define PM_SUFFIX_MISSES	"_misses"
#define PM_SUFFIX_WAIT		"_wait_ns"
#define PM_SUFFIX_INTEGRAL	"_integral"
#define PM_SUFFIX_PEAK		"_peak"

/* The other functions here are for groups that passed this one. */
int pm_group_check(const struct prof_group *group, struct pm_error *err);

/* Returns the handle of @desc, given that of the one before it, or NULL. */
void *pm_group_next_handle(const struct prof_group *group, const struct prof_desc *desc,
			   void *previous);

#define pm_group_for_each(group, desc, handle)					\
	for (desc = (group)->descs, handle = NULL;				\
	     desc < (group)->descs + (group)->nr_descs &&			\
	     (handle = pm_group_next_handle(group, desc, handle));		\
	     desc++)

void pm_desc_name(const struct prof_group *group, const struct prof_desc *desc,
		  const char *suffix, char name[PM_NAME_SIZE]);

/* @slot may be one past the last. The result may lie in @number. */
const char *pm_desc_slot(const struct prof_desc *desc, unsigned int slot,
			 char number[PM_SLOT_NUMBER_SIZE]);

/* Whether it is a counter on the call tree, which a scope is not. */
static inline bool pm_desc_on_tree(const struct prof_desc *desc)
{
	return desc->kind == PROF_KIND_TREE_SUM || desc->kind == PROF_KIND_TREE_PEAK ||
	       desc->kind == PROF_KIND_TREE_MAX || desc->kind == PROF_KIND_RESOURCE;
}

#endif
