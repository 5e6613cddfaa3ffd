// SPDX-License-Identifier: GPL-2.0
/* The call paths that hold resources. */
#include "lib/numeral.h"
#include "model/keepers.h"
#include "view/leaks.h"
#include "view/source.h"
#include "view/views.h"

enum { COUNTER, UNIT, LIVE, LIVE_COUNT };

static const struct column columns[] = {
	[COUNTER] = { "counter", "counter", CELL_TEXT },
	[UNIT] = { "unit", NULL, CELL_TEXT },
	[LIVE] = { "live", NULL, CELL_COUNT },
	[LIVE_COUNT] = { "live_count", "count", CELL_COUNT },
	{ "peak", NULL, CELL_COUNT },
	{ "total", NULL, CELL_COUNT },
	{ "total_count", "of ever", CELL_COUNT },
	{ "largest", NULL, CELL_COUNT },
	{ NULL, "live", CELL_NUMERAL },
	{ NULL, "peak", CELL_NUMERAL },
	{ "growth", NULL, CELL_COUNT },
	{ NULL, "each run", CELL_NUMERAL },
	{ "runs_grown", NULL, CELL_COUNT },
	{ "oldest_ns", "oldest", CELL_TIME },
	{ "at", NULL, CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ NULL, "acquired at", CELL_TEXT },
	SOURCE_COLUMNS,
	{ "via", "via", CELL_TEXT },
	{ "kept_by", "kept by", CELL_TEXT },
	{ "path", "path", CELL_PATH },
	{ "inlined_in", "inlined in", CELL_INLINERS },
};

/* Columns that people see only once a row has something in them. */
static struct table empty_table(const char *name)
{
	struct table table = TABLE(name, columns);

	table_hide(&table, "each run");
	table_hide(&table, "via");
	table_hide(&table, "kept_by");
	return table;
}

/* @holding is NULL unless the command was repeated. */
static void add_site(struct table *table, const struct site *site, const struct holding *holding)
{
	u64 growth = holding ? holding->growth : 0;
	const char *unit = site->counter->unit;
	const char *live = table_keep(table, format_unit(site->value, unit).text);
	const char *peak = table_keep(table, format_unit(site->peak, unit).text);
	const char *at = site->at;

	if (*site->module)
		at = arena_printf(&table->arena, "%s [%s]", site->at, site->module);
	table_add(table, TEXT(site->counter->name), TEXT(unit), NUMBER(site->value),
		  NUMBER(site->live), NUMBER(site->peak), NUMBER(site->total), NUMBER(site->events),
		  NUMBER(site->largest), TEXT(live), TEXT(peak), NUMBER(growth),
		  TEXT(table_keep(table, format_unit(growth, unit).text)),
		  NUMBER(holding ? holding->runs_grown : 0), NUMBER(site->oldest_ns),
		  TEXT(site->at), TEXT(site->module), TEXT(at), SOURCE_CELLS, TEXT(site->via),
		  TEXT(site->kept_by), { .node = site->node }, { .source = site->source });
	view_set_source(table, site->source, "");
	if (holding) {
		table_show(table, "each run");
	} else {
		table_blank(table, "growth");
		table_blank(table, "runs_grown");
	}
	if (*site->via)
		table_show(table, "via");
	if (*site->kept_by)
		table_show(table, "kept_by");
}

struct table view_leaks(const struct profile *profile, const char *counter, u64 least_age_ns)
{
	struct table table = empty_table("leaks");
	struct site *site;

	vec_for_each(site, &profile->sites) {
		if (site_holds(site) && site->oldest_ns >= least_age_ns &&
		    (counter ? streq(site->counter->name, counter) :
			       !site_is_counted_elsewhere(profile, site)))
			add_site(&table, site, NULL);
	}
	table_sort(&table, LIVE);
	return table;
}

struct table view_holdings(const struct verdict *verdict, const char *name, enum finding first,
			   enum finding last)
{
	struct table table = empty_table(name);
	struct holding holding;

	vec_for_each(holding, &verdict->holdings) {
		if (holding.finding >= first && holding.finding <= last)
			add_site(&table, holding.site, verdict->runs > 1 ? &holding : NULL);
	}
	table_sort(&table, LIVE);
	return table;
}

void print_leaks(struct page *page, struct table *leaks)
{
	u64 amount = 0, count = 0, sites = 0;
	union cell *row;

	page_table(page, leaks);
	if (page->style != STYLE_TEXT || !leaks->rows.count)
		return;

	/*
	 * Total each counter separately. Their units may differ, and an older dump
	 * does not say which of its pages hold slab objects.
	 */
	putc('\n', page->out);
	table_sort(leaks, COUNTER);
	vec_for_each(row, &leaks->rows) {
		amount = sat_add(amount, row[LIVE].number);
		count = sat_add(count, row[LIVE_COUNT].number);
		sites++;
		if (row_i + 1 < leaks->rows.count &&
		    leaks->rows.at[row_i + 1][COUNTER].text == row[COUNTER].text)
			continue;
		page_remark(page, "%s: %llu %s live in %llu object%s, on %llu path%s",
			    row[COUNTER].text, amount, row[UNIT].text, count, count == 1 ? "" : "s",
			    sites, sites == 1 ? "" : "s");
		amount = 0;
		count = 0;
		sites = 0;
	}
}
