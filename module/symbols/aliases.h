/* SPDX-License-Identifier: GPL-2.0 */
/* Further names of the catalog's functions. The kernel gives only one for an address. */
#ifndef KP_SYMBOLS_ALIASES_H
#define KP_SYMBOLS_ALIASES_H

#include "entries.h"

/**
 * struct kp_alias - One such name.
 * @list: In &kp_catalog.aliases.
 * @entry: Its function.
 * @name: The name.
 */
struct kp_alias {
	struct list_head list;
	struct kp_entry *entry;
	char name[];
};

int kp_aliases_find(struct kp_catalog *catalog, size_t first);
void kp_aliases_drop(struct kp_catalog *catalog, struct kp_entry *entry);
char *kp_aliases_join(const struct kp_catalog *catalog, const struct kp_entry *entry);

#endif
