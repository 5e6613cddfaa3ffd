// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <sys/stat.h>

#include "lib/lines.h"
#include "lib/numeral.h"

#define CHUNK_BYTES (128 << 10)
#define BOM "\xef\xbb\xbf"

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
	lines->file = unpack_open(fd);
	lines->buffer = xrealloc(NULL, max_line + CHUNK_BYTES + 2, 1);
	lines->start = lines->buffer;
	lines->end = lines->buffer;
}

void lines_close(struct lines *lines)
{
	unpack_close(lines->file);
	free(lines->buffer);
}

static void refill(struct lines *lines)
{
	size_t kept = lines->end - lines->start;
	ssize_t got;

	lines->start = memmove(lines->buffer, lines->start, kept);
	lines->end = lines->start + kept;
	got = unpack_read(lines->file, lines->end, CHUNK_BYTES);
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
	if (got < 0)
		lines_fail(lines, "%s", unpack_error(lines->file));
}

/*
 * Finds the end of the line at the start of the buffer, and the start of the
 * next. A line ends at any CRs and an LF, or at a CR alone.
 */
static char *find_end(struct lines *lines, char **next)
{
	char *end;

	/* A NUL byte in the file stops the search too. */
	*lines->end = '\0';
	end = lines->start + strcspn(lines->start, "\r\n");
	*next = end + strspn(end, "\r");
	if (lines->allow_nul) {
		while (*next < lines->end && !**next)
			++*next;
	}
	if (*next == lines->end)
		return lines->at_end ? end : NULL;
	if (**next == '\n')
		++*next;
	return end;
}

char *lines_next_raw(struct lines *lines)
{
	char *line, *end, *next;
	bool too_long, has_nul;

	if (lines->failed)
		return NULL;
	lines->number += !lines->after_nul;
	while (!(end = find_end(lines, &next)) &&
	       (size_t)(lines->end - lines->start) <= lines->max_line) {
		refill(lines);
		if (lines->failed)
			return NULL;
	}
	line = lines->start;
	if (line == lines->end) {
		lines->number -= !lines->after_nul;
		return NULL;
	}
	too_long = !end || (size_t)(end - line) > lines->max_line;
	has_nul = end ? end != lines->end && !*end : line + strlen(line) != lines->end;
	if (has_nul && (too_long || !lines->allow_nul)) {
		lines_fail(lines, "the line holds a NUL byte: the file is not text, or is corrupt");
		return NULL;
	}
	if (too_long) {
		lines_fail(lines, "the line is longer than the limit of %s",
			   format_bytes(lines->max_line).text);
		return NULL;
	}
	lines->cut = end == lines->end;
	lines->after_nul = !lines->cut && !next[-1];
	lines->start = next;
	*end = '\0';
	return starts_with(line, BOM) ? line + strlen(BOM) : line;
}

char *lines_next(struct lines *lines)
{
	char *line;

	while ((line = lines_next_raw(lines))) {
		size_t length;

		line += strspn(line, " \t");
		length = strlen(line);
		while (length && (line[length - 1] == ' ' || line[length - 1] == '\t'))
			line[--length] = '\0';
		if (length)
			break;
	}
	return line;
}
