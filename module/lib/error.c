// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "error.h"

int kp_fail(struct kp_error *err, int code, const char *fmt, ...)
{
	va_list args;
	char *c;

	va_start(args, fmt);
	vsnprintf(err->text, sizeof(err->text), fmt, args);
	va_end(args);
	/* The text quotes users' input, and ends up on terminals. */
	for (c = err->text; *c; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	return code;
}
