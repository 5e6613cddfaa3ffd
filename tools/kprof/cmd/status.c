// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "cmd/commands.h"
#include "cmd/input.h"
#include "lib/numeral.h"
#include "live/live.h"
#include "view/page.h"

/* People see this many rules of each list. Programs get all that the module gives. */
#define RULES_SHOWN 4

static const char help[] =
	"Usage: kprof status [OPTIONS] [FILE]\n"
	"Prints each recording: who made it, what it records, and its cost as a\n"
	"percentage of one CPU. FILE is a copy of " LIVE_STATUS ".\n"
	"\n"
	"      --json, --csv    print for programs, in nanoseconds\n";

static const struct option words[] = {
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "csv", no_argument, NULL, OPTION_CSV },
	{}
};

static const struct column columns[] = {
	{ "id", NULL, CELL_COUNT },
	{ "default", NULL, CELL_FLAG },
	{ NULL, "recording", CELL_TEXT },
	{ "pid", "pid", CELL_NUMERAL },
	{ "task", "task", CELL_TEXT },
	{ "running", "running", CELL_FLAG },
	{ "functions", "functions", CELL_COUNT },
	{ "calls", "calls", CELL_COUNT },
	{ "lost", "lost", CELL_COUNT },
	{ "overhead_ns", NULL, CELL_TIME },
	{ "elapsed_ns", "elapsed", CELL_TIME },
	{ "cost_percent", "cost", CELL_PERCENT },
	{ "rules", NULL, CELL_COUNT },
	{ "filter", NULL, CELL_TEXT },
	{ "under", NULL, CELL_TEXT },
	{ "pids", NULL, CELL_TEXT },
	{ "cgroup", NULL, CELL_TEXT },
	{ "track", NULL, CELL_TEXT },
	{ "slow_ns", NULL, CELL_COUNT },
	{ "timing", NULL, CELL_TEXT },
	{ NULL, "settings", CELL_TEXT },
};

static const char *setting_of(const struct recording *recording, const char *name)
{
	struct setting *setting;

	vec_for_each(setting, &recording->settings) {
		if (streq(setting->name, name))
			return setting->value;
	}
	return "";
}

static u64 slow_ns_of(const struct recording *recording)
{
	return strtoull(setting_of(recording, "slow_ns"), NULL, 10);
}

static const char *timing_of(const struct recording *recording)
{
	const char *timing = setting_of(recording, "timing");

	return *timing ? timing : "all";
}

/* Appends up to @limit rules of @list to *@text, between spaces, and counts them. */
static size_t append_rules(char **text, const struct recording *recording, const char *list,
			   size_t limit)
{
	struct rule *rule;
	size_t count = 0;

	vec_for_each(rule, &recording->first_rules) {
		if (count < limit && streq(rule->list, list))
			xappendf(text, "%s%s", count++ ? " " : "", rule->text);
	}
	return count;
}

/* Moves @text, which may be NULL, into @table. */
static const char *keep(struct table *table, char *text)
{
	const char *kept = table_keep(table, text ?: "");

	free(text);
	return kept;
}

static const char *rules_of(struct table *table, const struct recording *recording,
			    const char *list)
{
	char *text = NULL;

	append_rules(&text, recording, list, recording->first_rules.count);
	return keep(table, text);
}

static void append_part(char **text, const char *name, const char *value)
{
	if (value && *value)
		xappendf(text, "%s%s %s", *text ? "; " : "", name, value);
}

/* All that is set, on one line for people. */
static const char *describe(struct table *table, const struct recording *recording)
{
	static const char *const lists[] = { "filter", "under", "trace" };
	static const char *const settings[] = { "pids", "cgroup", "track" };
	u64 left_out = recording->rules;
	char *text = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		char *rules = NULL;

		left_out = sat_sub(left_out, append_rules(&rules, recording, lists[i], RULES_SHOWN));
		append_part(&text, lists[i], rules);
		free(rules);
	}
	if (left_out)
		append_part(&text, format_number(left_out).text,
			    left_out == 1 ? "more rule" : "more rules");
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		append_part(&text, settings[i], setting_of(recording, settings[i]));
	if (!streq(timing_of(recording), "all"))
		append_part(&text, "timing", timing_of(recording));
	if (slow_ns_of(recording))
		append_part(&text, "slow", format_time(slow_ns_of(recording)).text);
	return keep(table, text);
}

static const char *number_or(struct table *table, u64 number, const char *if_zero)
{
	return number ? table_keep(table, format_number(number).text) : if_zero;
}

static struct table view_recordings(const struct profile *status)
{
	struct table table = TABLE("recordings", columns);
	struct recording *r;

	vec_for_each(r, &status->recordings)
		table_add(&table, NUMBER(r->id), NUMBER(!r->id),
			  TEXT(number_or(&table, r->id, "default")),
			  TEXT(number_or(&table, r->pid, "")), TEXT(r->name), NUMBER(!!r->running),
			  NUMBER(r->functions), NUMBER(r->calls), NUMBER(r->lost),
			  NUMBER(r->overhead_ns), NUMBER(r->elapsed_ns),
			  REAL(r->elapsed_ns ? 100.0 * r->overhead_ns / r->elapsed_ns : NAN),
			  NUMBER(r->rules), TEXT(rules_of(&table, r, "filter")),
			  TEXT(rules_of(&table, r, "under")), TEXT(setting_of(r, "pids")),
			  TEXT(setting_of(r, "cgroup")), TEXT(setting_of(r, "track")),
			  NUMBER(slow_ns_of(r)), TEXT(timing_of(r)), TEXT(describe(&table, r)));
	return table;
}

static int print(struct page *page, const struct profile *status)
{
	struct table table;

	/* The default recording always exists, so this is some other dump. */
	if (!status->recordings.count)
		return fail("%s lists no recordings: give a copy of " LIVE_STATUS, status->source);

	table = view_recordings(status);
	if (page->style == STYLE_JSON)
		page_json_begin(page);
	page_table(page, &table);
	if (page->style == STYLE_JSON)
		json_end(&page->json);
	table_free(&table);
	return 0;
}

int cmd_status(int argc, char **argv)
{
	struct page page = { stdout };
	struct profile *status;
	const char *path;
	int option, result;

	while ((option = next_option(argc, argv, "", words, help)) != -1)
		page_option(&page, option);
	path = optional_operand(argc, argv);
	status = path ? input_load(path) : live_snapshot(LIVE_STATUS);
	if (!status)
		return EXIT_FAILURE;
	result = print(&page, status);
	profile_free(status);
	return result;
}
