/* SPDX-License-Identifier: GPL-2.0 */
/* Filter rules: reading them as people write them, and matching names. */
#ifndef PM_CORE_RULES_H
#define PM_CORE_RULES_H

#include <linux/types.h>

#include "error.h"

#define PM_RULE_MAX		700
#define PM_RULES_MAX		200000
/* Each of these is tried on every function. */
#define PM_RULES_MAX_GLOBS	1000
#define PM_RULES_MAX_BYTES	(16 << 20)

/**
 * struct pm_rules - A list of rules.
 * @text: One rule a line, as "[!]name[:mod:module]". Not terminated.
 * @length: Bytes in @text.
 * @capacity: Room in @text.
 * @count: Rules.
 * @globs: Those whose name is a pattern.
 */
struct pm_rules {
	char *text;
	size_t length;
	size_t capacity;
	u32 count;
	u32 globs;
};

/**
 * struct pm_rule - One rule, taken apart.
 * @exclude: It takes functions out.
 * @glob: @name is a pattern.
 * @name: The functions' name; "*" if it names only a module.
 * @module: The module's name or pattern, or NULL for anywhere.
 * @text: The rule, whole.
 * @parts: Holds @name and @module.
 */
struct pm_rule {
	bool exclude;
	bool glob;
	const char *name;
	const char *module;
	char text[PM_RULE_MAX + 1];
	char parts[PM_RULE_MAX + 1];
};

/**
 * struct pm_parser - Reads text that comes in pieces. Start it zeroed.
 * @word: The word being read.
 * @word_length: Its length so far.
 * @held: The word before it on the line, in case "[module]" follows.
 * @in_comment: The rest of the line is a comment.
 * @rule: Scratch space.
 */
struct pm_parser {
	char word[PM_RULE_MAX + 1];
	size_t word_length;
	char held[PM_RULE_MAX + 1];
	bool in_comment;
	struct pm_rule rule;
};

int pm_parser_feed(struct pm_parser *parser, struct pm_rules *rules, const char *text,
		   size_t length, struct pm_error *err);
int pm_parser_finish(struct pm_parser *parser, struct pm_rules *rules, struct pm_error *err);

int pm_rules_copy(struct pm_rules *to, const struct pm_rules *from);
void pm_rules_free(struct pm_rules *rules);
bool pm_rules_next(const struct pm_rules *rules, size_t *offset, struct pm_rule *rule);

bool pm_is_glob(const char *text);
bool pm_rule_matches_module(const struct pm_rule *rule, const char *module);
bool pm_rule_matches_name(const struct pm_rule *rule, const char *name);

#endif
