// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "cmd/input.h"
#include "live/session.h"
#include "model/waits.h"
#include "view/views.h"
#include "view/waits.h"

#define WAITS_SHOWN 20

static const char help[] =
	"Usage: kprof waits [OPTIONS] [FILE]\n"
	"       kprof waits [OPTIONS] -- COMMAND [ARGUMENT...]\n"
	"Prints where calls slept and who woke them, longest first, and what each waker\n"
	"slept for meanwhile. A lock has its name and its holder. Without FILE, COMMAND\n"
	"or anything to record, it reads the live module.\n"
	"\n"
	"      --function FUNC  only the waits inside this function\n"
	"      --locks          only the waits for locks, each whole and with its spinning\n"
	"  -f, --filter RULES   what to hook (default: everything)\n"
	"      --since EARLIER  only what happened after this snapshot of the recording\n"
	SESSION_HELP
	"  -a, --all            the whole machine, which gives all wakers a path\n"
	PAGE_HELP;

enum { OPERAND = 1, OPTION_SINCE = OPTION_OWN, OPTION_FUNCTION, OPTION_LOCKS };

static const struct option words[] = {
	{ "function", required_argument, NULL, OPTION_FUNCTION },
	{ "locks", no_argument, NULL, OPTION_LOCKS },
	{ "filter", required_argument, NULL, 'f' },
	{ "since", required_argument, NULL, OPTION_SINCE },
	SESSION_WORDS,
	{ "all", no_argument, NULL, 'a' },
	PAGE_WORDS,
	{}
};

/* @records: the user asked for a new recording. */
struct request {
	struct session session;
	struct page page;
	const char *path, *since, *function;
	bool locks, records;
};

static void parse(struct request *request, int argc, char **argv)
{
	struct session *session = &request->session;
	bool has_limit = false;
	int option;

	while ((option = next_option(argc, argv, "-f:a" SESSION_LETTERS PAGE_LETTERS, words, help)) != -1) {
		has_limit |= option == 'n';
		if (option == OPTION_FUNCTION)
			request->function = optarg;
		else if (option == OPTION_LOCKS)
			request->locks = true;
		else if (option == OPTION_SINCE)
			request->since = optarg;
		else if (option == OPERAND)
			input_take_operand(&request->path);
		else if (!session_option(session, option))
			page_option(&request->page, option);
	}
	request->records = input_wants_recording(session, argc, argv, request->path || request->since);
	if (!has_limit && request->page.style == STYLE_TEXT)
		request->page.limit = WAITS_SHOWN;
	check_waits_order(&request->page);
	if (request->records) {
		char track[] = "locks,wakeups";

		/* As if the user had given it, so that a timing which does not fit is refused. */
		optarg = track;
		session_option(session, OPTION_TRACK);
		optarg = NULL;
	}
}

static int print(struct request *request, const struct profile *profile)
{
	struct wait_options options = { .locks = request->locks };
	bool *chosen = NULL;

	if (!profile_tracks_locks(profile) && (request->locks || !profile_tracks_wakeups(profile)))
		return fail("%s does not track %s. Try kprof waits -- COMMAND, or kprof record --track wakeups,locks",
			    profile->source, request->locks ? "locks" : "wake-ups or locks");
	if (request->function) {
		chosen = choose_functions(profile, request->function);
		if (!chosen)
			return EXIT_FAILURE;
	}
	options.chosen = chosen;
	page_begin(&request->page, profile);
	print_waits(&request->page, profile, &options);
	free(chosen);
	return page_end(&request->page, profile);
}

int cmd_waits(int argc, char **argv)
{
	struct request request = { .page.out = stdout };
	struct session *session = &request.session;
	struct profile *profile;
	int status = EXIT_FAILURE;

	parse(&request, argc, argv);
	profile = request.records ? input_record(session, request.page.style != STYLE_TEXT) :
				    input_load_since(request.since, request.path);
	if (profile) {
		status = request.records ? session_restore(session) : 0;
		status |= print(&request, profile) | watch_check_command(&session->watch);
	}
	profile_free(profile);
	return session_close(session) | status;
}
