/* SPDX-License-Identifier: GPL-2.0 */
/* What leaks.c and verdict.c share, and how a verdict is printed. */
#ifndef KPROF_VIEW_LEAKS_H
#define KPROF_VIEW_LEAKS_H

#include "model/verdict.h"
#include "view/page.h"

/* A table like that of view_leaks(), of the holdings whose finding is from @first to @last. */
struct table view_holdings(const struct verdict *verdict, const char *name, enum finding first,
			   enum finding last);

/* Prints the whole page, and returns the exit status. */
int print_verdict(struct page *page, const struct verdict *verdict);

#endif
