/* SPDX-License-Identifier: GPL-2.0 */
/* The files of page/, as strings. */
#ifndef KPROF_ASSETS_H
#define KPROF_ASSETS_H

extern const char page_template[], page_style[], page_script[];

#endif
