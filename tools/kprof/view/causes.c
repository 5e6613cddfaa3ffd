// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "lib/numeral.h"
#include "view/causes.h"
#include "view/views.h"

/* People see at most HOLDERS_SHOWN callees of a call, each with a tenth of its time. */
#define HOLDERS_SHOWN 3
#define HOLDER_PARTS 10
#define CALLEE_PARTS 100
/* The characters of a callee's path that people see, from its end. */
#define TAIL_LENGTH 72
#define CAUSES_SHOWN 10

static const struct column callee_columns[] = {
	{ "name", NULL, CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ "calls", NULL, CELL_COUNT },
	{ "wall_ns", NULL, CELL_TIME },
	{ "own_ns", NULL, CELL_TIME },
	{ "total_ns", NULL, CELL_TIME },
	{ "self_ns", NULL, CELL_TIME },
	{ "sleep_ns", NULL, CELL_TIME },
	{ "wait_ns", NULL, CELL_TIME },
	{ "irq_ns", NULL, CELL_TIME },
	{ "path", NULL, CELL_PATH },
};

static const struct column holder_columns[] = {
	{ "held_ns", "time", CELL_TIME },
	{ NULL, "mostly", CELL_TEXT },
	{ NULL, "callee", CELL_TEXT },
};

static const struct column slow_columns[] = {
	{ "name", NULL, CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ "extra_ns", "extra", CELL_MEAN_TIME },
	{ "percent", "share", CELL_PERCENT },
	{ "kind", "kind", CELL_TEXT },
	{ "slow_ns", "slow", CELL_MEAN_TIME },
	{ "typical_ns", "typical", CELL_MEAN_TIME },
	{ "slow_calls", "calls", CELL_RATE },
	{ "typical_calls", "typical", CELL_RATE },
	{ "detour", NULL, CELL_TEXT },
	{ "rest", NULL, CELL_FLAG },
	{ NULL, "cause", CELL_TEXT },
	{ "path", "path", CELL_PATH },
};

static const struct column change_columns[] = {
	{ "name", NULL, CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ "extra_ns", NULL, CELL_MEAN_TIME },
	{ NULL, "change", CELL_TEXT },
	{ "impact_ns", NULL, CELL_MEAN_TIME },
	{ "kind", "kind", CELL_TEXT },
	{ "before_ns", "before", CELL_MEAN_TIME },
	{ "after_ns", "after", CELL_MEAN_TIME },
	{ "before_calls", "calls before", CELL_RATE },
	{ "after_calls", "after", CELL_RATE },
	{ "detour", NULL, CELL_TEXT },
	{ "rest", NULL, CELL_FLAG },
	{ NULL, "cause", CELL_TEXT },
	{ "path", "path", CELL_PATH },
};

/* The end of the path from below the traced call down to @callee, and its calls. */
static const char *tail_of(struct table *table, const struct callees *callees,
			   const struct callee *callee)
{
	const char *tail = node_label(callee->node);
	const struct callee *above = &callees->at[callee->parent];

	if (callee == callees->at)
		return arena_printf(&table->arena, "%s itself, and small callees", tail);
	for (; above != callees->at; above = &callees->at[above->parent]) {
		if (strlen(tail) + strlen(node_label(above->node)) > TAIL_LENGTH)
			break;
		tail = arena_printf(&table->arena, "%s > %s", node_label(above->node), tail);
	}
	return arena_printf(&table->arena, "%s%s%s", above == callees->at ? "" : "... > ", tail,
			    callee->calls > 1 ? numeral_printf(" (%llu calls)", callee->calls).text : "");
}

/* From the leaves up, each path passes its time to its caller until that is enough for a row. */
static void add_holders(struct table *table, struct callees *callees)
{
	u64 least_ns = max_u64(kinds_wall_ns(callees->at[0].ns) / HOLDER_PARTS, 1);

	for (size_t i = callees->count; i--;) {
		struct callee *callee = &callees->at[i];
		u64 *above_ns = callees->at[callee->parent].own_ns;
		bool holds = kinds_wall_ns(callee->own_ns) >= least_ns;
		enum time_kind most = KIND_CPU;

		for (enum time_kind kind = 0; kind < KINDS; kind++) {
			if (callee->own_ns[kind] > callee->own_ns[most])
				most = kind;
			if (i && !holds)
				above_ns[kind] = sat_add(above_ns[kind], callee->own_ns[kind]);
		}
		if (holds)
			table_add(table, NUMBER(kinds_wall_ns(callee->own_ns)), TEXT(kind_name(most)),
				  TEXT(tail_of(table, callees, callee)));
	}
	table_sort_by(table, "held_ns");
	table->rows.count = table_rows_shown(table, HOLDERS_SHOWN);
}

static void add_callees(struct table *table, const struct callees *callees)
{
	for (const struct callee *c = callees->at + 1; c < callees->at + callees->count; c++) {
		const struct function *function = c->node->function;

		if (kinds_wall_ns(c->ns) >= kinds_wall_ns(callees->at[0].ns) / CALLEE_PARTS)
			table_add(table, TEXT(function->name), TEXT(function->module), NUMBER(c->calls),
				  NUMBER(kinds_wall_ns(c->ns)), NUMBER(kinds_wall_ns(c->own_ns)),
				  NUMBER(c->ns[KIND_CPU]), NUMBER(c->own_ns[KIND_CPU]),
				  NUMBER(c->ns[KIND_SLEEP]), NUMBER(c->ns[KIND_WAIT]),
				  NUMBER(c->ns[KIND_IRQ]), { .node = c->node });
	}
	table_sort_by(table, "own_ns");
}

struct table *view_callees(struct table *outer, const struct trace *trace, enum style style,
			   u64 *left_out)
{
	struct table *table = table_nest(outer, style == STYLE_TEXT ? TABLE("callees", holder_columns) :
								      TABLE("callees", callee_columns));
	struct callees callees;

	*left_out = 0;
	if (!trace)
		return table;
	callees = trace_callees(trace);
	if (style != STYLE_TEXT)
		add_callees(table, &callees);
	else if (callees.count > 1)
		add_holders(table, &callees);
	*left_out = sat_sub(callees.count - 1, table->rows.count);
	free(callees.at);
	return table;
}

static const char *detour_of(const struct cause *cause)
{
	return cause->detour ? node_label(&cause->detour->node) : "";
}

/* What people are told: where the time lies, and where its path leaves the usual ones. */
static const char *story_of(struct table *table, const struct cause *cause)
{
	bool is_inside = cause->detour && cause->detour != cause->branch;

	return arena_printf(&table->arena, "%s%s%s%s", node_full_label(&cause->branch->node),
			    cause->is_rest ? " (rest)" : "", is_inside ? ", under " : "",
			    is_inside ? detour_of(cause) : "");
}

void explain_causes(const struct page *page, const struct table *table)
{
	for (size_t i = 0; page->style == STYLE_TEXT && i < table_rows_shown(table, page->limit); i++) {
		if (table->rows.at[i][table_column(table, "rest")].number) {
			page_remark(page, "(rest): what the causes below that path leave over");
			return;
		}
	}
}

static void add_slow_cause(struct table *table, const struct cause *cause)
{
	const struct branch *branch = cause->branch;

	table_add(table, TEXT(branch->node.function->name), TEXT(branch->node.function->module),
		  REAL(pair_extra(cause->ns)),
		  REAL(100 * ratio(pair_extra(cause->ns), pair_extra(branch_wall_ns(cause->top)))),
		  TEXT(kind_name(cause->kind)), REAL(cause->ns.in[SET_OTHER]), REAL(cause->ns.in[SET_BASE]),
		  REAL(branch->calls.in[SET_OTHER]), REAL(branch->calls.in[SET_BASE]),
		  TEXT(detour_of(cause)), NUMBER(cause->is_rest), TEXT(story_of(table, cause)),
		  { .node = &branch->node });
}

/* Says which calls were compared. Returns whether there were any. */
static bool describe_sets(struct page *page, const struct contrast *contrast)
{
	struct branch *top;
	bool any = false;

	if (page->style == STYLE_JSON)
		json_array(&page->json, "compared", JSON_LINES);
	vec_for_each(top, &contrast->branches) {
		const double *calls = top->outer_calls.in;
		struct pair wall = branch_wall_ns(top);

		if (!calls[SET_OTHER])
			continue;
		if (page->style == STYLE_TEXT && !any)
			putc('\n', page->out);
		any = true;
		if (page->style == STYLE_JSON) {
			json_object(&page->json, NULL, JSON_INLINE);
			json_string(&page->json, "label", node_label(&top->node));
			json_real(&page->json, "slow_calls", calls[SET_OTHER]);
			json_real(&page->json, "slow_ns", wall.in[SET_OTHER]);
			json_real(&page->json, "typical_calls", calls[SET_BASE]);
			json_real(&page->json, "typical_ns", wall.in[SET_BASE]);
			json_end(&page->json);
		} else if (calls[SET_BASE]) {
			page_remark(page, "%s: a mean of %s in %.0f slow call%s, and of %s in the other %.0f.",
				    node_full_label(&top->node), format_time(wall.in[SET_OTHER]).text,
				    calls[SET_OTHER], calls[SET_OTHER] == 1 ? "" : "s",
				    format_time(wall.in[SET_BASE]).text, calls[SET_BASE]);
		} else {
			page_remark(page, "%s: every call was slow, so all of their time counts as extra.",
				    node_full_label(&top->node));
		}
	}
	if (page->style == STYLE_JSON)
		json_end(&page->json);
	return any;
}

void print_slow_causes(struct page *page, const struct profile *profile, const bool *chosen,
		       u64 least_ns)
{
	struct table table = TABLE("causes", slow_columns);
	struct contrast contrast = {};
	u64 limit = page->limit;
	struct causes causes;
	struct cause cause;
	bool compared;

	contrast_add_slow(&contrast, profile, chosen, least_ns);
	causes = contrast_causes(&contrast);
	vec_for_each(cause, &causes) {
		if (pair_extra(cause.ns) > 0)
			add_slow_cause(&table, &cause);
	}
	table_sort_by(&table, "extra_ns");
	compared = describe_sets(page, &contrast);
	if (compared && !table.rows.count)
		page_remark(page, "No path took more time in the slow calls.");
	else if (compared && page->style == STYLE_TEXT)
		page_remark(page, "Causes of the extra time, for one call:");

	/* --limit is for the slow calls. */
	page->limit = page->style == STYLE_TEXT && limit ? CAUSES_SHOWN : 0;
	if (compared && page->style == STYLE_TEXT)
		putc('\n', page->out);
	page_table(page, &table);
	explain_causes(page, &table);
	page->limit = limit;
	table_free(&table);
	free(causes.at);
	contrast_free(&contrast);
}

static void add_change(struct table *table, const struct cause *cause)
{
	const struct branch *branch = cause->branch;
	double extra_ns = pair_extra(cause->ns);

	table_add(table, TEXT(branch->node.function->name), TEXT(branch->node.function->module),
		  REAL(extra_ns),
		  TEXT(arena_printf(&table->arena, "%c%7s", extra_ns < 0 ? '-' : '+',
				    format_time(fabs(extra_ns)).text)),
		  REAL(fabs(extra_ns) * cause->top->outer_calls.in[SET_OTHER]),
		  TEXT(kind_name(cause->kind)), REAL(cause->ns.in[SET_BASE]), REAL(cause->ns.in[SET_OTHER]),
		  REAL(branch->calls.in[SET_BASE]), REAL(branch->calls.in[SET_OTHER]),
		  TEXT(detour_of(cause)), NUMBER(cause->is_rest), TEXT(story_of(table, cause)),
		  { .node = &branch->node });
}

struct table view_changes(struct contrast *contrast, struct pair least_calls, size_t *one_sided)
{
	struct table table = TABLE("causes", change_columns);
	struct causes causes = contrast_causes(contrast);
	struct branch *branch;
	struct cause cause;

	*one_sided = 0;
	vec_for_each(branch, &contrast->branches)
		*one_sided += !branch->outer_calls.in[SET_BASE] != !branch->outer_calls.in[SET_OTHER];
	vec_for_each(cause, &causes) {
		const double *calls = cause.top->outer_calls.in;

		if (calls[SET_BASE] && (calls[SET_BASE] >= least_calls.in[SET_BASE] ||
					calls[SET_OTHER] >= least_calls.in[SET_OTHER]))
			add_change(&table, &cause);
	}
	table_sort_by(&table, "extra_ns");
	free(causes.at);
	return table;
}
