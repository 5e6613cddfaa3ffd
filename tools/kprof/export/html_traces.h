/* SPDX-License-Identifier: GPL-2.0 */
/* The traces in the page's data, for page/timeline.js. */
#ifndef KPROF_HTML_TRACES_H
#define KPROF_HTML_TRACES_H

#include "lib/json.h"
#include "model/profile.h"

/* Adds the members "traces", by index, and "trace_texts" to the open object. */
void html_put_traces(struct json *json, const struct profile *profile);
/* Adds the member "waker", which names the one of @wait. */
void html_put_waker(struct json *json, const struct wait *wait);

#endif
