/* SPDX-License-Identifier: GPL-2.0 */
/* The steps of profile_slice(): cut_tree.c rebuilds the tree, and cut_records.c all that is on it. */
#ifndef KPROF_CUT_H
#define KPROF_CUT_H

#include "model/profile.h"

/* What becomes of a node. One that is folded gives its self time to its caller. */
enum lot { LOT_OUTSIDE, LOT_FOLDED, LOT_KEPT };

/* @node is the new node; or if the old one is not kept, its nearest ancestor's, or NULL. */
struct place {
	enum lot lot;
	struct node *node;
};

/*
 * struct cut - one slicing
 * @under: by function, whether it starts the slice; NULL if the slice has all roots
 * @kept: by function, whether it stays
 * @from_paths: as in struct slice_request
 * @places: by the index of the old nodes, which stay valid in the profile's arena
 * @unplaced: functions that have calls but no path, so that @under cannot judge them
 * @truncated: some calls have no known path, since the module ran out of nodes
 * @traces_left_out: traces whose own call is not kept
 * @splits_left_out: values whose share of the slice cannot be told
 */
struct cut {
	struct profile *profile;
	const bool *under, *kept;
	bool from_paths;

	struct place *places;
	u64 unplaced, traces_left_out, splits_left_out;
	bool truncated;
};

/* Replaces the nodes, and mends the functions' figures. The caller frees @cut->places. */
void cut_tree(struct cut *cut);
/* Moves every record that refers to a node to the new tree, or drops it. */
void cut_records(struct cut *cut);

/* The place of an old @node. NULL stands for what happened outside any hooked call. */
static inline struct place cut_place(const struct cut *cut, const struct node *node)
{
	return node ? cut->places[node->index] :
		      (struct place){ cut->under ? LOT_OUTSIDE : LOT_KEPT };
}

#endif
