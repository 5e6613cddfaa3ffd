/* SPDX-License-Identifier: GPL-2.0 */
/* Tries, when the module loads, what this folder assumes of the kernel's private structures. */
#ifndef KP_KCOMPAT_LAYOUTS_H
#define KP_KCOMPAT_LAYOUTS_H

#include "lib/error.h"

/* @known is a function of this module that has an ftrace ip. */
int kp_layouts_check(unsigned long known, struct kp_error *err);

#endif
