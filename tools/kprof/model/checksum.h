/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A dump's checksum, and the mark that each line gets from it so that damage can
 * be placed. Documentation/dump-format.rst defines both.
 */
#ifndef KPROF_CHECKSUM_H
#define KPROF_CHECKSUM_H

#include "lib/util.h"

/*
 * struct checksum - that of the lines so far; start it with checksum_init()
 * @sum: their Adler-32
 * @marks: one for each line
 * @agreed: how many lines, from the first, are known to be sound
 * @differs: the index of the first line whose mark is known to be wrong, or U64_MAX
 */
struct checksum {
	u32 sum;
	VEC(unsigned char) marks;
	u64 agreed, differs;
};

void checksum_init(struct checksum *checksum);
void checksum_free(struct checksum *checksum);

/* Adds a line, given without its newline. */
void checksum_add_line(struct checksum *checksum, const char *line);
/* Compares the lines added with the fields of a check record. */
void checksum_compare(struct checksum *checksum, u64 first, const char *marks);

/*
 * Returns a stream for the header and the records of a dump, which it passes on to
 * @out. Closing it adds the check records and the end record, and leaves @out open.
 */
FILE *checksum_open_dump(FILE *out);

#endif
