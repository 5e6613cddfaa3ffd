/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Recovers lines of "word key=value ..." from what a terminal or a serial console
 * logged. It removes escape sequences and the kernel's messages, rejoins a line
 * that such a message interrupted, and leaves one space between words.
 */
#ifndef KPROF_CONSOLE_H
#define KPROF_CONSOLE_H

#include "lib/lines.h"

/* Start it zeroed but for @lines. @joined holds the pieces of an interrupted line. */
struct console {
	struct lines *lines;
	char *joined;
};

/* As lines_next(). The line is valid until the next call. */
char *console_next(struct console *console);
void console_free(struct console *console);

/* Whether a word after the first of @text lacks "=", which no piece of a record does. */
bool is_prose(const char *text);

#endif
