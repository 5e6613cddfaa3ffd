/* SPDX-License-Identifier: GPL-2.0 */
/* Names may hold any byte but NUL. These make them safe to show. */
#ifndef KPROF_ESCAPE_H
#define KPROF_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>

/* The length of the valid UTF-8 character at @text, or 0 if there is none. */
int utf8_length(const char *text);

/*
 * Writes @text for a terminal. Each byte that a terminal would act on, or would
 * not show in the current locale, becomes \xHH. Escaping twice changes nothing.
 */
void put_printable(FILE *out, const char *text);
/* The same into @buffer, cut to @size bytes with the NUL. */
void copy_printable(char *buffer, size_t size, const char *text);
/* The columns that put_printable() would take. */
int printable_width(const char *text);

/* If a text from copy_printable() takes more than @width columns, its middle gives way to "...". */
void shorten_printable(char *text, int width);

/* Writes one CSV field, which no spreadsheet will take for a formula. */
void put_csv(FILE *out, const char *text);

/* Decodes the module's \xHH in place. Returns false for any other escape, and for \x00. */
bool unescape(char *text);

#endif
