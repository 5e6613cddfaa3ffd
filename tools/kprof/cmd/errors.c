// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "cmd/input.h"
#include "lib/errnos.h"
#include "live/rules.h"
#include "live/session.h"
#include "model/errors.h"
#include "source/sources.h"
#include "view/traces.h"
#include "view/values.h"
#include "view/views.h"

#define HANDLED_SHOWN 20
#define TRACES_SHOWN 3
/* The system calls of each architecture, such as __x64_sys_read and __arm64_sys_read. */
#define SYSCALL_RULE "__*_sys_*"

static const char help[] =
	"Usage: kprof errors [OPTIONS] [FILE]\n"
	"       kprof errors [OPTIONS] -- COMMAND [ARGUMENT...]\n"
	"Prints each failed system call's errno, and the path down to where it began.\n"
	"Errors that were handled on the way up follow. Without FILE, COMMAND or anything\n"
	"to record, it reads the live module.\n"
	"\n"
	"  -e, --errno ERRNO,...  only these, by name or number\n"
	"  -f, --filter RULES   what to hook (default: everything)\n"
	"      --trace[=FUNC]   also print the trace of the last failure of each kind: of\n"
	"                       system calls, or of FUNC\n"
	"      --when COND      record only inside calls for which FUNC:EXPR OP VALUE holds\n"
	"      --since EARLIER  only what happened after this snapshot of the recording\n"
	SESSION_HELP
	SESSION_USER_HELP
	"  -a, --all            the whole machine, even with a command\n"
	SOURCE_HELP
	PAGE_HELP;

enum { OPERAND = 1, OPTION_SINCE = OPTION_OWN, OPTION_SHOW_TRACES };

static const struct option words[] = {
	{ "errno", required_argument, NULL, 'e' },
	{ "filter", required_argument, NULL, 'f' },
	{ "trace", optional_argument, NULL, OPTION_SHOW_TRACES },
	{ "when", required_argument, NULL, OPTION_WHEN },
	{ "since", required_argument, NULL, OPTION_SINCE },
	SESSION_WORDS,
	SESSION_USER_WORD,
	{ "all", no_argument, NULL, 'a' },
	SOURCE_WORDS,
	PAGE_WORDS,
	{}
};

/* @records: the user asked for a new recording. @traced: the FUNC of --trace, or NULL. */
struct errors {
	struct session session;
	struct page page;
	struct error_options options;
	const char *path, *since, *traced;
	bool records, shows_traces;
};

/* The word that was taken for FILE cannot be that. It may be of "--trace FUNC", as in kprof record. */
static void take_traced(struct errors *errors)
{
	if (errors->shows_traces && !errors->traced) {
		errors->traced = errors->path;
		errors->path = NULL;
	}
}

static void parse(struct errors *errors, int argc, char **argv)
{
	struct session *session = &errors->session;
	bool has_limit = false;
	int option;

	while ((option = next_option(argc, argv, "-e:f:a" SESSION_LETTERS PAGE_LETTERS, words,
				     help)) != -1) {
		has_limit |= option == 'n';
		errors->shows_traces |= option == OPTION_SHOW_TRACES;
		if (option == OPERAND && errors->path)
			take_traced(errors);
		if (option == OPERAND)
			input_take_operand(&errors->path);
		else if (option == OPTION_SINCE)
			errors->since = optarg;
		else if (option == OPTION_SHOW_TRACES)
			errors->traced = optarg;
		else if (option == 'e')
			errnos_parse(&errors->options.numbers, "--errno", optarg);
		else if (!session_option(session, option) && !sources_option(option))
			page_option(&errors->page, option);
	}
	errors->records = input_wants_recording(session, argc, argv, errors->since);
	if (errors->records)
		take_traced(errors);
	if (errors->shows_traces && errors->page.style == STYLE_CSV)
		usage_error("CSV holds one table, so it does not go with --trace. Use kprof trace --errors --csv");
	if (errors->path && errors->records)
		usage_error("a saved dump takes no command, duration or settings");
	errors->options.handled_limit = has_limit ? 0 : HANDLED_SHOWN;
	check_errors_order(&errors->page);
	if (errors->records)
		session_option(session, OPTION_ERRORS);
}

static struct profile *record(struct errors *errors)
{
	struct session *session = &errors->session;

	if (errors->shows_traces &&
	    rules_add(&session->wanted[SETTING_TRACE],
		      errors->traced ?: session->wanted[SETTING_UNDER] ?: SYSCALL_RULE))
		return NULL;
	return input_record(session, errors->page.style != STYLE_TEXT);
}

static int print_failed_traces(struct errors *errors, const struct profile *profile)
{
	struct trace_options options = {
		.failed = true, .samples = true, .errnos = errors->options.numbers,
		.graph = { U64_MAX, .failures = true },
	};
	struct page *page = &errors->page;
	bool *chosen = NULL;

	if (errors->traced && !errors->records) {
		chosen = choose_functions(profile, errors->traced);
		if (!chosen)
			return EXIT_FAILURE;
	}
	options.chosen = chosen;
	if (page->style == STYLE_TEXT) {
		page->limit = errors->options.handled_limit ? TRACES_SHOWN : page->limit;
		fputs("\nThe last failure of each kind, the latest first:\n\n", page->out);
	}
	if (!print_traces(page, profile, &options))
		page_remark(page, "No trace of such a failure was kept.");
	free(chosen);
	return 0;
}

static int run(struct errors *errors)
{
	struct profile *profile = errors->records ? record(errors) :
						    input_load_since(errors->since, errors->path);
	int status;

	if (!profile)
		return EXIT_FAILURE;
	status = errors->records ? session_restore(&errors->session) : 0;
	if (errors->shows_traces && !profile_is_tracing(profile)) {
		status = fail("%s has no traces. Try kprof errors --trace -- COMMAND, or kprof record --errors --trace FUNC",
			      profile->source);
	} else if (profile_counts_errors(profile)) {
		sources_add(profile, SOURCES_OF_ERRORS);
		page_begin(&errors->page, profile);
		print_errors(&errors->page, profile, &errors->options);
		status |= errors->shows_traces ? print_failed_traces(errors, profile) : 0;
		status |= page_end(&errors->page, profile);
	} else {
		status = fail("%s does not count errors. Try kprof errors -- COMMAND, or kprof record --errors",
			      profile->source);
	}
	profile_free(profile);
	/* This says so if the command failed, which is what was to be expected of it. */
	watch_check_command(&errors->session.watch);
	return status;
}

int cmd_errors(int argc, char **argv)
{
	struct errors errors = { .page.out = stdout };
	int status;

	parse(&errors, argc, argv);
	status = run(&errors);
	free(errors.options.numbers.at);
	return session_close(&errors.session) | status;
}
