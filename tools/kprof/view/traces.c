// SPDX-License-Identifier: GPL-2.0
#include "lib/errnos.h"
#include "lib/map.h"
#include "view/traces.h"
#include "view/waits.h"

#define SUMS_SHOWN 5

static const struct column trace_columns[] = {
	{ "id", NULL, CELL_COUNT },
	{ "name", NULL, CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ "pid", NULL, CELL_COUNT },
	{ "task", NULL, CELL_TEXT },
	{ "cpu", NULL, CELL_COUNT },
	{ "time_ns", NULL, CELL_COUNT },
	{ "wall_ns", NULL, CELL_TIME },
	{ "total_ns", NULL, CELL_TIME },
	{ "sleep_ns", NULL, CELL_TIME },
	{ "wait_ns", NULL, CELL_TIME },
	{ "irq_ns", NULL, CELL_TIME },
	{ "ret", NULL, CELL_NUMERAL },
	{ "errno", NULL, CELL_TEXT },
	{ "summed_calls", NULL, CELL_COUNT },
	{ "omitted_calls", NULL, CELL_COUNT },
	{ "path", NULL, CELL_PATH },
	{ "calls", NULL, CELL_TABLE },
	{ "interrupts", NULL, CELL_TABLE },
	{ "summed", NULL, CELL_TABLE },
	{ "sleeps", NULL, CELL_TABLE },
};

/* JSON has the calls inside their trace, and so leaves out the first TRACE_CELLS. */
enum { TRACE_CELLS = 3 };

static const struct column span_columns[] = {
	{ "trace", NULL, CELL_COUNT },
	{ "pid", NULL, CELL_COUNT },
	{ "task", NULL, CELL_TEXT },
	{ "depth", NULL, CELL_COUNT },
	{ "name", NULL, CELL_TEXT },
	{ "module", NULL, CELL_TEXT },
	{ "start_ns", NULL, CELL_TIME },
	{ "wall_ns", NULL, CELL_TIME },
	{ "total_ns", NULL, CELL_TIME },
	{ "sleep_ns", NULL, CELL_TIME },
	{ "wait_ns", NULL, CELL_TIME },
	{ "irq_ns", NULL, CELL_TIME },
	{ "ret", NULL, CELL_NUMERAL },
	{ "result", NULL, CELL_TEXT },
	{ "errno", NULL, CELL_TEXT },
};

static const struct column sum_columns[] = {
	{ "calls", "calls", CELL_COUNT },
	{ "wall_ns", "wall", CELL_TIME },
	{ "total_ns", "on cpu", CELL_TIME },
	{ "sleep_ns", "sleep", CELL_TIME },
	{ "wait_ns", "wait", CELL_TIME },
	{ "irq_ns", "irq", CELL_TIME },
	{ "path", "path", CELL_PATH },
};

static const char *errno_of(struct table *table, const struct result *result)
{
	return result->error ? table_keep(table, errno_name(result->error).text) : "";
}

static void add_span(struct table *table, const struct trace *trace, const struct span *span)
{
	const struct function *function = span->node ? span->node->function : NULL;
	union cell cells[] = {
		NUMBER(trace->index + 1), NUMBER(trace->call.pid), TEXT(trace->call.name),
		NUMBER(span->level), TEXT(function ? function->name : span->name),
		TEXT(function ? function->module : ""), NUMBER(span->start_ns),
		NUMBER(kinds_wall_ns(span->ns)), NUMBER(span->ns[KIND_CPU]), NUMBER(span->ns[KIND_SLEEP]),
		NUMBER(span->ns[KIND_WAIT]), NUMBER(span->ns[KIND_IRQ]), TEXT(result_digits(&span->result)),
		TEXT(span->result.text), TEXT(errno_of(table, &span->result)),
	};

	table_add_row(table, cells + ARRAY_SIZE(cells) - table->width, table->width);
}

static void add_spans(struct table *calls, struct table *interrupts, const struct trace *trace,
		      u64 depth)
{
	struct spans spans = trace_spans(trace);

	for (const struct span *span = spans.at; span < spans.at + spans.count; span++) {
		if (span->level <= depth)
			add_span(span->node ? calls : interrupts, trace, span);
	}
	free(spans.at);
}

static struct table view_sums(const struct trace *trace, u64 depth)
{
	struct table table = TABLE("summed", sum_columns);
	struct event *e;

	vec_for_each(e, &trace->events) {
		u64 ns[KINDS] = { e->total_ns, e->sleep_ns, e->wait_ns, e->irq_ns };

		if (e->type == EVENT_SUMMED && e->depth <= depth)
			table_add(&table, NUMBER(e->calls), NUMBER(kinds_wall_ns(ns)), NUMBER(e->total_ns),
				  NUMBER(e->sleep_ns), NUMBER(e->wait_ns), NUMBER(e->irq_ns),
				  { .node = e->node });
	}
	table_sort_by(&table, "wall_ns");
	return table;
}

/* Without @graph, the row has nothing of what was inside the call. */
static void add_trace(struct table *table, const struct trace *trace, const struct graph_options *graph)
{
	struct table inner = { "", span_columns + TRACE_CELLS, ARRAY_SIZE(span_columns) - TRACE_CELLS };
	struct table *calls = NULL, *interrupts = NULL, *sums = NULL, *sleeps = NULL;
	const struct slow_call *call = &trace->call;

	if (graph) {
		calls = table_nest(table, inner);
		interrupts = table_nest(table, inner);
		sums = table_nest(table, view_sums(trace, graph->depth));
		sleeps = table_nest(table, view_sleeps(trace));
		add_spans(calls, interrupts, trace, graph->depth);
	}
	table_add(table, NUMBER(trace->index + 1), TEXT(call->function->name), TEXT(call->function->module),
		  NUMBER(call->pid), TEXT(call->name), NUMBER(call->cpu), NUMBER(call->time_ns),
		  NUMBER(call->wall_ns), NUMBER(call->times.total_ns), NUMBER(call->times.sleep_ns),
		  NUMBER(call->times.wait_ns), NUMBER(times_irq_ns(&call->times)),
		  TEXT(result_digits(&trace->result)), TEXT(errno_of(table, &trace->result)),
		  NUMBER(trace->summed), NUMBER(trace->omitted), { .node = call->node },
		  { .table = calls }, { .table = interrupts }, { .table = sums }, { .table = sleeps });
}

void check_traces_order(const struct page *page)
{
	struct table table = TABLE("traces", trace_columns);

	page_sort(page, &table, NULL);
}

static bool is_wanted(const struct trace_options *options, const struct trace *trace)
{
	return errnos_admit(&options->errnos, trace->result.error) &&
	       (!options->failed || trace->result.error) &&
	       (!options->chosen || options->chosen[trace->call.function->index]) &&
	       trace->call.wall_ns >= options->least_ns;
}

static const struct trace *trace_of(const struct profile *profile, const union cell *row)
{
	return profile->traces.at[row[0].number - 1];
}

/* Keeps the first row of each function and errno. */
static void keep_samples(struct table *table, const struct profile *profile)
{
	struct map seen = {};
	size_t count = 0;
	union cell *row;

	vec_for_each(row, &table->rows) {
		const struct trace *trace = trace_of(profile, row);
		void **slot = map_slot(&seen, trace->result.error << 32 | trace->call.function->index);

		if (!*slot)
			table->rows.at[count++] = row;
		*slot = row;
	}
	table->rows.count = count;
	map_free(&seen);
}

/* Returns the traces to print, in order, and in *@matched how many there were before the limit. */
static struct traces choose(const struct page *page, const struct profile *profile,
			    const struct trace_options *options, size_t *matched)
{
	struct table table = TABLE("traces", trace_columns);
	struct traces traces = {};
	struct trace *trace;

	vec_for_each(trace, &profile->traces) {
		if (is_wanted(options, trace))
			add_trace(&table, trace, NULL);
	}
	if (options->samples) {
		table_sort_by(&table, "time_ns");
		keep_samples(&table, profile);
	} else {
		page_sort(page, &table, "wall_ns");
	}
	*matched = table.rows.count;
	for (size_t i = 0; i < table_rows_shown(&table, page->limit); i++)
		vec_push(&traces, trace_of(profile, table.rows.at[i]));
	if (!options->samples && !page->sort)
		traces_sort_by_time(&traces);
	table_free(&table);
	return traces;
}

static void print_sleeps(const struct page *page, const struct trace *trace)
{
	struct table sleeps = view_sleeps(trace);

	if (sleeps.rows.count) {
		page_remark(page, sleeps.rows.count < trace->nr_sleeps ? "The longest of its %llu sleeps:" :
									 "Its sleeps, %llu in all:",
			    trace->nr_sleeps);
		table_print_text(&sleeps, page->out, 0);
	}
	table_free(&sleeps);
}

static void print_text(const struct page *page, const struct profile *profile,
		       const struct trace *trace, const struct graph_options *options)
{
	const struct slow_call *call = &trace->call;
	struct table sums = view_sums(trace, options->depth);

	page_remark(page, "%s in %s (pid %llu), which ended at %s on CPU %llu:",
		    call->function->full_label, call->name, call->pid,
		    format_time(sat_sub(call->time_ns, profile->system.start_ns)).text, call->cpu);
	print_graph(page->out, trace, options);
	print_sleeps(page, trace);
	if (trace->summed)
		page_remark(page, "The log was full, so %llu short calls are not listed, but summed up%s",
			    trace->summed, sums.rows.count ? ":" : ".");
	if (sums.rows.count)
		table_print_text(&sums, page->out, SUMS_SHOWN);
	if (trace->omitted)
		page_remark(page, "%llu calls are missing. Their time counts as their callers' own.",
			    trace->omitted);
	table_free(&sums);
}

size_t print_traces(struct page *page, const struct profile *profile,
		    const struct trace_options *options)
{
	struct table table = page->style == STYLE_CSV ? TABLE("calls", span_columns) :
							TABLE("traces", trace_columns);
	size_t matched;
	struct traces traces = choose(page, profile, options, &matched);
	const struct trace *trace;
	u64 summed = 0;

	vec_for_each(trace, &traces) {
		summed = sat_add(summed, trace->summed);
		if (page->style == STYLE_JSON) {
			add_trace(&table, trace, &options->graph);
		} else if (page->style == STYLE_CSV) {
			add_spans(&table, &table, trace, options->graph.depth);
		} else {
			fputs(trace_i ? "\n" : "", page->out);
			print_text(page, profile, trace, &options->graph);
		}
	}
	if (page->style == STYLE_JSON)
		table_print_json(&table, &page->json, 0);
	if (page->style == STYLE_CSV)
		table_print_csv(&table, page->out, 0);
	if (page->style == STYLE_CSV && summed)
		page_remark(page, "%llu short calls have no rows; --json has their sums", summed);
	if (page->style == STYLE_TEXT && traces.count < matched)
		fprintf(page->out, "\n(%zu more; -n 0 prints all)\n", matched - traces.count);
	table_free(&table);
	free(traces.at);
	return matched;
}
