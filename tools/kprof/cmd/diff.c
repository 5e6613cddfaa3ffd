// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "cmd/commands.h"
#include "cmd/input.h"
#include "lib/escape.h"
#include "lib/stats.h"
#include "model/change.h"
#include "model/match.h"
#include "model/naming.h"
#include "model/renames.h"
#include "model/summary.h"
#include "view/causes.h"
#include "view/views.h"

#define CAUSES_SHOWN 20
#define NOTABLE_CHANGE 0.1

static const char help[] =
	"Usage: kprof diff [OPTIONS] BEFORE [AFTER]\n"
	"       kprof diff [OPTIONS] BEFORE... --vs AFTER...\n"
	"Compares each function's time per call, and its calls. With two or more runs a\n"
	"side it gives a 95% confidence interval. Without AFTER it reads the module.\n"
	"\n"
	"      --vs             separates the runs before from those after\n"
	"      --tree           rank the paths that explain the change in a call's wall time\n"
	"      --value NAME     total_ns (default), self_ns or wall_ns\n"
	"  -f, --function RULES only the functions that these select; may be repeated\n"
	"      --min-calls N    only functions with N calls a run on some side\n"
	"      --fail-over PCT  fail if a time per call surely rose by more than PCT\n"
	PAGE_HELP;

enum {
	OPERAND = 1, OPTION_VS = OPTION_OWN, OPTION_TREE, OPTION_VALUE, OPTION_MIN_CALLS, OPTION_FAIL_OVER,
};

static const struct option words[] = {
	{ "vs", no_argument, NULL, OPTION_VS },
	{ "tree", no_argument, NULL, OPTION_TREE },
	{ "value", required_argument, NULL, OPTION_VALUE },
	{ "function", required_argument, NULL, 'f' },
	{ "min-calls", required_argument, NULL, OPTION_MIN_CALLS },
	{ "fail-over", required_argument, NULL, OPTION_FAIL_OVER },
	PAGE_WORDS,
	{}
};

enum side { BEFORE, AFTER, SIDES };
enum measure { MEASURE_TOTAL, MEASURE_SELF, MEASURE_WALL, MEASURES };

static const char *const side_names[] = { "before", "after" };
static const char *const measure_names[] = { "total_ns", "self_ns", "wall_ns" };

/*
 * struct row - one function in all runs
 * @names: it in some run of each side, with the aliases that it has there; or NULL
 * @per_call: of the runs in which it has times, as is @doubt
 * @calls: in all runs of a side together
 * @wanted: --function selects it under a name that it has in some run
 * @compared: it has times on both sides, and enough calls
 * @noise: whether its time after is under the noise floor in every run
 */
struct row {
	const struct function *function, *names[SIDES];
	struct stats per_call[SIDES];
	struct doubt doubt[SIDES];
	double calls[SIDES];
	bool wanted, compared, noise, partial, estimated;
};

/*
 * struct diff - one comparison
 * @contrast: with @by_tree, the runs' trees
 * @one_sided: with @by_tree, the compared functions that only one side called
 * @unlike: a run whose timing differs from that of the first, or NULL
 * @excused: the functions that would fail the gate, but for their margins
 */
struct diff {
	struct page page;
	VEC(const char *) paths;
	struct rule_set rules;
	size_t runs[SIDES];
	enum measure measure;
	u64 least_calls;
	double fail_over;
	bool by_tree;

	VEC(struct profile *) profiles;
	VEC(struct row *) rows;
	struct map row_of;
	struct table table;
	struct contrast contrast;
	const struct profile *unlike;
	size_t one_sided, judged, regressed, excused;
};

static const struct column columns[] = {
	{ "name", NULL, CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ "instance", NULL, CELL_COUNT },
	{ "before_ns", "before", CELL_MEAN_TIME },
	{ "after_ns", "after", CELL_MEAN_TIME },
	{ "change_percent", "change", CELL_CHANGE },
	{ "low_percent", "95% from", CELL_CHANGE },
	{ "high_percent", "to", CELL_CHANGE },
	{ "before_calls", "calls before", CELL_RATE },
	{ "after_calls", "after", CELL_RATE },
	{ "calls_change_percent", "change", CELL_CHANGE },
	{ "impact_ns", NULL, CELL_MEAN_TIME },
	{ "noise", NULL, CELL_FLAG },
	{ "partial", NULL, CELL_FLAG },
	{ "regressed", NULL, CELL_FLAG },
	{ "least_percent", NULL, CELL_CHANGE },
	{ "most_percent", NULL, CELL_CHANGE },
	{ "unsure", NULL, CELL_FLAG },
	{ "inconclusive", NULL, CELL_FLAG },
	{ "estimated", NULL, CELL_FLAG },
	{ NULL, "gate", CELL_TEXT },
	{ NULL, "", CELL_TEXT },
	{ NULL, "function", CELL_TEXT },
};

static enum measure parse_measure(const char *name)
{
	for (enum measure i = 0; i < MEASURES; i++) {
		if (key_matches(measure_names[i], name))
			return i;
	}
	usage_error("--value takes total_ns, self_ns or wall_ns, not \"%s\"", name);
}

static void parse(struct diff *diff, int argc, char **argv)
{
	bool has_limit = false, has_value = false;
	int option;

	while ((option = next_option(argc, argv, "-f:" PAGE_LETTERS, words, help)) != -1) {
		has_limit |= option == 'n';
		has_value |= option == OPTION_VALUE;
		switch (option) {
		case OPTION_TREE:
			diff->by_tree = true;
			break;
		case OPERAND:
			vec_push(&diff->paths, optarg);
			break;
		case OPTION_VS:
			if (diff->runs[BEFORE] || !diff->paths.count)
				usage_error("--vs stands once, after the runs before");
			diff->runs[BEFORE] = diff->paths.count;
			break;
		case OPTION_VALUE:
			diff->measure = parse_measure(optarg);
			break;
		case 'f':
			rule_set_add(&diff->rules, optarg);
			break;
		case OPTION_MIN_CALLS:
			diff->least_calls = option_number("--min-calls", optarg, 0, U64_MAX);
			break;
		case OPTION_FAIL_OVER:
			diff->fail_over = option_percent("--fail-over", optarg);
			break;
		default:
			page_option(&diff->page, option);
		}
	}
	while (optind < argc)
		vec_push(&diff->paths, argv[optind++]);

	if (diff->by_tree && (has_value || !isinf(diff->fail_over)))
		usage_error("--tree ranks every kind of time and judges none, so it takes no --value or --fail-over");
	if (diff->by_tree)
		diff->measure = MEASURE_WALL;
	if (diff->by_tree && !has_limit && diff->page.style == STYLE_TEXT)
		diff->page.limit = CAUSES_SHOWN;
	if (!diff->paths.count || diff->runs[BEFORE] == diff->paths.count)
		usage_error("name the dumps before and after");
	if (!diff->runs[BEFORE] && diff->paths.count > 2)
		usage_error("put --vs between the runs before and those after");
	if (diff->paths.count == 1)
		vec_push(&diff->paths, NULL);
	diff->runs[BEFORE] = diff->runs[BEFORE] ?: 1;
	diff->runs[AFTER] = diff->paths.count - diff->runs[BEFORE];
}

static bool is_wanted(const struct diff *diff, const struct function *function)
{
	return !diff->rules.rules.count || rule_set_selects(&diff->rules, function);
}

static u64 measure(const struct diff *diff, const struct times *times)
{
	if (diff->measure == MEASURE_WALL)
		return times_wall_ns(times);
	return diff->measure == MEASURE_SELF ? times->self_ns : times->total_ns;
}

static void add_run(struct diff *diff, const struct profile *profile, enum side side)
{
	u64 noise_floor_ns = profile_number(profile, "noise_floor_ns");
	struct doubt_run run = doubt_run_of(profile);
	bool self = diff->measure == MEASURE_SELF;
	struct function *function;

	vec_for_each(function, &profile->functions) {
		struct function measured = *function;
		struct row *row;
		void **slot;

		if (!function->times.calls)
			continue;
		slot = function_slot(&diff->row_of, function);
		if (!*slot) {
			*slot = arena_alloc(&diff->table.arena, sizeof(*row));
			*(struct row *)*slot = (struct row){ .function = function, .noise = true };
			vec_push(&diff->rows, *slot);
		}
		row = *slot;
		row->names[side] = function;
		row->wanted |= is_wanted(diff, function);
		row->calls[side] += function->times.calls;
		row->partial |= !!function->partial;
		if (function_lacks_times(function))
			continue;
		measured.times.self_ns = measure(diff, &function->times);
		stats_add(&row->per_call[side], ratio(measured.times.self_ns, function->times.calls));
		doubt_add(&row->doubt[side], &run, function, self);
		row->estimated |= function->untimed || (self && run.estimated);
		if (side == AFTER && !function_is_noise(&measured, noise_floor_ns))
			row->noise = false;
	}
}

static int add_tree(struct diff *diff, const struct profile *profile, enum side side)
{
	struct function *function;
	bool *chosen;

	if (profile_lacks_times(profile))
		return fail("%s has only counts (timing off), and --tree needs call paths",
			    profile->source);
	chosen = xcalloc(profile->functions.count, sizeof(*chosen));
	vec_for_each(function, &profile->functions)
		chosen[function->index] = is_wanted(diff, function);
	contrast_add(&diff->contrast, side == BEFORE ? SET_BASE : SET_OTHER, profile, chosen);
	free(chosen);
	return 0;
}

/* Widens @change's interval, or makes one, by what the profiler itself could have caused. */
static struct change widen(const struct diff *diff, const struct row *row, struct change change)
{
	struct margins margins = doubt_margins(&row->doubt[BEFORE], &row->doubt[AFTER], !diff->unlike);
	double base = fmax(row->per_call[BEFORE].mean, 1);

	/*
	 * The spread between runs includes that of their samples, so take the
	 * wider of the two. fmin() and fmax() ignore an interval of NAN.
	 */
	change.low = fmin(change.low, change.estimate - margins.sample_down_ns / base) -
		     margins.hooks_down_ns / base;
	change.high = fmax(change.high, change.estimate + margins.sample_up_ns / base) +
		      margins.hooks_up_ns / base;
	if (change.low < -1)
		change.low = -1;
	return change;
}

/*
 * Whether the runs differ too much to tell: the confidence interval holds the gate's limit, or
 * with no gate, both no change and one that would matter.
 */
static bool is_inconclusive(const struct diff *diff, struct change change)
{
	if (!isinf(diff->fail_over))
		return change.low <= diff->fail_over && change.high > diff->fail_over + 1e-12;
	return change.low <= 0 && change.high >= 0 &&
	       fmax(-change.low, change.high) > NOTABLE_CHANGE;
}

static void add_row(struct diff *diff, struct row *row)
{
	const struct stats *before = &row->per_call[BEFORE], *after = &row->per_call[AFTER];
	double calls_before = row->calls[BEFORE] / diff->runs[BEFORE];
	double calls_after = row->calls[AFTER] / diff->runs[AFTER];
	struct change change = stats_compare(before, after), wide = widen(diff, row, change);
	double low = fmin(change.low, change.estimate), high = fmax(change.high, change.estimate);
	bool noise = row->noise && after->count;
	/* 1e-12 keeps a rounding error from failing a change of exactly --fail-over. */
	double limit = diff->fail_over + 1e-12;
	bool regressed = !noise && wide.low > limit, excused = !noise && !regressed && low > limit;
	bool unsure = excused || (low > 0 && wide.low <= 0) || (high < 0 && wide.high >= 0);
	unsigned int marks = (noise ? MARK_NOISE : 0) | (row->partial ? MARK_PARTIAL : 0) |
			     (row->estimated ? MARK_ESTIMATE : 0) | (unsure ? MARK_DOUBT : 0);
	const struct function *f = row->function;

	row->wanted &= fmax(calls_before, calls_after) >= diff->least_calls;
	if (!row->wanted)
		return;
	row->compared = !isnan(low);
	diff->judged += !isnan(low);
	diff->excused += excused;
	diff->regressed += regressed;
	table_add(&diff->table, TEXT(f->name), TEXT(f->module), NUMBER(f->instance),
		  REAL(before->count ? before->mean : NAN), REAL(after->count ? after->mean : NAN),
		  REAL(100 * change.estimate), REAL(100 * change.low), REAL(100 * change.high),
		  REAL(calls_before), REAL(calls_after),
		  REAL(100 * ratio(calls_after - calls_before, calls_before)),
		  REAL(fabs(after->mean - before->mean) * fmax(calls_before, calls_after)),
		  NUMBER(noise), NUMBER(row->partial), NUMBER(regressed),
		  REAL(100 * wide.low), REAL(100 * wide.high), NUMBER(unsure),
		  NUMBER(!noise && is_inconclusive(diff, change)),
		  NUMBER(row->estimated), TEXT(regressed ? "FAIL" : ""), TEXT(marks_text(marks)),
		  TEXT(f->full_label));
	if ((calls_before && !before->count) || (calls_after && !after->count))
		table_blank(&diff->table, "impact_ns");
}

static enum side side_of(const struct diff *diff, size_t run)
{
	return run < diff->runs[BEFORE] ? BEFORE : AFTER;
}

static void remark_on_timing(const struct diff *diff)
{
	const struct profile *first = diff->profiles.at[0];

	if (diff->unlike)
		page_remark(&diff->page, "%s has timing %s and %s has timing %s, so a change is sure only if it exceeds both ranges. Record both sides alike.",
			    first->source, profile_timing(first), diff->unlike->source,
			    profile_timing(diff->unlike));
}

static void remark_on_spread(const struct diff *diff)
{
	int flag = table_column(&diff->table, "inconclusive");
	int label = table_column(&diff->table, "function");
	bool gated = !isinf(diff->fail_over);
	char *names = NULL;
	size_t count = 0;
	union cell *row;

	for (size_t i = 0; flag >= 0 && i < diff->table.rows.count; i++) {
		row = diff->table.rows.at[i];
		count += row[flag].number;
		if (row[flag].number && has_room(names, 200))
			xappendf(&names, " %s", row[label].text);
	}
	if (!count)
		return;
	page_remark(&diff->page, "The result is inconclusive for %zu function%s: the runs differ too much to show or to rule out a %s of %g%%. Record more or longer runs for:%s%s",
		    count, count == 1 ? "" : "s", gated ? "rise" : "change",
		    100 * (gated ? diff->fail_over : NOTABLE_CHANGE), names,
		    has_room(names, 200) ? "" : " ...");
	free(names);
}

static void print_json(struct diff *diff)
{
	struct json *json = page_json_begin(&diff->page);
	struct profile *profile;

	json_string(json, "value", measure_names[diff->measure]);
	json_array(json, "runs", JSON_LINES);
	vec_for_each(profile, &diff->profiles) {
		json_object(json, NULL, JSON_INLINE);
		json_string(json, "side", side_names[side_of(diff, profile_i)]);
		json_string(json, "file", profile->source);
		page_json_summary(json, profile);
		json_end(json);
	}
	json_end(json);
	if (diff->by_tree)
		json_number(json, "one_sided", diff->one_sided);
	page_table(&diff->page, &diff->table);
	json_end(json);
	remark_on_spread(diff);
	remark_on_timing(diff);
}

static void print_functions(struct diff *diff)
{
	if (isinf(diff->fail_over))
		table_hide(&diff->table, "gate");
	if (diff->runs[BEFORE] < 2 || diff->runs[AFTER] < 2) {
		table_hide(&diff->table, "low_percent");
		table_hide(&diff->table, "high_percent");
	}
	page_table(&diff->page, &diff->table);
	if (!diff->table.rows.count)
		page_remark(&diff->page, "No such function was called.");
	explain_marks(&diff->page, &diff->table);
}

static void print_causes(struct diff *diff)
{
	page_table(&diff->page, &diff->table);
	explain_causes(&diff->page, &diff->table);
	if (!diff->table.rows.count)
		page_remark(&diff->page, "No path changed, below any such function that both sides called.");
	if (diff->one_sided)
		page_remark(&diff->page, "Not compared: %zu outermost function%s that only one side called.",
			    diff->one_sided, diff->one_sided == 1 ? "" : "s");
}

static void print(struct diff *diff)
{
	bool is_text = diff->page.style == STYLE_TEXT;
	struct profile *profile;

	if (is_text)
		printf("%s per call%s, in %zu run%s before and %zu after\n\n",
		       measure_names[diff->measure], diff->by_tree ? " of a path's first function" : "",
		       diff->runs[BEFORE], diff->runs[BEFORE] == 1 ? "" : "s", diff->runs[AFTER]);
	if (diff->by_tree)
		print_causes(diff);
	else
		print_functions(diff);
	if (is_text)
		putchar('\n');
	remark_on_spread(diff);
	remark_on_timing(diff);
	vec_for_each(profile, &diff->profiles) {
		char source[PATH_MAX], *prefix;

		copy_printable(source, sizeof(source), profile->source);
		prefix = xasprintf("%s%s: ", is_text ? "" : "kprof: ", source);
		summary_print(profile, is_text ? stdout : stderr, prefix);
		free(prefix);
	}
}

/* The gate has no say on a function that has times on only one side, so name those. */
static void name_uncompared(const struct diff *diff)
{
	const struct row *row;
	char *names = NULL;
	size_t more = 0;

	vec_for_each(row, &diff->rows) {
		if (!row->wanted || row->compared)
			continue;
		if (has_room(names, 200))
			xappendf(&names, "%s%s (%s)", names ? ", " : "", row->function->full_label,
				 !row->calls[AFTER] ? "only before" : !row->calls[BEFORE] ? "only after" :
				 "no times");
		else
			more++;
	}
	if (more)
		xappendf(&names, " and %zu more, whose change the table leaves open", more);
	if (names)
		note("could not compare %s", names);
	free(names);
}

static bool selects_any(const struct diff *diff, const struct name_rule *rule)
{
	const struct function *function;
	const struct profile *profile;

	vec_for_each(profile, &diff->profiles) {
		vec_for_each(function, &profile->functions) {
			if (function->times.calls && name_rule_matches(rule, function))
				return true;
		}
	}
	return false;
}

static bool compares_any(const struct diff *diff, const struct name_rule *rule)
{
	const struct row *row;

	vec_for_each(row, &diff->rows) {
		for (enum side side = BEFORE; side < SIDES; side++) {
			if (row->compared && row->names[side] && name_rule_matches(rule, row->names[side]))
				return true;
		}
	}
	return false;
}

/* Each rule of --function is a promise that the gate looks at something. */
static int check_rules(const struct diff *diff)
{
	bool gated = !isinf(diff->fail_over);
	const struct name_rule *rule;
	int status = 0;

	vec_for_each(rule, &diff->rules.rules) {
		if (rule->exclude || (gated ? compares_any : selects_any)(diff, rule))
			continue;
		if (gated)
			status = fail("--fail-over cannot judge %s: no such function has times on both sides%s",
				      rule->text, diff->least_calls ? ", and enough calls" : "");
		else if (diff->page.strict)
			status = fail("--strict: %s selects no function that was called", rule->text);
		else
			note("%s selects no function that was called", rule->text);
	}
	return status;
}

static int give_verdict(const struct diff *diff)
{
	int flag = table_column(&diff->table, "regressed"), status = 0;
	int label = table_column(&diff->table, "function");
	struct profile *profile;
	bool lacks_times = false;
	char *names = NULL;
	union cell *row;

	vec_for_each(profile, &diff->profiles) {
		if (diff->page.strict && summary_check_strict(profile))
			status = EXIT_FAILURE;
		lacks_times |= profile_lacks_times(profile);
	}
	if (!isinf(diff->fail_over) && !lacks_times)
		name_uncompared(diff);
	if (!isinf(diff->fail_over) && !diff->judged)
		return fail("--fail-over has nothing to judge: %s",
			    lacks_times ? "a dump has only counts (timing off)" :
					  "no function was called on both sides");
	status |= check_rules(diff);
	if (diff->excused)
		note("%zu function%s rose by more than %g%%, but not surely, and so passed: see the mark ?",
		     diff->excused, diff->excused == 1 ? "" : "s", 100 * diff->fail_over);
	if (!diff->regressed)
		return status;
	vec_for_each(row, &diff->table.rows) {
		if (row[flag].number && has_room(names, 200))
			xappendf(&names, " %s", row[label].text);
	}
	fail("the time per call of %zu function%s rose by more than %g%%:%s%s",
	     diff->regressed, diff->regressed == 1 ? "" : "s", 100 * diff->fail_over, names,
	     has_room(names, 200) ? "" : " ...");
	free(names);
	return EXIT_FAILURE;
}

static void rank_functions(struct diff *diff)
{
	struct row *row;

	vec_for_each(row, &diff->rows)
		add_row(diff, row);
	/* Counts alone have no impact_ns, so such rows keep this order. */
	if (profile_ranks_by_calls(diff->profiles.at[0]) ||
	    profile_ranks_by_calls(diff->profiles.at[diff->runs[BEFORE]]))
		table_sort_by(&diff->table, "after_calls");
	table_sort_by(&diff->table, "impact_ns");
	page_sort(&diff->page, &diff->table, "regressed");
}

static void rank_causes(struct diff *diff)
{
	struct pair least_calls = { {
		(double)diff->least_calls * diff->runs[BEFORE], (double)diff->least_calls * diff->runs[AFTER],
	} };

	diff->table = view_changes(&diff->contrast, least_calls, &diff->one_sided);
	page_sort(&diff->page, &diff->table, NULL);
}

static int compare(struct diff *diff)
{
	struct profile *profile;
	const char *path;

	vec_for_each(path, &diff->paths) {
		profile = input_load(path);
		if (!profile)
			return EXIT_FAILURE;
		vec_push(&diff->profiles, profile);
	}
	if (profiles_follow_renames(diff->profiles.at, diff->profiles.count, diff->runs[BEFORE]))
		return EXIT_FAILURE;
	vec_for_each(profile, &diff->profiles) {
		if (!streq(profile_timing(profile), profile_timing(diff->profiles.at[0])))
			diff->unlike = profile;
		if (!diff->by_tree)
			add_run(diff, profile, side_of(diff, profile_i));
		else if (add_tree(diff, profile, side_of(diff, profile_i)))
			return EXIT_FAILURE;
	}
	if (diff->by_tree)
		rank_causes(diff);
	else
		rank_functions(diff);
	if (diff->page.style == STYLE_JSON)
		print_json(diff);
	else
		print(diff);
	return give_verdict(diff);
}

int cmd_diff(int argc, char **argv)
{
	struct diff diff = {
		.page.out = stdout,
		.fail_over = INFINITY,
		.table = TABLE("functions", columns),
	};
	struct profile *profile;
	int status;

	parse(&diff, argc, argv);
	status = compare(&diff);
	vec_for_each(profile, &diff.profiles)
		profile_free(profile);
	table_free(&diff.table);
	contrast_free(&diff.contrast);
	map_free(&diff.row_of);
	free(diff.profiles.at);
	free(diff.rows.at);
	free(diff.paths.at);
	rule_set_free(&diff.rules);
	return status;
}
