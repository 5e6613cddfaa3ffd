// SPDX-License-Identifier: GPL-2.0
/* The page of kprof leaks --module: the leaks, what else is held, what was unseen, the verdict. */
#include "lib/numeral.h"
#include "model/keepers.h"
#include "view/leaks.h"
#include "view/values.h"
#include "view/views.h"

static const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

static bool is_kept_alike(const struct holding *a, const struct holding *b)
{
	return a->finding == FINDING_KEPT && b->finding == FINDING_KEPT &&
	       streq(a->site->kept_by, b->site->kept_by);
}

/* Prints one line for the keeper of holding @first, unless an earlier holding has the same. */
static void print_keeper(const struct page *page, const struct verdict *verdict, size_t first)
{
	const struct holding *all = verdict->holdings.at;
	const char *name = all[first].site->kept_by;
	u64 bytes = 0;
	bool grows = false;

	for (size_t i = 0; i < verdict->holdings.count; i++) {
		if (!is_kept_alike(&all[i], &all[first]))
			continue;
		if (i < first)
			return;
		bytes = sat_add(bytes, all[i].site->value);
		grows |= verdict->runs > 2 && all[i].runs_grown == verdict->runs - 1;
	}
	page_remark(page, "%10s  %s (%s)%s", format_bytes(bytes).text, keeper_find(name)->keeps, name,
		    grows ? ", which grew with each run" : "");
}

static void print_others(struct page *page, const struct verdict *verdict)
{
	struct table held = view_holdings(verdict, "caches", FINDING_UNSTEADY, FINDING_STEADY);

	if (held.rows.count) {
		page_remark(page, "Held, but not growing with each run:");
		page_sort(page, &held, NULL);
		page_table(page, &held);
		putc('\n', page->out);
	}
	table_free(&held);
	if (!verdict_count(verdict, FINDING_KEPT))
		return;
	page_remark(page, "Kept by the kernel, and no leak:");
	for (size_t i = 0; i < verdict->holdings.count; i++) {
		if (verdict->holdings.at[i].finding == FINDING_KEPT)
			print_keeper(page, verdict, i);
	}
	putc('\n', page->out);
}

static void add_json(struct page *page, const struct verdict *verdict)
{
	struct table caches = view_holdings(verdict, "caches", FINDING_UNSTEADY, FINDING_KEPT);
	const char *kind;

	page_sort(page, &caches, NULL);
	page_table(page, &caches);
	table_free(&caches);
	json_string(&page->json, "verdict", verdict_word(verdict));
	json_string(&page->json, "doubt", verdict->doubt ?: "");
	json_number(&page->json, "runs", verdict->runs);
	json_bool(&page->json, "loaded", verdict->loaded);
	json_array(&page->json, "unseen", JSON_INLINE);
	vec_for_each(kind, &verdict->unseen)
		json_string(&page->json, NULL, kind);
	json_end(&page->json);
}

static void print_unseen(const struct page *page, const struct verdict *verdict)
{
	char *list = NULL;
	const char *kind;

	vec_for_each(kind, &verdict->unseen)
		xappendf(&list, "%s%s", list ? "; " : "", kind);
	if (verdict->counter)
		xappendf(&list, "; all but %s", verdict->counter);
	page_remark(page, "Not seen: %s.", list);
	free(list);
}

static void print_conclusion(const struct page *page, const struct verdict *verdict)
{
	size_t leaks = verdict_count(verdict, FINDING_LEAK);
	size_t unsteady = verdict_count(verdict, FINDING_UNSTEADY);

	if (unsteady)
		page_remark(page, "%zu path%s grew in some runs only. More runs tell a slow leak from a cache that is filling.",
			    unsteady, plural(unsteady));
	if (leaks && verdict->doubt)
		page_remark(page, "The list may be wrong or short: %s.", verdict->doubt);
	if (leaks && verdict->runs > 1)
		page_remark(page, "Verdict: leak. %zu path%s in %s grew with each of %llu runs.", leaks,
			    plural(leaks), verdict->modules, verdict->runs);
	else if (leaks)
		page_remark(page, "Verdict: leak. %zu path%s in %s freed less than %s took%s. To rule out a cache, add --repeat 3.",
			    leaks, plural(leaks), verdict->modules, leaks == 1 ? "it" : "they",
			    verdict->loaded ? ", but the module is still loaded" : "");
	else if (verdict->doubt)
		page_remark(page, "Verdict: unknown, since %s%s", verdict->doubt,
			    strchr(verdict->doubt, '?') ? "" : ".");
	else
		page_remark(page, "Verdict: no leak in %s, in %llu run%s.", verdict->modules,
			    verdict->runs, plural(verdict->runs));
}

int print_verdict(struct page *page, const struct verdict *verdict)
{
	struct table leaks = view_holdings(verdict, "leaks", FINDING_LEAK, FINDING_LEAK);
	int status;

	page_sort(page, &leaks, NULL);
	page_begin(page, verdict->profile);
	print_leaks(page, &leaks);
	if (page->style == STYLE_TEXT) {
		fputs(leaks.rows.count ? "\n" : "", page->out);
		print_others(page, verdict);
	} else if (page->style == STYLE_JSON) {
		add_json(page, verdict);
	}
	table_free(&leaks);
	explain_pairs(page, verdict->profile);
	print_unseen(page, verdict);
	status = page_end(page, verdict->profile);
	print_conclusion(page, verdict);
	return streq(verdict_word(verdict), "clean") ? status : EXIT_FAILURE;
}
