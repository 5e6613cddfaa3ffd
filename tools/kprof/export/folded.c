// SPDX-License-Identifier: GPL-2.0
/* Folded stacks: "root;child;leaf 1234", a line for each path. */
#include "export/formats.h"
#include "export/paths.h"
#include "model/slice.h"

/* Escapes ";", and a space before a digit, which flamegraph.pl would read as a second count. */
static void put_frame(FILE *out, const char *name)
{
	for (const char *at = name; *at; at++) {
		if (*at == ';' || (*at == ' ' && at[1] >= '0' && at[1] <= '9'))
			fprintf(out, "\\x%02x", *at);
		else
			putc_unlocked(*at, out);
	}
}

static void put_path(FILE *out, const struct paths *paths, u32 index)
{
	const struct path *path = &paths->list.at[index];

	if (path->parent != NO_PARENT) {
		put_path(out, paths, path->parent);
		putc(';', out);
	}
	put_frame(out, paths->frames.at[path->frame].name);
}

void write_folded(FILE *out, struct profile *profile, const struct export_options *options)
{
	struct paths *paths = paths_new(profile, options->value->has_wakers ? "" : NULL);
	struct weight weight = paths_weight(paths, options->value);
	/* Half a call a request is worth showing, and flamegraph.pl takes fractions. */
	u64 divisor = weight.value->additive && streq(weight.value->unit, "count") ?
		      profile_per_calls(profile) : 0;

	if (!divisor)
		weight_divide(paths, weight);
	for (u32 i = 0; i < paths->list.count; i++) {
		if (!weight.own[i])
			continue;
		put_path(out, paths, i);
		if (divisor && weight.own[i] % divisor)
			fprintf(out, " %.9f\n", (double)weight.own[i] / divisor);
		else
			fprintf(out, " %llu\n", weight.own[i] / (divisor ?: 1));
	}
	free(weight.own);
	paths_free(paths);
}
