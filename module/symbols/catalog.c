// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>
#include <linux/sort.h>

#include "engine/calibration_funcs.h"
#include "kcompat/ftrace_ips.h"
#include "lib/memory.h"
#include "aliases.h"
#include "catalog.h"
#include "loaded.h"

#define CHAIN_BYTES	(sizeof(struct hlist_head) << KP_CHAIN_BITS)
/* A site further into a symbol belongs to a weak function that was overridden. */
#define MAX_OFFSET	(IS_ENABLED(CONFIG_X86) ? 4 : 16)

static size_t entry_bytes(const char *name)
{
	return offsetof(struct kp_entry, name) + strlen(name) + 1;
}

static struct kp_unit *add_unit(struct kp_catalog *catalog, struct module *mod)
{
	struct kp_unit *unit;

	list_for_each_entry(unit, &catalog->units, list)
		if (unit->mod == mod)
			return unit;
	unit = kp_alloc(sizeof(*unit));
	if (unit) {
		unit->mod = mod;
		unit->name = mod ? mod->name : "";
		list_add(&unit->list, &catalog->units);
	}
	return unit;
}

static int add_entry(struct kp_catalog *catalog, struct kp_unit *unit, const char *name,
		     unsigned long ip, u8 offset, unsigned long size)
{
	struct hlist_head *chain = kp_catalog_chain(catalog, name);
	struct kp_entry *entry, *other;

	if (kp_grow(&catalog->entries, &catalog->capacity, catalog->count + 1, sizeof(entry)))
		return -ENOMEM;
	entry = kp_alloc(entry_bytes(name));
	if (!entry)
		return -ENOMEM;
	entry->ip = ip;
	entry->unit = unit;
	entry->offset = offset;
	entry->size = min_t(unsigned long, size - offset, U16_MAX);
	memcpy(entry->name, name, strlen(name) + 1);
	hlist_for_each_entry(other, chain, hash) {
		if (other->unit != unit || strcmp(other->name, name))
			continue;
		other->twin = true;
		entry->twin = true;
		entry->instance++;
	}
	hlist_add_head(&entry->hash, chain);
	catalog->entries[catalog->count++] = entry;
	return 0;
}

/* Takes apart "name+0x1/0x2 [module]", leaving the name. False if that is not what it is. */
static bool split_symbol(char *symbol, unsigned long *offset, unsigned long *size,
			 const char **module)
{
	char *plus = strchr(symbol, '+'), *slash, *tag;

	slash = plus ? strchr(plus, '/') : NULL;
	if (!slash)
		return false;
	tag = strchr(slash, '[');
	if (tag)
		*strchrnul(tag, ']') = '\0';
	*module = tag ? tag + 1 : "";
	*plus = '\0';
	*slash = '\0';
	*strchrnul(slash + 1, ' ') = '\0';
	return !kstrtoul(plus + 1, 16, offset) && !kstrtoul(slash + 1, 16, size) &&
	       *offset <= MAX_OFFSET;
}

/**
 * struct scan - A pass over ftrace's sites.
 * @catalog: Where they go.
 * @unit: That of the last site, which the next one most likely shares.
 * @init: Whether to take the sites in init code, or the others.
 * @skipped_init: A site in init code was passed over.
 * @symbol: Scratch space.
 */
struct scan {
	struct kp_catalog *catalog;
	struct kp_unit *unit;
	bool init;
	bool skipped_init;
	char symbol[KSYM_SYMBOL_LEN];
};

static int add_site(struct scan *scan, unsigned long ip)
{
	unsigned long offset, size;
	struct module *mod;
	const char *module;

	sprint_symbol(scan->symbol, ip);
	if (!split_symbol(scan->symbol, &offset, &size, &module))
		return 0;
	if (!scan->unit || strcmp(scan->unit->name, module)) {
		mod = *module ? kp_module_find(module) : NULL;
		if (*module && !mod)
			return 0;
		scan->unit = add_unit(scan->catalog, mod);
		if (!scan->unit)
			return -ENOMEM;
	}
	mod = scan->unit->mod;
	if (mod && !within_module_core(ip, mod)) {
		/* The init code of a live module is about to be freed. */
		if (!kp_module_is_coming(mod) || !within_module_init(ip, mod))
			return 0;
		scan->skipped_init = true;
		if (!scan->init)
			return 0;
	}
	return add_entry(scan->catalog, scan->unit, scan->symbol, ip, offset, size);
}

static int by_address(const void *a, const void *b)
{
	unsigned long left = *(const unsigned long *)a, right = *(const unsigned long *)b;

	return (left > right) - (left < right);
}

static bool is_in_unlisted_unit(const struct kp_catalog *catalog, unsigned long ip)
{
	const struct kp_unit *unit;

	/* kp_catalog_add_module() puts those first. */
	list_for_each_entry(unit, &catalog->units, list) {
		if (!unit->unlisted)
			break;
		if (within_module(ip, unit->mod))
			return true;
	}
	return false;
}

/* Init code goes last, so that the instances of the rest do not depend on it. */
static int scan_sites(struct scan *scan, struct kp_ftrace_ips *sites, bool all)
{
	size_t i, count = 0, late = 0;
	int ret = 0;

	for (i = 0; i < sites->count; i++)
		if (all || is_in_unlisted_unit(scan->catalog, sites->ips[i]))
			sites->ips[count++] = sites->ips[i];
	sort(sites->ips, count, sizeof(*sites->ips), by_address, NULL);
	for (i = 0; i < count && !ret; i++) {
		scan->skipped_init = false;
		ret = add_site(scan, sites->ips[i]);
		if (scan->skipped_init)
			sites->ips[late++] = sites->ips[i];
		cond_resched();
	}
	scan->init = true;
	for (i = 0; i < late && !ret; i++)
		ret = add_site(scan, sites->ips[i]);
	return ret;
}

/* Adds @all of ftrace's sites, or else those of the unlisted units. */
static int add_sites(struct kp_catalog *catalog, bool all, struct kp_error *err)
{
	size_t first = catalog->count;
	struct kp_ftrace_ips sites;
	struct scan *scan;
	int ret;

	ret = kp_ftrace_ips_list(&sites, (unsigned long)kp_calibration_plain, err);
	if (ret)
		return ret;
	scan = kp_alloc(sizeof(*scan));
	if (scan)
		scan->catalog = catalog;
	if (!scan || scan_sites(scan, &sites, all) || kp_aliases_find(catalog, first))
		ret = kp_fail(err, -ENOMEM, "out of memory for the list of functions");
	kp_free(scan, sizeof(*scan));
	kp_ftrace_ips_free(&sites);
	return ret;
}

/* Drops the entries that @goes picks. */
/* Returns whether any of them was hooked. */
static bool drop_entries(struct kp_catalog *catalog,
			 bool (*goes)(const struct kp_entry *entry, const struct module *mod),
			 const struct module *mod)
{
	struct kp_entry *entry;
	size_t i, kept = 0;
	bool hooked = false;

	kp_catalog_for_each(entry, i, catalog) {
		if (!goes(entry, mod)) {
			catalog->entries[kept++] = entry;
			continue;
		}
		hooked |= entry->hooked;
		hlist_del(&entry->hash);
		kp_aliases_drop(catalog, entry);
		kp_free(entry, entry_bytes(entry->name));
	}
	catalog->count = kept;
	return hooked;
}

static bool is_unlisted(const struct kp_entry *entry, const struct module *unused)
{
	return entry->unit->unlisted;
}

static bool is_of(const struct kp_entry *entry, const struct module *mod)
{
	return entry->unit->mod == mod;
}

static bool is_init_of(const struct kp_entry *entry, const struct module *mod)
{
	return is_of(entry, mod) && !within_module_core(entry->ip, mod);
}

/* Only notes @mod: listing its sites means listing all of ftrace's, which is slow. */
int kp_catalog_add_module(struct kp_catalog *catalog, struct module *mod)
{
	struct kp_unit *unit = add_unit(catalog, mod);

	if (!unit)
		return -ENOMEM;
	unit->unlisted = true;
	list_move(&unit->list, &catalog->units);
	return 0;
}

/* Lists the functions of the modules that were only noted. */
int kp_catalog_complete(struct kp_catalog *catalog, struct kp_error *err)
{
	struct kp_unit *unit = list_first_entry_or_null(&catalog->units, struct kp_unit, list);
	int ret;

	if (!unit || !unit->unlisted)
		return 0;
	ret = add_sites(catalog, false, err);
	if (ret) {
		drop_entries(catalog, is_unlisted, NULL);
		return ret;
	}
	list_for_each_entry(unit, &catalog->units, list)
		unit->unlisted = false;
	return 0;
}

bool kp_catalog_remove(struct kp_catalog *catalog, struct module *mod, bool init_only)
{
	struct kp_unit *unit, *next;
	bool hooked = false;

	list_for_each_entry_safe(unit, next, &catalog->units, list) {
		if (unit->mod != mod)
			continue;
		if (!unit->unlisted)
			hooked |= drop_entries(catalog, init_only ? is_init_of : is_of, mod);
		if (!init_only) {
			list_del(&unit->list);
			kp_free(unit, sizeof(*unit));
		}
	}
	return hooked;
}

static struct kp_catalog *create_empty(void)
{
	struct kp_catalog *catalog = kp_alloc(sizeof(*catalog));

	if (!catalog)
		return NULL;
	INIT_LIST_HEAD(&catalog->units);
	INIT_LIST_HEAD(&catalog->aliases);
	catalog->chains = kp_alloc(CHAIN_BYTES);
	if (catalog->chains)
		return catalog;
	kp_catalog_destroy(catalog);
	return NULL;
}

struct kp_catalog *kp_catalog_create(struct kp_error *err)
{
	struct kp_catalog *catalog = create_empty();
	int ret = catalog ? add_sites(catalog, true, err) :
			    kp_fail(err, -ENOMEM, "out of memory for the list of functions");

	if (!ret)
		return catalog;
	kp_catalog_destroy(catalog);
	return ERR_PTR(ret);
}

/*
 * A catalog of every function in the symbol table of @mod, which is loading, whether
 * ftrace can hook it or not. It only serves to try rules on. NULL if memory is short.
 */
struct kp_catalog *kp_catalog_of_symbols(struct module *mod)
{
	const struct mod_kallsyms *table = rcu_dereference_raw(mod->kallsyms);
	struct kp_catalog *catalog = create_empty();
	struct kp_unit *unit = catalog ? add_unit(catalog, mod) : NULL;
	const Elf_Sym *symbol;

	if (unit)
		catalog->trial = true;
	for (symbol = table->symtab; unit && symbol < table->symtab + table->num_symtab; symbol++)
		if (ELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
		    add_entry(catalog, unit, table->strtab + symbol->st_name, 0, 0, 0))
			unit = NULL;
	if (unit)
		return catalog;
	kp_catalog_destroy(catalog);
	return NULL;
}

void kp_catalog_destroy(struct kp_catalog *catalog)
{
	struct kp_unit *unit, *next;
	struct kp_entry *entry;
	size_t i;

	if (!catalog)
		return;
	kp_catalog_for_each(entry, i, catalog) {
		kp_aliases_drop(catalog, entry);
		kp_free(entry, entry_bytes(entry->name));
	}
	list_for_each_entry_safe(unit, next, &catalog->units, list)
		kp_free(unit, sizeof(*unit));
	kp_free(catalog->entries, catalog->capacity * sizeof(*catalog->entries));
	kp_free(catalog->chains, CHAIN_BYTES);
	kp_free(catalog, sizeof(*catalog));
}
