/* SPDX-License-Identifier: GPL-2.0 */
/* Turning names and numbers into text. Names may hold any byte but NUL. */
#ifndef KPROF_TEXT_H
#define KPROF_TEXT_H

#include "lib/util.h"

/* The length of the valid UTF-8 character at @text, or 0 if there is none. */
int utf8_length(const char *text);

/* Writes one CSV field, which no spreadsheet will take for a formula. */
void put_csv(FILE *out, const char *text);

/*
 * The functions below return scratch text, good for the next 31 such calls.
 */

/* @text with all that a terminal would act on, or not show, as \xHH. */
const char *printable(const char *text);
/* "1234567" */
const char *format_number(u64 number);
/* "812 ns", "4.02 ms", "1.50 s" */
const char *format_time(double ns);
/* "512 B", "500 KiB" */
const char *format_bytes(double bytes);
/* "12", "0.25", "1.20 k", "3.40 M" */
const char *format_count(double count);
/* One of the three above, as @unit is "ns", "bytes" or anything else. */
const char *format_unit(double value, const char *unit);
__printf(1, 2) const char *format(const char *pattern, ...);

/* The columns that the result of printable() takes on a terminal. */
int text_width(const char *text);

#endif
