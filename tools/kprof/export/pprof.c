// SPDX-License-Identifier: GPL-2.0
/* pprof's profile.proto: one gzipped protocol buffer. */
#define ZLIB_CONST
#include <zlib.h>

#include "export/formats.h"
#include "export/names.h"
#include "export/paths.h"
#include "model/summary.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

/* The numbers of each message's fields. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};

enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2 };
enum { MAPPING_ID = 1, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

#define THE_MAPPING 1
#define GZIP_WINDOW (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8
#define CHUNK (64 << 10)

struct message {
	unsigned char *at;
	size_t count, room;
};

/**
 * struct writer - the state of one export
 * @out: the stream
 * @zlib: the compressor
 * @pending: fields of the profile that are not yet compressed
 * @outer: the message being built for the profile
 * @inner: the message being built for @outer
 * @strings: how many the string table has
 */
struct writer {
	FILE *out;
	z_stream zlib;
	struct message pending, outer, inner;
	u64 strings;
};

/* The format's numbers are signed, so larger ones stop at the limit. */
static void put_varint(struct message *message, u64 value)
{
	for (value = min_u64(value, LLONG_MAX); value >= 0x80; value >>= 7)
		vec_push(message, value | 0x80);
	vec_push(message, value);
}

static void put_number(struct message *message, int field, u64 value)
{
	put_varint(message, field << 3 | WIRE_VARINT);
	put_varint(message, value);
}

static void put_bytes(struct message *message, int field, const void *bytes, size_t count)
{
	put_varint(message, field << 3 | WIRE_BYTES);
	put_varint(message, count);
	for (size_t i = 0; i < count; i++)
		vec_push(message, ((const unsigned char *)bytes)[i]);
}

/* Moves @part into @message, and leaves it empty. */
static void put_message(struct message *message, int field, struct message *part)
{
	put_bytes(message, field, part->at, part->count);
	part->count = 0;
}

static void compress_pending(struct writer *writer, int flush)
{
	unsigned char chunk[CHUNK];

	writer->zlib.next_in = writer->pending.at;
	writer->zlib.avail_in = writer->pending.count;
	do {
		writer->zlib.next_out = chunk;
		writer->zlib.avail_out = sizeof(chunk);
		deflate(&writer->zlib, flush);
		fwrite(chunk, 1, sizeof(chunk) - writer->zlib.avail_out, writer->out);
	} while (!writer->zlib.avail_out);
	writer->pending.count = 0;
}

static void end_outer(struct writer *writer, int field)
{
	put_message(&writer->pending, field, &writer->outer);
	if (writer->pending.count >= CHUNK)
		compress_pending(writer, Z_NO_FLUSH);
}

/* Returns the place of @text in the string table. */
static u64 add_string(struct writer *writer, const char *text)
{
	put_bytes(&writer->pending, PROFILE_STRING, text, strlen(text));
	return writer->strings++;
}

static u64 add_name(struct writer *writer, const char *name)
{
	char *text = name_as_text(name);
	u64 place = add_string(writer, text);

	free(text);
	return place;
}

static void put_comments(struct writer *writer, const struct profile *profile)
{
	char *text, *rest;
	size_t size;
	FILE *lines = open_memstream(&text, &size);

	if (!lines)
		exit(fail("out of memory"));
	summary_print(profile, lines, "");
	if (fclose(lines))
		exit(fail("out of memory"));
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		put_number(&writer->pending, PROFILE_COMMENT, add_string(writer, line));
	free(text);
}

static void put_header(struct writer *writer, const struct profile *profile,
		       const struct weights *weights)
{
	u64 elapsed_ns = profile_elapsed_ns(profile);
	struct weight weight;

	add_string(writer, "");
	vec_for_each(weight, weights) {
		const char *unit = weight.value->unit;

		put_number(&writer->outer, TYPE_NAME, add_name(writer, weight.value->name));
		put_number(&writer->outer, TYPE_UNIT,
			   add_name(writer, streq(unit, "ns") ? "nanoseconds" : unit));
		end_outer(writer, PROFILE_SAMPLE_TYPE);
	}
	put_number(&writer->pending, PROFILE_DEFAULT_SAMPLE_TYPE,
		   add_name(writer, weights->at[0].value->name));
	put_number(&writer->pending, PROFILE_TIME,
		   sat_sub(profile->system.realtime_ns, elapsed_ns));
	put_number(&writer->pending, PROFILE_DURATION, elapsed_ns);
	put_comments(writer, profile);

	/* Tells pprof not to look for a binary. */
	put_number(&writer->outer, MAPPING_ID, THE_MAPPING);
	put_number(&writer->outer, MAPPING_HAS_FUNCTIONS, true);
	end_outer(writer, PROFILE_MAPPING);
}

/* With no system name given, pprof leaves the name alone and demangles nothing. */
static void put_frame(struct writer *writer, const struct frame *frame, u64 id)
{
	put_number(&writer->outer, FUNCTION_ID, id);
	put_number(&writer->outer, FUNCTION_NAME, add_string(writer, frame->name));
	put_number(&writer->outer, FUNCTION_FILE,
		   add_name(writer, frame->source ? frame->source->file : module_name(frame->module)));
	end_outer(writer, PROFILE_FUNCTION);

	put_number(&writer->outer, LOCATION_ID, id);
	put_number(&writer->outer, LOCATION_MAPPING, THE_MAPPING);
	put_number(&writer->inner, LINE_FUNCTION, id);
	if (frame->source)
		put_number(&writer->inner, LINE_NUMBER, frame->source->line);
	put_message(&writer->outer, LOCATION_LINE, &writer->inner);
	end_outer(writer, PROFILE_LOCATION);
}

static void put_sample(struct writer *writer, const struct paths *paths,
		       const struct weights *weights, u32 path)
{
	struct weight weight;

	for (u32 at = path; at != NO_PARENT; at = paths->list.at[at].parent)
		put_varint(&writer->inner, paths->list.at[at].frame + 1);
	put_message(&writer->outer, SAMPLE_LOCATIONS, &writer->inner);
	vec_for_each(weight, weights)
		put_varint(&writer->inner, weight.own[path]);
	put_message(&writer->outer, SAMPLE_VALUES, &writer->inner);
	end_outer(writer, PROFILE_SAMPLE);
}

void write_pprof(FILE *out, struct profile *profile, const struct export_options *options)
{
	struct paths *paths = paths_new(profile, options->value->has_wakers ? "" : NULL);
	struct weights weights = paths_weights(paths, options->value);
	struct writer writer = { out };

	if (deflateInit2(&writer.zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
			 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		exit(fail("out of memory"));

	put_header(&writer, profile, &weights);
	for (size_t i = 0; i < paths->frames.count; i++)
		put_frame(&writer, &paths->frames.at[i], i + 1);
	for (u32 path = 0; path < paths->list.count; path++) {
		if (weights_have_figures(&weights, path))
			put_sample(&writer, paths, &weights, path);
	}
	compress_pending(&writer, Z_FINISH);

	deflateEnd(&writer.zlib);
	free(writer.pending.at);
	free(writer.outer.at);
	free(writer.inner.at);
	weights_free(&weights);
	paths_free(paths);
}
