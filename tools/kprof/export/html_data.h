/* SPDX-License-Identifier: GPL-2.0 */
/* What the scripts in page/ read: JSON that is safe inside a script element. */
#ifndef KPROF_HTML_DATA_H
#define KPROF_HTML_DATA_H

#include "model/profile.h"

/* @profiles holds one profile, or those before and after a change. */
void html_data_write(FILE *out, const char *title, struct profile *const *profiles,
		     size_t count);

#endif
