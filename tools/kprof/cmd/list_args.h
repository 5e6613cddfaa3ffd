/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KPROF_LIST_ARGS_H
#define KPROF_LIST_ARGS_H

#include "live/expression.h"
#include "view/page.h"

/* kprof list --args: what --split and --when can ask of a function, or below an expression. */
int list_args(struct page *page, const struct expression *expression);

#endif
