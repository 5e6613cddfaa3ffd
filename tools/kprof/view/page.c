// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "lib/escape.h"
#include "lib/numeral.h"
#include "model/ranges.h"
#include "model/schema.h"
#include "model/shortfall.h"
#include "model/slice.h"
#include "model/splits.h"
#include "model/summary.h"
#include "model/timing.h"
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
		if (!streq(rule->list, list) || count++ >= RULES_SHOWN)
			continue;
		if (count == 1)
			fprintf(out, "; %s", list);
		printable_printf(out, " %s", rule->text);
	}
	if (count > RULES_SHOWN)
		fprintf(out, " and %zu more", count - RULES_SHOWN);
}

static void print_expressions(FILE *out, const struct profile *profile, const char *setting)
{
	char *text = splits_describe_setting(profile_setting(profile, setting));

	if (*text)
		printable_printf(out, "; %s %s", setting, text);
	free(text);
}

static void print_title(FILE *out, const struct profile *profile)
{
	static const char *const title_settings[] = { "pids", "cgroup", "track" };
	const struct system *system = &profile->system;

	printable_printf(out, "%s of Linux %s%s%s, %llu CPU%s",
			 format_time(profile_elapsed_ns(profile)).text, system->release,
			 *system->host ? " on " : "", system->host, system->cpus,
			 system->cpus == 1 ? "" : "s");
	print_rules(out, profile, "filter");
	print_rules(out, profile, "under");
	print_rules(out, profile, "trace");
	print_expressions(out, profile, "when");
	print_expressions(out, profile, "split");
	print_expressions(out, profile, "pair");
	for (size_t i = 0; i < ARRAY_SIZE(title_settings); i++) {
		const char *value = profile_setting(profile, title_settings[i]);

		if (*value)
			printable_printf(out, "; %s %s", title_settings[i], value);
	}
	if (!streq(profile_timing(profile), "all"))
		printable_printf(out, "; timing %s", profile_timing(profile));
	if (profile->slice) {
		putc('\n', out);
		printable_printf(out, "Slice: %s", profile->slice->title);
	}
	fputs("\n\n", out);
}

static void print_json_metrics(struct json *json, const char *key, const struct profile *profile,
			       bool only_losses)
{
	struct metric *metric;

	json_object(json, key, JSON_INLINE);
	vec_for_each(metric, &profile->metrics) {
		if (!only_losses || (metric_is_loss(metric) && metric->value))
			json_signed(json, metric->flat_name, metric->value, metric->negative);
	}
	json_end(json);
}

void page_json_summary(struct json *json, const struct profile *profile)
{
	struct shortfalls shortfalls = shortfalls_find(profile);
	struct shortfall shortfall;
	struct function *function;

	json_number(json, "overhead_ns", profile_number(profile, "overhead_ns"));
	print_json_metrics(json, "lost", profile, true);
	json_array(json, "partial", JSON_INLINE);
	vec_for_each(function, &profile->functions) {
		if (function->partial)
			json_string(json, NULL, function->label);
	}
	json_end(json);
	json_array(json, "not_hooked", JSON_INLINE);
	vec_for_each(shortfall, &shortfalls)
		json_string(json, NULL, shortfall.text);
	json_end(json);
	shortfalls_free(&shortfalls);
	json_string(json, "timing", profile_timing(profile));
	json_bool(json, "estimated", profile_is_estimated(profile));
	json_bool(json, "wide_ranges", profile_wide_ranges(profile));
}

static void print_json_slice(struct json *json, const struct slice *slice)
{
	json_object(json, "slice", JSON_INLINE);
	json_string(json, "under", slice->request.under ?: "");
	json_string(json, "filter", slice->request.filter ?: "");
	json_string(json, "per", slice->request.per ?: "");
	json_number(json, "per_calls", slice->per_calls);
	json_array(json, "caveats", JSON_INLINE);
	for (size_t i = 0; slice->caveats[i]; i++)
		json_string(json, NULL, slice->caveats[i]);
	json_end(json);
	json_end(json);
}

static void print_json_head(struct json *json, const struct profile *profile)
{
	const struct system *system = &profile->system;

	json_object(json, "system", JSON_INLINE);
	schema_for_each(field, RECORD_SYSTEM) {
		if (field->type == FIELD_TEXT)
			json_string(json, field->key, field_at(const char *, system, field));
		else
			json_number(json, field->key, field_at(u64, system, field));
	}
	json_number(json, "elapsed_ns", profile_elapsed_ns(profile));
	json_end(json);
	if (profile->slice)
		print_json_slice(json, profile->slice);
	print_json_metrics(json, "metrics", profile, false);
	page_json_summary(json, profile);
}

struct json *page_json_begin(struct page *page)
{
	page->json = (struct json){ page->out };
	json_object(&page->json, NULL, JSON_LINES);
	return &page->json;
}

void page_begin(struct page *page, const struct profile *profile)
{
	page->divisor = profile_per_calls(profile);
	if (page->style == STYLE_TEXT)
		print_title(page->out, profile);
	else if (page->style == STYLE_JSON)
		print_json_head(page_json_begin(page), profile);
}

void page_table(struct page *page, struct table *table)
{
	if (page->divisor)
		table_divide(table, page->divisor);
	if (page->style == STYLE_JSON)
		table_print_json(table, &page->json, page->limit);
	else if (page->style == STYLE_CSV)
		table_print_csv(table, page->out, page->limit);
	else if (table->rows.count)
		table_print_text(table, page->out, page->limit);
}

void page_remark(const struct page *page, const char *pattern, ...)
{
	FILE *out = page->style == STYLE_TEXT ? page->out : stderr;
	va_list args;
	char *text;

	if (out != page->out)
		fputs("kprof: ", out);
	va_start(args, pattern);
	text = xvasprintf(pattern, args);
	va_end(args);
	put_printable(out, text);
	free(text);
	putc('\n', out);
}

int page_end(struct page *page, const struct profile *profile)
{
	if (page->style == STYLE_TEXT)
		putc('\n', page->out);
	if (profile->source_hint)
		page_remark(page, "%s", profile->source_hint);
	if (page->style == STYLE_TEXT)
		summary_print(profile, page->out, "");
	else if (page->style == STYLE_CSV)
		summary_print(profile, stderr, "kprof: ");
	else
		json_end(&page->json);
	return page->strict ? summary_check_strict(profile) : 0;
}
