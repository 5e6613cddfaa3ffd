/* SPDX-License-Identifier: GPL-2.0 */
/* Keys of --sort that are no column of a table until they are asked for. */
#ifndef KPROF_KEYS_H
#define KPROF_KEYS_H

#include "view/table.h"

/*
 * struct tree_key - what the call tree is sorted by
 * @order: each node's figure, by index; NULL to sort by name
 * @weights: figures that include their subtrees, to take shares of; NULL if @order is
 * @column: the column that shows @order; it has no key if the tree always has such a column
 */
struct tree_key {
	u64 *order, *weights;
	struct column column;
};

/* An unknown @name ends in usage_error(). */
struct tree_key tree_key_find(struct profile *profile, const char *name);
/* Adds the key's column to the table of view_tree(), if that lacks it. */
void tree_key_show(const struct tree_key *key, struct table *tree);
void tree_key_free(struct tree_key *key);

/* If @name is a counter's figure, adds it to a table of functions. It includes their callees. */
void functions_show_counter(struct table *table, struct profile *profile, const char *name);

#endif
