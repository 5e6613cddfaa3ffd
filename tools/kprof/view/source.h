/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines in tables. sources_add() must have run for a row to have one. */
#ifndef KPROF_VIEW_SOURCE_H
#define KPROF_VIEW_SOURCE_H

#include "view/table.h"

/* Programs get "file" and "line". People get one column, once a row has a line. */
#define SOURCE_COLUMNS							\
	{ "file", NULL, CELL_TEXT }, { "line", NULL, CELL_COUNT }, { NULL, "source", CELL_TEXT }
#define SOURCE_CELLS TEXT(""), NUMBER(0), TEXT("")

/*
 * Fills those cells of the last row. @source may be NULL. People see @remark after the line.
 */
void view_set_source(struct table *table, const struct source *source, const char *remark);

#endif
