// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "cmd/input.h"
#include "lib/options.h"
#include "lib/output.h"
#include "model/summary.h"

static const char help[] =
	"Usage: kprof merge [-o OUTPUT] FILE...\n"
	"Adds up dumps from several runs or machines, by name, and writes a dump.\n"
	"\n"
	"  -o, --output FILE    where to write it (default: stdout); .gz is compressed\n"
	"      --strict         fail if the profiler lost anything\n";

static const struct option words[] = {
	{ "output", required_argument, NULL, 'o' },
	{ "strict", no_argument, NULL, 'S' },
	{}
};

/* Two snapshots of one recording, unless they are differences, share calls. */
static void warn_of_overlaps(struct profile *const *profiles, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < i; j++) {
			const struct system *a = &profiles[j]->system, *b = &profiles[i]->system;

			if (a->load && a->load == b->load && a->generation == b->generation &&
			    a->start_ns < b->time_ns && b->start_ns < a->time_ns) {
				note("%s and %s overlap in one recording, so some calls count twice",
				     profiles[j]->source, profiles[i]->source);
				break;
			}
		}
	}
}

static int write_sum(struct profile *const *profiles, size_t count, const char *path, bool strict)
{
	struct profile *sum = profile_merge(profiles, count);
	struct output output;
	int status = sum ? output_open(&output, path, true) : EXIT_FAILURE;

	if (!status) {
		profile_write(sum, output.file);
		status = output_close(&output);
	}
	if (!status) {
		warn_of_overlaps(profiles, count);
		summary_print(sum, stderr, "kprof: ");
		status = strict ? summary_check_strict(sum) : 0;
	}
	profile_free(sum);
	return status;
}

int cmd_merge(int argc, char **argv)
{
	VEC(struct profile *) profiles = {};
	struct profile *profile;
	const char *path = NULL;
	int option, status = 0;
	bool strict = false;

	while ((option = next_option(argc, argv, "o:", words, help)) != -1) {
		if (option == 'o')
			path = optarg;
		else
			strict = true;
	}
	if (optind == argc)
		usage_error("name the dumps to add up");
	for (int i = optind; i < argc && !status; i++) {
		profile = input_load(argv[i]);
		vec_push(&profiles, profile);
		status = profile ? 0 : EXIT_FAILURE;
	}
	if (!status)
		status = write_sum(profiles.at, profiles.count, path, strict);
	vec_for_each(profile, &profiles)
		profile_free(profile);
	free(profiles.at);
	return status;
}
