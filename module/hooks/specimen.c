// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>

#include "specimen.h"

/* The comments in assembly keep the compiler from merging them. */
noinline void pm_specimen_plain(unsigned long *word)
{
	asm volatile("/* plain */");
}

noinline void pm_specimen_call(unsigned long *word)
{
	asm volatile("/* call */");
}

noinline void pm_specimen_shared(unsigned long *word)
{
	asm volatile("/* shared */");
}

noinline void pm_specimen_store(unsigned long *word)
{
	WRITE_ONCE(*word, 0);
}
