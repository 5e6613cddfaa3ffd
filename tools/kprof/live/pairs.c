// SPDX-License-Identifier: GPL-2.0
#include "lib/options.h"
#include "live/pairs.h"
#include "live/resolve.h"

/* Two of these and a slash fit the module's limit for a resource's name. */
#define NAME_PART_BYTES 63

/* Returns the index of the end, which is added unless an earlier pair has it. */
static size_t add_end(struct pairs *pairs, const char *text, bool releases)
{
	struct expression *expression = expression_parse("--pair", text, EXPRESSION_PAIR);
	struct pair_end end = { expression, releases, pairs->count }, other;

	if (expression->log2)
		usage_error("--pair %s: an object cannot be named by log2()", text);
	if (releases && streq(expression->root, "ret"))
		usage_error("--pair %s: the second function releases, so name one of its arguments",
			    text);
	vec_for_each(other, pairs) {
		if (other.releases == releases && streq(other.expression->rule, expression->rule) &&
		    streq(other.expression->key, expression->key)) {
			expression_free(expression);
			return other_i;
		}
	}
	if (pairs->count == EXPRESSIONS_MAX)
		usage_error("--pair can name at most %d functions in all", EXPRESSIONS_MAX);
	vec_push(pairs, end);
	return pairs->count - 1;
}

void pairs_add(struct pairs *pairs, const char *text)
{
	char *get = xstrdup(text), *put = strchr(get, ',');
	size_t first, second, a, b;

	if (!put || strchr(put + 1, ','))
		usage_error("--pair takes an acquiring and a releasing function, as in fget:ret,fput:file");
	*put++ = '\0';
	first = add_end(pairs, get, false);
	second = add_end(pairs, put, true);
	free(get);

	a = pairs->at[first].resource;
	b = pairs->at[second].resource;
	for (size_t i = 0; i < pairs->count; i++) {
		if (pairs->at[i].resource == a || pairs->at[i].resource == b)
			pairs->at[i].resource = min_u64(a, b);
	}
}

static void put_name(char **setting, const char *before, const struct pair_end *end)
{
	const char *rule = end->expression->rule;

	xappendf(setting, "%s%.*s", before, (int)min_u64(strcspn(rule, ":"), NAME_PART_BYTES), rule);
}

int pairs_resolve(const struct pairs *pairs, char **setting)
{
	struct pair_end end;

	vec_for_each(end, pairs) {
		const struct pair_end *put = pairs->at;

		if (resolve_into_setting(end.expression, setting))
			return EXIT_FAILURE;
		while (!put->releases || put->resource != end.resource)
			put++;
		put_name(setting, end.releases ? ";releases=" : ";acquires=", &pairs->at[end.resource]);
		put_name(setting, "/", put);
	}
	return 0;
}

char *pairs_rules(const struct pairs *pairs)
{
	struct pair_end end;
	char *rules = NULL;

	vec_for_each(end, pairs)
		xappendf(&rules, "%s%s", rules ? "\n" : "", end.expression->rule);
	return rules;
}

void pairs_free(struct pairs *pairs)
{
	struct pair_end end;

	vec_for_each(end, pairs)
		expression_free(end.expression);
	free(pairs->at);
}
