// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "lib/lines.h"
#include "lib/numeral.h"

#define CHUNK_BYTES (128 << 10)

int lines_fail(struct lines *lines, const char *pattern, ...)
{
	char message[512];
	va_list args;

	va_start(args, pattern);
	vsnprintf(message, sizeof(message), pattern, args);
	va_end(args);
	lines->failed = true;
	return fail("%s: line %llu: %s", lines->source, lines->number ?: 1, message);
}

static void fail_too_big(struct lines *lines)
{
	lines_fail(lines, "the file is larger than the limit of %s",
		   format_bytes(lines->max_bytes).text);
}

void lines_open(struct lines *lines, int fd, const char *source, size_t max_line, u64 max_bytes)
{
	struct stat status;

	*lines = (struct lines){ .source = source, .max_line = max_line, .max_bytes = max_bytes };
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && (u64)status.st_size > max_bytes)
		fail_too_big(lines);
	lines->file = gzdopen(fd, "rb");
	if (!lines->file)
		exit(fail("out of memory"));
	gzbuffer(lines->file, CHUNK_BYTES / 2);
	lines->buffer = xrealloc(NULL, max_line + CHUNK_BYTES + 2, 1);
	lines->start = lines->buffer;
	lines->end = lines->buffer;
}

void lines_close(struct lines *lines)
{
	gzclose(lines->file);
	free(lines->buffer);
}

static void refill(struct lines *lines)
{
	size_t kept = lines->end - lines->start;
	int got, error;

	lines->start = memmove(lines->buffer, lines->start, kept);
	lines->end = lines->start + kept;
	got = gzread(lines->file, lines->end, CHUNK_BYTES);
	if (got > 0) {
		if (!lines->bytes && got >= 2 &&
		    (!memcmp(lines->end, "\xff\xfe", 2) || !memcmp(lines->end, "\xfe\xff", 2)))
			lines_fail(lines, "this is UTF-16: convert it with iconv -f UTF-16 -t UTF-8");
		lines->end += got;
		lines->bytes += got;
		if (lines->bytes > lines->max_bytes)
			fail_too_big(lines);
		return;
	}

	lines->at_end = true;
	gzerror(lines->file, &error);
	if (error == Z_ERRNO)
		lines_fail(lines, "cannot read: %s", strerror(errno));
	else if (error == Z_BUF_ERROR)
		lines_fail(lines, "the gzip data is cut short");
	else if (error != Z_OK)
		lines_fail(lines, "the gzip data is corrupt");
}

/*
 * Finds the end of the line at the start of the buffer, and the start of the
 * next. A line ends at any CRs and an LF, or at a CR alone.
 */
static char *find_end(struct lines *lines, char **next)
{
	char *end;

	/* A NUL byte in the file stops the search too, and the caller refuses it. */
	*lines->end = '\0';
	end = lines->start + strcspn(lines->start, "\r\n");
	*next = end + strspn(end, "\r");
	if (*next == lines->end)
		return lines->at_end ? end : NULL;
	if (**next == '\n')
		++*next;
	return end;
}

static char *next_raw(struct lines *lines, size_t *length)
{
	char *line, *end, *next;

	lines->number++;
	while (!(end = find_end(lines, &next)) &&
	       (size_t)(lines->end - lines->start) <= lines->max_line) {
		refill(lines);
		if (lines->failed)
			return NULL;
	}
	line = lines->start;
	if (line == lines->end) {
		lines->number--;
		return NULL;
	}
	if (!end || (size_t)(end - line) > lines->max_line) {
		lines_fail(lines, "the line is longer than the limit of %s",
			   format_bytes(lines->max_line).text);
		return NULL;
	}
	if (end != lines->end && !*end) {
		lines_fail(lines, "the line holds a NUL byte: the file is not text, or is corrupt");
		return NULL;
	}
	lines->cut = end == lines->end;
	lines->start = next;
	*length = end - line;
	return line;
}

char *lines_next(struct lines *lines)
{
	while (!lines->failed) {
		size_t length;
		char *line = next_raw(lines, &length);

		if (!line)
			break;
		while (length && (line[length - 1] == ' ' || line[length - 1] == '\t'))
			length--;
		line[length] = '\0';
		if (starts_with(line, "\xef\xbb\xbf"))
			line += 3;
		while (*line == ' ' || *line == '\t')
			line++;
		if (*line)
			return line;
	}
	return NULL;
}
