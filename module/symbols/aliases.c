// SPDX-License-Identifier: GPL-2.0
/*
 * A module's aliases are in its symbol table. No exported function lists the kernel's own, but
 * nearly all of those follow from how x86 defines system calls. kprof looks up the few others in
 * /proc/kallsyms when a rule needs one.
 */
#include <linux/kallsyms.h>

#include "lib/memory.h"
#include "aliases.h"
#include "loaded.h"

static size_t alias_bytes(const char *name)
{
	return sizeof(struct kp_alias) + strlen(name) + 1;
}

static int add_alias(struct kp_catalog *catalog, struct kp_entry *entry, const char *name)
{
	struct kp_alias *alias = kp_alloc(alias_bytes(name));

	if (!alias)
		return -ENOMEM;
	alias->entry = entry;
	memcpy(alias->name, name, strlen(name) + 1);
	list_add_tail(&alias->list, &catalog->aliases);
	__set_bit(kp_name_chain(name), catalog->alias_chains);
	entry->aliased = true;
	return 0;
}

/* The entry called @name in @unit that begins at @start, or anywhere if that is 0. */
static struct kp_entry *find_entry(const struct kp_catalog *catalog, const struct kp_unit *unit,
				   const char *name, unsigned long start)
{
	struct kp_entry *entry;

	hlist_for_each_entry(entry, kp_catalog_chain(catalog, name), hash)
		if (entry->unit == unit && !strcmp(entry->name, name) &&
		    (!start || entry->ip - entry->offset == start))
			return entry;
	return NULL;
}

/*
 * SYSCALL_DEFINE0() gives one function the three names below. For any other system call, those
 * that exist are different functions, so the catalog has more than one of them.
 */
static int add_syscall_aliases(struct kp_catalog *catalog, struct kp_entry *entry, char *name)
{
	static const char *const prefixes[] = { "__do_", "__x64_", "__ia32_" };
	size_t i, own, count = IS_ENABLED(CONFIG_IA32_EMULATION) ? 3 : 2;
	const char *call;
	int ret = 0;

	for (own = 0; own < count && !str_has_prefix(entry->name, prefixes[own]); own++)
		;
	/* Without 32-bit entries, every system call is alone under "__x64_". */
	if (own == count || (own && count == 2) || strchr(entry->name, '.'))
		return 0;
	call = entry->name + strlen(prefixes[own]);
	if (!str_has_prefix(call, "sys_") && (own || !str_has_prefix(call, "compat_sys_")))
		return 0;
	for (i = 0; i < count; i++) {
		snprintf(name, KSYM_SYMBOL_LEN, "%s%s", prefixes[i], call);
		if (i != own && find_entry(catalog, entry->unit, name, 0))
			return 0;
	}
	for (i = 0; i < count && !ret; i++) {
		snprintf(name, KSYM_SYMBOL_LEN, "%s%s", prefixes[i], call);
		ret = i == own ? 0 : add_alias(catalog, entry, name);
	}
	return ret;
}

static int add_module_aliases(struct kp_catalog *catalog, struct kp_unit *unit, char *usual)
{
	/* The first table goes with the init code, as soon as the module has passed the notifier. */
	const struct mod_kallsyms *table = kp_module_is_coming(unit->mod) ?
		rcu_dereference_raw(unit->mod->kallsyms) : &unit->mod->core_kallsyms;
	const Elf_Sym *symbol;
	struct kp_entry *entry;
	const char *name;

	for (symbol = table->symtab; symbol < table->symtab + table->num_symtab; symbol++) {
		name = table->strtab + symbol->st_name;
		if (ELF_ST_TYPE(symbol->st_info) != STT_FUNC || str_has_prefix(name, "__pfx_") ||
		    str_has_prefix(name, "__cfi_") || strstr(name, ".cold") ||
		    find_entry(catalog, unit, name, symbol->st_value))
			continue;
		sprint_symbol_no_offset(usual, symbol->st_value);
		*strchrnul(usual, ' ') = '\0';
		entry = find_entry(catalog, unit, usual, symbol->st_value);
		if (entry && add_alias(catalog, entry, name))
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

/* Finds the aliases of the entries from index @first on, which are all that their units have. */
int kp_aliases_find(struct kp_catalog *catalog, size_t first)
{
	char *scratch = kp_alloc(KSYM_SYMBOL_LEN);
	int ret = scratch ? 0 : -ENOMEM;
	struct kp_entry *entry;
	struct kp_unit *unit;
	size_t i;

	for (i = first; IS_ENABLED(CONFIG_X86_64) && i < catalog->count && !ret; i++) {
		entry = catalog->entries[i];
		if (!entry->unit->mod && str_has_prefix(entry->name, "__"))
			ret = add_syscall_aliases(catalog, entry, scratch);
	}
	list_for_each_entry(unit, &catalog->units, list)
		if (!ret && unit->mod && unit->mod != THIS_MODULE && (!first || unit->unlisted))
			ret = add_module_aliases(catalog, unit, scratch);
	kp_free(scratch, KSYM_SYMBOL_LEN);
	return ret;
}

/* Before @entry is freed. */
void kp_aliases_drop(struct kp_catalog *catalog, struct kp_entry *entry)
{
	struct kp_alias *alias, *next;

	if (!entry->aliased)
		return;
	list_for_each_entry_safe(alias, next, &catalog->aliases, list) {
		if (alias->entry != entry)
			continue;
		list_del(&alias->list);
		kp_free(alias, alias_bytes(alias->name));
	}
}

/* The aliases of @entry, with commas between them, for kp_strfree(). NULL if memory is short. */
char *kp_aliases_join(const struct kp_catalog *catalog, const struct kp_entry *entry)
{
	/* Escaped or not, this much fits a line of the dump. */
	const size_t size = 2000;
	char *joined, *text = kp_alloc(size);
	const struct kp_alias *alias;
	size_t length = 0;

	if (!text)
		return NULL;
	list_for_each_entry(alias, &catalog->aliases, list)
		if (alias->entry == entry && length + strlen(alias->name) + 1 < size)
			length += sprintf(text + length, "%s%s", length ? "," : "", alias->name);
	joined = kp_strdup(text);
	kp_free(text, size);
	return joined;
}
