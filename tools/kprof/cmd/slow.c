// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "cmd/input.h"
#include "lib/map.h"
#include "lib/numeral.h"
#include "live/below.h"
#include "live/live.h"
#include "model/waits.h"
#include "view/causes.h"
#include "view/views.h"
#include "view/waits.h"

#define DEFAULT_DURATION_NS (5 * NSEC_PER_SEC)
#define ROWS_SHOWN 20

static const char help[] =
	"Usage: kprof slow [OPTIONS] FUNC [FILE]\n"
	"       kprof slow [OPTIONS] FUNC -- COMMAND [ARGUMENT...]\n"
	"Prints FUNC's slowest calls, each with its task, its path and the callees that\n"
	"hold its time. Then it ranks the causes: where they took longer than the other calls.\n"
	"Without FILE it watches COMMAND, or else the machine for 5 seconds.\n"
	"\n"
	"  -t, --threshold TIME  calls this slow or slower (default: FUNC's p99)\n"
	"  -f, --filter RULES   hook these callers and callees (default: all below FUNC)\n"
	"      --causes         print only the causes\n"
	"      --track LIST     collectors; wakeups names who ended each sleep\n"
	SESSION_HELP
	SESSION_USER_HELP
	"  -a, --all            the whole machine, even with a command\n"
	PAGE_HELP;

enum { OPERAND = 1, OPTION_CAUSES = OPTION_OWN };

static const struct option words[] = {
	{ "threshold", required_argument, NULL, 't' },
	{ "filter", required_argument, NULL, 'f' },
	{ "causes", no_argument, NULL, OPTION_CAUSES },
	{ "track", required_argument, NULL, OPTION_TRACK },
	SESSION_WORDS,
	SESSION_USER_WORD,
	{ "all", no_argument, NULL, 'a' },
	PAGE_WORDS,
	{}
};

/* @threshold_ns is 0 until it is known. @is_p99 says that kprof picked it. */
struct slow {
	struct session session;
	struct page page;
	const char *function, *path;
	u64 threshold_ns;
	bool is_p99, only_causes;
};

static const struct column columns[] = {
	{ "name", NULL, CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ "wall_ns", "wall", CELL_TIME },
	{ "total_ns", "on cpu", CELL_TIME },
	{ "self_ns", "self", CELL_TIME },
	{ "sleep_ns", "sleep", CELL_TIME },
	{ "wait_ns", "wait", CELL_TIME },
	{ "irq_ns", "irq", CELL_TIME },
	{ "hardirq_ns", NULL, CELL_TIME },
	{ "softirq_ns", NULL, CELL_TIME },
	{ "nmi_ns", NULL, CELL_TIME },
	{ "time_ns", NULL, CELL_COUNT },
	{ NULL, "ended at", CELL_TIME },
	{ "cpu", "cpu", CELL_COUNT },
	{ "pid", "pid", CELL_COUNT },
	{ "task", "task", CELL_TEXT },
	{ "path", "path", CELL_PATH },
	{ "traced", NULL, CELL_FLAG },
	{ "summed_calls", NULL, CELL_COUNT },
	{ "other_callees", NULL, CELL_COUNT },
	{ "waker", "", CELL_WAKER },
	{ "woken_ns", NULL, CELL_TIME },
	{ "sleeps", NULL, CELL_TABLE },
	{ "callees", "", CELL_TABLE },
};

static void parse(struct slow *slow, int argc, char **argv)
{
	struct session *session = &slow->session;
	bool has_limit = false;
	int option;

	while ((option = next_option(argc, argv, "-t:f:a" SESSION_LETTERS PAGE_LETTERS, words,
				     help)) != -1) {
		has_limit |= option == 'n';
		if (option == OPERAND && slow->path)
			usage_error("one argument too many: %s. A command goes after --", optarg);
		else if (option == OPERAND)
			*(slow->function ? &slow->path : &slow->function) = optarg;
		else if (option == 't')
			slow->threshold_ns = option_duration("--threshold", optarg, 1);
		else if (option == OPTION_CAUSES)
			slow->only_causes = true;
		else if (!session_option(session, option))
			page_option(&slow->page, option);
	}
	if (optind < argc)
		session->command = argv + optind;
	if (!slow->function)
		usage_error("name a function");
	if (slow->path && (session->command || session->duration_ns || session_has_settings(session)))
		usage_error("a saved dump takes no command, duration or settings");
	if (session_wants_timing(session, "off"))
		usage_error("slow needs times, and --timing off only counts calls");
	if (!has_limit && slow->page.style == STYLE_TEXT)
		slow->page.limit = ROWS_SHOWN;
	slow->is_p99 = !slow->threshold_ns;
}

/*
 * The bucket of the p99 may hold most of the calls, so start just above it. If
 * no call lies above it, start at its lower end. That may be below the shortest
 * call so far, since the threshold also applies to calls yet to come.
 */
static u64 p99_threshold(const struct function *function)
{
	struct bucket bucket = histogram_percentile(&function->histogram, 99);

	/* After a subtraction max_ns can be an earlier call's, so ask the histogram. */
	return histogram_percentile(&function->histogram, 100).lo > bucket.hi ? bucket.hi + 1 : bucket.lo;
}

/* Sets the threshold, if it is not set: the lowest p99 of those that ran. */
static void pick_threshold(struct slow *slow, const struct profile *profile, const bool *chosen)
{
	struct function *function;
	u64 lowest = U64_MAX;

	vec_for_each(function, &profile->functions) {
		if (chosen[function->index] && function_timed_calls(function))
			lowest = min_u64(lowest, p99_threshold(function));
	}
	if (!slow->threshold_ns && lowest != U64_MAX)
		slow->threshold_ns = max_u64(lowest, 1);
}

/* The recording's own threshold. It may have traces of quicker calls, which failed. */
static u64 kept_from_ns(const struct profile *profile)
{
	return strtoull(profile_setting(profile, "slow_ns"), NULL, 10);
}

static u64 least_traced_ns(const struct slow *slow, const struct profile *profile)
{
	return max_u64(slow->threshold_ns, kept_from_ns(profile));
}

static struct table view_slow(const struct slow *slow, const struct profile *profile,
			      const bool *chosen)
{
	struct table table = TABLE("slow_calls", columns);
	struct kept_calls calls = profile_kept_calls(profile);
	struct kept_call kept;

	vec_for_each(kept, &calls) {
		const struct slow_call *call = kept.call;
		const struct times *t = &call->times;
		const struct table *callees;
		u64 left_out;

		if (!call->function || !chosen[call->function->index] ||
		    call->wall_ns < (kept.trace ? least_traced_ns(slow, profile) : slow->threshold_ns))
			continue;
		callees = view_callees(&table, kept.trace, slow->page.style, &left_out);
		table_add(&table, TEXT(call->function->name), TEXT(call->function->module),
			  NUMBER(call->wall_ns), NUMBER(t->total_ns), NUMBER(t->self_ns),
			  NUMBER(t->sleep_ns), NUMBER(t->wait_ns), NUMBER(times_irq_ns(t)),
			  NUMBER(t->hardirq_ns), NUMBER(t->softirq_ns), NUMBER(t->nmi_ns),
			  NUMBER(call->time_ns),
			  NUMBER(sat_sub(call->time_ns, profile->system.start_ns)),
			  NUMBER(call->cpu), NUMBER(call->pid), TEXT(call->name),
			  { .node = call->node }, NUMBER(!!kept.trace),
			  NUMBER(kept.trace ? kept.trace->summed : 0), NUMBER(left_out),
			  { .wait = call->woken }, NUMBER(call->woken_ns),
			  { .table = table_nest(&table, view_sleeps(kept.trace)) }, { .table = callees });
	}
	free(calls.at);
	return table;
}

static void describe(struct slow *slow, const struct profile *profile, const bool *chosen)
{
	u64 kept_from = kept_from_ns(profile);
	struct page *page = &slow->page;
	struct function *f;

	if (page->style == STYLE_JSON)
		json_number(&page->json, "threshold_ns", max_u64(slow->threshold_ns, kept_from));
	vec_for_each(f, &profile->functions) {
		if (chosen[f->index] && f->untimed)
			page_remark(page, "Only %llu of the %llu calls of %s were timed: its percentiles are estimates, and slower calls may be missing. --timing all sees every call.",
				    function_timed_calls(f), f->times.calls, f->full_label);
		if (chosen[f->index] && page->style == STYLE_TEXT && !function_lacks_samples(f))
			page_remark(page, "%s: %llu call%s, p50 %s, p99 %s, max %s", f->full_label,
				    f->times.calls, f->times.calls == 1 ? "" : "s",
				    format_time(function_percentile(f, 50)).text,
				    format_time(function_percentile(f, 99)).text,
				    format_time(f->max_ns).text);
	}
	if (page->style != STYLE_TEXT || !slow->threshold_ns || slow->only_causes)
		return;
	if (kept_from > slow->threshold_ns)
		page_remark(page, "Calls of %s or more, which is what the recording kept:",
			    format_time(kept_from).text);
	else
		page_remark(page, "Calls of %s%s or more:", format_time(slow->threshold_ns).text,
			    slow->is_p99 ? " (from the p99)" : "");
	putc('\n', page->out);
}

/* Whether all traces are of one function. If not, each function has only its share of the room. */
static bool has_one_kind(const struct profile *profile)
{
	struct trace *trace;

	vec_for_each(trace, &profile->traces) {
		if (trace->call.function != profile->traces.at[0]->call.function)
			return false;
	}
	return true;
}

/*
 * To find the p99 and the calls above it in one run, the module is told that
 * every call is slow. It keeps each CPU's slowest and counts the rest as lost,
 * even if they have a trace. Count as lost only those that could have reached
 * the threshold, and are not shown.
 */
static void correct_losses(const struct slow *slow, struct profile *profile, const bool *chosen,
			   u64 shown)
{
	struct metric *lost = profile_metric(profile, "lost_slow_calls");
	struct map has_room = {};
	struct function *function;
	struct slow_call *call;
	struct bucket bucket;
	struct trace *trace;
	bool crowded = false;
	u64 most = 0;

	/* A CPU that kept a call below the threshold dropped none above it. */
	vec_for_each(call, &profile->slow_calls) {
		if (call->wall_ns < slow->threshold_ns)
			*map_slot(&has_room, call->cpu) = call;
	}
	vec_for_each(call, &profile->slow_calls)
		crowded |= !map_get(&has_room, call->cpu);
	map_free(&has_room);
	/* Nor did a function whose traces reach below it, unless a call got no log. */
	vec_for_each(trace, &profile->traces) {
		if (trace->call.wall_ns < slow->threshold_ns && has_one_kind(profile) &&
		    !profile_number(profile, "lost_traces"))
			crowded = false;
	}
	vec_for_each(function, &profile->functions) {
		vec_for_each(bucket, &function->histogram) {
			if (crowded && chosen[function->index] && bucket.hi >= slow->threshold_ns)
				most = sat_add(most, bucket.count);
		}
	}
	if (lost)
		lost->value = min_u64(lost->value, sat_sub(most, shown));
}

/* Says what the calls in @table lack. */
static void describe_traces(const struct slow *slow, const struct profile *profile,
			    const struct table *table)
{
	int traced = table_column(table, "traced"), summed = table_column(table, "summed_calls");
	size_t untraced = 0, folded = 0;
	const struct page *page = &slow->page;
	union cell *row;

	vec_for_each(row, &table->rows) {
		untraced += !row[traced].number;
		folded += !!row[summed].number;
	}
	if (folded && page->style == STYLE_TEXT)
		page_remark(page, "In %zu of the calls the log was full, so short callees were summed up. Their time is included.",
			    folded);
	if (!untraced || (page->style != STYLE_TEXT && !slow->only_causes))
		return;
	if (profile_is_tracing(profile))
		page_remark(page, "%zu of the calls have no trace, and so no callees. The causes count them among the others.",
			    untraced);
	else if (!streq(profile_timing(profile), "all"))
		page_remark(page, "Callees and causes need --timing all.");
	else if (slow->path)
		page_remark(page, "For callees and causes, record with --trace %s.", slow->function);
	else if (!session_can_trace(&slow->session))
		page_remark(page, "The loaded module is too old for callees and causes.");
	else
		page_remark(page, "The running recording keeps no traces. With --under %s, kprof takes one of its own, for callees and causes.",
			    slow->function);
}

static void suggest_wakeups(const struct page *page, const struct profile *profile,
			    const struct table *table)
{
	bool slept = false;
	union cell *row;

	vec_for_each(row, &table->rows)
		slept |= row[table_column(table, "sleep_ns")].number > 0;
	if (slept && page->style == STYLE_TEXT && !profile_tracks_wakeups(profile))
		page_remark(page, "To see who ended the sleeps, record with --track wakeups.");
}

static int print(struct slow *slow, struct profile *profile, bool kept_all)
{
	bool *chosen = choose_functions(profile, slow->function);
	struct page *page = &slow->page;
	struct table table;

	if (!chosen)
		return EXIT_FAILURE;
	pick_threshold(slow, profile, chosen);
	table = view_slow(slow, profile, chosen);
	if (kept_all)
		correct_losses(slow, profile, chosen, table.rows.count);
	page_sort(page, &table, "wall_ns");
	page_begin(page, profile);
	describe(slow, profile, chosen);
	if (!slow->only_causes)
		page_table(page, &table);
	describe_traces(slow, profile, &table);
	suggest_wakeups(page, profile, &table);
	if (page->style != STYLE_CSV || slow->only_causes)
		print_slow_causes(page, profile, chosen, least_traced_ns(slow, profile));
	if (!table.rows.count)
		page_remark(page, slow->threshold_ns || profile_has_untimed(profile) ?
			    "No such call was kept." :
			    "No call returned. Watch for longer with -d.");
	table_free(&table);
	free(chosen);
	return page_end(page, profile);
}

static int print_file(struct slow *slow)
{
	struct profile *profile = input_load(slow->path);
	int status;

	if (!profile)
		return EXIT_FAILURE;
	if (!profile->slow_calls.count && profile_lacks_times(profile))
		status = fail("%s has only counts (timing off). Record with --slow TIME and another --timing",
			      profile->source);
	else if (profile->slow_calls.count || kept_from_ns(profile) || profile_is_tracing(profile))
		status = print(slow, profile, false);
	else
		status = fail("%s has no slow calls. Record with --slow TIME", profile->source);
	profile_free(profile);
	return status;
}

/* Picks the threshold from a running recording, and sets its slow_ns if that is 0. */
static int share_threshold(struct slow *slow, const struct profile *profile)
{
	bool *chosen = choose_functions(profile, slow->function);
	struct session *session = &slow->session;

	if (!chosen) {
		session_note_running(session, ", and kprof leaves its filter alone. With -f FUNC, kprof takes a recording of its own");
		return EXIT_FAILURE;
	}
	pick_threshold(slow, profile, chosen);
	free(chosen);
	if (streq(profile_timing(profile), "off"))
		return fail("the running recording only counts calls (timing off). With -f FUNC, kprof takes a recording of its own");
	if (!streq(session->found[SETTING_SLOW_NS], "0"))
		return 0;
	if (session->lock == LIVE_LOCK_TAKEN)
		return fail("another kprof is recording, and keeps no slow calls. Give it --slow TIME, or give this one -f FUNC for a recording of its own");
	if (!slow->threshold_ns)
		return fail("the running recording has seen no call of %s, so it has no p99. Give --threshold",
			    slow->function);
	session_note_running(session, ". Setting its slow_ns until kprof ends");
	return session_set(session, SETTING_SLOW_NS, format_number(slow->threshold_ns).text);
}

/* The threshold so far is from calls before the watch. Those of the watch, if any, replace it. */
static void pick_threshold_again(struct slow *slow, const struct profile *profile)
{
	bool *chosen = choose_functions(profile, slow->function);
	u64 earlier_ns = slow->threshold_ns;

	slow->threshold_ns = 0;
	if (chosen)
		pick_threshold(slow, profile, chosen);
	if (slow->threshold_ns && slow->threshold_ns < kept_from_ns(profile))
		note("the p99 of these calls is near %s, but the running recording kept only those over %s. With -f FUNC, kprof takes a recording of its own",
		     format_time(slow->threshold_ns).text, format_time(kept_from_ns(profile)).text);
	slow->threshold_ns = slow->threshold_ns ?: earlier_ns;
	free(chosen);
}

static struct profile *follow(struct slow *slow, bool asked_to_wait)
{
	struct session *session = &slow->session;
	struct profile *before = session_snapshot(session), *profile = NULL;

	if (before && !share_threshold(slow, before)) {
		/* It was keeping slow calls already, so show those without waiting. */
		if (!session->changed && !asked_to_wait)
			return before;
		if (!session_wait(session, NULL))
			profile = session_snapshot(session);
	}
	if (profile && profile_subtract(profile, before)) {
		profile_free(profile);
		profile = NULL;
	}
	if (profile && slow->is_p99)
		pick_threshold_again(slow, profile);
	profile_free(before);
	return profile;
}

static int print_live(struct slow *slow)
{
	struct session *session = &slow->session;
	bool asked_to_wait = session->duration_ns || session->command, anew;
	struct profile *profile;
	int status;

	if (!asked_to_wait)
		session->duration_ns = DEFAULT_DURATION_NS;
	if (session_open(session) ||
	    (session->command &&
	     watch_fork(&session->watch, session->command, slow->page.style != STYLE_TEXT)))
		return EXIT_FAILURE;
	/* A command's p99 is known only afterwards, so it needs a recording that keeps every call. */
	anew = !session->running || session_has_settings(session) ||
	       (session->command && slow->is_p99 && session_may_record(session));
	if (anew)
		session->wanted[SETTING_SLOW_NS] = xasprintf("%llu", slow->threshold_ns ?: 1);
	profile = anew ? record_below(session, slow->function) : follow(slow, asked_to_wait);
	if (!profile)
		return EXIT_FAILURE;
	status = session_restore(session);
	status |= print(slow, profile, anew && (slow->is_p99 || profile->traces.count));
	profile_free(profile);
	return status | watch_check_command(&session->watch);
}

int cmd_slow(int argc, char **argv)
{
	struct slow slow = { .page.out = stdout };
	int status;

	parse(&slow, argc, argv);
	status = slow.path ? print_file(&slow) : print_live(&slow);
	return session_close(&slow.session) | status;
}
