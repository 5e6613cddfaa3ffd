/* SPDX-License-Identifier: GPL-2.0 */
/* An HTTP server that runs in its caller's thread and event loop. */
#ifndef KPROF_HTTP_H
#define KPROF_HTTP_H

#include <microhttpd.h>

#include "lib/util.h"

struct http;

/* Takes over @listen_fd. On failure it prints the cause and returns NULL. */
struct http *http_start(int listen_fd, MHD_AccessHandlerCallback answer, void *context);
void http_stop(struct http *http);

/*
 * Does the work that is ready, without blocking. Call it again when http_fd()
 * is readable, or at the latest after the milliseconds that it returns.
 */
u64 http_run(struct http *http);
int http_fd(const struct http *http);

/* Queues @text as the response, and frees it when it has been sent. */
enum MHD_Result http_reply(struct MHD_Connection *connection, unsigned int status,
			   const char *type, char *text);

#endif
