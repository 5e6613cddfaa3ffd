// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <math.h>

#include "cmd/commands.h"
#include "cmd/input.h"
#include "lib/map.h"
#include "lib/numeral.h"
#include "live/watch.h"
#include "view/per_cpu.h"
#include "view/views.h"

static const char help[] =
	"Usage: kprof metrics [OPTIONS] [[EARLIER] FILE]\n"
	"Prints the metrics that changed, with their rates, and times as a share of a CPU:\n"
	"live, over an interval; in one dump; or between two snapshots.\n"
	"\n"
	"  -i, --interval TIME  how long to watch the live module (default: 1s)\n"
	"  -c, --count N        print N intervals (default: 1); 0 goes on until Ctrl-C\n"
	"  -m, --match GLOB     only the metrics whose name or group matches\n"
	"      --per-cpu        add a table of CPUs by metrics\n"
	"  -a, --all            also those that did not change\n"
	PAGE_HELP;

enum { OPTION_PER_CPU = OPTION_OWN };

static const struct option words[] = {
	{ "interval", required_argument, NULL, 'i' },
	{ "count", required_argument, NULL, 'c' },
	{ "match", required_argument, NULL, 'm' },
	{ "per-cpu", no_argument, NULL, OPTION_PER_CPU },
	{ "all", no_argument, NULL, 'a' },
	PAGE_WORDS,
	{}
};

struct metrics {
	struct page page;
	u64 interval_ns, count;
	const char *glob;
	bool per_cpu, all;
};

static const struct column columns[] = {
	{ "name", "metric", CELL_TEXT },
	{ "cpu", NULL, CELL_NUMERAL },
	{ "kind", NULL, CELL_TEXT },
	{ "unit", NULL, CELL_TEXT },
	{ "group", NULL, CELL_TEXT },
	{ "value", NULL, CELL_NUMERAL },
	{ "sum", NULL, CELL_COUNT },
	{ "per_second", NULL, CELL_RATE },
	{ NULL, "value", CELL_NUMERAL },
	{ NULL, "rate", CELL_NUMERAL },
	{ "cpu_percent", NULL, CELL_PERCENT },
	{ "help", "description", CELL_TEXT },
	{ "weight", NULL, CELL_TEXT },
};

/* @share is the metric's value, or one CPU's part of it if @cpu is not "". */
static void add_row(struct table *table, const struct metric *metric, const char *cpu,
		    struct cpu_share share, double elapsed_ns)
{
	bool is_histogram = streq(metric->kind, "histogram"), is_sum = metric_is_sum(metric);
	const char *unit = is_histogram ? metric->weight : metric->unit;
	const char *sign = share.negative ? "-" : "";
	const char *exact = arena_printf(&table->arena, "%s%llu", sign, share.value);
	double rate = is_sum ? ratio(share.value, elapsed_ns / NSEC_PER_SEC) : NAN;
	double percent = streq(unit, "ns") ? 100 * rate / NSEC_PER_SEC : NAN;
	const char *value = exact, *pace = "", *about = *cpu ? "" : metric->help;

	if (streq(unit, "ns") || streq(unit, "bytes"))
		value = arena_printf(&table->arena, "%s%s", sign,
				     format_unit(share.value, unit).text);
	if (!is_sum)
		pace = streq(metric->kind, "max") ? "(max)" : "(now)";
	else if (!isnan(percent))
		pace = arena_printf(&table->arena, "%.2f%% CPU", percent);
	else if (!isnan(rate))
		pace = arena_printf(&table->arena, "%s/s", format_unit(rate, unit).text);
	table_add(table, TEXT(metric->flat_name), TEXT(cpu), TEXT(metric->kind),
		  TEXT(metric->unit), TEXT(metric->group), TEXT(exact),
		  NUMBER(*cpu ? 0 : metric->sum), REAL(rate), TEXT(value), TEXT(pace),
		  REAL(percent), TEXT(about), TEXT(metric->weight));
}

/* @old is the metric in the earlier snapshot, if there is one. */
static bool is_shown(const struct metrics *options, const struct metric *metric,
		     const struct metric *old)
{
	if (options->glob && fnmatch(options->glob, metric->flat_name, 0) &&
	    fnmatch(options->glob, metric->group, 0))
		return false;
	if (options->all)
		return true;
	/* The page's title shows the elapsed time already. */
	if (streq(metric->name, "time_ns") || streq(metric->name, "elapsed_ns"))
		return false;
	if (!old || metric_is_sum(metric))
		return metric->value;
	return metric->value != old->value || metric->negative != old->negative;
}

/* For the metrics of the rows that @table has shown, in their order. */
static void print_cpus(const struct page *page, const struct table *table,
		       const struct profile *profile)
{
	size_t count = table_rows_shown(table, page->limit);
	VEC(const struct metric *) shown = {};
	struct metric *metric;
	struct map by_name = {};

	vec_for_each(metric, &profile->metrics)
		*map_slot_text(&by_name, 0, metric->flat_name, "") = metric;
	for (size_t i = 0; i < count; i++)
		vec_push(&shown, map_get_text(&by_name, 0, table->rows.at[i][0].text, ""));
	print_per_cpu(page, shown.at, shown.count, profile_elapsed_ns(profile));
	free(shown.at);
	map_free(&by_name);
}

/* If @before is not NULL, it has been subtracted from @profile already. */
static int print(struct metrics *options, const struct profile *profile,
		 const struct profile *before)
{
	struct table table = TABLE("changes", columns);
	bool for_people = options->page.style == STYLE_TEXT;
	u64 elapsed_ns = profile_elapsed_ns(profile);
	struct cpu_share share;
	struct metric *metric;
	struct map old = {};

	if (before) {
		vec_for_each(metric, &before->metrics)
			*map_slot_text(&old, 0, metric->flat_name, "") = metric;
	}
	vec_for_each(metric, &profile->metrics) {
		if (!is_shown(options, metric, map_get_text(&old, 0, metric->flat_name, "")))
			continue;
		add_row(&table, metric, "", (struct cpu_share){ 0, metric->value, metric->negative },
			elapsed_ns);
		vec_for_each(share, &metric->cpus) {
			if (options->per_cpu && !for_people && (share.value || options->all))
				add_row(&table, metric,
					table_keep(&table, format_number(share.cpu).text), share,
					elapsed_ns);
		}
	}
	page_sort(&options->page, &table, NULL);
	page_begin(&options->page, profile);
	page_table(&options->page, &table);
	if (options->per_cpu && for_people)
		print_cpus(&options->page, &table, profile);
	if (!table.rows.count)
		page_remark(&options->page, "No %smetric changed.", options->glob ? "such " : "");
	table_free(&table);
	map_free(&old);
	return page_end(&options->page, profile);
}

static int print_interval(struct metrics *options, const struct profile *after,
			  const struct profile *before)
{
	struct profile *change = profile_copy(after);
	int status = profile_subtract(change, before) ?: print(options, change, before);

	profile_free(change);
	return status;
}

static int print_files(struct metrics *options, char **paths, int count)
{
	struct profile *first = input_load(paths[0]), *second = NULL;
	int status = EXIT_FAILURE;

	if (first && count == 1)
		status = print(options, first, NULL);
	else if (first)
		second = input_load(paths[1]);
	if (second)
		status = profile_subtract(second, first) ?: print(options, second, first);
	profile_free(first);
	profile_free(second);
	return status;
}

static int print_live(struct metrics *options)
{
	struct profile *before = input_load(NULL), *after;
	int status = before ? 0 : EXIT_FAILURE;
	struct watch watch;

	watch_init(&watch);
	for (u64 done = 0; !status && !watch.interrupted; done++) {
		if (options->count && done == options->count)
			break;
		watch_sleep(&watch, options->interval_ns);
		if (done && options->page.style == STYLE_TEXT)
			putchar('\n');
		after = input_load(NULL);
		status = after ? print_interval(options, after, before) : EXIT_FAILURE;
		profile_free(before);
		before = after;
		if (fflush(stdout))
			break;
	}
	watch_end(&watch);
	profile_free(before);
	return status;
}

int cmd_metrics(int argc, char **argv)
{
	struct metrics options = { .page.out = stdout, .interval_ns = NSEC_PER_SEC, .count = 1 };
	bool live_only = false;
	int option;

	while ((option = next_option(argc, argv, "i:c:m:a" PAGE_LETTERS, words, help)) != -1) {
		live_only |= option == 'i' || option == 'c';
		if (option == 'i')
			options.interval_ns = option_duration("--interval", optarg, NSEC_PER_SEC);
		else if (option == 'c')
			options.count = option_number("--count", optarg, 0, UINT_MAX);
		else if (option == 'm')
			options.glob = optarg;
		else if (option == OPTION_PER_CPU)
			options.per_cpu = true;
		else if (option == 'a')
			options.all = true;
		else
			page_option(&options.page, option);
	}
	if (optind == argc)
		return print_live(&options);
	if (argc - optind > 2)
		usage_error("one argument too many: %s", argv[optind + 2]);
	if (live_only)
		usage_error("--interval and --count are for the live module, not for files");
	return print_files(&options, argv + optind, argc - optind);
}
