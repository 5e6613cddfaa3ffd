// SPDX-License-Identifier: GPL-2.0
#include "lib/options.h"
#include "live/expression.h"

#define SPACES " \t"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* @at moves through @text. */
struct parser {
	struct expression *expression;
	const char *option, *text, *at;
};

static _Noreturn void complain(const struct parser *parser, const char *what)
{
	if (*parser->at)
		usage_error("%s %s: expected %s at \"%s\"", parser->option, parser->text, what,
			    parser->at);
	usage_error("%s %s: expected %s at the end", parser->option, parser->text, what);
}

static bool accept(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, SPACES);
	if (!starts_with(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static const char *take(struct parser *parser, const char *bytes, const char *what)
{
	int length;

	parser->at += strspn(parser->at, SPACES);
	length = strspn(parser->at, bytes);
	if (!length)
		complain(parser, what);
	parser->at += length;
	return arena_printf(&parser->expression->arena, "%.*s", length, parser->at - length);
}

static void parse_function(struct parser *parser)
{
	struct expression *expression = parser->expression;

	expression->rule = take(parser, NAME_BYTES ".", "a function's name");
	if (accept(parser, ":mod:"))
		expression->rule = arena_printf(&expression->arena, "%s:mod:%s", expression->rule,
						take(parser, NAME_BYTES "-", "a module's name"));
}

/* Returns the expression's text, for the caller to free. */
static char *parse_value(struct parser *parser)
{
	struct expression *expression = parser->expression;
	char *key = NULL;

	expression->root = take(parser, NAME_BYTES, "an argument's name, arg1 to arg6, or ret");
	expression->log2 = streq(expression->root, "log2") && accept(parser, "(");
	if (expression->log2)
		expression->root = take(parser, NAME_BYTES, "an argument's name");
	xappendf(&key, "%s%s", expression->log2 ? "log2(" : "", expression->root);
	for (;;) {
		struct member member = { .arrow = accept(parser, "->") };

		if (!member.arrow && !accept(parser, "."))
			break;
		member.name = take(parser, NAME_BYTES, "a field's name");
		vec_push(&expression->members, member);
		xappendf(&key, "%s%s", member.arrow ? "->" : ".", member.name);
	}
	if (expression->log2 && !accept(parser, ")"))
		complain(parser, "\")\"");
	xappendf(&key, "%s", expression->log2 ? ")" : "");
	return key;
}

static void parse_comparison(struct parser *parser)
{
	static const char *const ops[][2] = {
		{ "==", "eq" }, { "!=", "ne" }, { "<=", "le" }, { ">=", "ge" },
		{ "<", "lt" }, { ">", "gt" }, { "&", "and" },
	};
	struct expression *expression = parser->expression;
	const char *start, *end;
	size_t i = 0;

	while (i < ARRAY_SIZE(ops) && !accept(parser, ops[i][0]))
		i++;
	if (i == ARRAY_SIZE(ops))
		complain(parser, "one of == != < <= > >= &");
	expression->op = ops[i][0];
	expression->op_name = ops[i][1];

	parser->at += strspn(parser->at, SPACES);
	start = parser->at;
	for (end = start + strlen(start); end > start && strchr(SPACES, end[-1]);)
		end--;
	if (end == start)
		complain(parser, "a value");
	expression->quoted = strchr("\"'", *start);
	parser->at += strlen(start);
	if (expression->quoted && (end - start < 2 || *--end != *start++))
		complain(parser, "a closing quote");
	expression->operand = arena_printf(&expression->arena, "%.*s", (int)(end - start), start);
}

struct expression *expression_parse(const char *option, const char *text, enum expression_use use)
{
	struct parser parser = { xzalloc(sizeof(struct expression)), option, text, text };
	struct expression *expression = parser.expression;
	char *key;

	if (strlen(text) > EXPRESSION_MAX_BYTES)
		usage_error("%s takes at most %d bytes", option, EXPRESSION_MAX_BYTES);
	expression->use = use;
	parse_function(&parser);
	if (use == EXPRESSION_LIST && !*parser.at)
		return expression;
	if (!accept(&parser, ":"))
		complain(&parser, "one function's exact name, \":\" and an expression");
	key = parse_value(&parser);
	if (use == EXPRESSION_WHEN) {
		parse_comparison(&parser);
		xappendf(&key, expression->quoted ? "%s\"%s\"" : "%s%s", expression->op,
			 expression->operand);
		if (streq(expression->root, "ret"))
			usage_error("%s %s: the result is not known when a call begins. Try --split",
				    option, text);
	}
	if (!accept(&parser, "") || *parser.at)
		complain(&parser, "\"->\", \".\" or the end");
	expression->key = arena_strdup(&expression->arena, key);
	free(key);
	return expression;
}

void expression_free(struct expression *expression)
{
	free(expression->members.at);
	arena_free(&expression->arena);
	free(expression);
}
