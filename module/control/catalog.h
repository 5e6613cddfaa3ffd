/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every function that ftrace could hook, by name. It takes megabytes, so it
 * exists only while something is hooked or rules are being written. All of it is
 * under the session's lock, which also keeps its modules from going away.
 */
#ifndef PM_CONTROL_CATALOG_H
#define PM_CONTROL_CATALOG_H

#include <linux/list.h>
#include <linux/module.h>

#include "../core/func.h"
#include "../core/rules.h"

/**
 * struct pm_unit - The kernel itself, or one module.
 * @list: In &pm_catalog.units.
 * @mod: The module, or NULL.
 * @name: Its name, or "".
 * @unlisted: No rule could match it when it loaded, so it has no entries yet.
 * @judged: Its entries' @register_args are known.
 */
struct pm_unit {
	struct list_head list;
	struct module *mod;
	const char *name;
	bool unlisted;
	bool judged;
};

/**
 * struct pm_entry - One function.
 * @hash: Its chain, by its name up to the first dot.
 * @ip: Its ftrace site.
 * @unit: Where it is.
 * @func: Its row in the function table, once it has been selected.
 * @instance: See &struct pm_func.
 * @offset: Of @ip in the function.
 * @lists: A bit for each rule list that selects it.
 * @twin: Another function in @unit has the same name.
 * @register_args: BTF proves that it takes no argument on the stack.
 * @name: Its name.
 */
struct pm_entry {
	struct hlist_node hash;
	unsigned long ip;
	struct pm_unit *unit;
	struct pm_func *func;
	u16 instance;
	u8 offset;
	u8 lists;
	bool twin;
	bool register_args;
	char name[];
};

/**
 * struct pm_catalog - The catalog.
 * @entries: All functions.
 * @count: How many there are.
 * @capacity: Room in @entries.
 * @buckets: Entries by name.
 * @units: Each &struct pm_unit.
 * @rule: Scratch space.
 */
struct pm_catalog {
	struct pm_entry **entries;
	size_t count;
	size_t capacity;
	struct hlist_head *buckets;
	struct list_head units;
	struct pm_rule rule;
};

#define pm_catalog_for_each(entry, i, catalog) \
	for ((i) = 0; (i) < (catalog)->count && ((entry) = (catalog)->entries[i]); (i)++)

/* Returns an ERR_PTR() on failure. */
struct pm_catalog *pm_catalog_create(struct pm_error *err);
void pm_catalog_destroy(struct pm_catalog *catalog);
struct pm_catalog *pm_catalog_of_symbols(struct module *mod);
int pm_catalog_add_module(struct pm_catalog *catalog, struct module *mod);
int pm_catalog_complete(struct pm_catalog *catalog, struct pm_error *err);
void pm_catalog_remove(struct pm_catalog *catalog, struct module *mod, bool init_only);
struct hlist_head *pm_catalog_chain(const struct pm_catalog *catalog, const char *name);

#endif
