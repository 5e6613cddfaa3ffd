/* SPDX-License-Identifier: GPL-2.0 */
/* The text of the settings "split", "when" and "pair", which Documentation/values.rst describes. */
#ifndef KP_ABI_CAPTURE_TEXT_H
#define KP_ABI_CAPTURE_TEXT_H

#include "instance/capturing.h"

/* Fills @list, which is zeroed. It cuts @text up. */
int kp_captures_parse(char *text, enum kp_capture_kind kind, struct kp_capture_list *list,
		      struct kp_error *err);

#endif
