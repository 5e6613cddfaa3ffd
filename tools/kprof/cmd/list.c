// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "cmd/list_args.h"
#include "lib/escape.h"
#include "live/live.h"
#include "live/rules.h"
#include "view/views.h"

#define WAITS_EXPLAINED 20

static const char help[] =
	"Usage: kprof list [OPTIONS] RULES...\n"
	"       kprof list [OPTIONS] --args FUNC[:EXPR]\n"
	"A dry run: prints what the rules would hook, and what they would skip and why.\n"
	"@FILE stands for the rules in FILE. It fails if a rule matches nothing.\n"
	"\n"
	"  -f, --filter RULES   the same as RULES, as in kprof record\n"
	"      --args FUNC      instead, its signature and what --split and --when can ask\n"
	"      --json, --csv    print for programs\n"
	"      --module FILE    if the module is not loaded, load this prof_metrics.ko\n";

enum { OPERAND = 1, OPTION_MODULE = OPTION_OWN, OPTION_ARGS };

static const struct option words[] = {
	{ "filter", required_argument, NULL, 'f' },
	{ "args", required_argument, NULL, OPTION_ARGS },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "csv", no_argument, NULL, OPTION_CSV },
	{ "module", required_argument, NULL, OPTION_MODULE },
	{}
};

static const struct column columns[] = {
	{ "name", NULL, CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ "instance", NULL, CELL_COUNT },
	{ "exit", NULL, CELL_TEXT },
};

static const struct column miss_columns[] = {
	{ "rule", NULL, CELL_TEXT },
	{ "waiting", NULL, CELL_FLAG },
};

static int compare_functions(const void *a, const void *b)
{
	return strcmp((*(struct function **)a)->full_label, (*(struct function **)b)->full_label);
}

static void print_name(const char *name, const char *module)
{
	put_printable(stdout, name);
	if (*module)
		printable_printf(stdout, " [%s]", module);
}

/*
 * Prints functions in ftrace's format and the rest as comments, so the output
 * is a rule file.
 */
static void print_text(const struct profile *preview)
{
	struct function *function;
	struct unmatched *rule;
	struct skipped *skipped;

	vec_for_each(function, &preview->functions) {
		print_name(function->name, function->module);
		putchar('\n');
	}
	vec_for_each(skipped, &preview->skipped) {
		fputs("# skipped ", stdout);
		print_name(skipped->name, skipped->module);
		printable_printf(stdout, ": %s", skipped->reason);
		putchar('\n');
	}
	vec_for_each(rule, &preview->unmatched) {
		if (rule->waiting) {
			put_printable(stdout, rule->text);
			puts(" # waits for its module");
		}
	}
}

static void print_data(struct page *page, const struct profile *preview)
{
	struct table functions = TABLE("functions", columns), skipped = view_skipped(preview);
	struct table misses = TABLE("unmatched", miss_columns);
	struct unmatched *rule;
	struct function *f;

	vec_for_each(f, &preview->functions)
		table_add(&functions, TEXT(f->name), TEXT(f->module), NUMBER(f->instance),
			  TEXT(f->exit));
	vec_for_each(rule, &preview->unmatched)
		table_add(&misses, TEXT(rule->text), NUMBER(!!rule->waiting));
	if (page->style == STYLE_JSON) {
		page_json_begin(page);
		page_table(page, &functions);
		page_table(page, &skipped);
		page_table(page, &misses);
		json_end(&page->json);
	} else {
		page_table(page, &functions);
	}
	table_free(&functions);
	table_free(&skipped);
	table_free(&misses);
}

static int list(struct page *page, const char *rules)
{
	struct profile *preview = rules_preview(rules);
	const struct unmatched *rule;
	size_t misses;

	if (!preview)
		return EXIT_FAILURE;
	/* This leaves each function's index wrong, and nothing here uses it. */
	vec_sort(&preview->functions, compare_functions);
	if (page->style == STYLE_TEXT)
		print_text(preview);
	else
		print_data(page, preview);
	note("%zu function%s would be hooked, and %zu skipped", preview->functions.count,
	     preview->functions.count == 1 ? "" : "s", preview->skipped.count);
	vec_for_each(rule, &preview->unmatched) {
		if (*rule->reason && rule_i < WAITS_EXPLAINED)
			note("%s selects nothing now, since %s", rule->text, rule->reason);
	}
	if (!preview->functions.count && !preview->skipped.count && !preview->unmatched.count)
		note("the rules take out all that they select, or only take functions out. Put '*' first");
	misses = rules_explain_misses(preview);
	profile_free(preview);
	return misses ? EXIT_FAILURE : 0;
}

int cmd_list(int argc, char **argv)
{
	struct page page = { stdout };
	struct expression *args = NULL;
	const char *module = NULL;
	int option, status = 0;
	char *rules = NULL;

	while ((option = next_option(argc, argv, "-f:", words, help)) != -1) {
		if (option == OPERAND || option == 'f')
			status |= rules_add(&rules, optarg);
		else if (option == OPTION_MODULE)
			module = optarg;
		else if (option == OPTION_ARGS && args)
			usage_error("--args takes one function");
		else if (option == OPTION_ARGS)
			args = expression_parse("--args", optarg, EXPRESSION_LIST);
		else
			page_option(&page, option);
	}
	while (optind < argc)
		status |= rules_add(&rules, argv[optind++]);
	if (args && rules)
		usage_error("--args takes one function, and no rules");
	if (args) {
		status = live_load(module) ?: list_args(&page, args);
		expression_free(args);
		return status;
	}
	if (!rules)
		usage_error("give the rules to try, such as 'tcp_*' or :mod:ext4");
	status = status ?: live_load(module) ?: list(&page, rules);
	free(rules);
	return status;
}
