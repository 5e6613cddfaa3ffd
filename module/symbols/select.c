// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/string.h>

#include "loaded.h"
#include "kcompat/compat.h"
#include "aliases.h"
#include "btf.h"
#include "select.h"

/* Returns whether @rule matches @entry under @name. With no @list, nothing changes. */
static bool visit(struct kp_entry *entry, const char *name, const struct kp_rule *rule, u8 list)
{
	if (!kp_rule_matches_module(rule, entry->unit->name) || !kp_rule_matches_name(rule, name))
		return false;
	entry->lists = rule->exclude ? entry->lists & ~list : entry->lists | list;
	return true;
}

static bool visit_aliases(struct kp_catalog *catalog, const struct kp_rule *rule, u8 list)
{
	struct kp_alias *alias;
	bool matched = false;

	/* This spares a long list of names the search. */
	if (!rule->glob && !test_bit(kp_name_chain(rule->name), catalog->alias_chains))
		return false;
	list_for_each_entry(alias, &catalog->aliases, list)
		if (!rule->exclude || kp_alias_excludes(alias->name))
			matched |= visit(alias->entry, alias->name, rule, list);
	return matched;
}

static bool apply_rule(struct kp_catalog *catalog, const struct kp_rule *rule, u8 list)
{
	bool matched = visit_aliases(catalog, rule, list);
	struct kp_entry *entry;
	size_t i;

	if (!rule->glob) {
		hlist_for_each_entry(entry, kp_catalog_chain(catalog, rule->name), hash)
			matched |= visit(entry, entry->name, rule, list);
		return matched;
	}
	kp_catalog_for_each(entry, i, catalog) {
		matched |= visit(entry, entry->name, rule, list);
		if (matched && !list)
			break;
	}
	return matched;
}

/* A rule that only waits has just been applied, and has @matched or not. */
static void update_wait(const struct kp_catalog *catalog, struct kp_waiting_rule *wait, bool matched)
{
	const struct kp_unit *unit;

	/* A trial's match may be a function that ftrace cannot hook. */
	if (matched && !catalog->trial)
		WRITE_ONCE(wait->reason, NULL);
	list_for_each_entry(unit, &catalog->units, list)
		if (wait->reason && kp_rule_matches_module(&catalog->rule, unit->name))
			WRITE_ONCE(wait->reason, "its module has no such function that can be hooked");
}

static bool may_match(const struct kp_catalog *catalog, const struct kp_rule_key *key)
{
	return key->chain == KP_ANY_CHAIN || !hlist_empty(&catalog->chains[key->chain]) ||
	       test_bit(key->chain, catalog->alias_chains);
}

/* Sets or clears each entry's bit for @list. The last rule that matches wins. */
void kp_select(struct kp_catalog *catalog, const struct kp_rules *rules, enum kp_list list)
{
	size_t i, offset, waits = 0;
	struct kp_entry *entry;
	bool matched, waiting;

	kp_catalog_for_each(entry, i, catalog)
		entry->lists &= ~BIT(list);
	for (i = 0; i < rules->count; i++) {
		offset = rules->keys[i].offset;
		waiting = waits < rules->waits.count && rules->waits.at[waits].offset == offset;
		if (!waiting && !may_match(catalog, &rules->keys[i]))
			continue;
		kp_rules_next(rules, &offset, &catalog->rule);
		matched = apply_rule(catalog, &catalog->rule, BIT(list));
		if (waiting)
			update_wait(catalog, &rules->waits.at[waits++], matched);
		cond_resched();
	}
}

/* A pattern for modules can always match one that is yet to load. */
enum kp_match kp_select_try(struct kp_catalog *catalog, const struct kp_rule *rule)
{
	if (apply_rule(catalog, rule, 0))
		return KP_MATCH_SOME;
	if (kp_rule_matches_module(rule, ""))
		return KP_MATCH_NONE;
	return kp_is_glob(rule->module) || !kp_module_find(rule->module) ? KP_MATCH_WAITING :
									   KP_MATCH_NONE;
}

/*
 * For a rule that got KP_MATCH_WAITING. One for a module that is built in is accepted too, so
 * that the same settings load on every kernel.
 */
const char *kp_select_why_waiting(const struct kp_rule *rule)
{
	if (kp_module_is_built_in(rule->module))
		return "that module is built into the kernel, where only a pattern can select its functions";
	return "no such module has been loaded";
}

static void check_unit(struct kp_catalog *catalog, struct kp_unit *unit, const struct kp_btf *btf)
{
	struct kp_entry *entry;
	size_t i;

	/* A clone's arguments are the compiler's business, and BTF knows a name only once. */
	kp_catalog_for_each(entry, i, catalog) {
		if (entry->unit != unit || entry->twin)
			continue;
		entry->register_args = !strchr(entry->name, '.') && kp_btf_register_args(btf, entry->name);
		entry->result = kp_btf_result(btf, entry->name);
	}
	unit->btf_checked = true;
}

/* Consults BTF, once, for each unit that has a function in one of the @lists. */
int kp_select_exits(struct kp_catalog *catalog, unsigned int lists)
{
	struct kp_btf *base = NULL, *btf = NULL;
	struct kp_entry *entry;
	bool opened = false;
	size_t i;

	kp_catalog_for_each(entry, i, catalog) {
		struct kp_unit *unit = entry->unit;

		if (unit->btf_checked || !(entry->lists & lists))
			continue;
		if (!opened)
			base = kp_btf_open(NULL, NULL);
		opened = true;
		btf = unit->mod && !IS_ERR_OR_NULL(base) ? kp_btf_open(unit->mod, base) : base;
		if (IS_ERR(btf))
			break;
		check_unit(catalog, unit, btf);
		if (btf != base)
			kp_btf_close(btf);
		btf = NULL;
	}
	kp_btf_close(base);
	return PTR_ERR_OR_ZERO(btf);
}

/* The frame of followed work that such a handler begins would be dropped when they return. */
#define RUNS_KPROBES "it runs kprobes' handlers, the profiler's own among them"

/* ftrace patches a site by way of a breakpoint, which would reset the machine there. */
#define BEFORE_TRAPS "a CPU that is starting runs it before it can take an exception"

/* Whether @entry is the kernel's own function @name, or a compiler's clone of it. */
static bool is_named(const struct kp_entry *entry, const char *name)
{
	size_t length = str_has_prefix(entry->name, name);

	return length && !entry->unit->mod && (!entry->name[length] || entry->name[length] == '.');
}

/* A function of exactly this @name, or NULL. @module is empty for the kernel itself. */
struct kp_entry *kp_select_one(const struct kp_catalog *catalog, const char *name,
			       const char *module)
{
	struct kp_entry *entry;

	hlist_for_each_entry(entry, kp_catalog_chain(catalog, name), hash)
		if (!strcmp(entry->name, name) && !strcmp(entry->unit->name, module))
			return entry;
	return NULL;
}

/* The ftrace site of the kernel's own function @name, or 0. */
unsigned long kp_select_ip(const struct kp_catalog *catalog, const char *name)
{
	const struct kp_entry *entry = kp_select_one(catalog, name, "");

	return entry ? entry->ip : 0;
}

/*
 * These are on the stack of every trace that they print, and would leave by a
 * swapped return address: they are variadic or clones, or engine/traces.c has them too.
 */
static bool prints_traces(const struct kp_entry *entry)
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

/* Why no back end may hook @entry, or NULL. */
const char *kp_entry_never_hooked(const struct kp_entry *entry)
{
	static const struct {
		const char *prefix;
		const char *reason;
	} unsafe[] = {
		{ "__traceiter_", "it runs tracepoints' probes, the profiler's own among them" },
		{ "kprobe_ftrace_handler", RUNS_KPROBES },
		{ "aggr_pre_handler", RUNS_KPROBES },
		{ "pre_handler_kretprobe", RUNS_KPROBES },
		/* On arm64 a kprobe is a breakpoint. The last three are older kernels' names. */
		{ "do_el1_brk64", RUNS_KPROBES },
		{ "call_el1_break_hook", RUNS_KPROBES },
		{ "do_debug_exception", RUNS_KPROBES },
		{ "brk_handler", RUNS_KPROBES },
		{ "call_break_hook", RUNS_KPROBES },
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
	return NULL;
}

/*
 * Why @entry must not be hooked, or NULL. @usual is the back end's exit. Call
 * kp_select_exits() first.
 */
const char *kp_entry_unsafe(const struct kp_entry *entry, enum kp_exit usual)
{
	const char *reason = kp_entry_never_hooked(entry);

	if (reason)
		return reason;
	/* The trace would lack a caller and yet count as reliable, which a live patch trusts. */
	if (KP_FRAME_POINTERS && kp_entry_exit(entry, usual) == KP_EXIT_SWAP)
		return "it may take arguments on the stack, which with frame pointers needs the fprobe or kretprobe back end";
	return NULL;
}

/* These are an interrupt's work, though they begin before the preempt count says so. */
enum kp_level kp_entry_level(const struct kp_entry *entry)
{
	const char *name = entry->name;

	if (entry->unit->mod)
		return KP_LEVEL_TASK;
	if (!strcmp(name, "irq_enter_rcu") || !strcmp(name, "irq_enter"))
		return KP_LEVEL_HARDIRQ;
	if (!strcmp(name, "__do_softirq") || str_has_prefix(name, "handle_softirqs"))
		return KP_LEVEL_SOFTIRQ;
	return KP_LEVEL_TASK;
}
