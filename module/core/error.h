/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_ERROR_H
#define PM_CORE_ERROR_H

#include <linux/types.h>

/**
 * struct pm_error - Why something was refused, in words.
 * @text: The cause, without a final newline.
 */
struct pm_error {
	char text[400];
};

/* Returns @code, so that a caller can "return pm_fail(err, -EINVAL, ...)". */
__printf(3, 4) int pm_fail(struct pm_error *err, int code, const char *fmt, ...);

#endif
