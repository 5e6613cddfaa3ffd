// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>

#include "calibration_funcs.h"

/* The comments in assembly keep the compiler from merging them. */
noinline void kp_calibration_plain(unsigned long *word)
{
	asm volatile("/* plain */");
}

noinline void kp_calibration_call(unsigned long *word)
{
	asm volatile("/* call */");
}

noinline void kp_calibration_shared(unsigned long *word)
{
	asm volatile("/* shared */");
}

noinline void kp_calibration_twin(unsigned long *word)
{
	asm volatile("/* twin */");
}

noinline void kp_calibration_store(unsigned long *word)
{
	WRITE_ONCE(*word, 0);
}
