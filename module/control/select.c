// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/string.h>

#include "../compat.h"
#include "../hooks/btf.h"
#include "modules.h"
#include "select.h"

/* Returns whether @rule matches. With no @list, nothing changes. */
static bool visit(struct pm_entry *entry, const struct pm_rule *rule, u8 list)
{
	if (!pm_rule_matches_module(rule, entry->unit->name) ||
	    !pm_rule_matches_name(rule, entry->name))
		return false;
	entry->lists = rule->exclude ? entry->lists & ~list : entry->lists | list;
	return true;
}

static bool apply_rule(struct pm_catalog *catalog, const struct pm_rule *rule, u8 list)
{
	struct pm_entry *entry;
	bool matched = false;
	size_t i;

	if (!rule->glob) {
		hlist_for_each_entry(entry, pm_catalog_chain(catalog, rule->name), hash)
			matched |= visit(entry, rule, list);
		return matched;
	}
	pm_catalog_for_each(entry, i, catalog) {
		matched |= visit(entry, rule, list);
		if (matched && !list)
			break;
	}
	return matched;
}

/* Sets or clears each entry's bit for @list. The last rule that matches wins. */
void pm_select(struct pm_catalog *catalog, const struct pm_rules *rules, enum pm_list list)
{
	struct pm_entry *entry;
	size_t i, offset = 0;

	pm_catalog_for_each(entry, i, catalog)
		entry->lists &= ~BIT(list);
	while (pm_rules_next(rules, &offset, &catalog->rule)) {
		apply_rule(catalog, &catalog->rule, BIT(list));
		cond_resched();
	}
}

/* A pattern for modules can always match one that is yet to load. */
enum pm_match pm_select_try(struct pm_catalog *catalog, const struct pm_rule *rule)
{
	if (apply_rule(catalog, rule, 0))
		return PM_MATCH_SOME;
	if (rule->module && (pm_is_glob(rule->module) || !pm_module_find(rule->module)))
		return PM_MATCH_WAITING;
	return PM_MATCH_NONE;
}

static void judge_unit(struct pm_catalog *catalog, struct pm_unit *unit, const struct pm_btf *btf)
{
	struct pm_entry *entry;
	size_t i;

	/* A clone's arguments are the compiler's business, and BTF knows a name only once. */
	pm_catalog_for_each(entry, i, catalog)
		if (entry->unit == unit)
			entry->register_args = !entry->twin && !strchr(entry->name, '.') &&
					       pm_btf_register_args(btf, entry->name);
	unit->judged = true;
}

/* Consults BTF, once, for each unit that has a function in one of the @lists. */
int pm_select_exits(struct pm_catalog *catalog, unsigned int lists)
{
	struct pm_btf *base = NULL, *btf = NULL;
	struct pm_entry *entry;
	bool opened = false;
	size_t i;

	pm_catalog_for_each(entry, i, catalog) {
		struct pm_unit *unit = entry->unit;

		if (unit->judged || !(entry->lists & lists))
			continue;
		if (!opened)
			base = pm_btf_open(NULL, NULL);
		opened = true;
		btf = unit->mod && !IS_ERR_OR_NULL(base) ? pm_btf_open(unit->mod, base) : base;
		if (IS_ERR(btf))
			break;
		judge_unit(catalog, unit, btf);
		if (btf != base)
			pm_btf_close(btf);
		btf = NULL;
	}
	pm_btf_close(base);
	return PTR_ERR_OR_ZERO(btf);
}

/* ftrace patches a site by way of a breakpoint, which would reset the machine there. */
#define BEFORE_TRAPS "a CPU that is starting runs it before it can take an exception"

/* Whether @entry is the kernel's own function @name, or a compiler's clone of it. */
static bool is_named(const struct pm_entry *entry, const char *name)
{
	size_t length = str_has_prefix(entry->name, name);

	return length && !entry->unit->mod && (!entry->name[length] || entry->name[length] == '.');
}

/* The ftrace site of the kernel's own function @name, or 0. */
unsigned long pm_select_site(const struct pm_catalog *catalog, const char *name)
{
	const struct pm_entry *entry;

	hlist_for_each_entry(entry, pm_catalog_chain(catalog, name), hash)
		if (!entry->unit->mod && !strcmp(entry->name, name))
			return entry->ip;
	return 0;
}

/*
 * These are on the stack of every trace that they print, and would leave by a
 * swapped return address: they are variadic or clones, or hooks/traces.c has them too.
 */
static bool prints_traces(const struct pm_entry *entry)
{
	static const char *const names[] = {
		"panic", "vpanic", "warn_alloc", "warn_slowpath_fmt", "show_regs", "show_stack",
		"show_trace_log_lvl", "__show_trace_log_lvl",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(names); i++)
		if (is_named(entry, names[i]))
			return true;
	return false;
}

/*
 * Why @entry must not be hooked, or NULL. @usual is the back end's exit. Call
 * pm_select_exits() first.
 */
const char *pm_entry_unsafe(const struct pm_entry *entry, enum pm_exit usual)
{
	static const struct {
		const char *prefix;
		const char *reason;
	} unsafe[] = {
		{ "__traceiter_", "it runs tracepoints' probes, the profiler's own among them" },
		{ "__switch_to", "it returns on another task's stack" },
		{ "bpf_throw", "it unwinds the stack by its return addresses" },
		{ "arch_bpf_stack_walk", "it unwinds the stack by its return addresses" },
		{ "rcu_read_lock_any_held", "each return of a kretprobe or fprobe calls it" },
		{ "rcu_lockdep_current_cpu_online", "each return of a kretprobe or fprobe calls it" },
		{ "load_current_idt", BEFORE_TRAPS },
		{ "setup_ghcb", BEFORE_TRAPS },
		{ "cpu_init_fred_exceptions", BEFORE_TRAPS },
	};
	size_t i;

	if (entry->unit->mod == THIS_MODULE)
		return "it is part of the profiler";
	if (strstr(entry->name, ".cold"))
		return "it is a piece of another function, entered by a jump";
	for (i = 0; i < ARRAY_SIZE(unsafe); i++)
		if (str_has_prefix(entry->name, unsafe[i].prefix))
			return unsafe[i].reason;
	if (prints_traces(entry))
		return "a hook on it would hide the caller of a panic or a warning";
	/* The trace would lack a caller and yet count as reliable, which a live patch trusts. */
	if (PM_FRAME_POINTERS && pm_entry_exit(entry, usual) == PM_EXIT_SWAP)
		return "it may take arguments on the stack, which with frame pointers needs the fprobe or kretprobe back end";
	return NULL;
}

/* These are an interrupt's work, though they begin before the preempt count says so. */
enum pm_level pm_entry_level(const struct pm_entry *entry)
{
	const char *name = entry->name;

	if (entry->unit->mod)
		return PM_LEVEL_TASK;
	if (!strcmp(name, "irq_enter_rcu") || !strcmp(name, "irq_enter"))
		return PM_LEVEL_HARDIRQ;
	if (!strcmp(name, "__do_softirq") || str_has_prefix(name, "handle_softirqs"))
		return PM_LEVEL_SOFTIRQ;
	return PM_LEVEL_TASK;
}
