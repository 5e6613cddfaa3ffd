/* SPDX-License-Identifier: GPL-2.0 */
/* Filter rules: reading them as people write them, and matching names. */
#ifndef KP_SYMBOLS_RULES_H
#define KP_SYMBOLS_RULES_H

#include <linux/hash.h>
#include <linux/jhash.h>
#include <linux/string.h>
#include <linux/types.h>

#include "lib/array.h"
#include "lib/error.h"
#include "naming.h"

#define KP_RULE_MAX		700
#define KP_RULES_MAX		200000
/* Each of these is tried on every function. */
#define KP_RULES_MAX_GLOBS	1000
#define KP_RULES_MAX_BYTES	(16 << 20)
#define KP_CHAIN_BITS		15
/* In &kp_rule_key.chain, for a pattern. */
#define KP_ANY_CHAIN		U32_MAX

/* All names with one stem share a chain of the catalog, so a rule finds its function's clones there. */
static inline u32 kp_name_chain(const char *name)
{
	return hash_32(jhash(name, kp_name_stem(name), 0), KP_CHAIN_BITS);
}

/**
 * struct kp_rule_key - Lets kp_select() pass over a rule unread, as most are when a module loads.
 * @offset: Where it is in &kp_rules.text.
 * @chain: kp_name_chain() its name, or KP_ANY_CHAIN.
 */
struct kp_rule_key {
	u32 offset;
	u32 chain;
};

/**
 * struct kp_waiting_rule - A rule that was accepted although it matched nothing, since a module may load.
 * @offset: Where it is in &kp_rules.text.
 * @reason: Why it has matched nothing so far; NULL once it has. kp_select() changes this with only
 *	&kp_control.lock held, so a reader without that lock uses READ_ONCE().
 */
struct kp_waiting_rule {
	size_t offset;
	const char *reason;
};

/*
 * A list of rules.
 * @text: One rule a line, as "[!]name[:mod:module]". Not terminated.
 * @length: Bytes in @text.
 * @capacity: Room in @text.
 * @count: Rules.
 * @globs: Those whose name is a pattern.
 * @keys: One for each rule.
 * @key_capacity: Room in @keys.
 * @waits: Each &struct kp_waiting_rule, in order.
 */
struct kp_rules {
	char *text;
	size_t length;
	size_t capacity;
	u32 count;
	u32 globs;
	struct kp_rule_key *keys;
	size_t key_capacity;

	KP_DECLARE_ARRAY(struct kp_waiting_rule, waits);
};

/**
 * struct kp_rule - One rule, taken apart.
 * @exclude: It takes functions out.
 * @glob: @name is a pattern.
 * @name: The functions' name; "*" if it names only a module.
 * @module: What follows ":mod:", or NULL for anywhere.
 * @text: The rule, whole.
 * @parts: Holds @name and @module.
 */
struct kp_rule {
	bool exclude;
	bool glob;
	const char *name;
	const char *module;
	char text[KP_RULE_MAX + 1];
	char parts[KP_RULE_MAX + 1];
};

/**
 * struct kp_parser - Reads text that comes in pieces. Start it zeroed.
 * @word: The word being read.
 * @word_length: Its length so far.
 * @held: The word before it on the line, in case "[module]" follows.
 * @in_comment: The rest of the line is a comment.
 * @banner: How much of that comment is the start of ftrace's line for an empty filter, or -1.
 * @rule: Scratch space.
 */
struct kp_parser {
	char word[KP_RULE_MAX + 1];
	size_t word_length;
	char held[KP_RULE_MAX + 1];
	bool in_comment;
	int banner;
	struct kp_rule rule;
};

int kp_parser_feed(struct kp_parser *parser, struct kp_rules *rules, const char *text,
		   size_t length, struct kp_error *err);
int kp_parser_finish(struct kp_parser *parser, struct kp_rules *rules, struct kp_error *err);

int kp_rules_copy(struct kp_rules *to, const struct kp_rules *from);
void kp_rules_free(struct kp_rules *rules);
bool kp_rules_next(const struct kp_rules *rules, size_t *offset, struct kp_rule *rule);

bool kp_rule_matches_module(const struct kp_rule *rule, const char *module);
bool kp_rule_matches_name(const struct kp_rule *rule, const char *name);

#endif
