// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "lib/text.h"
#include "model/schema.h"
#include "model/summary.h"
#include "view/page.h"

#define RULES_SHOWN 6

void page_option(struct page *page, int option)
{
	enum style style = option == OPTION_JSON ? STYLE_JSON : STYLE_CSV;

	switch (option) {
	case OPTION_JSON:
	case OPTION_CSV:
		if (page->style != STYLE_TEXT && page->style != style)
			usage_error("choose one of --json and --csv");
		page->style = style;
		break;
	case OPTION_STRICT:
		page->strict = true;
		break;
	case 'n':
		page->limit = option_number("--limit", optarg, 0, UINT_MAX);
		break;
	case 's':
		page->sort = optarg;
		break;
	}
}

void page_sort(const struct page *page, struct table *table, const char *usual)
{
	if (usual)
		table_sort_by(table, usual);
	if (page->sort)
		table_sort_by(table, page->sort);
}

static void print_rules(FILE *out, const struct profile *profile, const char *list)
{
	struct rule *rule;
	size_t count = 0;

	vec_for_each(rule, &profile->rules) {
		if (streq(rule->list, list) && count++ < RULES_SHOWN)
			fprintf(out, "%s%s", count == 1 ? format("; %s ", list) : " ",
				printable(rule->text));
	}
	if (count > RULES_SHOWN)
		fprintf(out, " and %zu more", count - RULES_SHOWN);
}

static void print_title(FILE *out, const struct profile *profile)
{
	static const char *const scopes[] = { "pids", "cgroup", "track" };
	const struct system *system = &profile->system;

	fprintf(out, "%s of Linux %s%s%s, %llu CPU%s", format_time(profile_elapsed_ns(profile)),
		printable(system->release), *system->host ? " on " : "", printable(system->host),
		system->cpus, system->cpus == 1 ? "" : "s");
	print_rules(out, profile, "filter");
	print_rules(out, profile, "under");
	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++) {
		const char *value = profile_setting(profile, scopes[i]);

		if (*value)
			fprintf(out, "; %s %s", scopes[i], printable(value));
	}
	fputs("\n\n", out);
}

static void print_json_metrics(FILE *out, const struct profile *profile, bool losses)
{
	const char *separator = "";
	struct metric *metric;

	vec_for_each(metric, &profile->metrics) {
		if (losses && (!metric_is_loss(metric) || !metric->value))
			continue;
		fputs(separator, out);
		put_json(out, metric->flat_name);
		fprintf(out, ": %s%llu", metric->negative ? "-" : "", metric->value);
		separator = ", ";
	}
}

void page_json_summary(FILE *out, const struct profile *profile)
{
	const char *separator = "";
	struct function *function;

	fprintf(out, "\"overhead_ns\": %llu,\n\"lost\": {", profile_number(profile, "overhead_ns"));
	print_json_metrics(out, profile, true);
	fputs("},\n\"partial\": [", out);
	vec_for_each(function, &profile->functions) {
		if (function->partial) {
			fputs(separator, out);
			put_json(out, function->label);
			separator = ", ";
		}
	}
	putc(']', out);
}

static void print_json_head(FILE *out, const struct profile *profile)
{
	fputs("{\n\"system\": {", out);
	schema_for_each(field, RECORD_SYSTEM) {
		fprintf(out, "\"%s\": ", field->key);
		if (field->type == FIELD_TEXT)
			put_json(out, field_at(const char *, &profile->system, field));
		else
			fputs(format_number(field_at(u64, &profile->system, field)), out);
		fputs(", ", out);
	}
	fprintf(out, "\"elapsed_ns\": %llu},\n\"metrics\": {", profile_elapsed_ns(profile));
	print_json_metrics(out, profile, false);
	fputs("},\n", out);
	page_json_summary(out, profile);
}

void page_begin(const struct page *page, const struct profile *profile)
{
	if (page->style == STYLE_TEXT)
		print_title(page->out, profile);
	else if (page->style == STYLE_JSON)
		print_json_head(page->out, profile);
}

void page_table(const struct page *page, struct table *table)
{
	if (page->style == STYLE_JSON)
		fputs(",\n", page->out);
	if (page->style != STYLE_TEXT || table->rows.count)
		table_print(table, page->out, page->style, page->limit);
}

void page_remark(const struct page *page, const char *pattern, ...)
{
	FILE *out = page->style == STYLE_TEXT ? page->out : stderr;
	va_list args;

	if (out != page->out)
		fputs("kprof: ", out);
	va_start(args, pattern);
	vfprintf(out, pattern, args);
	va_end(args);
	putc('\n', out);
}

int page_end(const struct page *page, const struct profile *profile)
{
	if (page->style == STYLE_TEXT) {
		putc('\n', page->out);
		summary_print(profile, page->out, "");
	} else if (page->style == STYLE_CSV) {
		summary_print(profile, stderr, "kprof: ");
	} else {
		fputs("\n}\n", page->out);
	}
	return page->strict ? summary_check_strict(profile) : 0;
}
