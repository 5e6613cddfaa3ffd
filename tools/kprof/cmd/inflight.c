// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "cmd/input.h"
#include "view/views.h"

static const char help[] =
	"Usage: kprof inflight [OPTIONS] [FILE]\n"
	"Prints which task is inside which hooked functions, the longest stuck first.\n"
	"\n"
	"  -p, --pid PID        only this task\n"
	"      --min-age TIME   only tasks that have been in a call for that long\n"
	PAGE_HELP;

enum { OPTION_MIN_AGE = OPTION_OWN };

static const struct option words[] = {
	{ "pid", required_argument, NULL, 'p' },
	{ "min-age", required_argument, NULL, OPTION_MIN_AGE },
	PAGE_WORDS,
	{}
};

static const struct column columns[] = {
	{ "pid", "pid", CELL_COUNT },
	{ "task", "task", CELL_TEXT },
	{ "state", "state", CELL_TEXT },
	{ "depth", NULL, CELL_COUNT },
	{ "elapsed_ns", "elapsed", CELL_TIME },
	{ "outermost_ns", NULL, CELL_TIME },
	{ "name", NULL, CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ NULL, " ", CELL_INDENT },
	{ NULL, "function", CELL_TEXT },
};

#define ANY_PID U64_MAX

static struct table view_inflight(const struct profile *profile, u64 pid, u64 least_age_ns)
{
	struct table table = TABLE("inflight", columns);
	const struct inflight *outermost = NULL;
	struct inflight *call;

	vec_for_each(call, &profile->inflight) {
		const struct function *f = call->function;

		if (!outermost || call->depth <= 1 || call->pid != outermost->pid)
			outermost = call;
		if ((pid != ANY_PID && call->pid != pid) || outermost->elapsed_ns < least_age_ns)
			continue;
		table_add(&table, NUMBER(call->pid), TEXT(call->name), TEXT(call->state),
			  NUMBER(call->depth), NUMBER(call->elapsed_ns),
			  NUMBER(outermost->elapsed_ns), TEXT(f ? f->name : ""),
			  TEXT(f ? f->module : ""), NUMBER(sat_sub(call->depth, 1)),
			  TEXT(f ? f->full_label : "(unknown)"));
	}
	return table;
}

int cmd_inflight(int argc, char **argv)
{
	u64 pid = ANY_PID, least_age_ns = 0;
	struct page page = { stdout };
	struct profile *profile;
	struct table table;
	int option, status;
	bool sees_all;

	while ((option = next_option(argc, argv, "p:" PAGE_LETTERS, words, help)) != -1) {
		if (option == 'p')
			pid = option_number("--pid", optarg, 0, INT_MAX);
		else if (option == OPTION_MIN_AGE)
			least_age_ns = option_duration("--min-age", optarg, NSEC_PER_SEC);
		else
			page_option(&page, option);
	}
	profile = input_load(optional_operand(argc, argv));
	if (!profile)
		return EXIT_FAILURE;

	sees_all = streq(profile_timing(profile), "all");
	table = view_inflight(profile, pid, least_age_ns);
	page_sort(&page, &table, "outermost_ns");
	page_begin(&page, profile);
	page_table(&page, &table);
	if (!table.rows.count && !profile->functions.count)
		explain_no_calls(&page, profile);
	else if (!table.rows.count)
		page_remark(&page, "No %stask is inside a %s call.",
			    profile->inflight.count ? "such " : "", sees_all ? "hooked" : "timed");
	if (!sees_all)
		page_remark(&page, "With timing %s, calls that are only counted are not seen here. Timing all sees every call.",
			    profile_timing(profile));
	table_free(&table);
	status = page_end(&page, profile);
	profile_free(profile);
	return status;
}
