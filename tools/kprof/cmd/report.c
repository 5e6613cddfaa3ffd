// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/slicing.h"
#include "model/splits.h"
#include "source/sources.h"
#include "view/keys.h"
#include "view/values.h"
#include "view/views.h"

static const char help[] =
	"Usage: kprof report [VIEW] [OPTIONS] [FILE]\n"
	"Prints a saved profile, or the live one: by default, its functions by self time.\n"
	"\n"
	"Views:\n"
	"  -t, --tree           the call tree\n"
	"      --callers FUNC   who called FUNC\n"
	"      --callees FUNC   whom FUNC called\n"
	"      --hist FUNC      the histogram of FUNC's wall time, or of a metric\n"
	"      --by WHAT        a row for each function, task or module\n"
	"      --split          a row for each value; with --hist, a histogram for each\n"
	"  -a, --all            also the hooked functions that were not called\n"
	"      --partial        the functions that were unhooked on the way\n"
	"      --skipped        the functions that could not be hooked, and why\n"
	"\n"
	"Options:\n"
	SLICE_HELP
	"      --since EARLIER  only what happened after this snapshot of the recording\n"
	"      --ranges         also print the range in which each time should lie\n"
	"      --value VALUE    only the calls with this value of a split, and all below\n"
	"      --depth N        with --tree, at most N levels\n"
	"      --min PERCENT    with --tree, no subtree with a smaller share\n"
	SOURCE_HELP
	PAGE_HELP;

enum view {
	VIEW_FUNCTIONS,
	VIEW_ALL = 'a',
	VIEW_TREE = 't',
	VIEW_CALLERS = OPTION_OWN,
	VIEW_CALLEES,
	VIEW_HISTOGRAM,
	VIEW_TASKS,
	VIEW_MODULES,
	VIEW_PARTIAL,
	VIEW_SKIPPED,
	VIEW_LAST,
};

enum {
	OPTION_BY = VIEW_LAST, OPTION_SINCE, OPTION_DEPTH, OPTION_MIN, OPTION_RANGES, OPTION_SPLITS,
	OPTION_VALUE,
};

static const struct option words[] = {
	{ "tree", no_argument, NULL, VIEW_TREE },
	{ "callers", required_argument, NULL, VIEW_CALLERS },
	{ "callees", required_argument, NULL, VIEW_CALLEES },
	{ "hist", required_argument, NULL, VIEW_HISTOGRAM },
	{ "by", required_argument, NULL, OPTION_BY },
	{ "all", no_argument, NULL, VIEW_ALL },
	{ "partial", no_argument, NULL, VIEW_PARTIAL },
	{ "skipped", no_argument, NULL, VIEW_SKIPPED },
	{ "split", no_argument, NULL, OPTION_SPLITS },
	{ "value", required_argument, NULL, OPTION_VALUE },
	{ "since", required_argument, NULL, OPTION_SINCE },
	{ "ranges", no_argument, NULL, OPTION_RANGES },
	{ "depth", required_argument, NULL, OPTION_DEPTH },
	{ "min", required_argument, NULL, OPTION_MIN },
	SOURCE_WORDS,
	SLICE_WORDS,
	PAGE_WORDS,
	{}
};

struct report {
	struct page page;
	struct tree_options tree;
	struct slice_request slice;
	enum view view;
	const char *function, *since, *path, *value;
	bool ranges, split;
};

static enum view view_by(const char *what)
{
	if (streq(what, "task") || streq(what, "tasks"))
		return VIEW_TASKS;
	if (streq(what, "module") || streq(what, "modules"))
		return VIEW_MODULES;
	if (streq(what, "function") || streq(what, "functions"))
		return VIEW_FUNCTIONS;
	usage_error("--by takes function, task or module, not \"%s\"", what);
}

/* With --value these views show a part of the tree, and the others show the value itself. */
static bool shows_tree(const struct report *report)
{
	return report->view == VIEW_TREE || report->view == VIEW_CALLERS ||
	       report->view == VIEW_CALLEES;
}

static void check_slice(const struct report *report)
{
	enum view view = report->view;

	if (slice_cuts(&report->slice) && view == VIEW_TASKS)
		usage_error("a dump has no paths by task, so --by task takes no --under or --filter");
	if ((slice_cuts(&report->slice) || report->slice.per) &&
	    (view == VIEW_PARTIAL || view == VIEW_SKIPPED))
		usage_error("--partial and --skipped describe the recording, and take no --under, --filter or --per");
	if (report->slice.per && view == VIEW_HISTOGRAM)
		usage_error("--per divides sums, and a histogram has none");
}

static void parse(struct report *report, int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, "at" SLICE_LETTERS PAGE_LETTERS, words, help)) != -1) {
		switch (option) {
		case VIEW_ALL:
		case VIEW_TREE:
		case VIEW_CALLERS ... OPTION_BY:
			if (report->view != VIEW_FUNCTIONS)
				usage_error("choose one view");
			report->view = option == OPTION_BY ? view_by(optarg) : (enum view)option;
			report->function = optarg;
			break;
		case 'f':
		case OPTION_SLICE_UNDER:
		case OPTION_SLICE_PER:
			slice_option(&report->slice, option);
			break;
		case OPTION_SINCE:
			report->since = optarg;
			break;
		case OPTION_RANGES:
			report->ranges = true;
			break;
		case OPTION_SPLITS:
			report->split = true;
			break;
		case OPTION_VALUE:
			report->value = optarg;
			break;
		case OPTION_DEPTH:
			report->tree.depth = option_number("--depth", optarg, 1, DUMP_MAX_DEPTH);
			break;
		case OPTION_MIN:
			report->tree.least_share = option_percent("--min", optarg);
			break;
		default:
			if (!sources_option(option))
				page_option(&report->page, option);
		}
	}
	if (report->view != VIEW_TREE && (report->tree.depth || report->tree.least_share))
		usage_error("--depth and --min go with --tree");
	if (report->ranges && report->view >= VIEW_CALLERS && report->view != VIEW_PARTIAL)
		usage_error("--ranges goes with the table of functions or with --tree");
	if ((report->split || report->value) && report->view != VIEW_FUNCTIONS &&
	    report->view != VIEW_HISTOGRAM && !(report->value && shows_tree(report)))
		usage_error("--split and --value go with --hist, and --value also with --tree, --callers or --callees");
	check_slice(report);
	report->tree.sort = report->page.sort;
	report->path = optional_operand(argc, argv);
}

static struct table make_table(const struct report *report, struct profile *profile,
			       const bool *chosen)
{
	const char *order = profile_ranks_by_calls(profile) ? "calls" : "self_ns";
	struct table table;

	switch (report->view) {
	case VIEW_TREE:
		return view_tree(profile, &report->tree);
	case VIEW_CALLERS:
	case VIEW_CALLEES:
		table = view_relatives(profile, chosen, report->view == VIEW_CALLEES);
		order = "total_ns";
		break;
	case VIEW_TASKS:
		table = view_tasks(profile);
		order = "cpu_ns";
		break;
	case VIEW_MODULES:
		table = view_modules(profile);
		break;
	case VIEW_SKIPPED:
		table = view_skipped(profile);
		order = "name";
		break;
	case VIEW_PARTIAL:
		table = view_functions(profile, ROWS_PARTIAL);
		order = "calls";
		break;
	default:
		table = view_functions(profile,
				       report->view == VIEW_ALL ? ROWS_ALL : ROWS_WITH_FIGURES);
	}
	if (streq(table.name, "functions") && report->page.sort)
		functions_show_counter(&table, profile, report->page.sort);
	page_sort(&report->page, &table, order);
	return table;
}

static void explain_empty(const struct report *report, const struct profile *profile)
{
	const struct page *page = &report->page;

	if (report->view != VIEW_SKIPPED && report->view != VIEW_PARTIAL &&
	    profile_lacks_times(profile))
		explain_no_calls(page, profile);
	else if ((report->view == VIEW_CALLERS || report->view == VIEW_CALLEES) &&
		 profile_has_untimed(profile))
		page_remark(page, "No such call was timed, and only timed calls have a path.");
	else if (report->function && slice_cuts(&report->slice) && shows_tree(report))
		page_remark(page, "The slice has no such call.");
	else if (report->view == VIEW_CALLERS)
		page_remark(page, "No call of %s has returned.", report->function);
	else if (report->view == VIEW_CALLEES)
		page_remark(page, "%s called no hooked function.", report->function);
	else if (report->view == VIEW_SKIPPED)
		page_remark(page, "No function was skipped.");
	else if (report->view == VIEW_PARTIAL)
		page_remark(page, "No function was unhooked on the way.");
	else if (report->view == VIEW_TASKS)
		page_remark(page, "No task made a hooked call.");
	else if (report->tree.least_share && profile->nodes.count)
		page_remark(page, "No path has that share.");
	else
		explain_no_calls(page, profile);
}

static int print(struct report *report, struct profile *profile)
{
	struct page *page = &report->page;
	bool *chosen = NULL;
	struct table table;

	if (report->view == VIEW_HISTOGRAM)
		return print_histograms(page, profile, report->function);
	if (report->view == VIEW_CALLERS || report->view == VIEW_CALLEES) {
		chosen = choose_functions(profile, report->function);
		if (!chosen)
			return EXIT_FAILURE;
	}
	if (report->view == VIEW_FUNCTIONS)
		sources_add(profile, SOURCES_OF_FUNCTIONS);
	else if (report->view == VIEW_ALL || report->view == VIEW_PARTIAL)
		sources_add(profile, SOURCES_OF_ALL_FUNCTIONS);
	table = make_table(report, profile, chosen);
	if (report->ranges)
		view_show_ranges(&table);
	page_begin(page, profile);
	if (chosen && table.rows.count && page->style == STYLE_TEXT)
		page_remark(page, "Calls %s %s:", report->view == VIEW_CALLERS ? "of" : "made by",
			    report->function);
	page_table(page, &table);
	if (!table.rows.count)
		explain_empty(report, profile);
	explain_marks(page, &table);
	table_free(&table);
	free(chosen);
	return page_end(page, profile);
}

static int print_split_table(struct report *report, const struct profile *profile,
			     const struct split *chosen)
{
	struct table table = view_splits(profile, chosen);

	if (report->ranges)
		view_show_ranges(&table);
	page_sort(&report->page, &table, NULL);
	page_begin(&report->page, profile);
	print_splits(&report->page, profile, &table);
	table_free(&table);
	return page_end(&report->page, profile);
}

static int print_by_value(struct report *report, struct profile *profile)
{
	const struct split *chosen = NULL;

	if (!profile->splits.count && !*profile_setting(profile, "split"))
		return fail("%s has no split. Record with --split FUNC:EXPR", profile->source);
	if (!shows_tree(report) && profile_slice(profile, &report->slice))
		return EXIT_FAILURE;
	splits_complete(profile);
	if (report->view == VIEW_FUNCTIONS)
		sources_add(profile, SOURCES_OF_FUNCTIONS);
	if (report->value) {
		chosen = splits_choose(profile, report->value);
		if (!chosen)
			return EXIT_FAILURE;
	}
	if (report->view == VIEW_HISTOGRAM)
		return print_split_histograms(&report->page, profile, report->function, chosen);
	if (!shows_tree(report))
		return print_split_table(report, profile, chosen);
	if (chosen->by_result || profile_has_untimed(profile))
		note("the callees of %s are not kept apart %s, and are left out", chosen->function->name,
		     chosen->by_result ? "by its result" : "unless every call is timed");
	splits_narrow_tree(profile, chosen);
	report->slice.from_paths = true;
	return profile_slice(profile, &report->slice) ?: print(report, profile);
}

int cmd_report(int argc, char **argv)
{
	struct report report = { .page.out = stdout };
	struct profile *profile;
	int status;

	parse(&report, argc, argv);
	profile = input_load_since(report.since, report.path);
	if (!profile)
		status = EXIT_FAILURE;
	else if (report.split || report.value)
		status = print_by_value(&report, profile);
	else
		status = profile_slice(profile, &report.slice) ?: print(&report, profile);
	slice_request_free(&report.slice);
	profile_free(profile);
	return status;
}
