/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_LIB_ERROR_H
#define KP_LIB_ERROR_H

#include <linux/types.h>

/**
 * struct kp_error - Why something was refused, in words.
 * @text: The cause, without a final newline.
 */
struct kp_error {
	char text[400];
};

/* Returns @code, so that a caller can "return kp_fail(err, -EINVAL, ...)". */
__printf(3, 4) int kp_fail(struct kp_error *err, int code, const char *fmt, ...);

#endif
