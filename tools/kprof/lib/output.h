/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An output file that replaces an older one only once it is complete. Its temporary
 * file is removed if kprof exits or a signal ends it. Only one may be open at a time.
 */
#ifndef KPROF_OUTPUT_H
#define KPROF_OUTPUT_H

#include "lib/util.h"

struct output {
	FILE *file;
	char *path;		/* NULL for stdout */
	char *temporary;	/* NULL if @path is written in place */
};

/*
 * @path may be NULL or "-" for stdout. A name that ends in .gz is compressed
 * if @may_gzip. These return 0, or EXIT_FAILURE after saying why.
 */
int output_open(struct output *output, const char *path, bool may_gzip);
int output_close(struct output *output);
/* Closes it and leaves any older file as it was. */
void output_discard(struct output *output);

/*
 * Declares @path, or stdin for "-", an input, which output_open() then refuses to
 * replace. Fails, after saying why, if stdout goes to that very file.
 */
int output_protect(const char *path);

#endif
