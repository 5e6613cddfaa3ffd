// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "cmd/input.h"
#include "lib/errnos.h"
#include "live/below.h"
#include "view/traces.h"
#include "view/views.h"

#define DEFAULT_DURATION_NS (5 * NSEC_PER_SEC)
#define TRACES_SHOWN 3

static const char help[] =
	"Usage: kprof trace [OPTIONS] FUNC [FILE]\n"
	"       kprof trace [OPTIONS] FUNC -- COMMAND [ARGUMENT...]\n"
	"Prints what FUNC's slowest calls called, in order, with times and results.\n"
	"Without FILE it watches COMMAND, or else the machine for 5 seconds. If the default\n"
	"recording keeps traces, it prints those.\n"
	"\n"
	"  -t, --threshold TIME  only calls this slow or slower\n"
	"  -e, --errno ERRNO,...  only calls that failed with one of these\n"
	"      --errors         only calls that failed\n"
	"      --depth N        only N levels of callees\n"
	"  -f, --filter RULES   the callees to hook (default: all)\n"
	"      --when COND      record only inside calls for which FUNC:EXPR OP VALUE holds\n"
	"      --since EARLIER  only calls that ended after this snapshot of the recording\n"
	"      --track LIST     collectors; wakeups names who ended each sleep\n"
	SESSION_HELP
	SESSION_USER_HELP
	"  -a, --all            the whole machine, even with a command\n"
	PAGE_HELP;

enum { OPERAND = 1, OPTION_DEPTH = OPTION_OWN, OPTION_FAILED, OPTION_SINCE };

static const struct option words[] = {
	{ "threshold", required_argument, NULL, 't' },
	{ "errno", required_argument, NULL, 'e' },
	{ "errors", no_argument, NULL, OPTION_FAILED },
	{ "depth", required_argument, NULL, OPTION_DEPTH },
	{ "filter", required_argument, NULL, 'f' },
	{ "when", required_argument, NULL, OPTION_WHEN },
	{ "since", required_argument, NULL, OPTION_SINCE },
	{ "track", required_argument, NULL, OPTION_TRACK },
	SESSION_WORDS,
	SESSION_USER_WORD,
	{ "all", no_argument, NULL, 'a' },
	PAGE_WORDS,
	{}
};

/* @records: the user asked for a new recording. */
struct tracer {
	struct session session;
	struct page page;
	struct trace_options options;
	const char *function, *path, *since;
	bool records;
};

static void parse(struct tracer *tracer, int argc, char **argv)
{
	struct trace_options *options = &tracer->options;
	struct session *session = &tracer->session;
	bool has_limit = false;
	int option;

	while ((option = next_option(argc, argv, "-t:e:f:a" SESSION_LETTERS PAGE_LETTERS, words,
				     help)) != -1) {
		has_limit |= option == 'n';
		if (option == OPERAND && tracer->path)
			usage_error("one argument too many: %s. A command goes after --", optarg);
		else if (option == OPERAND)
			*(tracer->function ? &tracer->path : &tracer->function) = optarg;
		else if (option == 't')
			options->least_ns = option_duration("--threshold", optarg, 1);
		else if (option == 'e')
			errnos_parse(&options->errnos, "--errno", optarg);
		else if (option == OPTION_FAILED)
			options->failed = true;
		else if (option == OPTION_DEPTH)
			options->graph.depth = option_number("--depth", optarg, 0, DUMP_MAX_DEPTH);
		else if (option == OPTION_SINCE)
			tracer->since = optarg;
		else if (!session_option(session, option))
			page_option(&tracer->page, option);
	}
	if (optind < argc)
		session->command = argv + optind;
	if (!tracer->function)
		usage_error("name a function");
	tracer->records = session->command || session->duration_ns || session->all || session->user ||
			  session_has_settings(session);
	if ((tracer->path || tracer->since) && tracer->records)
		usage_error("a saved dump takes no command, duration or settings");
	if (session_wants_timing(session, "rotate") || session_wants_timing(session, "off"))
		usage_error("a trace needs the time of every call. Use --timing all");
	check_traces_order(&tracer->page);
	if (!has_limit && tracer->page.style == STYLE_TEXT)
		tracer->page.limit = TRACES_SHOWN;
	options->failed |= options->errnos.count;
}

static struct profile *record(struct tracer *tracer)
{
	struct session *session = &tracer->session;

	if (!session_can_trace(session)) {
		session_refuse_old_module("traces");
		return NULL;
	}
	/* The module keeps calls that are slow or fail, so given both, it is told of one. */
	if (tracer->options.failed)
		session_option(session, OPTION_ERRORS);
	else if (tracer->options.least_ns)
		session->wanted[SETTING_SLOW_NS] = xasprintf("%llu", tracer->options.least_ns);
	if (!session->command && !session->duration_ns)
		session->duration_ns = DEFAULT_DURATION_NS;
	if (session->command &&
	    watch_fork(&session->watch, session->command, tracer->page.style != STYLE_TEXT))
		return NULL;
	return record_below(session, tracer->function);
}

static struct profile *load(struct tracer *tracer)
{
	struct session *session = &tracer->session;

	if (tracer->path || tracer->since)
		return input_load_since(tracer->since, tracer->path);
	if (session_open(session))
		return NULL;
	if (!tracer->records && *session->found[SETTING_TRACE])
		return input_load(NULL);
	tracer->records = true;
	return record(tracer);
}

/* Says how the traces relate to all calls of the function, and above all why there is none. */
static void describe(const struct tracer *tracer, const struct profile *profile, size_t matched)
{
	const bool *chosen = tracer->options.chosen;
	struct function *function;
	u64 calls = 0, kept = 0;
	struct trace *trace;

	vec_for_each(function, &profile->functions)
		calls = sat_add(calls, chosen[function->index] ? function->times.calls : 0);
	vec_for_each(trace, &profile->traces)
		kept += chosen[trace->call.function->index];
	if (!calls && !kept) {
		page_remark(&tracer->page, "No call of %s returned.", tracer->function);
		return;
	}
	if (matched && tracer->page.style != STYLE_TEXT)
		return;
	if (matched)
		putc('\n', tracer->page.out);
	page_remark(&tracer->page, "%s%s had %llu call%s, and the recording kept the traces of %llu%s.",
		    matched ? "" : "No such trace. ", tracer->function, calls, calls == 1 ? "" : "s", kept,
		    profile_number(profile, "traces_dropped") ? ", preferring the slowest" : "");
	if (!kept && !tracer->records)
		page_remark(&tracer->page, "Only the functions in the rules of trace have traces, and not while they are inside one another.");
}

static int print(struct tracer *tracer, const struct profile *profile)
{
	bool *chosen;

	if (!profile_is_tracing(profile))
		return fail("%s has no traces. Record with --trace %s", profile->source, tracer->function);
	chosen = choose_functions(profile, tracer->function);
	if (!chosen)
		return EXIT_FAILURE;
	tracer->options.chosen = chosen;
	page_begin(&tracer->page, profile);
	describe(tracer, profile, print_traces(&tracer->page, profile, &tracer->options));
	free(chosen);
	return page_end(&tracer->page, profile);
}

int cmd_trace(int argc, char **argv)
{
	struct tracer tracer = { .page.out = stdout, .options.graph.depth = U64_MAX };
	struct profile *profile;
	int status = EXIT_FAILURE, command_status;

	parse(&tracer, argc, argv);
	profile = load(&tracer);
	if (profile) {
		struct metric *lost = profile_metric(profile, "lost_slow_calls");

		/* The threshold fills the list of slow calls too, which is not what was asked for. */
		if (lost && tracer.records)
			lost->value = 0;
		status = tracer.records ? session_restore(&tracer.session) : 0;
		status |= print(&tracer, profile);
		command_status = watch_check_command(&tracer.session.watch);
		/* Whoever looks for a failed call expects the command to fail. */
		status |= tracer.options.failed ? 0 : command_status;
	}
	profile_free(profile);
	free(tracer.options.errnos.at);
	return session_close(&tracer.session) | status;
}
