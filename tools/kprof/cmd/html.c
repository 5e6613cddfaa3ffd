// SPDX-License-Identifier: GPL-2.0
/* kprof html: page/page.html, with the style, scripts and data filled in. */
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/slicing.h"
#include "export/assets.h"
#include "export/html_data.h"
#include "lib/options.h"
#include "lib/output.h"
#include "model/renames.h"
#include "model/summary.h"
#include "source/sources.h"

static const char help[] =
	"Usage: kprof html [OPTIONS] [FILE]\n"
	"       kprof html [OPTIONS] BEFORE AFTER\n"
	"\n"
	"Write one page that works offline, with a flame graph and tables of functions,\n"
	"tasks and counters. Given two dumps, it shows what changed.\n"
	"\n"
	"  -o, --output FILE    write there, and not to stdout\n"
	"  -t, --title TEXT     the page's heading; by default the dump's name\n"
	SOURCE_HELP
	SLICE_HELP
	"      --strict         fail, writing nothing, if the profiler lost anything\n";

/* @inputs holds NULL for the live module. */
struct request {
	const char *inputs[2];
	size_t count;
	const char *output, *title;
	struct slice_request slice;
	bool strict;
};

static void parse(struct request *request, int argc, char **argv)
{
	enum { STRICT = 256 };
	static const struct option words[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "title", required_argument, NULL, 't' },
		SLICE_WORDS,
		{ "strict", no_argument, NULL, STRICT },
		SOURCE_WORDS,
		{}
	};
	int option;

	while ((option = next_option(argc, argv, "o:t:" SLICE_LETTERS, words, help)) != -1) {
		if (slice_option(&request->slice, option))
			continue;
		if (option == 'o')
			request->output = optarg;
		else if (option == 't')
			request->title = optarg;
		else if (!sources_option(option))
			request->strict = true;
	}
	if (argc - optind > 2)
		usage_error("give at most two dumps; kprof merge adds up several runs");
	request->count = argc - optind == 2 ? 2 : 1;
	for (int i = optind; i < argc; i++)
		request->inputs[i - optind] = argv[i];
	if (!request->output && isatty(STDOUT_FILENO))
		usage_error("give -o FILE, or redirect the page");
}

/* The file's base name: the page may be shared, and should not reveal local paths. */
static const char *short_name(const char *input)
{
	if (!input)
		return "Live profile";
	return streq(input, "-") ? "Profile" : basename(input);
}

static char *title_of(const struct request *request)
{
	if (request->title)
		return xstrdup(request->title);
	if (request->count == 1)
		return xstrdup(short_name(request->inputs[0]));
	return xasprintf("From %s to %s", short_name(request->inputs[0]),
			 short_name(request->inputs[1]));
}

/* Copies the template up to @mark, and returns what follows that. */
static const char *copy_until(FILE *out, const char *rest, const char *mark)
{
	const char *found = strstr(rest, mark);

	fwrite(rest, 1, found - rest, out);
	return found + strlen(mark);
}

static int write_page(const struct request *request, struct profile *const *profiles)
{
	struct profile *last = profiles[request->count - 1];
	struct output output;
	const char *rest;
	char *title;

	if (output_open(&output, request->output, true))
		return EXIT_FAILURE;

	/* Of two dumps, the page shows where things are in the later. */
	sources_add(last, SOURCES_OF_FUNCTIONS | SOURCES_OF_ALL_SITES);
	if (last->source_hint)
		note("%s", last->source_hint);
	title = title_of(request);
	rest = copy_until(output.file, html_template, "@STYLE@");
	fputs(html_style, output.file);
	rest = copy_until(output.file, rest, "@DATA@");
	html_data_write(output.file, title, profiles, request->count);
	rest = copy_until(output.file, rest, "@SCRIPT@");
	fputs(html_script, output.file);
	fputs(rest, output.file);
	free(title);
	return output_close(&output);
}

int cmd_html(int argc, char **argv)
{
	struct profile *profiles[2] = {};
	struct request request = {};
	int status = 0;

	parse(&request, argc, argv);
	for (size_t i = 0; i < request.count && !status; i++) {
		profiles[i] = input_load(request.inputs[i]);
		if (!profiles[i] || profile_slice(profiles[i], &request.slice) ||
		    (request.strict && summary_check_strict(profiles[i])))
			status = EXIT_FAILURE;
	}
	if (!status && request.count == 2)
		status = profiles_follow_renames(profiles, 2, 1);
	if (!status)
		status = write_page(&request, profiles);
	for (size_t i = 0; i < request.count; i++) {
		if (profiles[i])
			profile_free(profiles[i]);
	}
	slice_request_free(&request.slice);
	return status;
}
