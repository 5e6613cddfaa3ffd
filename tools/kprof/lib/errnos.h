/* SPDX-License-Identifier: GPL-2.0 */
/* The names of errnos, with those that only the kernel uses. */
#ifndef KPROF_ERRNOS_H
#define KPROF_ERRNOS_H

#include "lib/numeral.h"

#define MAX_ERRNO 4095

/* "EINVAL", or the digits if @number has no name. */
struct numeral errno_name(u64 number);
/* The number of "EINVAL", "einval", "-22" or "22". Ends in usage_error() if there is none. */
u64 errno_parse(const char *option, const char *text);

struct errnos {
	u64 *at;
	size_t count, room;
};

/* Adds each errno of @list, which has commas between them, and is cut up. */
void errnos_parse(struct errnos *errnos, const char *option, char *list);
/* Whether @number is one of @errnos, or there are none. */
bool errnos_admit(const struct errnos *errnos, u64 number);

#endif
