// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "lib/output.h"
#include "live/budget.h"
#include "live/live.h"
#include "live/session.h"
#include "model/errors.h"
#include "model/splits.h"
#include "model/summary.h"
#include "model/traces.h"
#include "source/sources.h"
#include "view/values.h"
#include "view/views.h"
#include "view/waits.h"

#define DEFAULT_OUTPUT "kprof.dump"
#define ROWS_SHOWN 20
#define LEAKS_SHOWN 5
#define ERRORS_SHOWN 5
#define WAITS_SHOWN 3

static const char help[] =
	"Usage: kprof record [OPTIONS] [-- COMMAND [ARGUMENT...]]\n"
	"Profiles COMMAND and its children, or what the options name, until that ends, the\n"
	"time is up or Ctrl-C. Saves the dump, prints its top and restores the settings.\n"
	"If the default recording is busy, it takes one of its own, or with no settings\n"
	"saves what the default one sees.\n"
	"\n"
	"  -f, --filter RULES   what to hook, or @FILE; may be repeated. The default is\n"
	"                       everything, given a command, process, cgroup or --under\n"
	SESSION_HELP
	SESSION_USER_HELP
	"  -a, --all            the whole machine, even with a command\n"
	"      --track LIST     collectors: net,locks,wakeups,slab,pages,vmalloc,percpu\n"
	"      --slow TIME      keep the details of calls slower than this, such as 5ms\n"
	"      --errors         count failing returns, and where each errno began\n"
	"      --trace FUNC     keep the callees of FUNC's calls, in order: of the slow or\n"
	"                       failed ones, if --slow or --errors is given\n"
	"      --split FUNC:EXPR  keep FUNC's figures apart by value, as in vfs_read:count\n"
	"      --when COND      record only inside matching calls: 'vfs_read:count > 512'\n"
	PAIR_HELP
	"      --budget PCT     hold the overhead to PCT: time fewer calls, and then\n"
	"                       unhook tiny, hot functions\n"
	"  -o, --output FILE    where to save it (default: " DEFAULT_OUTPUT "); .gz is compressed\n"
	"  -n, --limit N        print N functions (default: 20); 0 prints all\n"
	"  -q, --quiet          print no table\n"
	SOURCE_HELP
	"      --strict         fail if the profiler lost anything\n";

enum { OPTION_SLOW = OPTION_OWN, OPTION_BUDGET };

static const struct option words[] = {
	{ "filter", required_argument, NULL, 'f' },
	SESSION_WORDS,
	SESSION_USER_WORD,
	{ "all", no_argument, NULL, 'a' },
	{ "track", required_argument, NULL, OPTION_TRACK },
	{ "slow", required_argument, NULL, OPTION_SLOW },
	{ "errors", no_argument, NULL, OPTION_ERRORS },
	{ "trace", required_argument, NULL, OPTION_TRACE },
	{ "split", required_argument, NULL, OPTION_SPLIT },
	{ "when", required_argument, NULL, OPTION_WHEN },
	{ "pair", required_argument, NULL, OPTION_PAIR },
	{ "budget", required_argument, NULL, OPTION_BUDGET },
	{ "output", required_argument, NULL, 'o' },
	{ "limit", required_argument, NULL, 'n' },
	{ "quiet", no_argument, NULL, 'q' },
	SOURCE_WORDS,
	{ "strict", no_argument, NULL, OPTION_STRICT },
	{}
};

struct recorder {
	struct session session;
	struct page page;
	const char *path;
	double budget;
	bool quiet;
};

static void parse(struct recorder *recorder, int argc, char **argv)
{
	char **slow_ns = &recorder->session.wanted[SETTING_SLOW_NS];
	int option;

	while ((option = next_option(argc, argv, "+f:ao:n:q" SESSION_LETTERS, words, help)) != -1) {
		if (option == 'o') {
			recorder->path = optarg;
		} else if (option == 'q') {
			recorder->quiet = true;
		} else if (option == OPTION_SLOW) {
			free(*slow_ns);
			*slow_ns = xasprintf("%llu", option_duration("--slow", optarg, 1));
		} else if (option == OPTION_BUDGET) {
			recorder->budget = option_percent("--budget", optarg);
			if (!recorder->budget)
				usage_error("--budget must be above 0%%");
		} else if (!session_option(&recorder->session, option) && !sources_option(option)) {
			page_option(&recorder->page, option);
		}
	}
	if (*slow_ns && session_wants_timing(&recorder->session, "off"))
		usage_error("--slow needs times, and --timing off only counts calls");
	if (optind < argc)
		recorder->session.command = argv + optind;
	if (recorder->path && streq(recorder->path, "-"))
		recorder->page.out = stderr;
}

/* Saves what somebody else's recording sees, as the difference of two snapshots. */
static struct profile *follow(struct session *session)
{
	struct profile *before = session_snapshot(session), *profile = NULL;

	session_note_running(session, ". Saving what it sees from now on, with its settings");
	if (before && !session_wait(session, NULL))
		profile = session_snapshot(session);
	if (profile && profile_subtract(profile, before)) {
		profile_free(profile);
		profile = NULL;
	}
	profile_free(before);
	return profile;
}

/* Whether any metric outlives a reset. Call it before hooking, while a snapshot is small. */
static bool has_client_metrics(struct session *session)
{
	struct profile *profile;
	struct metric *metric;
	bool found = false;

	if (session->wanted[SETTING_TRACK])
		return true;
	profile = session_snapshot(session);
	if (!profile)
		return true;
	vec_for_each(metric, &profile->metrics)
		found |= metric->value && metric_outlives_reset(metric);
	profile_free(profile);
	return found;
}

static struct profile *measure(struct recorder *recorder, const struct profile *baseline)
{
	struct session *session = &recorder->session;
	struct profile *profile = NULL;
	struct budget *budget = NULL;

	if (session_reset(session))
		return NULL;
	if (recorder->budget) {
		budget = budget_start(session->control, recorder->budget,
				      session->wanted[SETTING_TIMING] || session->wanted[SETTING_TRACE]);
		if (!budget)
			return NULL;
	}
	if (!session_wait(session, budget))
		profile = session_snapshot(session);
	budget_stop(budget);
	if (profile && baseline)
		profile_subtract_clients(profile, baseline);
	return profile;
}

static struct profile *record_anew(struct recorder *recorder)
{
	struct session *session = &recorder->session;
	struct profile *baseline = NULL, *profile = NULL;
	bool needs_baseline;

	if (session_claim(session))
		return NULL;
	needs_baseline = has_client_metrics(session);
	if (session_start(session))
		return NULL;
	if (needs_baseline)
		baseline = session_snapshot(session);
	if (baseline || !needs_baseline)
		profile = measure(recorder, baseline);
	profile_free(baseline);
	return profile;
}

static void print_values(struct page page, struct profile *profile)
{
	if (*profile_setting(profile, "split")) {
		struct table splits;

		splits_complete(profile);
		splits = view_splits(profile, NULL);
		putc('\n', page.out);
		print_splits(&page, profile, &splits);
		table_free(&splits);
	}
	if (profile_is_tracing(profile)) {
		putc('\n', page.out);
		page_remark(&page, "Traces kept: %zu. kprof slow, trace and html show them.",
			    profile->traces.count);
	}
	if (profile_counts_errors(profile)) {
		page.limit = ERRORS_SHOWN;
		putc('\n', page.out);
		print_errors(&page, profile, &(struct error_options){});
	}
}

static void print(const struct recorder *recorder, struct profile *profile)
{
	struct table table = view_functions(profile, ROWS_WITH_FIGURES);
	struct table leaks = view_leaks(profile, NULL, 0);
	struct page page = recorder->page;

	page_sort(&page, &table, profile_ranks_by_calls(profile) ? "calls" : "self_ns");
	page_begin(&page, profile);
	page_table(&page, &table);
	if (!table.rows.count && !profile->rules.count && !profile->functions.count)
		page_remark(&page, "No function was hooked; kprof metrics shows what was counted.");
	else if (!table.rows.count)
		explain_no_calls(&page, profile);
	explain_marks(&page, &table);
	print_values(page, profile);
	print_wait_digest(page, profile, WAITS_SHOWN);
	if (leaks.rows.count) {
		page.limit = LEAKS_SHOWN;
		putc('\n', page.out);
		print_leaks(&page, &leaks);
		explain_pairs(&page, profile);
	}
	table_free(&leaks);
	table_free(&table);
}

static int write_dump(const struct recorder *recorder, const struct profile *profile,
		      struct output *output)
{
	if (!output->file && output_open(output, recorder->path ?: DEFAULT_OUTPUT, true))
		return EXIT_FAILURE;
	profile_write(profile, output->file);
	/* Without -o, keep the previous default file as .old instead of overwriting it. */
	if (!recorder->path && output->temporary && !fflush(output->file) && !ferror(output->file))
		rename(DEFAULT_OUTPUT, DEFAULT_OUTPUT ".old");
	return output_close(output);
}

static int save(const struct recorder *recorder, const struct profile *profile, struct output *output)
{
	const char *path = recorder->path ?: DEFAULT_OUTPUT;

	if (write_dump(recorder, profile, output)) {
		if (recorder->session.own)
			note("the dump is lost, since a recording of kprof's own ends with kprof");
		else
			note("the figures are still in the module: copy " LIVE_DUMP " somewhere else");
		return EXIT_FAILURE;
	}
	if (!streq(path, "-"))
		note("saved %s", path);
	return 0;
}

static int run(struct recorder *recorder, struct output *output)
{
	struct session *session = &recorder->session;
	struct profile *profile;
	int status;

	if (session->command &&
	    watch_fork(&session->watch, session->command, recorder->page.out == stderr))
		return EXIT_FAILURE;
	if (session->running && !session_has_settings(session) && !recorder->budget)
		profile = follow(session);
	else
		profile = record_anew(recorder);
	if (!profile)
		return EXIT_FAILURE;

	status = session_restore(session);
	status |= save(recorder, profile, output);
	profile->source = recorder->path ?: DEFAULT_OUTPUT;
	if (recorder->quiet) {
		summary_print(profile, stderr, "kprof: ");
		status |= recorder->page.strict ? summary_check_strict(profile) : 0;
	} else {
		sources_add(profile, SOURCES_OF_FUNCTIONS | SOURCES_OF_LIVE_SITES);
		print(recorder, profile);
		status |= page_end(&recorder->page, profile);
	}
	profile_free(profile);
	return status | watch_check_command(&session->watch);
}

/*
 * Finds out before recording whether the dump can be written. A temporary file is
 * made again at the end, so that SIGKILL during the recording leaves none behind.
 */
static int try_output(const struct recorder *recorder, struct output *output)
{
	const struct session *session = &recorder->session;

	if ((session->module && output_protect(session->module)) ||
	    (session->command && strchr(*session->command, '/') && output_protect(*session->command)) ||
	    output_open(output, recorder->path ?: DEFAULT_OUTPUT, true))
		return EXIT_FAILURE;
	if (output->temporary)
		output_discard(output);
	return 0;
}

int cmd_record(int argc, char **argv)
{
	struct recorder recorder = { .page = { stdout, .limit = ROWS_SHOWN } };
	struct output output = {};
	int status;

	parse(&recorder, argc, argv);
	status = session_open(&recorder.session) ?: try_output(&recorder, &output) ?:
		 run(&recorder, &output);
	output_discard(&output);
	return session_close(&recorder.session) | status;
}
