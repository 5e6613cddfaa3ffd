// SPDX-License-Identifier: GPL-2.0
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/glob.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "lib/memory.h"
#include "rules.h"
#include "spelling.h"

#define MOD		":mod:"
#define BOM		"\xef\xbb\xbf"
/* All that set_ftrace_filter says while it is empty. */
#define BANNER		"#### all functions enabled ####"
/* Errors quote no more of a rule than this. */
#define QUOTE		"%.120s"

/* Fills in @rule from its text. Returns its name as it was written. */
static char *split(struct kp_rule *rule)
{
	char *name = rule->parts, *mod;

	strscpy(rule->parts, rule->text, sizeof(rule->parts));
	rule->exclude = *name == '!';
	name += rule->exclude;
	mod = strstr(name, MOD);
	rule->module = mod ? mod + strlen(MOD) : NULL;
	if (mod)
		*mod = '\0';
	rule->name = *name ? name : "*";
	rule->glob = kp_is_glob(rule->name);
	return name;
}

/* Takes the rule at @offset and moves past it. False at the end. */
bool kp_rules_next(const struct kp_rules *rules, size_t *offset, struct kp_rule *rule)
{
	const char *line = rules->text + *offset;
	size_t length;

	if (*offset >= rules->length)
		return false;
	length = (char *)memchr(line, '\n', rules->length - *offset) - line;
	memcpy(rule->text, line, length);
	rule->text[length] = '\0';
	split(rule);
	*offset += length + 1;
	return true;
}

static bool is_name_char(char c)
{
	return (isascii(c) && isalnum(c)) || c == '_' || c == '.' || c == '$';
}

/* Says what is wrong with a name or pattern, or NULL. */
static const char *fault_in(const char *text, bool module)
{
	const char *class = NULL;

	for (; *text; text++) {
		if (*text == '[' && !class) {
			class = text + 1 + (text[1] == '!');
		} else if (*text == ']' && class) {
			if (text == class)
				return "it has an empty []";
			class = NULL;
		} else if (*text == ':') {
			return "the only command is :mod:";
		} else if (!is_name_char(*text) && !strchr(class ? "-!" : "*?", *text) &&
			   !(module && *text == '-')) {
			return "it has a character that is in no name or pattern";
		}
	}
	return class ? "a [ is not closed" : NULL;
}

static const char *fault_in_rule(struct kp_rule *rule)
{
	const char *name = split(rule);

	if (!rule->module)
		return *name ? fault_in(name, false) : "a name must follow the !";
	if (!*rule->module)
		return "a module must follow :mod:";
	return fault_in(name, false) ?: fault_in(rule->module + (*rule->module == '!'), true);
}

/* The kernel spells with "_" what file names and people spell with "-". */
static void respell_module(char *text)
{
	bool in_class = false;

	for (text = strstr(text, MOD); text && *text; text++) {
		if (*text == '[' || *text == ']')
			in_class = *text == '[';
		else if (*text == '-' && !in_class)
			*text = '_';
	}
}

static int add_rule(struct kp_rules *rules, struct kp_rule *rule, struct kp_error *err)
{
	const char *fault = fault_in_rule(rule);
	size_t length = strlen(rule->text);

	if (fault)
		return kp_suggest_spelling(err, kp_fail(err, -EINVAL, "malformed rule " QUOTE ": %s",
							rule->text, fault), rule->text);
	/* What available_filter_functions shows for an overridden weak function. */
	if (str_has_prefix(rule->name, "__ftrace_invalid_address"))
		return 0;
	if (rules->count == KP_RULES_MAX || rules->length + length >= KP_RULES_MAX_BYTES)
		return kp_fail(err, -E2BIG, "too many rules: the limit is %d, in %d MiB",
			       KP_RULES_MAX, KP_RULES_MAX_BYTES >> 20);
	if (rule->glob && rules->globs == KP_RULES_MAX_GLOBS)
		return kp_fail(err, -E2BIG, "too many patterns: the limit is %d",
			       KP_RULES_MAX_GLOBS);
	if (kp_grow(&rules->text, &rules->capacity, rules->length + length + 1, 1) ||
	    kp_grow(&rules->keys, &rules->key_capacity, rules->count + 1, sizeof(*rules->keys)))
		return kp_fail(err, -ENOMEM, "out of memory for the rules");

	rules->keys[rules->count].offset = rules->length;
	rules->keys[rules->count].chain = rule->glob ? KP_ANY_CHAIN : kp_name_chain(rule->name);
	respell_module(rule->text);
	memcpy(rules->text + rules->length, rule->text, length);
	rules->length += length;
	rules->text[rules->length++] = '\n';
	rules->count++;
	rules->globs += rule->glob;
	return 0;
}

static int too_long(const char *start, struct kp_error *err)
{
	return kp_fail(err, -E2BIG, "the rule " QUOTE "... is longer than %d bytes", start,
		       KP_RULE_MAX);
}

/* Adds the held word as a rule, confined to @module if that is not empty. */
static int release_held(struct kp_parser *parser, struct kp_rules *rules, const char *module,
			struct kp_error *err)
{
	struct kp_rule *rule = &parser->rule;
	size_t length;

	if (!parser->held[0])
		return 0;
	length = snprintf(rule->text, sizeof(rule->text), "%s%s%s", parser->held,
			  *module ? MOD : "", module);
	parser->held[0] = '\0';
	return length > KP_RULE_MAX ? too_long(rule->text, err) : add_rule(rules, rule, err);
}

/* As a pattern, "[ext4]" could match only a function with a one-letter name. */
static bool is_module_tag(const char *word, size_t length)
{
	return length > 2 && word[0] == '[' && strchr(word, ']') == word + length - 1;
}

/*
 * set_ftrace_filter also lists ftrace's triggers, as in "schedule:traceoff:unlimited" or
 * "f [module]:stacktrace:count=3". They are no part of its filter.
 */
static bool is_trigger(const char *word)
{
	const char *last = strrchr(word, ':');

	return last && last != strchr(word, ':') && !strstr(word, MOD) &&
	       (!strcmp(last, ":unlimited") || str_has_prefix(last, ":count="));
}

static int end_word(struct kp_parser *parser, struct kp_rules *rules, struct kp_error *err)
{
	size_t length = parser->word_length;
	char *word = parser->word;
	int ret;

	word[length] = '\0';
	parser->word_length = 0;
	/* Files that were joined have one at the start of each. */
	if (str_has_prefix(word, BOM)) {
		word += strlen(BOM);
		length -= strlen(BOM);
	}
	if (!length)
		return 0;
	if (is_trigger(word)) {
		if (*word == '[')
			parser->held[0] = '\0';
		return release_held(parser, rules, "", err);
	}
	if (parser->held[0] && is_module_tag(word, length)) {
		word[length - 1] = '\0';
		return release_held(parser, rules, word + 1, err);
	}
	ret = release_held(parser, rules, "", err);
	strscpy(parser->held, word, sizeof(parser->held));
	return ret;
}

static int end_rule(struct kp_parser *parser, struct kp_rules *rules, struct kp_error *err)
{
	return end_word(parser, rules, err) ?: release_held(parser, rules, "", err);
}

/* Takes one character of a comment. Read as a mere comment, BANNER would mean its opposite. */
static int watch_for_banner(struct kp_parser *parser, char c, struct kp_error *err)
{
	if (parser->banner < 0 || BANNER[parser->banner++] != c)
		parser->banner = -1;
	if (parser->banner < (int)strlen(BANNER))
		return 0;
	return kp_fail(err, -EINVAL,
		       "\"all functions enabled\" says that ftrace's filter is empty. Write * to hook every function");
}

static int feed_char(struct kp_parser *parser, struct kp_rules *rules, char c,
		     struct kp_error *err)
{
	if (!c)
		return kp_fail(err, -EINVAL,
			       "the rules hold a NUL byte: save them as ASCII or UTF-8, not UTF-16");
	if (c == '\n' || c == '\r')
		return kp_parser_finish(parser, rules, err);
	if (parser->in_comment)
		return watch_for_banner(parser, c, err);
	if (c == ',' || c == '#') {
		parser->in_comment = c == '#';
		parser->banner = 1;
		return end_rule(parser, rules, err);
	}
	if (isascii(c) && isspace(c))
		return end_word(parser, rules, err);
	if (parser->word_length == KP_RULE_MAX)
		return too_long(parser->word, err);
	parser->word[parser->word_length++] = c;
	return 0;
}

/* Adds the rules that @text completes. After a failure, discard @rules. */
int kp_parser_feed(struct kp_parser *parser, struct kp_rules *rules, const char *text,
		   size_t length, struct kp_error *err)
{
	int ret = 0;

	while (!ret && length--)
		ret = feed_char(parser, rules, *text++, err);
	return ret;
}

/* Ends the line that is being read. */
int kp_parser_finish(struct kp_parser *parser, struct kp_rules *rules, struct kp_error *err)
{
	parser->in_comment = false;
	return end_rule(parser, rules, err);
}

/* @to must be empty. */
int kp_rules_copy(struct kp_rules *to, const struct kp_rules *from)
{
	if (!from->length)
		return 0;
	if (kp_grow(&to->text, &to->capacity, from->length, 1) ||
	    kp_grow(&to->keys, &to->key_capacity, from->count, sizeof(*to->keys)) ||
	    kp_array_reserve(&to->waits, from->waits.count)) {
		kp_rules_free(to);
		return -ENOMEM;
	}
	for (; to->waits.count < from->waits.count; to->waits.count++)
		to->waits.at[to->waits.count] = from->waits.at[to->waits.count];
	memcpy(to->text, from->text, from->length);
	memcpy(to->keys, from->keys, from->count * sizeof(*to->keys));
	to->length = from->length;
	to->count = from->count;
	to->globs = from->globs;
	return 0;
}

void kp_rules_free(struct kp_rules *rules)
{
	kp_free(rules->text, rules->capacity);
	kp_free(rules->keys, rules->key_capacity * sizeof(*rules->keys));
	kp_array_free(&rules->waits);
	*rules = (struct kp_rules){};
}

bool kp_rule_matches_module(const struct kp_rule *rule, const char *module)
{
	return !rule->module || kp_module_matches(rule->module, glob_match, module);
}

bool kp_rule_matches_name(const struct kp_rule *rule, const char *name)
{
	return kp_name_matches(rule->name, rule->glob ? glob_match : NULL, name);
}
