/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/linkage.h>

/* Calls the function at %rdi on the stack that ends at %rsi. */
	.text
SYM_CODE_START(live_call_on_stack)
	pushq	%rbp
	movq	%rsp, %rbp
	movq	%rsi, %rsp
	call	*%rdi
	leave
	RET
SYM_CODE_END(live_call_on_stack)
