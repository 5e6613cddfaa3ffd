/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Answers questions about addresses from one file's DWARF. A compilation unit is read only when
 * an address falls in it. Results live in @arena, and are NULL if the DWARF does not tell.
 */
#ifndef KPROF_UNITS_H
#define KPROF_UNITS_H

#include <elfutils/libdw.h>

#include "lib/map.h"
#include "model/profile.h"

struct units;

/* Returns NULL if no unit has any code. */
struct units *units_new(Dwarf *dwarf);
void units_free(struct units *units);

/* Where the function at @address is defined. */
const struct source *units_definition(struct units *units, Dwarf_Addr address, struct arena *arena);
/* The functions that have a copy of it inlined, with ", " between them; "" if there are none. */
const char *units_inlined_in(struct units *units, Dwarf_Addr address, struct arena *arena);
/* The line of the instruction at @address, and the calls by which it was inlined there. */
const struct source *units_line(struct units *units, Dwarf_Addr address, struct arena *arena);

#endif
