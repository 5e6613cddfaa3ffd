/* SPDX-License-Identifier: GPL-2.0 */
/* The files of page/, as strings. */
#ifndef KPROF_ASSETS_H
#define KPROF_ASSETS_H

extern const char html_template[], html_style[], html_script[];

#endif
