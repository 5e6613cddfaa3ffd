/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every function that ftrace could hook, by name. It takes megabytes, so it
 * exists only while something is hooked or rules are being written. All of it is
 * under &kp_control.lock, which also keeps its modules from going away.
 */
#ifndef KP_SYMBOLS_CATALOG_H
#define KP_SYMBOLS_CATALOG_H

#include <linux/list.h>
#include <linux/module.h>

#include "profile/func.h"
#include "rules.h"

/**
 * struct kp_unit - The kernel itself, or one module.
 * @list: In &kp_catalog.units.
 * @mod: The module, or NULL.
 * @name: Its name, or "".
 * @unlisted: No rule could match it when it loaded, so it has no entries yet.
 * @btf_checked: Its entries' @register_args and @result are known.
 */
struct kp_unit {
	struct list_head list;
	struct module *mod;
	const char *name;
	bool unlisted;
	bool btf_checked;
};

/**
 * struct kp_entry - One function.
 * @hash: Its chain, by its name up to the first dot.
 * @ip: Its ftrace site.
 * @unit: Where it is.
 * @instance: See &struct kp_func.
 * @size: See &struct kp_func.
 * @offset: Of @ip in the function.
 * @lists: A bit for each rule list that selects it, of the instance that last asked.
 * @wanted_by: The profiles that want it hooked.
 * @hooked: The back end has been given it.
 * @refused: The back end could not hook it.
 * @twin: Another function in @unit has the same name.
 * @register_args: BTF proves that it takes no argument on the stack.
 * @result: Its &enum kp_result.
 * @name: Its name.
 */
struct kp_entry {
	struct hlist_node hash;
	unsigned long ip;
	struct kp_unit *unit;
	u16 instance;
	u16 size;
	u8 offset;
	u8 lists;
	u8 wanted_by;
	bool hooked;
	bool refused;
	bool twin;
	bool register_args;
	u8 result;
	char name[];
};

/**
 * struct kp_catalog - The catalog.
 * @entries: All functions.
 * @count: How many there are.
 * @capacity: Room in @entries.
 * @chains: Entries by name.
 * @units: Each &struct kp_unit.
 * @rule: Scratch space.
 */
struct kp_catalog {
	struct kp_entry **entries;
	size_t count;
	size_t capacity;
	struct hlist_head *chains;
	struct list_head units;
	struct kp_rule rule;
};

#define kp_catalog_for_each(entry, i, catalog) \
	for ((i) = 0; (i) < (catalog)->count && ((entry) = (catalog)->entries[i]); (i)++)

/* Returns an ERR_PTR() on failure. */
struct kp_catalog *kp_catalog_create(struct kp_error *err);
void kp_catalog_destroy(struct kp_catalog *catalog);
struct kp_catalog *kp_catalog_of_symbols(struct module *mod);
int kp_catalog_add_module(struct kp_catalog *catalog, struct module *mod);
int kp_catalog_complete(struct kp_catalog *catalog, struct kp_error *err);
/* Returns whether a function that was hooked has gone. */
bool kp_catalog_remove(struct kp_catalog *catalog, struct module *mod, bool init_only);
struct hlist_head *kp_catalog_chain(const struct kp_catalog *catalog, const char *name);

#endif
