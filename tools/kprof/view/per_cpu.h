/* SPDX-License-Identifier: GPL-2.0 */
/* The table of CPUs by metrics, for people. */
#ifndef KPROF_PER_CPU_H
#define KPROF_PER_CPU_H

#include "view/page.h"

/* Has a column for each of the @metrics that is kept for each CPU. Times are shares of @elapsed_ns. */
void print_per_cpu(const struct page *page, const struct metric *const *metrics, size_t count,
		   u64 elapsed_ns);

#endif
