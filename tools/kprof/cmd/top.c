// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/input.h"
#include "live/session.h"
#include "view/screen.h"

/* Signals are blocked, so look for them this often while waiting for keys. */
#define KEY_WAIT_NS (100 * NSEC_PER_MSEC)

static const char help[] =
	"Usage: kprof top [OPTIONS] [FILE]\n"
	"Shows the busiest functions of the default recording, or of its own if given\n"
	"settings, or of a saved dump. Enter shows a function's callers and callees.\n"
	"\n"
	"  -f, --filter RULES   what to hook, or @FILE; may be repeated\n"
	SESSION_HELP
	"  -i, --interval TIME  between updates (default: 1s)\n"
	"  -c, --count N        stop after N updates\n"
	"  -s, --sort KEY       calls, self (default), total, sleep, wait, per_call, p99, name\n"
	"  -b, --batch          print each update as text, as it does without a terminal\n"
	"  -n, --limit N        in batch mode, print N rows (default: 20); 0 prints all\n"
	"      --strict         in batch mode, fail if the profiler lost anything\n";

static const struct option words[] = {
	{ "filter", required_argument, NULL, 'f' },
	SESSION_WORDS,
	{ "interval", required_argument, NULL, 'i' },
	{ "count", required_argument, NULL, 'c' },
	{ "sort", required_argument, NULL, 's' },
	{ "batch", no_argument, NULL, 'b' },
	{ "limit", required_argument, NULL, 'n' },
	{ "strict", no_argument, NULL, OPTION_STRICT },
	{}
};

/* @latest is the last snapshot, and @change is @latest minus the snapshot before it. */
struct top {
	struct session session;
	struct page page;
	const char *path;
	u64 interval_ns, count, updates, end_ns;
	bool batch;
	struct profile *latest, *change;
};

static void parse(struct top *top, int argc, char **argv)
{
	struct table check;
	int option;

	while ((option = next_option(argc, argv, "f:i:c:b" SESSION_LETTERS PAGE_LETTERS, words,
				     help)) != -1) {
		if (option == 'i')
			top->interval_ns = option_duration("--interval", optarg, NSEC_PER_SEC);
		else if (option == 'c')
			top->count = option_number("--count", optarg, 1, UINT_MAX);
		else if (option == 'b')
			top->batch = true;
		else if (!session_option(&top->session, option))
			page_option(&top->page, option);
	}
	top->path = optional_operand(argc, argv);
	if (top->path && session_has_settings(&top->session))
		usage_error("a saved dump takes no settings");
	top->batch |= !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);

	/* Refuse a wrong key now, before there is anything to restore. */
	check = view_rates(&(struct profile){}, false, top->page.sort);
	top->page.sort = check.columns[table_column(&check, top->page.sort)].key ?: "self";
	table_free(&check);
}

static int update(struct top *top)
{
	struct profile *now = session_snapshot(&top->session);

	if (!now)
		return EXIT_FAILURE;
	profile_free(top->change);
	top->change = profile_copy(now);
	/* After a reset or a reload, the new snapshot is itself the change. */
	if (now->system.load == top->latest->system.load &&
	    now->system.generation == top->latest->system.generation)
		profile_subtract(top->change, top->latest);
	profile_free(top->latest);
	top->latest = now;
	top->updates++;
	return 0;
}

static bool is_over(const struct top *top)
{
	return (top->count && top->updates >= top->count) || monotonic_ns() >= top->end_ns;
}

static int print(struct top *top, const struct profile *profile)
{
	struct table table = view_rates(profile, false, top->page.sort);

	page_begin(&top->page, profile);
	page_table(&top->page, &table);
	if (!table.rows.count)
		explain_no_calls(&top->page, profile);
	explain_marks(&top->page, &table);
	table_free(&table);
	return page_end(&top->page, profile);
}

static int run_batch(struct top *top)
{
	int status = 0;

	if (top->path)
		return print(top, top->latest);
	while (!status && !is_over(top) && !fflush(stdout) &&
	       watch_sleep(&top->session.watch,
			   min_u64(top->interval_ns, sat_sub(top->end_ns, monotonic_ns())))) {
		if (top->updates)
			putchar('\n');
		status = update(top) ?: print(top, top->change);
	}
	return status;
}

static int run_screen(struct top *top)
{
	struct screen screen = { .sort = top->page.sort };
	u64 due_ns = monotonic_ns() + top->interval_ns;
	enum screen_event event = SCREEN_CHANGED;
	int status = screen_open();

	if (status)
		return status;
	while (event != SCREEN_QUIT && !is_over(top) && watch_sleep(&top->session.watch, 0)) {
		if (!top->path && !screen.paused && monotonic_ns() >= due_ns) {
			status = update(top);
			if (status)
				break;
			due_ns = monotonic_ns() + top->interval_ns;
			event = SCREEN_CHANGED;
		}
		screen.profile = top->path || screen.totals ? top->latest : top->change;
		if (event == SCREEN_CHANGED)
			screen_draw(&screen);
		event = screen_poll(&screen, min_u64(KEY_WAIT_NS, top->interval_ns));
	}
	screen_close(&screen);
	/* fail() printed on the curses screen, which is gone now, so repeat the message. */
	return status ? fail("%s", last_failure()) : 0;
}

static int start(struct top *top)
{
	struct session *session = &top->session;

	if (session_has_settings(session)) {
		if (session_open(session) || session_claim(session) || session_start(session) ||
		    session_reset(session))
			return EXIT_FAILURE;
	} else {
		watch_init(&session->watch);
	}
	top->latest = top->path ? input_load(top->path) : session_snapshot(session);
	if (!top->latest)
		return EXIT_FAILURE;
	if (!top->path && !top->latest->rules.count && !top->latest->functions.count)
		return fail("nothing is hooked. Say what to watch, as in: kprof top -f 'tcp_*'");
	top->end_ns = sat_add(monotonic_ns(), session->duration_ns ?: U64_MAX);
	return 0;
}

int cmd_top(int argc, char **argv)
{
	struct top top = {
		.page = { stdout, .sort = "self", .limit = 20 },
		.interval_ns = NSEC_PER_SEC,
	};
	int status;

	parse(&top, argc, argv);
	status = start(&top) ?: top.batch ? run_batch(&top) : run_screen(&top);
	profile_free(top.latest);
	profile_free(top.change);
	return session_close(&top.session) | status;
}
