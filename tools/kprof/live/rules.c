// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "lib/lines.h"
#include "lib/near.h"
#include "lib/output.h"
#include "live/aliases.h"
#include "live/control.h"
#include "live/live.h"
#include "live/rules.h"
#include "model/naming.h"

#define MISSES_EXPLAINED 20

static bool is_blank(const char *text)
{
	return !text[strspn(text, " \t\r\n,")];
}

static int copy_rules(struct lines *lines, FILE *out)
{
	bool any = false;
	char *line;

	while ((line = lines_next(lines))) {
		if (streq(line, "#### all functions enabled ####"))
			return lines_fail(lines, "this says that ftrace's filter is empty. Give the rule '*' to hook every function");
		line[strcspn(line, "#")] = '\0';
		for (const char *byte = line; *byte; byte++) {
			if (*byte != '\t' && (*byte < ' ' || *byte > '~'))
				return lines_fail(lines, "\"%.60s\" holds the byte 0x%02x, which no rule can",
						  line, (unsigned char)*byte);
		}
		any |= !is_blank(line);
		fprintf(out, "%s\n", line);
	}
	if (lines->failed)
		return EXIT_FAILURE;
	return any ? 0 : fail("%s holds no rule", lines->source);
}

static int read_rules(const char *path, FILE *out)
{
	int fd = streq(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct lines lines;
	int status;

	if (fd < 0)
		return fail("cannot open %s: %s", path, strerror(errno));
	lines_open(&lines, fd, streq(path, "-") ? "stdin" : path, RULES_MAX_LINE, RULES_MAX_BYTES);
	status = copy_rules(&lines, out);
	lines_close(&lines);
	return status;
}

int rules_add(char **rules, const char *argument)
{
	char *all = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&all, &length);
	int status = 0;

	if (!out)
		return fail("out of memory");
	fputs(*rules ?: "", out);
	if (*argument == '@')
		status = output_protect(argument + 1) ?: read_rules(argument + 1, out);
	else if (is_blank(argument))
		status = fail("the rule is empty");
	else
		fprintf(out, "%s\n", argument);
	if (fclose(out))
		status = fail("out of memory");
	free(*rules);
	*rules = all;
	return status;
}

static struct profile *preview_as_given(const char *rules)
{
	int lock = live_lock("preview", true);
	struct profile *preview = NULL;

	if (lock < 0)
		return NULL;
	if (!control_set(NULL, "preview", rules)) {
		preview = live_snapshot(LIVE_PREVIEW);
		control_set(NULL, "preview", "");
	}
	close(lock);
	return preview;
}

char *rules_resolve_aliases(const char *rules)
{
	struct profile *preview = preview_as_given(rules);
	char *resolved = preview ? aliases_resolve(rules, preview) : NULL;

	profile_free(preview);
	return resolved;
}

struct profile *rules_preview(const char *rules)
{
	struct profile *preview = preview_as_given(rules);
	char *resolved = preview ? aliases_resolve(rules, preview) : NULL;

	if (resolved) {
		profile_free(preview);
		preview = preview_as_given(resolved);
	}
	free(resolved);
	return preview;
}

/* @hookable is the preview of the rule "*". */
struct catalogue {
	const struct symbols *symbols;
	struct profile *hookable;
};

static const struct function *find_hookable(const struct catalogue *catalogue, const char *pattern)
{
	struct name_rule rule = { .name = pattern, .glob = kp_is_glob(pattern) };
	struct function *function;

	vec_for_each(function, &catalogue->hookable->functions) {
		if (name_rule_matches(&rule, function))
			return function;
	}
	return NULL;
}

/* Why @name matches nothing, for the caller to free. */
static char *find_reason(const struct catalogue *catalogue, const char *name)
{
	const struct function *function = find_hookable(catalogue, name);
	bool is_glob = kp_is_glob(name);
	struct symbol symbol;

	if (function)
		return xasprintf("that module has no such function, but %s has",
				 *function->module ? function->module : "the kernel itself");
	vec_for_each(symbol, catalogue->symbols) {
		if (is_glob ? fnmatch(name, symbol.name, 0) : !streq(name, symbol.name))
			continue;
		if (symbol.type != 't' && symbol.type != 'w') {
			if (is_glob)
				continue;
			return xstrdup("it is data, not a function");
		}
		return xasprintf("%s exists, but ftrace cannot hook it under that name: it is an alias, notrace, init code or assembly",
				 is_glob ? symbol.name : "it");
	}
	if (strpbrk(name, "$") || strstr(name, ".*"))
		return xstrdup("rules are shell patterns, such as vfs_*, and not regular expressions");
	if (is_glob)
		return xstrdup("no function of the kernel or a loaded module matches it");
	return xstrdup("the kernel has no such symbol: it is inlined, a macro, misspelt, or in a module that is not loaded");
}

static void explain_miss(const struct catalogue *catalogue, const char *rule)
{
	const char *module = strstr(rule, ":mod:");
	char *name = xasprintf("%.*s", module ? (int)(module - rule) : (int)strlen(rule), rule);
	struct near near = { name };
	struct function *function;
	char *reason, *names;

	if (*name && !streq(name, "*")) {
		reason = find_reason(catalogue, name);
		vec_for_each(function, &catalogue->hookable->functions)
			near_offer(&near, function->name);
	} else {
		reason = xstrdup("the module has no function that can be hooked");
	}
	names = near_names(&near);
	note("%s matches nothing: %s%s%s", rule, reason, near.count ? ". Near names: " : "", names);
	free(names);
	free(reason);
	free(name);
}

size_t rules_explain_misses(const struct profile *preview)
{
	struct catalogue catalogue = {};
	struct unmatched *rule;
	size_t misses = 0;

	vec_for_each(rule, &preview->unmatched) {
		if (rule->waiting || misses++ >= MISSES_EXPLAINED)
			continue;
		if (misses == 1) {
			catalogue.symbols = kernel_symbols();
			catalogue.hookable = preview_as_given("*");
		}
		if (catalogue.hookable)
			explain_miss(&catalogue, rule->text);
	}
	if (misses > MISSES_EXPLAINED)
		note("%zu more rules match nothing", misses - MISSES_EXPLAINED);
	profile_free(catalogue.hookable);
	return misses;
}
