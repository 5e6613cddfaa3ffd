// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "cmd/input.h"
#include "source/sources.h"
#include "view/views.h"

static const char help[] =
	"Usage: kprof leaks [OPTIONS] [FILE]\n"
	"Prints the call paths that hold memory or other resources, largest first.\n"
	"Record them with kprof record --track slab,pages.\n"
	"\n"
	"      --counter NAME   only this resource, such as slab or pages\n"
	"      --min-age TIME   only paths whose oldest live object is that old\n"
	SOURCE_HELP
	PAGE_HELP;

enum { OPTION_COUNTER = OPTION_OWN, OPTION_MIN_AGE };

static const struct option words[] = {
	{ "counter", required_argument, NULL, OPTION_COUNTER },
	{ "min-age", required_argument, NULL, OPTION_MIN_AGE },
	SOURCE_WORDS,
	PAGE_WORDS,
	{}
};

static int check_tracked(const struct profile *profile, const char *name)
{
	struct counter *counter;
	char *names = NULL;

	vec_for_each(counter, &profile->counters) {
		if (!streq(counter->kind, "resource"))
			continue;
		if (!name || streq(counter->name, name)) {
			free(names);
			return 0;
		}
		if (has_room(names, 1000))
			xappendf(&names, " %s", counter->name);
	}
	if (names)
		fail("%s tracks no resource named %s. It has:%s", profile->source, name, names);
	else
		fail("%s tracks no resources. Record with --track slab or --track pages%s",
		     profile->source,
		     streq(profile_timing(profile), "all") ? "" : ", which need --timing all");
	free(names);
	return EXIT_FAILURE;
}

int cmd_leaks(int argc, char **argv)
{
	struct page page = { stdout };
	const char *counter = NULL;
	struct profile *profile;
	u64 least_age_ns = 0;
	int option, status;

	while ((option = next_option(argc, argv, PAGE_LETTERS, words, help)) != -1) {
		if (option == OPTION_COUNTER)
			counter = optarg;
		else if (option == OPTION_MIN_AGE)
			least_age_ns = option_duration("--min-age", optarg, NSEC_PER_SEC);
		else if (!sources_option(option))
			page_option(&page, option);
	}
	profile = input_load(optional_operand(argc, argv));
	if (!profile)
		return EXIT_FAILURE;
	sources_add(profile, SOURCES_OF_LIVE_SITES);
	status = check_tracked(profile, counter);
	if (!status) {
		struct table table = view_leaks(profile, counter, least_age_ns);

		page_sort(&page, &table, NULL);
		page_begin(&page, profile);
		print_leaks(&page, &table);
		if (!table.rows.count)
			page_remark(&page, "No path holds anything%s.",
				    least_age_ns ? " that old" : "");
		if (profile->system.estimated)
			page_remark(&page, "Not every call was timed, and a path holds only timed calls. --timing all gives whole paths.");
		table_free(&table);
		status = page_end(&page, profile);
	}
	profile_free(profile);
	return status;
}
