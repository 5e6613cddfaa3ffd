/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as text. */
#ifndef KPROF_NUMERAL_H
#define KPROF_NUMERAL_H

#include "lib/util.h"

/*
 * Returned by value, so there is nothing to free. Pass format_time(ns).text
 * straight to a function: it lasts until the end of that statement. To use it
 * later, keep the struct and not the pointer.
 */
struct numeral {
	char text[48];
};

/* "1234567" */
struct numeral format_number(u64 number);
/* "812 ns", "4.02 ms", "1.50 s" */
struct numeral format_time(double ns);
/* "512 B", "500 KiB" */
struct numeral format_bytes(double bytes);
/* "12", "0.25", "1.20 k", "3.40 M" */
struct numeral format_count(double count);
/* One of the three above, as @unit is "ns", "bytes" or anything else. */
struct numeral format_unit(double value, const char *unit);
/* For numbers only: what does not fit is cut off, so never give it a name. */
__printf(1, 2) struct numeral numeral_printf(const char *format, ...);

#endif
