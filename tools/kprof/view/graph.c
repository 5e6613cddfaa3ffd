// SPDX-License-Identifier: GPL-2.0
#include "lib/errnos.h"
#include "lib/numeral.h"
#include "view/graph.h"

#define MAX_INDENT 128
/* The most calls in one round of a loop that is folded. */
#define MAX_ROUND 12
/* Equal calls differ in wall time by at most this factor and this time, so an outlier stays apart. */
#define LIKE_FACTOR 4
#define LIKE_NS 2000

struct graph {
	FILE *out;
	const struct graph_options *options;
};

/* Calls in a row that repeat: @rounds times @spans spans, of which @calls are outermost. */
struct run {
	u32 spans, calls, rounds;
};

static bool is_open(const struct graph *graph, const struct span *span)
{
	if (span->size == 1 || span->level >= graph->options->depth)
		return false;
	if (!graph->options->failures || !span->level)
		return true;
	for (u32 i = 0; i < span->size; i++) {
		if (span[i].result.error)
			return true;
	}
	return false;
}

/* Each stands for @times calls, whose times it has the sum of. */
static bool are_alike(const struct span *a, const struct span *b, u64 times)
{
	double a_ns = kinds_wall_ns(a->ns), b_ns = kinds_wall_ns(b->ns), slack = (double)LIKE_NS * times;

	return a->node == b->node && a->name == b->name && a->level == b->level && a->size == b->size &&
	       streq(a->result.text, b->result.text) && a_ns <= LIKE_FACTOR * b_ns + slack &&
	       b_ns <= LIKE_FACTOR * a_ns + slack;
}

static bool repeats(const struct span *first, const struct span *again, u32 spans, u64 times)
{
	for (u32 i = 0; i < spans; i++) {
		if (!are_alike(first + i, again + i, times))
			return false;
	}
	return true;
}

/* The run from @first that covers most, before @end. It is one round of one call if nothing repeats. */
static struct run find_run(const struct span *first, const struct span *end, u64 times)
{
	struct run best = { first->size, 1, 1 }, run = {};

	while (run.calls < MAX_ROUND && first + run.spans < end) {
		run.spans += first[run.spans].size;
		run.calls++;
		for (run.rounds = 1; end - first >= (run.rounds + 1LL) * run.spans; run.rounds++) {
			if (!repeats(first, first + run.rounds * run.spans, run.spans, times))
				break;
		}
		if (run.rounds > 1 && run.rounds * run.spans > best.rounds * best.spans)
			best = run;
	}
	return best;
}

/* Adds the times of the later rounds to the first. */
static void fold(struct span *first, struct run run)
{
	for (u32 i = run.spans; i < run.rounds * run.spans; i++) {
		u64 *ns = first[i % run.spans].ns;

		for (enum time_kind kind = 0; kind < KINDS; kind++)
			ns[kind] = sat_add(ns[kind], first[i].ns[kind]);
	}
}

static void begin_line(const struct graph *graph, const char *start, const char *wall, u32 indent)
{
	fprintf(graph->out, "%8s %8s | %*s", start, wall, 2 * (int)min_u64(indent, MAX_INDENT), "");
}

static void put_result(FILE *out, const struct result *result)
{
	if (*result->text)
		printable_printf(out, " = %s", result->text);
	if (result->error)
		fprintf(out, " %s", errno_name(result->error).text);
}

/* Ends the line of a call that stands for @times calls, @rounds of them in a row. */
static void put_comment(FILE *out, const struct span *span, u64 times, u32 rounds)
{
	char *text = NULL;

	if (rounds > 1)
		xappendf(&text, ", %u times, %s in all", rounds,
			 format_time((double)kinds_wall_ns(span->ns) / times * rounds).text);
	for (enum time_kind kind = KIND_SLEEP; span->node && kind < KINDS; kind++) {
		if (span->ns[kind])
			xappendf(&text, ", %s %s", kind_name(kind),
				 format_time((double)span->ns[kind] / times).text);
	}
	if (text)
		fprintf(out, "  /* %s */", text + 2);
	putc('\n', out);
	free(text);
}

static void print_spans(const struct graph *graph, struct span *first, const struct span *end,
			u32 indent, u64 times);

static void print_call(const struct graph *graph, struct span *span, u32 indent, u64 times, u32 rounds)
{
	bool opened = is_open(graph, span);

	begin_line(graph, format_time(span->start_ns).text,
		   format_time((double)kinds_wall_ns(span->ns) / times).text, indent);
	printable_printf(graph->out, "%s%s%s", span->name, span->node ? "()" : "",
			 opened ? " {" : span->size > 1 ? " {...}" : "");
	if (!opened)
		put_result(graph->out, &span->result);
	put_comment(graph->out, span, times, rounds);
	if (!opened)
		return;
	print_spans(graph, span + 1, span + span->size, indent + 1, times);
	begin_line(graph, "", "", indent);
	putc('}', graph->out);
	put_result(graph->out, &span->result);
	printable_printf(graph->out, "  /* %s */", span->name);
	putc('\n', graph->out);
}

static void print_loop(const struct graph *graph, struct span *first, struct run run, u32 indent,
		       u64 times)
{
	double wall_ns = 0;

	for (struct span *span = first; span < first + run.spans; span += span->size)
		wall_ns += kinds_wall_ns(span->ns);
	begin_line(graph, format_time(first->start_ns).text, format_time(wall_ns / times).text, indent);
	fprintf(graph->out, "%u times {\n", run.rounds);
	print_spans(graph, first, first + run.spans, indent + 1, times * run.rounds);
	begin_line(graph, "", "", indent);
	fputs("}\n", graph->out);
}

/* Prints the calls from @first to @end, which have one caller, and each stand for @times calls. */
static void print_spans(const struct graph *graph, struct span *first, const struct span *end,
			u32 indent, u64 times)
{
	while (first < end) {
		struct run run = find_run(first, end, times);

		fold(first, run);
		if (run.calls > 1)
			print_loop(graph, first, run, indent, times);
		else
			print_call(graph, first, indent, times * run.rounds, run.rounds);
		first += run.rounds * run.spans;
	}
}

void print_graph(FILE *out, const struct trace *trace, const struct graph_options *options)
{
	struct spans spans = trace_spans(trace);
	struct graph graph = { out, options };

	begin_line(&graph, "start", "wall", 0);
	fputs("call\n", out);
	print_call(&graph, spans.at, 0, 1, 1);
	free(spans.at);
}
