// SPDX-License-Identifier: GPL-2.0
#include "model/keepers.h"
#include "model/verdict.h"

/*
 * struct history - what one site or line has held; its size, or its count if it has no sizes
 * @run: the last run, from 1, after which it held anything
 * @first: what it held after the first run
 * @before: after the run before @run
 * @now: after @run
 * @runs_grown: the runs between the first and @run that it grew in
 */
struct history {
	u64 run, first, before, now, runs_grown;
};

static u64 amount_of(const struct site *site)
{
	return site->value ?: site->live;
}

/* Other modules' resources feed every recording, but outside any call. */
static bool is_judged(const struct verdict *verdict, const struct profile *profile,
		      const struct site *site)
{
	return site_holds(site) && site->node && (site->node->function || *site->at) &&
	       !site_is_counted_elsewhere(profile, site) &&
	       (!verdict->counter || streq(site->counter->name, verdict->counter));
}

/* A cache that has a limit excuses nothing once more objects than that have come from it. */
static bool is_kept(const struct profile *profile, const struct site *site)
{
	const struct keeper *keeper = keeper_find(site->kept_by);
	const struct site *other;
	u64 count = 0;

	if (!keeper->per_cpu)
		return *site->kept_by;
	vec_for_each(other, &profile->sites) {
		if (streq(other->kept_by, site->kept_by))
			count = sat_add(count, other->live);
	}
	return count <= keeper->per_cpu * profile->system.cpus;
}

u64 verdict_suspects(const struct verdict *verdict, const struct profile *profile)
{
	const struct site *site;
	u64 sum = 0;

	vec_for_each(site, &profile->sites) {
		if (is_judged(verdict, profile, site) && !is_kept(profile, site))
			sum += site->value + site->live;
	}
	return sum;
}

/* Snapshots number their nodes anew, so a history is found by names. */
static struct history *history_of(struct verdict *verdict, const struct site *site, bool of_line)
{
	char *line = xasprintf("%s %s %s %s", site->counter->name, site->at, site->module,
			       site->kept_by);
	char *path = xstrdup(of_line ? "" : site->via);
	void **slot;

	for (const struct node *node = site->node; node && !of_line; node = node->parent)
		xappendf(&path, " %s", node_full_label(node));
	slot = map_slot_text(&verdict->histories, of_line, line, path);
	*slot = *slot ?: arena_alloc(&verdict->arena, sizeof(struct history));
	free(line);
	free(path);
	return *slot;
}

static u64 runs_grown(const struct history *history)
{
	return history->runs_grown + (history->run > 1 && history->now > history->before);
}

static void history_add(struct history *history, u64 run, u64 amount)
{
	if (history->run != run) {
		history->runs_grown = runs_grown(history);
		history->before = history->run == run - 1 ? history->now : 0;
		history->now = 0;
		history->run = run;
	}
	history->now = sat_add(history->now, amount);
	if (run == 1)
		history->first = history->now;
}

/*
 * The first run fills the caches, so only the later ones count. A line may leak on another path in
 * each run, as when the caller is an interrupt in one and a task in the next.
 */
static struct holding judge(struct verdict *verdict, const struct site *site)
{
	const struct history *own = history_of(verdict, site, false);
	const struct history *line = history_of(verdict, site, true);
	struct holding holding = { site, FINDING_LEAK, .runs_grown = runs_grown(own) };
	u64 later = verdict->runs - 1;

	if (later)
		holding.growth = sat_sub(own->now, own->first) / later;
	if (is_kept(verdict->profile, site))
		holding.finding = FINDING_KEPT;
	else if (later && own->now <= own->first)
		holding.finding = FINDING_STEADY;
	else if (holding.runs_grown < later && runs_grown(line) < later)
		holding.finding = line->now > line->first ? FINDING_UNSTEADY : FINDING_STEADY;
	return holding;
}

void verdict_add_run(struct verdict *verdict, struct profile *profile)
{
	const struct site *site;

	profile_free(verdict->profile);
	verdict->profile = profile;
	verdict->runs++;
	vec_for_each(site, &profile->sites) {
		if (!is_judged(verdict, profile, site))
			continue;
		history_add(history_of(verdict, site, false), verdict->runs, amount_of(site));
		history_add(history_of(verdict, site, true), verdict->runs, amount_of(site));
	}
	verdict->holdings.count = 0;
	vec_for_each(site, &profile->sites) {
		if (is_judged(verdict, profile, site))
			vec_push(&verdict->holdings, judge(verdict, site));
	}
}

size_t verdict_count(const struct verdict *verdict, enum finding finding)
{
	struct holding holding;
	size_t count = 0;

	vec_for_each(holding, &verdict->holdings)
		count += holding.finding == finding;
	return count;
}

const char *verdict_word(const struct verdict *verdict)
{
	if (verdict_count(verdict, FINDING_LEAK))
		return "leak";
	return verdict->doubt ? "unknown" : "clean";
}

void verdict_free(struct verdict *verdict)
{
	profile_free(verdict->profile);
	free(verdict->holdings.at);
	free(verdict->unseen.at);
	map_free(&verdict->histories);
	arena_free(&verdict->arena);
}
