/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds a dump's records in a file that may hold more, such as a console's log,
 * and verifies that they are all there and unchanged. read.c parses them.
 */
#ifndef KPROF_ENVELOPE_H
#define KPROF_ENVELOPE_H

#include "lib/console.h"
#include "model/checksum.h"

/*
 * struct envelope - a dump that is being read
 * @numbers: the number in the file of each line that @checksum covers
 * @records: how many there were so far, as the end record counts them
 * @stray_line: the number of the first line that may be a piece of a record, or 0
 * @ahead: the first record, which the search for the header had to read
 * @ended: the end record has been read
 * @stopped: the failure in @console.lines, if any, is the envelope's own
 */
struct envelope {
	struct console console;
	struct checksum checksum;
	VEC(u32) numbers;
	u64 records, stray_line;
	char *ahead;
	bool ended, stopped;
};

/* Reads up to the header. A failure shows in @lines->failed, here and below. */
void envelope_open(struct envelope *envelope, struct lines *lines);
/*
 * Returns the next record, with one space between its words, for the caller to
 * change at will. After the last one it verifies the dump, and returns NULL.
 */
char *envelope_next(struct envelope *envelope);
/*
 * If the caller refused a record, this reads on to the checksum, and says where
 * the dump is damaged if it is. That can be well before the record.
 */
void envelope_close(struct envelope *envelope);

#endif
