/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a text file by lines. It accepts any compression that libarchive knows,
 * a BOM, CR or CRLF line ends and stray spaces.
 */
#ifndef KPROF_LINES_H
#define KPROF_LINES_H

#include "lib/unpack.h"

/*
 * struct lines - an open file
 * @source: the name of the file, for messages
 * @number: the number of the line last returned
 * @failed: whether lines_fail() has been called
 * @cut: whether that line ended with the file, and not with a newline
 * @allow_nul: the caller sets this where NUL bytes should end a line instead of failing
 */
struct lines {
	const char *source;
	u64 number;
	bool failed, cut, allow_nul;

	struct unpack *file;
	char *buffer, *start, *end;
	size_t max_line;
	u64 bytes, max_bytes;
	bool at_end, after_nul;
};

/* Takes over @fd. Longer lines or more bytes than given are refused. */
void lines_open(struct lines *lines, int fd, const char *source, size_t max_line, u64 max_bytes);
void lines_close(struct lines *lines);

/*
 * The next line that is not blank, without a BOM or the space around it, for
 * the caller to change at will. Returns NULL at the end and after a failure.
 */
char *lines_next(struct lines *lines);
/* The same, but it returns blank lines too, and keeps all space. */
char *lines_next_raw(struct lines *lines);

/* Reports a fault of the current line. Returns EXIT_FAILURE. */
__printf(2, 3) int lines_fail(struct lines *lines, const char *format, ...);

#endif
