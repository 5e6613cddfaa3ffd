// SPDX-License-Identifier: GPL-2.0
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "spelling.h"

/* A longer rule gets no suggestion. One can grow to twice its length. */
#define LONGEST 100

struct spelling {
	char text[2 * LONGEST + 8];
	size_t length;
};

static void put(struct spelling *out, const char *text, size_t length)
{
	length = min(length, sizeof(out->text) - 1 - out->length);
	memcpy(out->text + out->length, text, length);
	out->length += length;
}

/* Whether @text, up to its first colon, is one of the words in @list. Each ends in a colon. */
static bool starts_with_one(const char *text, const char *list)
{
	size_t length = strcspn(text, ":");

	for (; *list; list = strchr(list, ':') + 1)
		if (!strncmp(list, text, length) && list[length] == ':')
			return true;
	return false;
}

static void put_star(struct spelling *out)
{
	if (!out->length || out->text[out->length - 1] != '*')
		put(out, "*", 1);
}

/* One branch of a regular expression, which matches anywhere unless it says ^ or $. */
static void put_regex_branch(struct spelling *out, const char *text, const char *end)
{
	if (*text == '^')
		text++;
	else if (memchr(text, '$', end - text))
		put_star(out);
	for (; text < end && *text != '$'; text++) {
		if (*text == '.' && (text[1] == '*' || text[1] == '+')) {
			put_star(out);
			text++;
		} else if (*text == '\\' && text[1] == '.') {
			put(out, ++text, 1);
		} else if (*text == '[' && text[1] == '^') {
			put(out, "[!", 2);
			text++;
		} else {
			put(out, *text == '.' ? "?" : text, 1);
		}
	}
}

static void put_regex(struct spelling *out, const char *text)
{
	const char *end;

	for (;; text = end + 1) {
		end = strchrnul(text, '|');
		put_regex_branch(out, text, end);
		if (*text == '^' && end[-1] != '$')
			put_star(out);
		if (!*end)
			return;
		put(out, ",", 1);
	}
}

/* Returns advice in words, or NULL if it has put a rule in @out or has nothing to say. */
static const char *respell(struct spelling *out, const char *text)
{
	const char *colon = strchr(text, ':');

	if (strstr(text, ":mod:"))
		return NULL;
	if (colon && starts_with_one(text, "tracepoint:t:rawtracepoint:uprobe:uretprobe:usdt:"))
		return "only the kernel's functions can be hooked";
	/* bpftrace's, bcc's and kprobe_events' kinds of probe. */
	if (colon && starts_with_one(text, "kprobe:kretprobe:kfunc:kretfunc:fentry:fexit:k:kr:f:fr:p:r:")) {
		text = colon + 1 + (colon[1] == ':');
		colon = strchr(text, ':');
	}
	if (colon && starts_with_one(colon + 1, "traceon:traceoff:stacktrace:snapshot:dump:cpudump:enable_event:disable_event:")) {
		put(out, text, colon - text);
	} else if (colon) {
		put(out, colon + 1, strlen(colon + 1));
		put(out, ":mod:", strlen(":mod:"));
		put(out, text, colon - text);
	} else if (strpbrk(text, "^$|") || strstr(text, ".*") || strstr(text, ".+")) {
		if (strpbrk(text, "({"))
			return "rules are shell patterns, not regular expressions";
		put_regex(out, text);
	} else {
		/* As in "vfs_read()", or "vfs_read+0x10/0x80" from a backtrace. */
		put(out, text, strcspn(text, "(+"));
	}
	return NULL;
}

static bool looks_like_rule(const char *text)
{
	const char *mod = strstr(text, ":mod:");

	if (!*text || strchr(mod ? mod + strlen(":mod:") : text, ':'))
		return false;
	for (; *text; text++)
		if (!(isascii(*text) && isalnum(*text)) && !strchr("_.*?[]!,:-", *text))
			return false;
	return true;
}

int kp_suggest_spelling(struct kp_error *err, int code, const char *rule)
{
	size_t length = strlen(err->text);
	bool exclude = *rule == '!';
	struct spelling out = {};
	const char *advice;

	if (strlen(rule) > LONGEST)
		return code;
	advice = respell(&out, rule + exclude);
	if (advice)
		snprintf(err->text + length, sizeof(err->text) - length, "; %s", advice);
	else if (looks_like_rule(out.text) && strcmp(out.text, rule + exclude))
		snprintf(err->text + length, sizeof(err->text) - length, "; write %s%s",
			 exclude ? "!" : "", out.text);
	return code;
}
