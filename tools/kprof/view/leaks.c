// SPDX-License-Identifier: GPL-2.0
/* The call paths that hold resources. */
#include "lib/numeral.h"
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
	{ "oldest_ns", "oldest", CELL_TIME },
	{ "at", NULL, CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ NULL, "acquired at", CELL_TEXT },
	SOURCE_COLUMNS,
	{ "path", "path", CELL_PATH },
	{ "inlined_in", "inlined in", CELL_INLINERS },
};

static void add_site(struct table *table, const struct site *site)
{
	const char *unit = site->counter->unit;
	const char *live = table_keep(table, format_unit(site->value, unit).text);
	const char *peak = table_keep(table, format_unit(site->peak, unit).text);
	const char *at = site->at;

	if (*site->module)
		at = arena_printf(&table->arena, "%s [%s]", site->at, site->module);
	table_add(table, TEXT(site->counter->name), TEXT(unit), NUMBER(site->value),
		  NUMBER(site->live), NUMBER(site->peak), NUMBER(site->total), NUMBER(site->events),
		  NUMBER(site->largest), TEXT(live), TEXT(peak), NUMBER(site->oldest_ns),
		  TEXT(site->at), TEXT(site->module), TEXT(at), SOURCE_CELLS, { .node = site->node },
		  { .source = site->source });
	view_set_source(table, site->source, "");
}

struct table view_leaks(const struct profile *profile, const char *counter, u64 least_age_ns)
{
	struct table table = TABLE("leaks", columns);
	struct site *site;

	vec_for_each(site, &profile->sites) {
		if (streq(site->counter->kind, "resource") && (site->live || site->value) &&
		    site->oldest_ns >= least_age_ns &&
		    (!counter || streq(site->counter->name, counter)))
			add_site(&table, site);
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
	 * Total each counter separately: slab objects lie in pages, so one sum
	 * would count them twice.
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
