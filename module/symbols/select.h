/* SPDX-License-Identifier: GPL-2.0 */
/* Applies rules to the catalog, and says how each function can be hooked. */
#ifndef KP_SYMBOLS_SELECT_H
#define KP_SYMBOLS_SELECT_H

#include "catalog.h"

enum kp_list {
	KP_LIST_FILTER,
	KP_LIST_UNDER,
	KP_LIST_TRACE,
	/* Those before this hook what they select. */
	KP_LIST_PREVIEW,
	KP_LISTS
};

enum kp_match {
	KP_MATCH_SOME,
	KP_MATCH_NONE,
	KP_MATCH_WAITING,
};

void kp_select(struct kp_catalog *catalog, const struct kp_rules *rules, enum kp_list list);
enum kp_match kp_select_try(struct kp_catalog *catalog, const struct kp_rule *rule);
const char *kp_select_why_waiting(const struct kp_rule *rule);
int kp_select_exits(struct kp_catalog *catalog, unsigned int lists);
unsigned long kp_select_ip(const struct kp_catalog *catalog, const char *name);
struct kp_entry *kp_select_one(const struct kp_catalog *catalog, const char *name,
			       const char *module);

const char *kp_entry_never_hooked(const struct kp_entry *entry);
const char *kp_entry_unsafe(const struct kp_entry *entry, enum kp_exit usual);
enum kp_level kp_entry_level(const struct kp_entry *entry);

/* Whether a back end with the exit @usual has KP_EXIT_CALL too. Only x86's trampoline does. */
static inline bool kp_has_call_exit(enum kp_exit usual)
{
	return IS_ENABLED(CONFIG_X86_64) && usual == KP_EXIT_SWAP;
}

/* @usual is the back end's. Call kp_select_exits() first. */
static inline enum kp_exit kp_entry_exit(const struct kp_entry *entry, enum kp_exit usual)
{
	return kp_has_call_exit(usual) && entry->register_args ? KP_EXIT_CALL : usual;
}

#endif
