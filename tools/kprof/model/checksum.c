// SPDX-License-Identifier: GPL-2.0
#include <zlib.h>

#include "model/checksum.h"

#define MARKS_PER_RECORD 256
#define MARK_MODULUS 251

static const char hex_digits[] = "0123456789abcdef";

void checksum_init(struct checksum *checksum)
{
	*checksum = (struct checksum){ .sum = adler32(0, NULL, 0), .differs = U64_MAX };
}

void checksum_free(struct checksum *checksum)
{
	free(checksum->marks.at);
}

/* @text is not empty, and has no newline but perhaps as its last byte. */
static void add_piece(struct checksum *checksum, const char *text, size_t length)
{
	checksum->sum = adler32_z(checksum->sum, (const Bytef *)text, length);
	if (text[length - 1] == '\n')
		vec_push(&checksum->marks, checksum->sum % MARK_MODULUS);
}

void checksum_add_line(struct checksum *checksum, const char *line)
{
	add_piece(checksum, line, strlen(line));
	add_piece(checksum, "\n", 1);
}

void checksum_compare(struct checksum *checksum, u64 first, const char *marks)
{
	u64 index;

	for (index = first; marks[0] && marks[1] && index < checksum->marks.count; index++) {
		unsigned char ours = checksum->marks.at[index];

		if (marks[0] != hex_digits[ours >> 4] || marks[1] != hex_digits[ours & 15]) {
			checksum->differs = min_u64(checksum->differs, index);
			return;
		}
		/* One mark can agree by chance, so only an unbroken run counts. */
		checksum->agreed += index == checksum->agreed;
		marks += 2;
	}
}

struct stream {
	struct checksum checksum;
	FILE *out;
};

static ssize_t stream_write(void *context, const char *text, size_t size)
{
	struct stream *stream = context;

	/* A failure stays in the error flag of @stream->out, where its owner looks for it. */
	fwrite(text, 1, size, stream->out);
	for (const char *end = text + size, *next; text < end; text = next) {
		next = memchr(text, '\n', end - text);
		next = next ? next + 1 : end;
		add_piece(&stream->checksum, text, next - text);
	}
	return size;
}

static int stream_close(void *context)
{
	struct stream *stream = context;
	struct checksum *checksum = &stream->checksum;
	size_t lines = checksum->marks.count, records = lines - 1;
	FILE *out = stream->out;

	for (size_t first = 0; first < lines; first += MARKS_PER_RECORD, records++) {
		fprintf(out, "check first=%zu marks=", first);
		for (size_t i = first; i < min_u64(first + MARKS_PER_RECORD, lines); i++) {
			putc_unlocked(hex_digits[checksum->marks.at[i] >> 4], out);
			putc_unlocked(hex_digits[checksum->marks.at[i] & 15], out);
		}
		putc('\n', out);
	}
	fprintf(out, "end records=%zu adler32=%u\n", records, checksum->sum);
	checksum_free(checksum);
	free(stream);
	return 0;
}

FILE *checksum_open_dump(FILE *out)
{
	cookie_io_functions_t functions = { .write = stream_write, .close = stream_close };
	struct stream *stream = xzalloc(sizeof(*stream));
	FILE *file = fopencookie(stream, "w", functions);

	if (!file)
		exit(fail("out of memory"));
	checksum_init(&stream->checksum);
	stream->out = out;
	return file;
}
