/* SPDX-License-Identifier: GPL-2.0 */
/* Applies rules to the catalog, and says how each function can be hooked. */
#ifndef PM_CONTROL_SELECT_H
#define PM_CONTROL_SELECT_H

#include "catalog.h"

enum pm_list {
	PM_LIST_FILTER,
	PM_LIST_UNDER,
	PM_LIST_PREVIEW,
	PM_LISTS
};

enum pm_match {
	PM_MATCH_SOME,
	PM_MATCH_NONE,
	PM_MATCH_WAITING,
};

void pm_select(struct pm_catalog *catalog, const struct pm_rules *rules, enum pm_list list);
enum pm_match pm_select_try(struct pm_catalog *catalog, const struct pm_rule *rule);
int pm_select_exits(struct pm_catalog *catalog, unsigned int lists);
unsigned long pm_select_site(const struct pm_catalog *catalog, const char *name);

const char *pm_entry_unsafe(const struct pm_entry *entry, enum pm_exit usual);
enum pm_level pm_entry_level(const struct pm_entry *entry);

/* @usual is the back end's. Call pm_select_exits() first. */
static inline enum pm_exit pm_entry_exit(const struct pm_entry *entry, enum pm_exit usual)
{
	return usual == PM_EXIT_SWAP && entry->register_args ? PM_EXIT_CALL : usual;
}

#endif
