// SPDX-License-Identifier: GPL-2.0
#include "lib/escape.h"
#include "lib/numeral.h"
#include "view/per_cpu.h"

/* Columns that would make a line longer go into a further block. */
#define LINE_WIDTH 100
#define CPU_WIDTH 4
#define GAP 2

/* @next is the first of the metric's shares that is yet to be printed. */
struct metric_column {
	const struct metric *metric;
	size_t next;
	int width;
};

struct block {
	struct metric_column *at;
	size_t count, room;
};

static struct numeral format_share(const struct metric *metric, struct cpu_share share,
				   u64 elapsed_ns)
{
	const char *sign = share.negative ? "-" : "";

	if (streq(metric->unit, "ns") && metric_is_sum(metric) && elapsed_ns)
		return numeral_printf("%.2f%%", 100.0 * share.value / elapsed_ns);
	if (streq(metric->unit, "ns") || streq(metric->unit, "bytes"))
		return numeral_printf("%s%s", sign, format_unit(share.value, metric->unit).text);
	return numeral_printf("%s%llu", sign, share.value);
}

static struct metric_column column_of(const struct metric *metric, u64 elapsed_ns)
{
	struct metric_column column = { metric, 0, printable_width(metric->flat_name) };
	struct cpu_share share;

	vec_for_each(share, &metric->cpus)
		column.width = max_u64(column.width, strlen(format_share(metric, share, elapsed_ns).text));
	return column;
}

static const struct cpu_share *next_share(const struct metric_column *column)
{
	return column->next < column->metric->cpus.count ? &column->metric->cpus.at[column->next] : NULL;
}

/* Prints the row of the lowest CPU that has a share left. Returns false if none has. */
static bool print_row(FILE *out, struct block *block, u64 elapsed_ns)
{
	const struct cpu_share *share, *lowest = NULL;
	struct metric_column *column;

	for (column = block->at; column < block->at + block->count; column++) {
		share = next_share(column);
		if (share && (!lowest || share->cpu < lowest->cpu))
			lowest = share;
	}
	if (!lowest)
		return false;
	fprintf(out, "%*llu", CPU_WIDTH, lowest->cpu);
	for (column = block->at; column < block->at + block->count; column++) {
		struct cpu_share own = {};

		share = next_share(column);
		if (share && share->cpu == lowest->cpu) {
			own = *share;
			column->next++;
		}
		fprintf(out, "%*s", GAP + column->width,
			own.value ? format_share(column->metric, own, elapsed_ns).text : "0");
	}
	putc('\n', out);
	return true;
}

/* Prints @block and empties it. */
static void flush(FILE *out, struct block *block, u64 elapsed_ns)
{
	struct metric_column column;

	fprintf(out, "\n%*s", CPU_WIDTH, "cpu");
	vec_for_each(column, block) {
		fprintf(out, "%*s", GAP + column.width - printable_width(column.metric->flat_name), "");
		put_printable(out, column.metric->flat_name);
	}
	putc('\n', out);
	while (print_row(out, block, elapsed_ns))
		;
	block->count = 0;
}

void print_per_cpu(const struct page *page, const struct metric *const *metrics, size_t count,
		   u64 elapsed_ns)
{
	struct block block = {};
	int width = CPU_WIDTH;

	for (size_t i = 0; i < count; i++) {
		struct metric_column column = column_of(metrics[i], elapsed_ns);

		if (!metrics[i]->cpus.count)
			continue;
		if (block.count && width + GAP + column.width > LINE_WIDTH) {
			flush(page->out, &block, elapsed_ns);
			width = CPU_WIDTH;
		}
		vec_push(&block, column);
		width += GAP + column.width;
	}
	if (block.count)
		flush(page->out, &block, elapsed_ns);
	else if (count)
		page_remark(page, "None of these metrics has a share for any CPU.");
	free(block.at);
}
