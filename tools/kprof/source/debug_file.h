/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a vmlinux or a module's file with libdw. Nothing here uses the network. */
#ifndef KPROF_DEBUG_FILE_H
#define KPROF_DEBUG_FILE_H

#include "model/profile.h"

struct debug_file;

/* Returns NULL, and says nothing, unless @path is an ELF file, which may be compressed. */
struct debug_file *debug_file_open(const char *path);
void debug_file_close(struct debug_file *file);

/* Its build id in hexadecimal digits, or "". */
const char *debug_file_id(const struct debug_file *file);
/* Reads its symbols and DWARF, which the functions below need. False if it has no DWARF. */
bool debug_file_load(struct debug_file *file);

/* Sets the @source and @inlined_in of @function, in @arena, if the file has it. */
void debug_file_place_function(struct debug_file *file, struct function *function,
			       struct arena *arena);
/* Sets the @source of @site likewise. */
void debug_file_place_site(struct debug_file *file, struct site *site, struct arena *arena);

#endif
