/* SPDX-License-Identifier: GPL-2.0 */
/* The syntax of --split FUNC:EXPR and --when 'FUNC:EXPR OP VALUE'. resolve.h gives it meaning. */
#ifndef KPROF_EXPRESSION_H
#define KPROF_EXPRESSION_H

#include "lib/util.h"

/* The module's limits. */
#define EXPRESSIONS_MAX 8
#define EXPRESSION_MAX_BYTES 255
#define EXPRESSION_MAX_READS 8
#define EXPRESSION_MAX_TEXT 63

enum expression_use { EXPRESSION_SPLIT, EXPRESSION_WHEN, EXPRESSION_PAIR, EXPRESSION_LIST };

/* @arrow says whether "->" or "." came before @name. */
struct member {
	const char *name;
	bool arrow;
};

/*
 * struct expression - what the user wrote, taken apart
 * @rule: FUNC, which may end in ":mod:MODULE"
 * @root: an argument's name, "argN" or "ret"; NULL if EXPRESSION_LIST had only FUNC
 * @members: the fields that follow @root
 * @op: for EXPRESSION_WHEN, such as "<="; @op_name is the module's word for it
 * @operand: VALUE, without its quotes if it was @quoted
 * @use: what it was parsed for
 * @key: all but FUNC, with no needless spaces
 */
struct expression {
	const char *rule, *root, *op, *op_name, *operand, *key;
	VEC(struct member) members;
	bool log2, quoted;
	enum expression_use use;
	struct arena arena;
};

/* Ends in usage_error() if @text, given to @option, is malformed. */
struct expression *expression_parse(const char *option, const char *text, enum expression_use use);
void expression_free(struct expression *expression);

#endif
