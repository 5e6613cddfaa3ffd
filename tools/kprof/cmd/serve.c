// SPDX-License-Identifier: GPL-2.0
/*
 * kprof serve. One thread does everything, so however many scrapers there are,
 * the module renders one snapshot at a time.
 */
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "export/formats.h"
#include "export/http.h"
#include "export/listen.h"
#include "lib/options.h"
#include "live/budget.h"
#include "live/live.h"
#include "live/session.h"

#define DEFAULT_MAX_SERIES 10000
#define TEXT_TYPE "text/plain; charset=utf-8"
#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

static const char help[] =
	"Usage: kprof serve [OPTIONS] [FILE]\n"
	"\n"
	"Offer the default recording, or a saved dump, to Prometheus at /metrics.\n"
	"Given settings, it records as kprof record does, and offers that.\n"
	"\n"
	"  -l, --listen [ADDRESS:]PORT  by default " DEFAULT_HOST ":" DEFAULT_PORT "\n"
	"      --max-series N           the most in one scrape; by default 10000\n"
	"  -v, --value NAME             keep the functions that have most of this;\n"
	"                               by default self_ns\n"
	"      --no-histograms          leave out the functions' histograms\n"
	"      --budget PERCENT         time fewer calls, then unhook, to keep the\n"
	"                               profiler's cost below this (needs root)\n"
	"\n"
	"  -f, --filter RULES   what to hook, or @FILE; may be repeated\n"
	"      --track LIST     collectors: any of net,locks,slab,pages,vmalloc,percpu\n"
	SESSION_HELP;

/**
 * struct server - what was asked for
 * @session: the settings and the duration; opened only if there are settings
 * @listen: the text of --listen
 * @input: NULL for the live module
 * @value: the text of --value, which is looked up in each snapshot
 * @options: for the writer
 * @kept: the profile, if @input is a stream and cannot be read again
 * @budget: the share of --budget, or 0
 */
struct server {
	struct session session;
	const char *listen, *input, *value;
	struct export_options options;
	struct profile *kept;
	double budget;
};

static void parse(struct server *server, int argc, char **argv)
{
	enum { MAX_SERIES = OPTION_OWN, NO_HISTOGRAMS, BUDGET };
	static const struct option words[] = {
		{ "listen", required_argument, NULL, 'l' },
		{ "value", required_argument, NULL, 'v' },
		{ "max-series", required_argument, NULL, MAX_SERIES },
		{ "no-histograms", no_argument, NULL, NO_HISTOGRAMS },
		{ "budget", required_argument, NULL, BUDGET },
		{ "filter", required_argument, NULL, 'f' },
		{ "track", required_argument, NULL, OPTION_TRACK },
		SESSION_WORDS,
		{}
	};
	int option;

	while ((option = next_option(argc, argv, "l:v:f:" SESSION_LETTERS, words, help)) != -1) {
		switch (option) {
		case 'l':
			server->listen = optarg;
			break;
		case 'v':
			server->value = optarg;
			break;
		case MAX_SERIES:
			server->options.max_series = option_number("--max-series", optarg,
								   MIN_SERIES, UINT_MAX);
			break;
		case NO_HISTOGRAMS:
			server->options.no_histograms = true;
			break;
		case BUDGET:
			server->budget = option_percent("--budget", optarg);
			if (!server->budget)
				usage_error("--budget must be above 0%%");
			break;
		default:
			session_option(&server->session, option);
		}
	}
	server->input = optional_operand(argc, argv);
	if (server->input && server->budget)
		usage_error("--budget acts on the live module, so it takes no FILE");
	if (server->input && (session_has_settings(&server->session) || server->session.module))
		usage_error("a saved dump takes no settings");
}

static bool is_stream(const char *path)
{
	struct stat status;

	return path && (streq(path, "-") || (!stat(path, &status) && !S_ISREG(status.st_mode)));
}

static char *render_profile(struct server *server, struct profile *profile)
{
	char *text = NULL;
	size_t size;
	FILE *out;

	server->options.value = value_find(profile, server->value);
	if (!server->options.value)
		return NULL;

	out = open_memstream(&text, &size);
	if (out) {
		bool failed;

		write_prometheus(out, profile, &server->options);
		failed = ferror(out);
		if (!fclose(out) && !failed)
			return text;
	}
	free(text);
	fail("out of memory");
	return NULL;
}

/* Returns the text of one scrape for the caller to free, or NULL after saying why. */
static char *render(struct server *server)
{
	struct profile *profile = server->kept;
	char *text;

	if (!profile)
		profile = server->input ? profile_load(server->input) :
					  session_snapshot(&server->session);
	if (!profile)
		return NULL;
	text = render_profile(server, profile);
	if (is_stream(server->input))
		server->kept = profile;
	if (!server->kept)
		profile_free(profile);
	return text;
}

static enum MHD_Result answer(void *server, struct MHD_Connection *connection, const char *url,
			      const char *method, const char *version, const char *body,
			      size_t *body_size, void **request)
{
	char *text;

	if (!streq(method, MHD_HTTP_METHOD_GET) && !streq(method, MHD_HTTP_METHOD_HEAD))
		return http_reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, TEXT_TYPE,
				  xstrdup("Only GET and HEAD are allowed.\n"));
	if (!streq(url, "/metrics"))
		return http_reply(connection, streq(url, "/") ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
				  TEXT_TYPE, xstrdup("This is kprof serve. See /metrics.\n"));

	text = render(server);
	if (!text)
		return http_reply(connection, MHD_HTTP_SERVICE_UNAVAILABLE, TEXT_TYPE,
				  xasprintf("%s\n", last_failure()));
	return http_reply(connection, MHD_HTTP_OK, METRICS_TYPE, text);
}

/* Returns a descriptor that becomes readable when it is time to stop. */
static int watch_signals(void)
{
	sigset_t signals;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGTERM);
	/* A blocked signal is queued even if it is ignored, which would defeat nohup. */
	if (signal(SIGHUP, SIG_IGN) == SIG_IGN)
		sigdelset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* Serves until a signal comes, --duration is up or the processes of --pid have ended. */
static int run_until_end(struct session *session, struct http *http, int signal_fd,
			 struct budget *budget)
{
	u64 end_ns = sat_add(monotonic_ns(), session->duration_ns ?: U64_MAX);
	struct pollfd events[] = {
		{ signal_fd, POLLIN },
		{ http_fd(http), POLLIN },
	};

	while (!events[0].revents) {
		u64 wait_ms = http_run(http), due_ns = watch_poll(&session->watch);

		if (budget)
			due_ns = min_u64(due_ns, budget_poll(budget));
		if (session->watch.finished || monotonic_ns() >= end_ns)
			break;
		due_ns = min_u64(due_ns, sat_sub(end_ns, monotonic_ns()));
		wait_ms = min_u64(wait_ms, due_ns / NSEC_PER_MSEC + 1);
		if (poll(events, ARRAY_SIZE(events), min_u64(wait_ms, INT_MAX)) < 0 &&
		    errno != EINTR)
			return fail("cannot wait for requests: %s", strerror(errno));
	}
	return 0;
}

static int run_server(struct server *server, struct http *http, int listen_fd)
{
	int signal_fd = watch_signals();
	struct budget *budget = NULL;
	int status = EXIT_FAILURE;

	if (signal_fd < 0)
		return fail("cannot watch for signals: %s", strerror(errno));
	if (server->budget)
		budget = budget_start(server->session.control, server->budget,
				      server->session.wanted[SETTING_TIMING]);
	if (budget || !server->budget) {
		listen_announce(listen_fd);
		status = run_until_end(&server->session, http, signal_fd, budget);
	}
	budget_stop(budget);
	close(signal_fd);
	return status;
}

static int start_recording(struct session *session)
{
	if (!session_has_settings(session))
		return session->module ? live_load(session->module) : 0;
	return session_open(session) ?: session_claim(session) ?: session_start(session) ?:
	       session_reset(session);
}

static int serve(struct server *server, const struct addrinfo *address)
{
	/* Listen first, so that a port in use costs the default recording no figures. */
	int fd = listen_open(address), status;
	struct http *http;
	char *trial;

	if (fd < 0)
		return EXIT_FAILURE;
	/* A trial run, so that a mistake shows now and not at the first scrape. */
	trial = start_recording(&server->session) ? NULL : render(server);
	if (!trial) {
		close(fd);
		return EXIT_FAILURE;
	}
	free(trial);

	http = http_start(fd, answer, server);
	if (!http)
		return EXIT_FAILURE;
	status = run_server(server, http, fd);
	http_stop(http);
	return status;
}

int cmd_serve(int argc, char **argv)
{
	struct server server = {
		.listen = DEFAULT_PORT,
		.value = "self_ns",
		.options.max_series = DEFAULT_MAX_SERIES,
	};
	struct addrinfo *address;
	int status;

	parse(&server, argc, argv);
	address = listen_parse(server.listen);
	status = serve(&server, address);
	freeaddrinfo(address);
	if (server.kept)
		profile_free(server.kept);
	return session_close(&server.session) | status;
}
