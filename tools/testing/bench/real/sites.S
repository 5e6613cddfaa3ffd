/* SPDX-License-Identifier: GPL-2.0 */
/* Functions that call the module's trampoline, and the same functions unhooked. */
#include <linux/linkage.h>

#include "sites.h"

.macro FUNCTIONS site:vararg
	.rept INNERS
	\site
	RET
	.balign FUNCTION_BYTES
	.endr
	.rept OUTERS
	\site
	jmp	bench_outer_body
	.balign FUNCTION_BYTES
	.endr
.endm

	.text
	.balign FUNCTION_BYTES
SYM_CODE_START(bench_plain)
	FUNCTIONS .nops 5
SYM_CODE_END(bench_plain)

SYM_CODE_START(bench_hooked)
	FUNCTIONS call kp_trampoline
SYM_CODE_END(bench_hooked)
