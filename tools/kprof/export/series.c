// SPDX-License-Identifier: GPL-2.0
#include "export/series.h"

#include "export/names.h"
#include "lib/numeral.h"

static struct numeral decimal(u64 value, int decimals)
{
	u64 one = 1, fraction;

	for (int i = 0; i < decimals; i++)
		one *= 10;
	fraction = value % one;
	if (!fraction)
		return format_number(value / one);
	for (; fraction % 10 == 0; fraction /= 10)
		decimals--;
	return numeral_printf("%llu.%0*llu", value / one, decimals, fraction);
}

static void put_sample(FILE *out, const struct series *series, const char *suffix,
		       const char *le, const char *value)
{
	char separator = '{';

	fprintf(out, "%s%s", series->name, suffix);
	for (int i = 0; i < MAX_LABELS && series->labels[i].name; i++) {
		fprintf(out, "%c%s=\"", separator, series->labels[i].name);
		put_name(out, series->labels[i].value, "\\\"");
		putc('"', out);
		separator = ',';
	}
	if (le)
		fprintf(out, "%cle=\"%s\"", separator, le);
	fprintf(out, "%s %s\n", le || separator == ',' ? "}" : "", value);
}

void series_put_family(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP %s ", name);
	put_name(out, help, "\\");
	fprintf(out, "\n# TYPE %s %s\n", name, type);
}

void series_put(FILE *out, const struct series *series, u64 value)
{
	put_sample(out, series, "", NULL, decimal(value, series->decimals).text);
}

void series_put_negative(FILE *out, const struct series *series, u64 magnitude)
{
	put_sample(out, series, "", NULL,
		   numeral_printf("-%s", decimal(magnitude, series->decimals).text).text);
}

void series_put_histogram(FILE *out, const struct series *series,
			  const struct histogram *histogram, u64 sum,
			  const u64 *edges, size_t edge_count)
{
	u64 samples = histogram_samples(histogram), below = 0;
	size_t next = 0;

	for (size_t i = 0; i < edge_count; i++) {
		while (next < histogram->count && histogram->at[next].hi <= edges[i])
			below = sat_add(below, histogram->at[next++].count);
		put_sample(out, series, "_bucket", decimal(edges[i], series->decimals).text,
			   decimal(below, 0).text);
	}
	put_sample(out, series, "_bucket", "+Inf", decimal(samples, 0).text);
	put_sample(out, series, "_sum", NULL, decimal(sum, series->decimals).text);
	put_sample(out, series, "_count", NULL, decimal(samples, 0).text);
}
