// SPDX-License-Identifier: GPL-2.0
/* kprof export */
#include <unistd.h>

#include "cmd/commands.h"
#include "cmd/input.h"
#include "cmd/slicing.h"
#include "export/formats.h"
#include "lib/options.h"
#include "lib/output.h"
#include "model/ranges.h"
#include "model/summary.h"
#include "model/timing.h"
#include "source/sources.h"
#include "model/traces.h"

#define FORMAT_NAMES "folded, pprof, callgrind, chrome or prometheus"

static const char help[] =
	"Usage: kprof export --format FORMAT [OPTIONS] [FILE]\n"
	"\n"
	"Convert a saved dump, or the live profile, for another tool. The format chrome is\n"
	"a timeline of the traced calls, for Perfetto.\n"
	"\n"
	"  -F, --format FORMAT  " FORMAT_NAMES "\n"
	"  -v, --value NAME     self_ns (the default), calls, sleep_ns, wait_ns,\n"
	"                       slab_live_bytes or any other counter on the tree;\n"
	"                       woken_ns is sleep_ns with each waker above its sleeper\n"
	"  -o, --output FILE    write there, and not to stdout\n"
	SLICE_HELP
	"      --strict         fail, writing nothing, if the profiler lost anything\n"
	"\n"
	"For pprof and callgrind:\n"
	SOURCE_HELP
	"\n"
	"For prometheus:\n"
	"      --max-series N   leave out the functions that have least of --value\n"
	"      --no-histograms  leave out the functions' histograms\n";

static const struct format {
	const char *name;
	void (*write)(FILE *out, struct profile *profile, const struct export_options *options);
	bool binary, states_losses, has_lines;
} formats[] = {
	{ "folded", write_folded },
	{ "pprof", write_pprof, .binary = true, .states_losses = true, .has_lines = true },
	{ "callgrind", write_callgrind, .states_losses = true, .has_lines = true },
	{ "chrome", write_chrome },
	{ "prometheus", write_prometheus, .states_losses = true },
};

struct request {
	const struct format *format;
	const char *input, *output, *value;
	struct export_options options;
	struct slice_request slice;
	bool strict;
};

static const struct format *find_format(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (streq(name, formats[i].name))
			return &formats[i];
	}
	usage_error("--format takes " FORMAT_NAMES ", not \"%s\"", name);
}

static void parse(struct request *request, int argc, char **argv)
{
	enum { STRICT = 256, MAX_SERIES, NO_HISTOGRAMS };
	static const struct option words[] = {
		{ "format", required_argument, NULL, 'F' },
		{ "value", required_argument, NULL, 'v' },
		{ "output", required_argument, NULL, 'o' },
		SLICE_WORDS,
		{ "strict", no_argument, NULL, STRICT },
		{ "max-series", required_argument, NULL, MAX_SERIES },
		{ "no-histograms", no_argument, NULL, NO_HISTOGRAMS },
		SOURCE_WORDS,
		{}
	};
	struct export_options *options = &request->options;
	int option;

	while ((option = next_option(argc, argv, "F:v:o:" SLICE_LETTERS, words, help)) != -1) {
		switch (option) {
		case 'F':
			request->format = find_format(optarg);
			break;
		case 'v':
			request->value = optarg;
			break;
		case 'o':
			request->output = streq(optarg, "-") ? NULL : optarg;
			break;
		case STRICT:
			request->strict = true;
			break;
		case MAX_SERIES:
			options->max_series = option_number("--max-series", optarg,
							    MIN_SERIES, UINT_MAX);
			break;
		case NO_HISTOGRAMS:
			options->no_histograms = true;
			break;
		default:
			if (!slice_option(&request->slice, option))
				sources_option(option);
		}
	}
	request->input = optional_operand(argc, argv);

	if (!request->format)
		usage_error("give --format " FORMAT_NAMES);
	if (request->format->write != write_prometheus &&
	    (options->max_series != U64_MAX || options->no_histograms))
		usage_error("--max-series and --no-histograms need --format prometheus");
	if (request->slice.per &&
	    (request->format->write == write_prometheus || request->format->write == write_chrome))
		usage_error("--per goes with folded, pprof or callgrind: %s has no sums that could be divided",
			    request->format->name);
	if (request->format->binary && !request->output && isatty(STDOUT_FILENO))
		usage_error("%s is binary: give -o FILE", request->format->name);
}

/* Every format but Prometheus's consists of call paths, which only timed calls have. */
static int check_paths(const struct request *request, const struct profile *profile,
		       const struct value *value)
{
	if (request->format->write == write_prometheus || value->counter ||
	    !profile_lacks_times(profile))
		return 0;
	return fail("%s has only counts (timing off), and %s needs call paths. Record with --timing rotate, or get the counts from kprof report --csv",
		    profile->source, request->format->name);
}

static int check_traces(const struct request *request, const struct profile *profile)
{
	if (request->format->write != write_chrome || profile->traces.count)
		return 0;
	if (profile->slice && profile->slice->traces_left_out)
		return fail("the slice of %s has no traces: --under and --filter must keep the traced function",
			    profile->source);
	if (profile_is_tracing(profile))
		return fail("%s has no traces: no traced call returned, or none was slow or failed",
			    profile->source);
	return fail("%s has no traces, of which a timeline is made. Record with --trace FUNC",
		    profile->source);
}

static int export(struct request *request, struct profile *profile)
{
	const struct value *value = value_find(profile, request->value);
	struct output output;

	if (!value || check_traces(request, profile) || check_paths(request, profile, value) ||
	    (request->strict && summary_check_strict(profile)) ||
	    output_open(&output, request->output, !request->format->binary))
		return EXIT_FAILURE;

	if (request->format->has_lines)
		sources_add(profile, SOURCES_OF_FUNCTIONS | SOURCES_OF_ALL_SITES);
	if (profile->source_hint)
		note("%s", profile->source_hint);
	request->options.value = value;
	request->format->write(output.file, profile, &request->options);
	if (!request->format->states_losses || profile->slice || summary_has_losses(profile) ||
	    profile_has_untimed(profile) || profile_wide_ranges(profile))
		summary_print(profile, stderr, "kprof: ");
	if (profile_per_calls(profile) && request->format->write != write_folded)
		note("%s holds whole numbers, so counts are rounded, and those under a half read 0",
		     request->format->name);
	if (!value->additive)
		note("%s holds for each path alone: a sum over paths is only an upper bound",
		     value->name);
	return output_close(&output);
}

int cmd_export(int argc, char **argv)
{
	struct request request = { .value = "self_ns", .options.max_series = U64_MAX };
	struct profile *profile;
	int status;

	parse(&request, argc, argv);
	profile = input_load(request.input);
	status = !profile ? EXIT_FAILURE :
		 profile_slice(profile, &request.slice) ?: export(&request, profile);
	slice_request_free(&request.slice);
	profile_free(profile);
	return status;
}
