// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "lib/map.h"

struct key {
	u64 number;
	const char *a, *b;	/* NULL in a map of numbers */
};

struct map_entry {
	u64 hash;		/* 0 in an unused entry */
	struct key key;
	void *value;
};

static u64 mix(u64 value)
{
	value = (value ^ value >> 32) * 0x9e3779b97f4a7c15ULL;
	value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9ULL;
	return value ^ value >> 32;
}

static u64 hash_text(u64 hash, const char *text)
{
	while (*text)
		hash = (hash ^ (unsigned char)*text++) * 0x100000001b3ULL;
	return mix(hash);
}

static u64 hash_key(const struct key *key)
{
	/*
	 * ASLR makes the address of map_free() a random seed, so a dump cannot
	 * force collisions.
	 */
	u64 hash = mix(key->number ^ (uintptr_t)map_free);

	if (key->a)
		hash = hash_text(hash_text(hash, key->a), key->b);
	return hash ?: 1;
}

static bool same_key(const struct key *x, const struct key *y)
{
	return x->number == y->number && (!x->a || (streq(x->a, y->a) && streq(x->b, y->b)));
}

/* The entry that holds @key, or the unused one where it belongs. */
static struct map_entry *find(const struct map *map, u64 hash, const struct key *key)
{
	for (size_t i = hash;; i++) {
		struct map_entry *entry = &map->entries[i & (map->room - 1)];

		if (!entry->hash || (entry->hash == hash && same_key(&entry->key, key)))
			return entry;
	}
}

static void grow(struct map *map)
{
	struct map_entry *old = map->entries;
	size_t old_room = map->room;

	map->room = old_room ? 2 * old_room : 16;
	map->entries = xcalloc(map->room, sizeof(*old));
	for (size_t i = 0; i < old_room; i++) {
		if (old[i].hash)
			*find(map, old[i].hash, &old[i].key) = old[i];
	}
	free(old);
}

static void **slot(struct map *map, struct key key)
{
	u64 hash = hash_key(&key);
	struct map_entry *entry;

	if (map->count >= map->room / 4 * 3)
		grow(map);
	entry = find(map, hash, &key);
	if (!entry->hash) {
		if (key.a) {
			key.a = arena_strdup(&map->keys, key.a);
			key.b = *key.b ? arena_strdup(&map->keys, key.b) : "";
		}
		entry->hash = hash;
		entry->key = key;
		map->count++;
	}
	return &entry->value;
}

static void *get(const struct map *map, struct key key)
{
	return map->room ? find(map, hash_key(&key), &key)->value : NULL;
}

void **map_slot(struct map *map, u64 key)
{
	return slot(map, (struct key){ key });
}

void **map_slot_text(struct map *map, u64 number, const char *a, const char *b)
{
	return slot(map, (struct key){ number, a, b });
}

void *map_get(const struct map *map, u64 key)
{
	return get(map, (struct key){ key });
}

void *map_get_text(const struct map *map, u64 number, const char *a, const char *b)
{
	return get(map, (struct key){ number, a, b });
}

void map_free(struct map *map)
{
	free(map->entries);
	arena_free(&map->keys);
	*map = (struct map){};
}
