/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that core.c calls: each outer one calls every inner one. */
#ifndef KP_BENCH_SITES_H
#define KP_BENCH_SITES_H

#define OUTERS		200
#define INNERS		100
/* From one function to the next. The inner ones come first. */
#define FUNCTION_BYTES	16

#ifndef __ASSEMBLY__
/* The same functions twice: with a NOP at each site, and with a call of the trampoline. */
extern const char bench_plain[], bench_hooked[];
#endif

#endif
