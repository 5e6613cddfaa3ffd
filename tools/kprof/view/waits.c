// SPDX-License-Identifier: GPL-2.0
#include "lib/escape.h"
#include "lib/numeral.h"
#include "model/waits.h"
#include "view/views.h"
#include "view/waits.h"

/* The table sorts the rows and prints them as CSV. People and JSON get chains, which it cannot hold. */
static const struct column columns[] = {
	{ "time_ns", NULL, CELL_TIME },
	{ "count", NULL, CELL_COUNT },
	{ "sleep_ns", NULL, CELL_TIME },
	{ "mean_ns", NULL, CELL_MEAN_TIME },
	{ "task", NULL, CELL_TEXT },
	{ "path", NULL, CELL_PATH },
	{ "waker_task", NULL, CELL_TEXT },
	{ "waker_handler", NULL, CELL_TEXT },
	{ "waker_path", NULL, CELL_PATH },
	{ "lock", NULL, CELL_TEXT },
	{ "kind", NULL, CELL_TEXT },
	{ "holder_task", NULL, CELL_TEXT },
	{ "holder_path", NULL, CELL_PATH },
	{ NULL, NULL, CELL_COUNT },
};

/*
 * struct listing - waits in the order in which they are printed
 * @table: a row for each, whose last cell is its place in @waits
 * @waits: copies, since a wait for a lock gets its holder from another record
 * @causes: for their chains
 */
struct listing {
	struct table table;
	VEC(struct wait) waits;
	struct cause_index causes;
};

static bool is_whole_wait(const struct wait *wait)
{
	return wait->wall_ns;
}

static u64 time_of(const struct wait *wait)
{
	return is_whole_wait(wait) ? wait->wall_ns : wait->sleep_ns;
}

static bool is_chosen(const struct wait *wait, const bool *chosen)
{
	for (const struct node *node = wait->sleeper.node; node; node = node_above(node)) {
		if (!chosen || (node->function && chosen[node->function->index]))
			return true;
	}
	return false;
}

static void add_wait(struct listing *listing, struct wait wait, const bool *chosen)
{
	if (!wait.count || !is_chosen(&wait, chosen))
		return;
	table_add(&listing->table, NUMBER(time_of(&wait)), NUMBER(wait.count), NUMBER(wait.sleep_ns),
		  REAL(ratio(time_of(&wait), wait.count)), TEXT(wait.sleeper.task),
		  { .node = wait.sleeper.node }, TEXT(wait.waker.task), TEXT(wait.handler),
		  { .node = wait.waker.node }, TEXT(wait.lock), TEXT(wait.kind), TEXT(wait.holder.task),
		  { .node = wait.holder.node }, NUMBER(listing->waits.count));
	vec_push(&listing->waits, wait);
}

/* Among the sleeps by waker stand the waits for locks that had none, such as a spinlock's. */
static struct listing list(const struct page *page, const struct profile *profile,
			   const bool *chosen, bool locks)
{
	struct listing listing = { TABLE(locks ? "locks" : "waits", columns) };
	const struct wait **sleeps = lock_waits_longest_sleeps(profile);
	struct wait *wait;

	vec_for_each(wait, &profile->waits) {
		if (!locks)
			add_wait(&listing, *wait, chosen);
	}
	vec_for_each(wait, &profile->lock_waits) {
		struct wait whole = *wait;

		/* It must count as a whole wait even if the clock did not move. */
		whole.wall_ns = max_u64(max_u64(whole.wall_ns, whole.sleep_ns), 1);
		if (sleeps[wait->index])
			whole.holder = sleeps[wait->index]->holder;
		if (locks || !sleeps[wait->index])
			add_wait(&listing, whole, chosen);
	}
	free(sleeps);
	listing.causes = causes_sort(profile);
	page_sort(page, &listing.table, "time_ns");
	return listing;
}

static void listing_free(struct listing *listing)
{
	table_free(&listing->table);
	free(listing->waits.at);
	free(listing->causes.at);
}

static const struct wait *wait_at(const struct listing *listing, size_t row)
{
	return &listing->waits.at[listing->table.rows.at[row][ARRAY_SIZE(columns) - 1].number];
}

/* The causes know the profile's own wait, and not its copy. */
static struct links chain_of(const struct profile *profile, const struct listing *listing,
			     const struct wait *wait)
{
	if (wait->index >= profile->waits.count || is_whole_wait(wait))
		return (struct links){};
	return wait_chain(&listing->causes, profile->waits.at[wait->index]);
}

void check_waits_order(const struct page *page)
{
	struct table table = TABLE("waits", columns);

	page_sort(page, &table, NULL);
}

static void put_json_row(struct json *json, const struct wait *wait, const struct links *chain)
{
	json_object(json, NULL, JSON_INLINE);
	json_string(json, "task", wait->sleeper.task);
	json_number(json, "count", wait->count);
	json_number(json, "time_ns", time_of(wait));
	json_number(json, "sleep_ns", wait->sleep_ns);
	wait_put_json(json, wait);
	json_number(json, "blind", wait->blind);
	json_array(json, "chain", JSON_INLINE);
	for (const struct link *link = chain->at; link < chain->at + chain->count; link++) {
		json_object(json, NULL, JSON_INLINE);
		json_number(json, "depth", link->depth);
		json_string(json, "task", link->wait->sleeper.task);
		json_number(json, "count", link->count);
		json_number(json, "sleep_ns", link->sleep_ns);
		json_bool(json, "estimated", link->estimated);
		wait_put_json(json, link->wait);
		json_end(json);
	}
	json_end(json);
	json_end(json);
}

static void print_json(struct page *page, const struct profile *profile, const struct listing *listing)
{
	json_array(&page->json, listing->table.name, JSON_LINES);
	for (size_t row = 0; row < table_rows_shown(&listing->table, page->limit); row++) {
		struct links chain = chain_of(profile, listing, wait_at(listing, row));

		put_json_row(&page->json, wait_at(listing, row), &chain);
		free(chain.at);
	}
	json_end(&page->json);
}

static void print_path(FILE *out, int indent, const char *label, const struct node *node)
{
	const struct node *path[DUMP_MAX_DEPTH];
	u32 depth = node_path(node, path);

	if (!depth)
		return;
	fprintf(out, "%*s%-10s", indent, "", label);
	for (u32 i = 0; i < depth; i++)
		printable_printf(out, "%s%s", i ? " > " : "", node_label(path[i]));
	putc('\n', out);
}

static bool same_party(const struct party *one, const struct party *other)
{
	return one->node == other->node && streq(one->task, other->task);
}

/* Ends the line that has the wait's figures, and prints its paths below that. */
static void print_parties(FILE *out, int indent, const struct wait *wait)
{
	bool holder_wakes = same_party(&wait->holder, &wait->waker);
	char *waker = wait_describe_waker(wait);

	printable_printf(out, "%s %s", wait->sleeper.task, is_whole_wait(wait) ? "waited" : "slept");
	if (*wait->lock)
		printable_printf(out, " for %s%s%s%s (%s)", wait->lock, *wait->lock_module ? " [" : "",
				 wait->lock_module, *wait->lock_module ? "]" : "", wait->kind);
	if (*wait->holder.task)
		printable_printf(out, ", held by %s", wait->holder.task);
	if (*waker && !holder_wakes)
		printable_printf(out, ", woken by %s", waker);
	if (is_whole_wait(wait))
		fprintf(out, "; %s asleep", wait->sleep_ns ? format_time(wait->sleep_ns).text : "never");
	putc('\n', out);
	print_path(out, indent, "in", wait->sleeper.node);
	print_path(out, indent, "holder in", wait->holder.node);
	if (!holder_wakes)
		print_path(out, indent, "waker in", wait->waker.node);
	free(waker);
}

/* Returns whether a figure is an estimate. */
static bool print_chain(FILE *out, const struct wait *wait, const struct links *chain)
{
	bool estimated = false;

	for (const struct link *link = chain->at; link < chain->at + chain->count; link++) {
		int indent = 2 + 4 * link->depth;

		fprintf(out, "%*smeanwhile, for %s%s in %llu sleep%s: ", indent, "",
			link->estimated ? "~" : "", format_time(link->sleep_ns).text, link->count,
			link->count == 1 ? "" : "s");
		print_parties(out, indent + 4, link->wait);
		estimated |= link->estimated;
	}
	if (wait->blind)
		fprintf(out, "      (in %llu of %llu, the waker may have slept more than is known)\n",
			wait->blind, wait->count);
	return estimated;
}

static void print_text(struct page *page, const struct profile *profile, const struct listing *listing)
{
	size_t rows = table_rows_shown(&listing->table, page->limit);
	bool estimated = false, pathless = false;

	if (rows)
		fprintf(page->out, "%8s  %7s  %8s\n", "time", "count", "mean");
	for (size_t row = 0; row < rows; row++) {
		const struct wait *wait = wait_at(listing, row);
		struct links chain = chain_of(profile, listing, wait);

		fprintf(page->out, "%8s  %7llu  %8s  ", format_time(time_of(wait)).text, wait->count,
			format_time(ratio(time_of(wait), wait->count)).text);
		print_parties(page->out, 6, wait);
		estimated |= print_chain(page->out, wait, &chain);
		pathless |= *wait->waker.task && !wait->waker.node;
		free(chain.at);
	}
	if (rows < listing->table.rows.count)
		fprintf(page->out, "(%zu more)\n", listing->table.rows.count - rows);
	if (estimated || pathless)
		putc('\n', page->out);
	if (estimated)
		page_remark(page, "~ estimated: scaled to the share of the sleeps above that held up the first");
	if (pathless)
		page_remark(page, "A waker has a path only inside a recorded call. For more, record with -a and a wider filter.");
}

/* Returns how many rows there were. */
static size_t print_listing(struct page *page, const struct profile *profile, const bool *chosen,
			    bool locks)
{
	struct listing listing = list(page, profile, chosen, locks);
	size_t rows = listing.table.rows.count;

	if (page->style == STYLE_TEXT)
		print_text(page, profile, &listing);
	else if (page->style == STYLE_JSON)
		print_json(page, profile, &listing);
	else
		page_table(page, &listing.table);
	listing_free(&listing);
	return rows;
}

/* A sleep is charged when it ends, and so the longest of all may be missing. */
static void note_sleepers(const struct page *page, const struct profile *profile)
{
	struct inflight *call;
	size_t asleep = 0;

	vec_for_each(call, &profile->inflight)
		asleep += call->depth == 1 && streq(call->state, "sleeping");
	if (asleep)
		page_remark(page, "Still asleep, and so with no waker yet: %zu task%s. kprof inflight shows where.",
			    asleep, asleep == 1 ? "" : "s");
}

static void note_all_locks(const struct page *page, const struct profile *profile)
{
	struct metric *metric;
	char *kinds = NULL;

	vec_for_each(metric, &profile->metrics) {
		if (streq(metric->name, "locks_wait_by_kind_ns") && metric->value && has_room(kinds, 400))
			xappendf(&kinds, "%s%s %s", kinds ? ", " : ": ", metric->slot,
				 format_time(metric->value).text);
	}
	page_remark(page, "Waits for locks on the whole machine: %llu%s%s%s.",
		    profile_number(profile, "locks_contended"), kinds ? ", of " : "",
		    kinds ? format_time(profile_number(profile, "locks_wait_ns")).text : "", kinds ?: "");
	free(kinds);
}

static void explain_none(const struct page *page, const struct profile *profile,
			 const struct wait_options *options)
{
	bool only_locks = options->locks || !profile_tracks_wakeups(profile);

	if (!profile->nodes.count)
		explain_no_calls(page, profile);
	else if (options->chosen)
		page_remark(page, "No such wait ended inside that function.");
	else if (only_locks)
		page_remark(page, "No recorded call waited for a lock.");
	else
		page_remark(page, "No sleep ended inside a recorded call.");
}

void print_waits(struct page *page, const struct profile *profile, const struct wait_options *options)
{
	if (!print_listing(page, profile, options->chosen, options->locks))
		explain_none(page, profile, options);
	if (page->style == STYLE_JSON && !options->locks)
		print_listing(page, profile, options->chosen, true);
	if (page->style != STYLE_TEXT)
		return;
	note_sleepers(page, profile);
	if (!profile_tracks_wakeups(profile))
		page_remark(page, "Wakers and holders are recorded with --track wakeups.");
}

void print_wait_digest(struct page page, const struct profile *profile, u64 limit)
{
	page.limit = limit;
	if (profile_tracks_wakeups(profile)) {
		fputs("\nThe longest waits; kprof waits has them all:\n", page.out);
		if (!print_listing(&page, profile, NULL, false))
			explain_none(&page, profile, &(struct wait_options){});
	}
	if (!profile_tracks_locks(profile))
		return;
	putc('\n', page.out);
	note_all_locks(&page, profile);
	if (profile->lock_waits.count) {
		fputs("The longest in recorded calls; kprof waits --locks has them all:\n", page.out);
		print_listing(&page, profile, NULL, true);
	}
}

static const struct column sleep_columns[] = {
	{ "start_ns", "start", CELL_TIME },
	{ "sleep_ns", "asleep", CELL_TIME },
	{ "lock", NULL, CELL_TEXT },
	{ "waker_pid", NULL, CELL_COUNT },
	{ "path", "path", CELL_PATH },
	{ "waker", "", CELL_WAKER },
};

static int earliest_first(const void *a, const void *b)
{
	return compare_u64((*(union cell **)a)->number, (*(union cell **)b)->number);
}

struct table view_sleeps(const struct trace *trace)
{
	struct table table = TABLE("sleeps", sleep_columns);

	for (size_t i = 0; trace && i < trace->sleeps.count; i++) {
		const struct sleep *sleep = trace->sleeps.at[i];

		table_add(&table, NUMBER(sleep->start_ns), NUMBER(sleep->sleep_ns), TEXT(sleep->wait->lock),
			  NUMBER(sleep->waker_pid), { .node = sleep->wait->sleeper.node },
			  { .wait = sleep->wait });
	}
	vec_sort(&table.rows, earliest_first);
	return table;
}
