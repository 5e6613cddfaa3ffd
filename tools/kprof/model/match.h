/* SPDX-License-Identifier: GPL-2.0 */
/* Recognising the same function, call path or site, within or across profiles. */
#ifndef KPROF_MATCH_H
#define KPROF_MATCH_H

#include "lib/map.h"
#include "model/profile.h"

/*
 * map_slot_text() with the object's identity as the key. A function is known by
 * its name, module and instance, which hold in any profile. The others are
 * known by the indexes of what they point to, which hold in one profile only.
 */
void **function_slot(struct map *map, const struct function *function);
void **site_slot(struct map *map, const struct site *site);
void **node_slot(struct map *map, const struct node *node);
void **error_slot(struct map *map, const struct error *error);
void **split_slot(struct map *map, const struct split *split);
void **split_node_slot(struct map *map, const struct split_node *part);

/*
 * Returns, for the caller to free, an array that gives for each function of
 * @profile, by index, the same function in @other or NULL. Likewise for nodes.
 */
struct function **profile_match_functions(const struct profile *profile,
					  const struct profile *other);
struct node **profile_match_nodes(const struct profile *profile,
				  const struct profile *other);

#endif
