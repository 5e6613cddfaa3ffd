// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "cmd/input.h"
#include "lib/numeral.h"
#include "lib/output.h"
#include "live/hunt.h"
#include "model/keepers.h"
#include "source/sources.h"
#include "view/leaks.h"
#include "view/values.h"
#include "view/views.h"

#define DEFAULT_WAIT_NS (2 * NSEC_PER_SEC)
#define MAX_REPEAT 10000

static const char help[] =
	"Usage: kprof leaks [OPTIONS] [FILE]\n"
	"       kprof leaks --module NAME [OPTIONS] -- COMMAND [ARGUMENT...]\n"
	"Prints the call paths that hold memory or other resources, largest first.\n"
	"Record them with kprof record --track slab,pages,vmalloc,percpu. Or give a module\n"
	"and a command that uses it: kprof then exits with 1 unless it finds no leak.\n"
	"\n"
	"      --module NAME    the module to check, loaded or not; may be repeated\n"
	"      --repeat N       run COMMAND N times: a leak is what grows with each run\n"
	"      --pair GET:EXPR,PUT:EXPR  check references too, as in fget:ret,fput:file\n"
	"      --wait TIME      how long a deferred free may take (default: 2s)\n"
	"  -o, --output FILE    save the dump of the last run\n"
	"      --counter NAME   only this resource, such as slab or pages\n"
	"      --min-age TIME   only paths whose oldest live object is that old\n"
	SOURCE_HELP
	PAGE_HELP;

enum {
	OPERAND = 1,
	OPTION_COUNTER = OPTION_OWN, OPTION_MIN_AGE, OPTION_CHECK, OPTION_REPEAT, OPTION_WAIT,
};

static const struct option words[] = {
	{ "counter", required_argument, NULL, OPTION_COUNTER },
	{ "min-age", required_argument, NULL, OPTION_MIN_AGE },
	SOURCE_WORDS,
	{ "module", required_argument, NULL, OPTION_CHECK },
	{ "repeat", required_argument, NULL, OPTION_REPEAT },
	{ "pair", required_argument, NULL, OPTION_PAIR },
	{ "wait", required_argument, NULL, OPTION_WAIT },
	{ "output", required_argument, NULL, 'o' },
	PAGE_WORDS,
	{}
};

/* @path is the dump to read, and @output the one to save. */
struct leaks {
	struct page page;
	const char *path, *output;
	u64 least_age_ns;
	struct hunt hunt;
};

static int check_tracked(const struct profile *profile, const char *name)
{
	struct counter *counter;
	char *names = NULL;

	vec_for_each(counter, &profile->counters) {
		if (!streq(counter->kind, "resource"))
			continue;
		if (!name || streq(counter->name, name)) {
			free(names);
			return 0;
		}
		if (has_room(names, 1000))
			xappendf(&names, " %s", counter->name);
	}
	if (names)
		fail("%s tracks no resource named %s. It has:%s", profile->source, name, names);
	else
		fail("%s tracks no resources. Record with --track slab or --track pages%s",
		     profile->source,
		     streq(profile_timing(profile), "all") ? "" : ", which need --timing all");
	free(names);
	return EXIT_FAILURE;
}

static void explain_left_out(const struct page *page, const struct profile *profile)
{
	struct site *site;
	u64 bytes = 0;

	vec_for_each(site, &profile->sites) {
		if (site_is_counted_elsewhere(profile, site))
			bytes = sat_add(bytes, site->value);
	}
	if (bytes)
		page_remark(page, "Left out: %s of pages that the other allocators took for their objects. --counter pages shows them.",
			    format_bytes(bytes).text);
}

static int show(struct leaks *leaks)
{
	struct profile *profile = input_load(leaks->path);
	const char *counter = leaks->hunt.verdict.counter;
	struct page *page = &leaks->page;
	int status;

	if (!profile)
		return EXIT_FAILURE;
	sources_add(profile, SOURCES_OF_LIVE_SITES);
	status = check_tracked(profile, counter);
	if (!status) {
		struct table table = view_leaks(profile, counter, leaks->least_age_ns);

		page_sort(page, &table, NULL);
		page_begin(page, profile);
		print_leaks(page, &table);
		if (!table.rows.count)
			page_remark(page, "No path holds anything%s.",
				    leaks->least_age_ns ? " that old" : "");
		explain_pairs(page, profile);
		if (!counter)
			explain_left_out(page, profile);
		if (profile->system.estimated)
			page_remark(page, "Not every call was timed, and a path holds only timed calls. --timing all gives whole paths.");
		table_free(&table);
		status = page_end(page, profile);
	}
	profile_free(profile);
	return status;
}

/* Finds out before the runs whether the dump can be written. */
static int try_output(const struct leaks *leaks, struct output *output)
{
	const char *program = *leaks->hunt.session.command;

	if (strchr(program, '/') && output_protect(program))
		return EXIT_FAILURE;
	return output_open(output, leaks->output, true);
}

static int judge(struct leaks *leaks)
{
	struct verdict *verdict = &leaks->hunt.verdict;
	struct output output = {};
	int status = leaks->output ? try_output(leaks, &output) : 0;

	status = status ?: hunt_run(&leaks->hunt) ?: check_tracked(verdict->profile, verdict->counter);
	if (!status) {
		if (leaks->output) {
			profile_write(verdict->profile, output.file);
			status = output_close(&output);
		}
		if (verdict->holdings.count > verdict_count(verdict, FINDING_KEPT))
			sources_add(verdict->profile, SOURCES_OF_LIVE_SITES);
		status |= watch_check_command(&leaks->hunt.session.watch);
		status |= print_verdict(&leaks->page, verdict);
	}
	output_discard(&output);
	return hunt_close(&leaks->hunt) | status;
}

static void take_operand(struct leaks *leaks, const char *operand)
{
	if (leaks->path)
		usage_error("one argument too many: %s. A command needs --module NAME, and goes after --",
			    operand);
	leaks->path = operand;
}

static void check_hunt(struct leaks *leaks)
{
	struct hunt *hunt = &leaks->hunt;
	struct table empty = view_holdings(&hunt->verdict, "leaks", FINDING_LEAK, FINDING_LEAK);

	if (leaks->path || !hunt->session.command)
		usage_error("--module needs a command that uses the module, after --");
	if (leaks->least_age_ns)
		usage_error("--min-age is for a dump or the live module. With --module, use --repeat");
	if (leaks->output && streq(leaks->output, "-"))
		usage_error("--output takes a file here, since the verdict goes to the standard output");
	/* Refuses a wrong --sort now, and not after the runs. */
	page_sort(&leaks->page, &empty, NULL);
	table_free(&empty);
	hunt->repeat = hunt->repeat ?: 1;
	hunt->quiet_ns = hunt->quiet_ns ?: DEFAULT_WAIT_NS;
	hunt->stdout_to_stderr = leaks->page.style != STYLE_TEXT;
}

static void parse(struct leaks *leaks, int argc, char **argv)
{
	struct hunt *hunt = &leaks->hunt;
	int option;

	while ((option = next_option(argc, argv, "-o:" PAGE_LETTERS, words, help)) != -1) {
		if (option == OPERAND)
			take_operand(leaks, optarg);
		else if (option == OPTION_COUNTER)
			hunt->verdict.counter = optarg;
		else if (option == OPTION_MIN_AGE)
			leaks->least_age_ns = option_duration("--min-age", optarg, NSEC_PER_SEC);
		else if (option == OPTION_CHECK)
			hunt_add_module(hunt, optarg);
		else if (option == OPTION_REPEAT)
			hunt->repeat = option_number("--repeat", optarg, 1, MAX_REPEAT);
		else if (option == OPTION_WAIT)
			hunt->quiet_ns = option_duration("--wait", optarg, NSEC_PER_SEC);
		else if (option == OPTION_PAIR)
			session_option(&hunt->session, option);
		else if (option == 'o')
			leaks->output = optarg;
		else if (!sources_option(option))
			page_option(&leaks->page, option);
	}
	if (hunt->modules.count) {
		hunt->session.command = optind < argc ? argv + optind : NULL;
		check_hunt(leaks);
		return;
	}
	if (hunt->repeat || hunt->quiet_ns || leaks->output || hunt->session.pairs.count)
		usage_error("--repeat, --pair, --wait and --output need --module NAME and a command");
	while (optind < argc)
		take_operand(leaks, argv[optind++]);
}

int cmd_leaks(int argc, char **argv)
{
	struct leaks leaks = { .page = { stdout } };

	parse(&leaks, argc, argv);
	return leaks.hunt.modules.count ? judge(&leaks) : show(&leaks);
}
