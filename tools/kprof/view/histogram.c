// SPDX-License-Identifier: GPL-2.0
/* The histogram of a function's wall times, or of a metric. */
#include "lib/numeral.h"
#include "view/views.h"

static const struct column columns[] = {
	{ "name", NULL, CELL_TEXT },
	{ "lo", NULL, CELL_COUNT },
	{ "hi", NULL, CELL_COUNT },
	{ NULL, "from", CELL_NUMERAL },
	{ NULL, "to", CELL_NUMERAL },
	{ "count", "count", CELL_COUNT },
	{ "cumulative_percent", "cumulative", CELL_PERCENT },
	{ "estimated", NULL, CELL_FLAG },
	{ NULL, "", CELL_TEXT },
};

static void add_buckets(struct table *table, const char *name, const struct histogram *histogram,
			const char *unit, bool estimated)
{
	static const char bar[] = "########################################";
	double samples = histogram_samples(histogram), fullest = 0, seen = 0;
	struct bucket bucket;

	vec_for_each(bucket, histogram)
		fullest = bucket.count > fullest ? bucket.count : fullest;
	vec_for_each(bucket, histogram) {
		const char *from, *to;
		size_t length;

		if (!bucket.count)
			continue;
		seen += bucket.count;
		length = max_u64(round_u64(bucket.count / fullest * strlen(bar)), 1);
		from = table_keep(table, format_unit(bucket.lo, unit).text);
		to = bucket.hi == U64_MAX ? "more" : table_keep(table,
								format_unit(bucket.hi, unit).text);
		table_add(table, TEXT(name), NUMBER(bucket.lo), NUMBER(bucket.hi), TEXT(from),
			  TEXT(to), NUMBER(bucket.count), REAL(100 * seen / samples),
			  NUMBER(estimated), TEXT(bar + strlen(bar) - length));
	}
}

/* Prints @table and empties it: after each histogram for text, and once for CSV and JSON. */
static void flush(struct page *page, struct table *table)
{
	page_sort(page, table, NULL);
	page_table(page, table);
	table_free(table);
	*table = TABLE("buckets", columns);
}

static void add_function(struct page *page, struct table *table, const struct function *f)
{
	u64 missing = sat_sub(f->times.calls, histogram_samples(&f->histogram));

	if (f->unknown & UNKNOWN_SPREAD) {
		page_remark(page, "%s has no histogram here: the dump has one for all its calls, and some lie outside the slice.",
			    f->full_label);
		return;
	}
	if (function_lacks_samples(f)) {
		page_remark(page, "%s has no histogram: its %llu calls were only counted.",
			    f->full_label, f->times.calls);
		return;
	}
	add_buckets(table, f->label, &f->histogram, "ns", f->untimed);
	if (page->style != STYLE_TEXT)
		return;
	if (f->untimed) {
		table_estimate(table, "count");
		page_remark(page, "Wall time of %llu calls of %s, estimated from the %llu that were timed",
			    f->times.calls, f->full_label, function_timed_calls(f));
	} else {
		page_remark(page, "Wall time of %llu calls of %s%s%s", f->times.calls, f->full_label,
			    missing ? ", of which the histogram lacks " : "",
			    missing ? format_number(missing).text : "");
	}
	page_remark(page, "p50 %s, p90 %s, p99 %s, p99.9 %s, max %s",
		    format_time(function_percentile(f, 50)).text,
		    format_time(function_percentile(f, 90)).text,
		    format_time(function_percentile(f, 99)).text,
		    format_time(function_percentile(f, 99.9)).text, format_time(f->max_ns).text);
	putc('\n', page->out);
	flush(page, table);
}

static void add_metric(const struct page *page, struct table *table, const struct metric *metric)
{
	add_buckets(table, metric->flat_name, &metric->histogram, metric->unit, false);
	if (page->style != STYLE_TEXT)
		return;
	if (*metric->weight)
		page_remark(page, "%s: each count is a sum of %s, %llu in all. %s", metric->flat_name,
			    metric->weight, metric->value, metric->help);
	else
		page_remark(page, "%s: %llu samples, with a sum of %s. %s", metric->flat_name,
			    metric->value, format_unit(metric->sum, metric->unit).text, metric->help);
	putc('\n', page->out);
}

int print_histograms(struct page *page, const struct profile *profile, const char *name)
{
	const struct metric *metric = profile_metric(profile, name);
	struct table table = TABLE("buckets", columns);
	struct function *function;
	bool *chosen = NULL;
	size_t printed = 0;

	if (!metric || !streq(metric->kind, "histogram")) {
		chosen = choose_functions(profile, name);
		if (!chosen)
			return EXIT_FAILURE;
	}
	/* Refuse a wrong key before anything is printed. */
	page_sort(page, &table, NULL);
	page_begin(page, profile);
	if (!chosen)
		add_metric(page, &table, metric);
	vec_for_each(function, &profile->functions) {
		if (!chosen || !chosen[function->index] || !function->times.calls)
			continue;
		if (printed++ && page->style == STYLE_TEXT)
			putc('\n', page->out);
		add_function(page, &table, function);
	}
	flush(page, &table);
	if (chosen && !printed)
		page_remark(page, "No call of %s has returned.", name);
	free(chosen);
	return page_end(page, profile);
}
