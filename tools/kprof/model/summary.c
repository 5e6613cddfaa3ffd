// SPDX-License-Identifier: GPL-2.0
#include "lib/text.h"
#include "model/summary.h"

#define PARTIAL_NAMES_SHOWN 12

bool metric_is_loss(const struct metric *metric)
{
	return streq(metric->group, "profiler") && starts_with(metric->name, "lost_");
}

bool summary_has_losses(const struct profile *profile)
{
	struct metric *metric;

	vec_for_each(metric, &profile->metrics) {
		if (metric_is_loss(metric) && metric->value)
			return true;
	}
	return false;
}

static void print_losses(const struct profile *profile, FILE *out, const char *prefix)
{
	struct metric *metric;

	fprintf(out, "%sLost:%s\n", prefix, summary_has_losses(profile) ? "" : " nothing.");
	vec_for_each(metric, &profile->metrics) {
		if (metric_is_loss(metric) && metric->value)
			fprintf(out, "%s  %s %llu  %s\n", prefix, printable(metric->flat_name),
				metric->value, printable(metric->help));
	}
}

static int compare_calls(const void *a, const void *b)
{
	const struct function *x = *(struct function **)a, *y = *(struct function **)b;

	return compare_u64(y->times.calls, x->times.calls) ?: strcmp(x->label, y->label);
}

static void print_partial(const struct profile *profile, FILE *out, const char *prefix)
{
	VEC(struct function *) partial = {};
	struct function *function;
	int column = 80;

	vec_for_each(function, &profile->functions) {
		if (function->partial)
			vec_push(&partial, function);
	}
	if (!partial.count)
		return;
	vec_sort(&partial, compare_calls);
	fprintf(out, "%sUnhooked on the way, so that counts are partial and callers have the time:",
		prefix);
	for (size_t i = 0; i < min_u64(partial.count, PARTIAL_NAMES_SHOWN); i++) {
		const char *name = printable(partial.at[i]->full_label);

		if (column + text_width(name) >= 78) {
			fprintf(out, "\n%s ", prefix);
			column = 1;
		}
		column += fprintf(out, " %s", name);
	}
	if (partial.count > PARTIAL_NAMES_SHOWN)
		fprintf(out, "\n%s  and %zu more: kprof report --partial lists them all", prefix,
			partial.count - PARTIAL_NAMES_SHOWN);
	putc('\n', out);
	free(partial.at);
}

void summary_print(const struct profile *profile, FILE *out, const char *prefix)
{
	u64 overhead = profile_number(profile, "overhead_ns");
	u64 skipped = profile->skipped.count;

	if (out != stdout)
		fflush(stdout);
	fprintf(out, "%sOverhead removed: %s.\n", prefix, overhead ? format_time(overhead) : "none");
	print_losses(profile, out, prefix);
	print_partial(profile, out, prefix);
	if (skipped)
		fprintf(out, "%sNot hooked: %llu selected function%s; kprof report --skipped says why.\n",
			prefix, skipped, skipped == 1 ? "" : "s");
}

int summary_check_strict(const struct profile *profile)
{
	const char *losses = "";
	struct metric *metric;

	vec_for_each(metric, &profile->metrics) {
		if (metric_is_loss(metric) && metric->value)
			losses = format("%.1000s %s=%llu", losses, printable(metric->flat_name),
					metric->value);
	}
	return *losses ? fail("--strict: %s has losses:%s", printable(profile->source), losses) : 0;
}
