/* SPDX-License-Identifier: GPL-2.0 */
/* What a client's declarations mean, and whether they are well formed. */
#ifndef KP_CLIENT_DECLARE_H
#define KP_CLIENT_DECLARE_H

#include <prof_metrics.h>

#include "lib/error.h"

/* Holds a group's name, a member's, a suffix and a unit, before any check. */
#define KP_NAME_SIZE (3 * PROF_MAX_NAME + 16)

/* The slot after an array's last. */
#define KP_SLOT_OUT_OF_RANGE "out_of_range"
#define KP_SLOT_NUMBER_SIZE 12

/* What follows a metric's name in the names of its rows. */
#define KP_SUFFIX_CALLS		"_calls"
#define KP_SUFFIX_NS		"_ns"
#define KP_SUFFIX_CYCLES	"_cycles"
#define KP_SUFFIX_MISSES	"_misses"
#define KP_SUFFIX_WAIT		"_wait_ns"
#define KP_SUFFIX_INTEGRAL	"_integral"
#define KP_SUFFIX_PEAK		"_peak"

/* The other functions here are for groups that passed this one. */
int kp_group_check(const struct prof_group *group, struct kp_error *err);

/* Returns the handle of @desc, given that of the one before it, or NULL. */
void *kp_group_next_handle(const struct prof_group *group, const struct prof_desc *desc,
			   void *previous);

#define kp_group_for_each(group, desc, handle)					\
	for (desc = (group)->descs, handle = NULL;				\
	     desc < (group)->descs + (group)->nr_descs &&			\
	     (handle = kp_group_next_handle(group, desc, handle));		\
	     desc++)

void kp_desc_name(const struct prof_group *group, const struct prof_desc *desc,
		  const char *suffix, char name[KP_NAME_SIZE]);

/* @slot may be one past the last. The result may lie in @number. */
const char *kp_desc_slot(const struct prof_desc *desc, unsigned int slot,
			 char number[KP_SLOT_NUMBER_SIZE]);

/* Whether it is a counter on the call tree, which a scope is not. */
static inline bool kp_desc_on_tree(const struct prof_desc *desc)
{
	return desc->kind == PROF_KIND_TREE_SUM || desc->kind == PROF_KIND_TREE_PEAK ||
	       desc->kind == PROF_KIND_TREE_MAX || desc->kind == PROF_KIND_RESOURCE;
}

#endif
