/* SPDX-License-Identifier: GPL-2.0 */
/* Tells how to write a rule that is in another tool's syntax. */
#ifndef KP_SYMBOLS_SPELLING_H
#define KP_SYMBOLS_SPELLING_H

#include "lib/error.h"

/* Adds our spelling of @rule to the cause in @err, if it has one. Returns @code. */
int kp_suggest_spelling(struct kp_error *err, int code, const char *rule);

#endif
