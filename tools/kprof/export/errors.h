/* SPDX-License-Identifier: GPL-2.0 */
/* Errors by function and errno, for Prometheus. Both figures only grow. */
#ifndef KPROF_EXPORT_ERRORS_H
#define KPROF_EXPORT_ERRORS_H

#include "model/profile.h"

/* The series of one struct error_sum. */
#define ERROR_SERIES 2

/* The calls of @function that returned the errno @number, and those in which it @began. */
struct error_sum {
	const struct function *function;
	u64 number, returned, began;
	bool guessed;
};

struct error_sums {
	struct error_sum *at;
	size_t count, room;
};

/* Those that began most often come first. Free the vector. */
struct error_sums error_sums_of(const struct profile *profile);
void error_sums_write(FILE *out, const struct error_sum *sums, size_t count);

#endif
