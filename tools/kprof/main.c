// SPDX-License-Identifier: GPL-2.0
/* kprof: record, read and convert the profiles of prof_metrics. */
#include <errno.h>
#include <locale.h>

#include "cmd/commands.h"
#include "lib/options.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "check", cmd_check, "say whether this machine can be profiled, and how well" },
	{ "record", cmd_record, "profile a command, a process or the whole machine" },
	{ "list", cmd_list, "show what rules would hook, without hooking it" },
	{ "status", cmd_status, "show who records what, and at what cost" },
	{ "report", cmd_report, "print functions, the call tree, callers or a histogram" },
	{ "top", cmd_top, "watch the busiest functions live" },
	{ "metrics", cmd_metrics, "print the counters that changed, with their rates" },
	{ "slow", cmd_slow, "explain a function's slowest calls" },
	{ "trace", cmd_trace, "print a call's callees in order, with times and results" },
	{ "errors", cmd_errors, "show why calls failed: each errno, and where it began" },
	{ "waits", cmd_waits, "show what calls slept for: wakers, locks and their holders" },
	{ "inflight", cmd_inflight, "show who is inside hooked functions, and since when" },
	{ "leaks", cmd_leaks, "show what holds memory, or check a module for leaks" },
	{ "diff", cmd_diff, "compare the runs before and after a change" },
	{ "merge", cmd_merge, "add up dumps from several runs or machines" },
	{ "html", cmd_html, "write a page with a flame graph and tables" },
	{ "export", cmd_export, "convert to folded stacks, pprof, callgrind, a timeline or Prometheus" },
	{ "serve", cmd_serve, "offer /metrics to Prometheus" },
};

static void print_help(FILE *out)
{
	fputs("Usage: kprof COMMAND [OPTIONS]\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
	fputs("\n"
	      "A command that reads takes a saved dump (compressed too, or - for stdin),\n"
	      "and reads the live module when given none. See kprof COMMAND --help.\n"
	      "\n"
	      "Example: kprof record --under vfs_write -- dd if=/dev/zero of=/tmp/x count=1000\n",
	      out);
}

static int run(int argc, char **argv)
{
	if (!argc) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (streq(argv[0], "--version") || streq(argv[0], "-V") || streq(argv[0], "version")) {
		puts("kprof " KPROF_VERSION);
		return 0;
	}
	if (streq(argv[0], "--help") || streq(argv[0], "-h") || streq(argv[0], "help")) {
		if (argc == 1) {
			print_help(stdout);
			return 0;
		}
		argv[0] = argv[1];
		argv[1] = "--help";
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (streq(argv[0], commands[i].name)) {
			options_set_command(argv[0]);
			return commands[i].run(argc, argv);
		}
	}
	usage_error("%s is not a kprof command", argv[0]);
}

int main(int argc, char **argv)
{
	int status;

	/*
	 * LC_CTYPE alone, so that the locale cannot change how numbers are
	 * parsed or printed.
	 */
	setlocale(LC_CTYPE, "");
	status = run(argc - 1, argv + 1);
	if (fflush(stdout))
		return fail("cannot write the output: %s", strerror(errno));
	if (ferror(stdout))
		return fail("cannot write the output");
	return status;
}
