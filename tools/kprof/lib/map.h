/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table from keys, which it copies, to pointers. */
#ifndef KPROF_MAP_H
#define KPROF_MAP_H

#include "lib/util.h"

/* All zeroes is an empty map. Use one kind of key in one map. */
struct map {
	struct map_entry *entries;
	size_t count, room;
	struct arena keys;
};

/*
 * These add the key if it is new, and return the address of its value, which is
 * NULL at first. The next insertion invalidates that address. A text key is a
 * number and two strings.
 */
void **map_slot(struct map *map, u64 key);
void **map_slot_text(struct map *map, u64 number, const char *a, const char *b);

/* These return NULL for an unknown key, and add nothing. */
void *map_get(const struct map *map, u64 key);
void *map_get_text(const struct map *map, u64 number, const char *a,
		   const char *b);

void map_free(struct map *map);

#endif
