/* SPDX-License-Identifier: GPL-2.0 */
/* Names in a form that other programs can carry. */
#ifndef KPROF_NAMES_H
#define KPROF_NAMES_H

#include "model/profile.h"

/*
 * Returns @text as valid UTF-8 on one line, for the caller to free. Stray bytes,
 * control characters, spaces at either end and the backslash become \xHH, so
 * two names never become one. Unlike put_printable(), it ignores the locale.
 */
char *name_as_text(const char *text);

/* Writes that text, with a backslash before each character in @quoted. */
void put_name(FILE *out, const char *text, const char *quoted);

/* Returns @text with "_" for all but letters and digits, for the caller to free. */
char *name_as_identifier(const char *text);

/* What to call the module of a function, which for the kernel's own is "". */
static inline const char *module_name(const char *module)
{
	return *module ? module : "[kernel]";
}

/* The label that is unique within its module, such as "show#2", for the caller to free. */
char *name_in_module(const struct function *function);

#endif
