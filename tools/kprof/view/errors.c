// SPDX-License-Identifier: GPL-2.0
#include "lib/errnos.h"
#include "model/errors.h"
#include "view/source.h"
#include "view/values.h"
#include "view/views.h"

static const struct column columns[] = {
	{ "count", "count", CELL_COUNT },
	{ "errno", "errno", CELL_TEXT },
	{ "number", NULL, CELL_COUNT },
	{ "syscall", "system call", CELL_TEXT },
	{ "origin", NULL, CELL_TEXT },
	{ NULL, "began in", CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ "reached", "reached", CELL_TEXT },
	{ "outcome", NULL, CELL_TEXT },
	{ "handled", NULL, CELL_FLAG },
	{ "became", NULL, CELL_TEXT },
	{ "guessed", NULL, CELL_FLAG },
	{ "inferred", NULL, CELL_FLAG },
	{ "cause_errno", NULL, CELL_TEXT },
	{ "cause_origin", NULL, CELL_TEXT },
	{ "cause_count", NULL, CELL_COUNT },
	{ "cause_at_once", NULL, CELL_FLAG },
	{ "cause_path", NULL, CELL_PATH },
	SOURCE_COLUMNS,
	{ NULL, " ", CELL_TEXT },
	{ "path", "path", CELL_PATH },
};

static const char *name_of(struct table *table, u64 number)
{
	return number ? table_keep(table, errno_name(number).text) : "";
}

/* What people are told of the errnos before and after this one. */
static const char *story_of(struct table *table, const struct fate *fate)
{
	const char *story = "";

	if (fate->cause)
		story = arena_printf(&table->arena, "%s %s of %s",
				     fate->at_once ? "turned from" : "after",
				     name_of(table, fate->cause->number), node_label(fate->cause->node));
	if (fate->cause && fate->cause_count < fate->count)
		story = arena_printf(&table->arena, "%llu %s", fate->cause_count, story);
	if (fate->became)
		story = arena_printf(&table->arena, "%s%sturned into %s", story, *story ? "; " : "",
				     name_of(table, fate->became));
	return story;
}

static void add_fate(struct table *table, const struct fate *fate)
{
	const struct error *cause = fate->cause;

	table_add(table, NUMBER(fate->count), TEXT(name_of(table, fate->number)), NUMBER(fate->number),
		  TEXT(fate->syscall), TEXT(node_label(fate->origin)),
		  TEXT(arena_printf(&table->arena, "%s%s%s", node_full_label(fate->origin),
				    fate->guessed ? " ?" : "", fate->inferred ? " ^" : "")),
		  TEXT(fate->origin->function->module), TEXT(node_label(fate->reached)),
		  TEXT(outcome_name(fate->outcome)), NUMBER(fate->outcome >= OUTCOME_CONVERTED),
		  TEXT(name_of(table, fate->became)), NUMBER(fate->guessed), NUMBER(fate->inferred),
		  TEXT(name_of(table, cause ? cause->number : 0)),
		  TEXT(cause ? node_label(cause->node) : ""), NUMBER(fate->cause_count),
		  NUMBER(fate->at_once), { .node = cause ? cause->node : NULL },
		  SOURCE_CELLS, TEXT(story_of(table, fate)), { .node = fate->origin });
	view_set_source(table, fate->origin->function->source, "");
}

/* Of the fates with an outcome from @first to @last. */
static struct table view_errors(const struct page *page, const struct fates *fates,
				const struct error_options *options, enum outcome first,
				enum outcome last)
{
	struct table table = TABLE("errors", columns);

	for (const struct fate *fate = fates->at; fate < fates->at + fates->count; fate++) {
		if (fate->outcome >= first && fate->outcome <= last &&
		    errnos_admit(&options->numbers, fate->number))
			add_fate(&table, fate);
	}
	page_sort(page, &table, NULL);
	return table;
}

void check_errors_order(const struct page *page)
{
	struct table table = TABLE("errors", columns);

	page_sort(page, &table, NULL);
}

static bool any_shown(const struct table *table, u64 limit, const char *flag)
{
	for (size_t i = 0; i < table_rows_shown(table, limit); i++) {
		if (table->rows.at[i][table_column(table, flag)].number)
			return true;
	}
	return false;
}

static void explain_none(const struct page *page, const struct profile *profile, size_t others)
{
	if (others)
		page_remark(page, "No hooked function returned that errno. Without -e there are %zu rows.",
			    others);
	else if (profile_number(profile, "calls_returned"))
		page_remark(page, "None of the %llu hooked calls returned an error.",
			    profile_number(profile, "calls_returned"));
	else
		explain_no_calls(page, profile);
}

/* Returns how many rows there were. */
static size_t print_sections(const struct page *whole, const struct fates *fates,
			     const struct error_options *options)
{
	static const struct {
		enum outcome first, last;
		const char *title;
	} sections[] = {
		{ OUTCOME_SYSCALL, OUTCOME_SYSCALL, "Failed system calls:" },
		{ OUTCOME_PROBE, OUTCOME_PROBE, "Failed probes:" },
		{ OUTCOME_RETURNED, OUTCOME_RETURNED, "Returned by other outermost hooked calls:" },
		{ OUTCOME_CONVERTED, OUTCOME_HANDLED, "Handled on the way up:" },
	};
	bool guessed = false, inferred = false;
	struct page page = *whole;
	size_t rows = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		struct table table = view_errors(&page, fates, options, sections[i].first,
						 sections[i].last);

		if (sections[i].last == OUTCOME_HANDLED) {
			page.limit = page.limit ?: options->handled_limit;
			if (!rows && table.rows.count)
				fputs("No such error left the outermost hooked call.\n\n", page.out);
		}
		table_hide(&table, sections[i].first == OUTCOME_SYSCALL ? "reached" : "syscall");
		if (table.rows.count) {
			fprintf(page.out, "%s%s\n", rows ? "\n" : "", sections[i].title);
			page_table(&page, &table);
		}
		guessed |= any_shown(&table, page.limit, "guessed");
		inferred |= any_shown(&table, page.limit, "inferred");
		rows += table.rows.count;
		table_free(&table);
	}
	if (guessed || inferred)
		putc('\n', page.out);
	if (guessed)
		page_remark(&page, "? guessed: BTF does not say that this function returns errors");
	if (inferred)
		page_remark(&page, "^ inferred: on the way up it passed a function that returned void, NULL or an unsigned value");
	return rows;
}

void print_errors(struct page *page, const struct profile *profile,
		  const struct error_options *options)
{
	struct fates fates = errors_fates(profile);
	size_t rows;

	if (page->style == STYLE_TEXT) {
		rows = print_sections(page, &fates, options);
	} else {
		struct table table = view_errors(page, &fates, options, 0, OUTCOMES);

		page_table(page, &table);
		rows = table.rows.count;
		table_free(&table);
	}
	if (!rows)
		explain_none(page, profile, fates.count);
	free(fates.at);
}
