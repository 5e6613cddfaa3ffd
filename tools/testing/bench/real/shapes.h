/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_BENCH_SHAPES_H
#define KP_BENCH_SHAPES_H

struct shape {
	const char *name;
	void (*function)(void);
};

/* In shapes.S. The last has no name. */
extern const struct shape shapes[];

#endif
