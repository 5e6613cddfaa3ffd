// SPDX-License-Identifier: GPL-2.0
/*
 * Valgrind's callgrind format, a call graph. Viewers add up repeated entries
 * for one function, so each path is written as one call and one cost.
 */
#include "export/formats.h"
#include "export/names.h"
#include "export/paths.h"
#include "lib/map.h"
#include "model/slice.h"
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
	struct map files;	/* by name, the number of each source file */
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
	fputs("\n\nfl=(1) ???\n", out);
}

static const struct source *source_of(const struct writer *writer, u32 path)
{
	const struct paths *paths = writer->paths;

	return path == NO_PARENT ? NULL : paths->frames.at[paths->list.at[path].frame].source;
}

static u64 line_of(const struct writer *writer, u32 path)
{
	return source_of(writer, path) ? source_of(writer, path)->line : 0;
}

/* File 1 is the header's "???", which stands until some function has a source. */
static void put_file(struct writer *writer, const char *key, const struct source *source)
{
	void **slot = source ? map_slot_text(&writer->files, 0, source->file, "") : NULL;
	bool is_new = slot && !*slot;

	if (!writer->files.count)
		return;
	if (is_new)
		*slot = (void *)(writer->files.count + 1);
	fprintf(writer->out, "%s=(%zu)", key, slot ? (size_t)*slot : 1);
	if (is_new) {
		putc(' ', writer->out);
		put_name(writer->out, source->file, "");
	}
	putc('\n', writer->out);
}

/* Names the function of @path, as the caller or with the @prefix "c" as callee. */
static void put_function(struct writer *writer, const char *prefix, u32 path)
{
	const struct paths *paths = writer->paths;
	bool top = path == NO_PARENT;
	u32 frame = top ? paths->frames.count : paths->list.at[path].frame;
	FILE *out = writer->out;

	put_file(writer, *prefix ? "cfi" : "fl", source_of(writer, path));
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

	if (profile_per_calls(profile))
		calls = round_u64((double)calls / profile_per_calls(profile));
	put_function(writer, "", writer->paths->list.at[path].parent);
	put_function(writer, "c", path);
	/* After "calls=0", readers charge the cost to the caller itself. */
	fprintf(out, "calls=%llu %llu\n%llu", max_u64(calls, 1), line_of(writer, path),
		line_of(writer, writer->paths->list.at[path].parent));
	/* As in total_ns, only the outermost call counts. */
	for (size_t i = 0; i < writer->weights.count; i++)
		fprintf(out, " %llu", recursive ? 0 : writer->inclusive[i][path]);
	putc('\n', out);

	put_function(writer, "", path);
	fprintf(out, "%llu", line_of(writer, path));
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
	struct paths *paths = paths_new(profile, options->value->has_wakers ? "" : NULL);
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
	map_free(&writer.files);
	weights_free(&writer.weights);
	paths_free(paths);
}
