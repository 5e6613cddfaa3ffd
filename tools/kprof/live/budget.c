// SPDX-License-Identifier: GPL-2.0
/*
 * The overhead budget. Each check compares the profiler's cost since the last
 * one with the CPU time that the machine spent on anything else. If that is too
 * much, it first sets timing=rotate, which keeps every count exact. If it is
 * still too much, it unhooks the functions whose calls are shortest, since they
 * cost as much as any and tell least, until the cost of the rest would fit.
 */
#include <math.h>
#include <time.h>
#include <unistd.h>

#include "lib/map.h"
#include "live/budget.h"
#include "live/control.h"
#include "live/live.h"
#include "model/match.h"
#include "model/timing.h"

#define FIRST_INTERVAL_NS (100 * NSEC_PER_MSEC)
#define LONGEST_INTERVAL_NS (5 * NSEC_PER_SEC)
/* Once the budget is met, wait at least this many times as long as a check took. */
#define CHECK_RATIO 100
/* /proc/stat counts in 10 ms ticks, so less busy time than this is too coarse to judge by. */
#define LEAST_BUSY_NS (50 * NSEC_PER_MSEC)
/* Aim below the budget, so that a varying load does not keep crossing it. */
#define AIM 0.8
/* The part of the allowance kept for rarely called functions, however short. */
#define RARE_PART 0.1

/* @busy_ns is the CPU time of all but kprof, at the moment of @profile. */
struct sample {
	struct profile *profile;
	double busy_ns;
};

/*
 * struct budget - the state of one
 * @control: the recording, or NULL for the default one, which somebody else set up
 * @last: what the next check compares with
 * @measured: overhead divided by work at the last check; negative if not yet known
 * @added: the rules that unhook() appended to the filter
 * @keep_timing: the user chose the timing, or the module refused to change it
 * @rotated: rotate() has changed the timing
 * @settling: rotation has just begun. It times each function's first calls, so
 *	the next interval costs more than later ones and is not judged
 */
struct budget {
	struct control *control;
	double share, measured;
	struct sample last;
	u64 due_ns, interval_ns, unhooked;
	struct map added;
	bool warned, keep_timing, rotated, settling;
};

/* @saved_ns is how much more than @cost_ns its calls would have cost if all were timed. */
struct candidate {
	const struct function *function;
	double cost_ns, saved_ns, length_ns;
};

struct candidates {
	struct candidate *at;
	size_t count, room;
};

static u64 machine_busy_ns(void)
{
	u64 user = 0, nice = 0, system = 0, irq = 0, softirq = 0;
	FILE *file = fopen("/proc/stat", "re");

	if (!file)
		return 0;
	if (fscanf(file, "cpu %llu %llu %llu %*u %*u %llu %llu", &user, &nice, &system, &irq,
		   &softirq) != 5)
		note("cannot make sense of /proc/stat");
	fclose(file);
	return (user + nice + system + irq + softirq) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

static u64 own_cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
}

static double others_busy_ns(void)
{
	return (double)machine_busy_ns() - own_cpu_ns();
}

/* A snapshot can take as long as the interval, so interpolate busy_ns to the dump's time_ns. */
static struct sample take_sample(const struct budget *budget)
{
	struct sample sample = { .busy_ns = others_busy_ns() };
	double start_ns = monotonic_ns(), part;

	sample.profile = control_snapshot(budget->control);
	if (sample.profile) {
		part = (sample.profile->system.time_ns - start_ns) / (monotonic_ns() + 1 - start_ns);
		sample.busy_ns += fmin(fmax(part, 0), 1) * (others_busy_ns() - sample.busy_ns);
	}
	return sample;
}

/* The CPU time inside hooked calls. */
static double recorded_ns(const struct profile *profile)
{
	struct function *function;
	double sum = 0;

	vec_for_each(function, &profile->functions)
		sum += function->times.self_ns;
	return sum;
}

/*
 * If kprof is in scope, the snapshots of its own checks count as overhead. They are
 * left out, or each check would find a reason for the next.
 */
static u64 others_overhead_ns(const struct profile *profile)
{
	u64 overhead_ns = profile_number(profile, "overhead_ns");
	const struct task *task;

	vec_for_each(task, &profile->tasks)
		if (task->pid == (u64)getpid())
			overhead_ns = sat_sub(overhead_ns, task->overhead_ns);
	return overhead_ns;
}

static void keep_sample(struct budget *budget, struct sample sample)
{
	profile_free(budget->last.profile);
	budget->last = sample;
}

static double call_cost_ns(const struct profile *profile, struct map *costs, const char *kind)
{
	void **slot = map_slot_text(costs, 0, kind, "");

	if (!*slot) {
		double *cost = arena_alloc(&costs->keys, sizeof(*cost));
		const char *inner = arena_printf(&costs->keys, "cost_%s_inner_ps", kind);
		const char *outer = arena_printf(&costs->keys, "cost_%s_outer_ps", kind);

		*cost = (profile_number(profile, inner) + profile_number(profile, outer)) / 1000.0;
		*slot = cost;
	}
	return *(double *)*slot;
}

/* Leaves out wait and interrupt time, which do not depend on the function itself. */
static double length_ns(const struct times *times)
{
	return (double)times->total_ns + times->sleep_ns;
}

/* The filter rule that unhooks @function. */
static const char *exclusion(struct arena *arena, const struct function *function)
{
	return arena_printf(arena, "!%s%s%s", function->name, *function->module ? ":mod:" : "",
			    function->module);
}

/* The functions that ran between two snapshots, and can be unhooked by a rule. */
static struct candidates find_candidates(const struct profile *now, const struct profile *before)
{
	struct function **old = profile_match_functions(now, before), *function;
	bool *is_root = xcalloc(now->functions.count, sizeof(bool));
	bool has_under = profile_has_under(now);
	double counted_cost_ns = profile_number(now, "cost_counted_ps") / 1000.0;
	struct candidates candidates = {};
	struct map costs = {}, rules = {};
	struct arena texts = {};
	struct rule *rule;

	vec_for_each(rule, &now->rules)
		*map_slot_text(&rules, 0, rule->text, rule->list) = rule;
	/* With "under" set, the roots are its functions, which stay hooked. */
	for (struct node *node = now->roots; node && has_under; node = node->sibling) {
		if (node->function)
			is_root[node->function->index] = true;
	}

	vec_for_each(function, &now->functions) {
		const struct function *then = old[function->index] ?: &(struct function){};
		u64 calls = sat_sub(function->times.calls, then->times.calls);
		u64 untimed = min_u64(sat_sub(function->untimed, then->untimed), calls);
		double timed_cost_ns;

		if (!calls || !function->hooked || function->scope || is_root[function->index])
			continue;
		/*
		 * A rule excludes it already and it is still hooked, so another would
		 * not help.
		 */
		if (map_get_text(&rules, 0, exclusion(&texts, function), "filter"))
			continue;
		timed_cost_ns = call_cost_ns(now, &costs, function->exit);
		vec_push(&candidates, ((struct candidate){
			function, untimed * counted_cost_ns + (calls - untimed) * timed_cost_ns,
			untimed * fmax(timed_cost_ns - counted_cost_ns, 0),
			(length_ns(&function->times) - length_ns(&then->times)) / calls,
		}));
	}
	map_free(&costs);
	map_free(&rules);
	arena_free(&texts);
	free(is_root);
	free(old);
	return candidates;
}

static int compare_cost(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	return (x->cost_ns > y->cost_ns) - (x->cost_ns < y->cost_ns);
}

static int compare_length(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	/* With timing=off every length is 0, and the cheapest are kept. */
	return (x->length_ns < y->length_ns) - (x->length_ns > y->length_ns) ?: compare_cost(a, b);
}

/* Moves those that fit into @allowance_ns to the front, and counts them. */
static size_t choose_kept(struct candidates *candidates, double allowance_ns)
{
	double spent = 0;
	size_t kept = 0;

	vec_sort(candidates, compare_cost);
	while (kept < candidates->count &&
	       spent + candidates->at[kept].cost_ns <= allowance_ns * RARE_PART)
		spent += candidates->at[kept++].cost_ns;

	if (kept < candidates->count)
		qsort(candidates->at + kept, candidates->count - kept, sizeof(*candidates->at),
		      compare_length);
	for (size_t i = kept; i < candidates->count; i++) {
		struct candidate candidate = candidates->at[i];

		if (spent + candidate.cost_ns <= allowance_ns) {
			spent += candidate.cost_ns;
			candidates->at[i] = candidates->at[kept];
			candidates->at[kept++] = candidate;
		}
	}
	return kept;
}

static bool unhook(struct budget *budget, const struct candidate *candidates, size_t count)
{
	char *rules = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&rules, &length);
	struct arena texts = {};
	bool done;

	if (!out)
		return false;
	for (size_t i = 0; i < count; i++) {
		const char *rule = exclusion(&texts, candidates[i].function);

		*map_slot_text(&budget->added, 0, rule, "") = budget;
		fprintf(out, "%s ", rule);
	}
	done = !fclose(out) && !control_append(budget->control, "filter", rules);
	if (done)
		budget->unhooked += count;
	arena_free(&texts);
	free(rules);
	return done;
}

/*
 * A counted call costs far more than cost_counted_ps if "under" is set, or if
 * another recording hooks its function too. So charge @unexplained_ns to the
 * counted calls, up to the cost of timing them. Returns what is left of it.
 */
static double charge_counted_calls(struct candidates *candidates, double unexplained_ns)
{
	struct candidate candidate;
	double saved_ns = 0, part;

	vec_for_each(candidate, candidates)
		saved_ns += candidate.saved_ns;
	if (!saved_ns || unexplained_ns <= 0)
		return unexplained_ns;
	part = fmin(unexplained_ns / saved_ns, 1);
	for (size_t i = 0; i < candidates->count; i++)
		candidates->at[i].cost_ns += part * candidates->at[i].saved_ns;
	return unexplained_ns - part * saved_ns;
}

/* Returns whether it unhooked anything. */
static bool cut_cost(struct budget *budget, const struct profile *now, double cost_ns,
		     double work_ns)
{
	struct candidates candidates = find_candidates(now, budget->last.profile);
	double allowance_ns = budget->share * work_ns * AIM, fixed_ns = cost_ns;
	struct candidate candidate;
	size_t kept;
	bool cut;

	/*
	 * fixed_ns is the cost that no candidate accounts for: calls by tasks
	 * that are not recorded, and context switches. Reserve at most half of
	 * the allowance for it, since unhooking hot functions also removes many
	 * of those calls.
	 */
	vec_for_each(candidate, &candidates)
		fixed_ns -= candidate.cost_ns;
	fixed_ns = charge_counted_calls(&candidates, fixed_ns);
	kept = choose_kept(&candidates, allowance_ns - fmin(fmax(fixed_ns, 0), allowance_ns / 2));
	cut = kept < candidates.count &&
	      unhook(budget, candidates.at + kept, candidates.count - kept);
	if (kept == candidates.count && !budget->warned) {
		note("the overhead is %.1f%%, above the budget, and unhooking recorded functions would not help: the cost is in calls out of scope, under functions, context switches or collectors. Narrow the filter",
		     100 * budget->measured);
		budget->warned = true;
	}
	free(candidates.at);
	return cut;
}

/* Returns whether it changed the timing. An older module has no such setting. */
static bool rotate(struct budget *budget, const struct profile *now)
{
	if (budget->keep_timing || !streq(profile_setting(now, "timing"), "all") ||
	    streq(profile_setting(now, "follow"), "1") ||
	    track_needs_every_path(profile_setting(now, "track")))
		return false;
	if (control_set(budget->control, "timing", "rotate")) {
		budget->keep_timing = true;
		return false;
	}
	budget->rotated = true;
	budget->settling = true;
	return true;
}

/* Returns whether it changed anything, or has yet to judge a change. */
static bool check(struct budget *budget)
{
	struct sample now = take_sample(budget), *last = &budget->last;
	double busy_ns = now.busy_ns - last->busy_ns, cost_ns, work_ns;

	if (!now.profile || !last->profile ||
	    now.profile->system.load != last->profile->system.load ||
	    now.profile->system.generation != last->profile->system.generation) {
		keep_sample(budget, now);
		return false;
	}
	if (busy_ns < LEAST_BUSY_NS) {
		profile_free(now.profile);
		return false;
	}

	if (budget->settling) {
		budget->settling = false;
		keep_sample(budget, now);
		return true;
	}

	cost_ns = sat_sub(others_overhead_ns(now.profile), others_overhead_ns(last->profile));
	/*
	 * busy_ns - cost_ns is imprecise when the two are close. The recorded
	 * time is a lower bound.
	 */
	work_ns = fmax(busy_ns - cost_ns, recorded_ns(now.profile) - recorded_ns(last->profile));
	work_ns = fmax(work_ns, busy_ns / 100);
	budget->measured = cost_ns / work_ns;
	if (budget->measured <= budget->share) {
		keep_sample(budget, now);
		return false;
	}
	if (rotate(budget, now.profile)) {
		keep_sample(budget, now);
		budget->measured = -1;
		return true;
	}
	if (!cut_cost(budget, now.profile, cost_ns, work_ns)) {
		keep_sample(budget, now);
		return false;
	}
	/* Sample again, so that the next check covers only the new filter. */
	profile_free(now.profile);
	keep_sample(budget, take_sample(budget));
	budget->measured = -1;
	return true;
}

struct budget *budget_start(struct control *control, double share, bool keep_timing)
{
	struct budget *budget;

	if (!control && control_check_access())
		return NULL;
	budget = xzalloc(sizeof(*budget));
	budget->control = control;
	budget->share = share;
	budget->keep_timing = keep_timing;
	budget->measured = -1;
	budget->last = take_sample(budget);
	budget->interval_ns = FIRST_INTERVAL_NS;
	budget->due_ns = monotonic_ns() + budget->interval_ns;
	return budget;
}

u64 budget_poll(struct budget *budget)
{
	u64 now_ns = monotonic_ns(), own_ns = own_cpu_ns();

	if (now_ns < budget->due_ns)
		return budget->due_ns - now_ns;
	/* Backing off while the machine is idle would leave the work that follows unchecked. */
	if (others_busy_ns() - budget->last.busy_ns < LEAST_BUSY_NS) {
		budget->due_ns = now_ns + FIRST_INTERVAL_NS;
		return FIRST_INTERVAL_NS;
	}
	if (check(budget)) {
		budget->interval_ns = FIRST_INTERVAL_NS;
	} else {
		budget->interval_ns = min_u64(2 * budget->interval_ns, LONGEST_INTERVAL_NS);
		if (budget->measured >= 0)
			budget->interval_ns = max_u64(budget->interval_ns,
						      CHECK_RATIO * (own_cpu_ns() - own_ns));
	}
	budget->due_ns = monotonic_ns() + budget->interval_ns;
	return budget->interval_ns;
}

static void remove_rules(struct budget *budget)
{
	char *filter = live_get("filter"), *rest = filter, *kept, *end, *rule;

	if (!filter)
		return;
	kept = xzalloc(strlen(filter) + 2);
	end = kept;
	while ((rule = strsep(&rest, "\n"))) {
		if (!map_get_text(&budget->added, 0, rule, ""))
			end += sprintf(end, "%s\n", rule);
	}
	control_set(NULL, "filter", kept);
	free(kept);
	free(filter);
}

/* A recording of kprof's own is about to end, and somebody else's choice of timing stays. */
static void restore_timing(struct budget *budget)
{
	char *timing;

	if (!budget->rotated || control_recording(budget->control))
		return;
	timing = live_get("timing");
	if (timing && streq(timing, "rotate"))
		control_set(budget->control, "timing", "all");
	free(timing);
}

void budget_stop(struct budget *budget)
{
	char *outcome;

	if (!budget)
		return;
	outcome = budget->measured < 0 ?
		xstrdup("too little ran after that to measure the overhead") :
		xasprintf("the overhead was %.1f%% at the last check", 100 * budget->measured);
	note("budget of %g%%: %sunhooked %llu function%s; %s", 100 * budget->share,
	     budget->rotated ? "changed to timing rotate, and " : "", budget->unhooked,
	     budget->unhooked == 1 ? "" : "s", outcome);
	free(outcome);
	restore_timing(budget);
	if (!budget->control && budget->unhooked)
		remove_rules(budget);
	profile_free(budget->last.profile);
	map_free(&budget->added);
	free(budget);
}
