// SPDX-License-Identifier: GPL-2.0
/*
 * Valgrind's callgrind format, a call graph. Viewers add up repeated entries
 * for one function, so each path is written as one call and one cost.
 */
#include "export/formats.h"
#include "export/names.h"
#include "export/paths.h"
#include "model/summary.h"

/*
 * A made-up caller of every root. Without it, viewers miss the cost of a root
 * that is also a callee.
 */
#define TOP_NAME "[all]"

struct writer {
	FILE *out;
	struct paths *paths;
	struct weights weights;
	u64 **inclusive;	/* by weight and path */
	bool *named;		/* by frame; the last is TOP_NAME */
};

static u64 *add_children(const struct paths *paths, const u64 *own)
{
	u64 *all = xcalloc(paths->list.count, sizeof(*all));

	for (size_t i = paths->list.count; i--;) {
		u32 parent = paths->list.at[i].parent;

		all[i] = sat_add(all[i], own[i]);
		if (parent != NO_PARENT)
			all[parent] = sat_add(all[parent], all[i]);
	}
	return all;
}

static void put_header(const struct writer *writer)
{
	const struct profile *profile = writer->paths->profile;
	FILE *out = writer->out;
	struct weight weight;

	fputs("# callgrind format\nversion: 1\ncreator: kprof\ncmd: Linux ", out);
	put_name(out, profile->system.release, "");
	putc('\n', out);
	summary_print(profile, out, "desc: Profile: ");
	fputs("positions: line\nevents:", out);
	vec_for_each(weight, &writer->weights) {
		char *name = name_as_identifier(weight.value->name);

		fprintf(out, " %s", name);
		free(name);
	}
	fputs("\nsummary:", out);
	vec_for_each(weight, &writer->weights) {
		u64 total = 0;

		for (size_t i = 0; i < writer->paths->list.count; i++)
			total = sat_add(total, weight.own[i]);
		fprintf(out, " %llu", total);
	}
	fputs("\n\nfl=???\n", out);
}

/* Names the function of @path, as the caller or with the @prefix "c" as callee. */
static void put_function(struct writer *writer, const char *prefix, u32 path)
{
	const struct paths *paths = writer->paths;
	bool top = path == NO_PARENT;
	u32 frame = top ? paths->frames.count : paths->list.at[path].frame;
	FILE *out = writer->out;

	fprintf(out, "%sfn=(%u)", prefix, frame + 1);
	if (!writer->named[frame])
		fprintf(out, " %s", top ? TOP_NAME : paths->frames.at[frame].name);
	writer->named[frame] = true;
	putc('\n', out);
}

static bool is_recursive(const struct paths *paths, u32 path)
{
	const struct path *list = paths->list.at;

	for (u32 outer = list[path].parent; outer != NO_PARENT; outer = list[outer].parent) {
		if (list[outer].frame == list[path].frame)
			return true;
	}
	return false;
}

static void put_path(struct writer *writer, u32 path)
{
	const struct profile *profile = writer->paths->profile;
	u64 calls = path < profile->nodes.count ? profile->nodes.at[path]->times.calls : 0;
	bool recursive = is_recursive(writer->paths, path);
	FILE *out = writer->out;

	put_function(writer, "", writer->paths->list.at[path].parent);
	put_function(writer, "c", path);
	/* After "calls=0", readers charge the cost to the caller itself. */
	fprintf(out, "calls=%llu 0\n0", max_u64(calls, 1));
	/* As in total_ns, only the outermost call counts. */
	for (size_t i = 0; i < writer->weights.count; i++)
		fprintf(out, " %llu", recursive ? 0 : writer->inclusive[i][path]);
	putc('\n', out);

	put_function(writer, "", path);
	putc('0', out);
	for (size_t i = 0; i < writer->weights.count; i++)
		fprintf(out, " %llu", writer->weights.at[i].own[path]);
	putc('\n', out);
}

static bool has_cost(const struct writer *writer, u32 path)
{
	for (size_t i = 0; i < writer->weights.count; i++) {
		if (writer->inclusive[i][path])
			return true;
	}
	return false;
}

void write_callgrind(FILE *out, struct profile *profile, const struct export_options *options)
{
	struct paths *paths = paths_new(profile);
	struct writer writer = { out, paths, paths_weights(paths, options->value) };

	writer.named = xcalloc(paths->frames.count + 1, sizeof(*writer.named));
	writer.inclusive = xcalloc(writer.weights.count, sizeof(*writer.inclusive));
	for (size_t i = 0; i < writer.weights.count; i++)
		writer.inclusive[i] = add_children(paths, writer.weights.at[i].own);

	put_header(&writer);
	for (u32 path = 0; path < paths->list.count; path++) {
		if (has_cost(&writer, path))
			put_path(&writer, path);
	}

	for (size_t i = 0; i < writer.weights.count; i++)
		free(writer.inclusive[i]);
	free(writer.inclusive);
	free(writer.named);
	weights_free(&writer.weights);
	paths_free(paths);
}
