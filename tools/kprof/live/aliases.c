// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "live/aliases.h"
#include "model/naming.h"

/* Each look-up goes through all symbols. A list with more misses than this is simply wrong. */
#define MAX_LOOKUPS 100
#define SEPARATORS " \t\r\n,"

/* By alias, the usual name. Both are in kernel_symbols(). */
static struct map usual_names;
static VEC(const char *) resolved_aliases;

const struct symbols *kernel_symbols(void)
{
	static struct symbols symbols;
	static struct arena names;
	FILE *file = symbols.count ? NULL : fopen("/proc/kallsyms", "re");
	char line[1024];

	while (file && fgets(line, sizeof(line), file)) {
		struct symbol symbol;
		char *rest;

		symbol.address = strtoull(line, &rest, 16);
		if (strlen(rest) < 4)
			continue;
		symbol.type = tolower((unsigned char)rest[1]);
		rest += 3;
		rest[strcspn(rest, "\t\n")] = '\0';
		symbol.name = arena_strdup(&names, rest);
		vec_push(&symbols, symbol);
	}
	if (file)
		fclose(file);
	return &symbols;
}

/* The kernel calls an address by the first of its symbols, which stand together in the list. */
static void look_up(const char *name)
{
	const struct symbols *symbols = kernel_symbols();
	struct symbol symbol, first = {};

	vec_for_each(symbol, symbols) {
		if (!symbol.address || symbol.address != first.address) {
			first = symbol;
		} else if ((symbol.type == 't' || symbol.type == 'w') && streq(symbol.name, name)) {
			note("%s is another name of %s", name, first.name);
			*map_slot_text(&usual_names, 0, name, "") = (void *)first.name;
			vec_push(&resolved_aliases, symbol.name);
			return;
		}
	}
}

/* The usual name for the rule at @text, or NULL. Sets *@length to that of the rule's name. */
static const char *usual_name(const char *text, size_t *length)
{
	const char *usual;
	char *name;

	*length = strcspn(text, SEPARATORS ":#");
	name = xasprintf("%.*s", (int)*length, text);
	usual = map_get_text(&usual_names, 0, name, "");
	free(name);
	return usual;
}

char *aliases_resolve(const char *rules, const struct profile *preview)
{
	const struct unmatched *rule;
	char *resolved, *name;
	bool any = false;
	size_t length, size;
	FILE *out;

	vec_for_each(rule, &preview->unmatched) {
		if (rule->waiting || kp_is_glob(rule->text) || rule_i >= MAX_LOOKUPS)
			continue;
		if (!usual_name(rule->text, &length)) {
			name = xasprintf("%.*s", (int)length, rule->text);
			look_up(name);
			free(name);
		}
		any |= !!usual_name(rule->text, &length);
	}
	out = any ? open_memstream(&resolved, &size) : NULL;
	if (!out)
		return NULL;
	while (*rules) {
		const char *usual = usual_name(rules, &length);
		size_t word = strcspn(rules, SEPARATORS) ?: 1;

		fputs(usual ?: "", out);
		fwrite(rules + (usual ? length : 0), 1, word - (usual ? length : 0), out);
		rules += word;
	}
	if (fclose(out))
		exit(fail("out of memory"));
	return resolved;
}

void aliases_add_resolved(struct profile *profile)
{
	struct function *function;
	const char *alias;

	vec_for_each(alias, &resolved_aliases) {
		const char *usual = map_get_text(&usual_names, 0, alias, "");

		vec_for_each(function, &profile->functions) {
			if (streq(function->name, usual))
				function_add_aliases(profile, function, alias);
		}
	}
}
