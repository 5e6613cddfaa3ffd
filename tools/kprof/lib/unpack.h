/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of a file, which may be compressed or in a zip archive. */
#ifndef KPROF_UNPACK_H
#define KPROF_UNPACK_H

#include <sys/types.h>

#include "lib/util.h"

struct unpack;

/* Takes over @fd. A failure shows at the first unpack_read(). */
struct unpack *unpack_open(int fd);
void unpack_close(struct unpack *unpack);

/* Returns the number of bytes read, 0 at the end, or -1 with the cause in unpack_error(). */
ssize_t unpack_read(struct unpack *unpack, char *buffer, size_t size);
const char *unpack_error(const struct unpack *unpack);

#endif
