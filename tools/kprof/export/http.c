// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "export/http.h"

#define MAX_CONNECTIONS 64
#define IDLE_SECONDS 30
/* Half of Prometheus's default scrape_timeout, so a waiting scrape succeeds. */
#define GRACE_NS (5 * NSEC_PER_SEC)
#define BACKLOG_CHECK_MS 100

struct client {
	struct MHD_Connection *connection;
	u64 accepted_ns;
};

/**
 * struct http - a running server
 * @daemon: libmicrohttpd's state
 * @listen_fd: the listening socket, which @daemon owns
 * @clients: the open connections, oldest first
 * @any_closed: whether the latest MHD_run() closed a connection
 */
struct http {
	struct MHD_Daemon *daemon;
	int listen_fd;

	VEC(struct client) clients;
	bool any_closed;
};

static void track_connection(void *context, struct MHD_Connection *connection,
			     void **socket_context, enum MHD_ConnectionNotificationCode event)
{
	struct http *http = context;
	struct client client;
	size_t kept = 0;

	if (event == MHD_CONNECTION_NOTIFY_STARTED) {
		vec_push(&http->clients, ((struct client){ connection, monotonic_ns() }));
		return;
	}
	vec_for_each(client, &http->clients) {
		if (client.connection != connection)
			http->clients.at[kept++] = client;
	}
	http->clients.count = kept;
	http->any_closed = true;
}

struct http *http_start(int listen_fd, MHD_AccessHandlerCallback answer, void *context)
{
	struct http *http = xzalloc(sizeof(*http));

	http->listen_fd = listen_fd;
	http->daemon = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, answer, context,
					MHD_OPTION_LISTEN_SOCKET, listen_fd,
					MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
					MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
					MHD_OPTION_NOTIFY_CONNECTION, track_connection, http,
					MHD_OPTION_END);
	if (http->daemon)
		return http;
	fail("cannot start the HTTP server: %s", strerror(errno));
	free(http);
	return NULL;
}

void http_stop(struct http *http)
{
	MHD_stop_daemon(http->daemon);
	free(http->clients.at);
	free(http);
}

int http_fd(const struct http *http)
{
	return MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

/*
 * Every byte restarts IDLE_SECONDS, so slow clients could hold all connections
 * for ever. When a new client waits and none is free, end the oldest once it is
 * GRACE_NS old. Returns the milliseconds until the next check is due.
 */
static u64 evict_oldest(const struct http *http)
{
	struct pollfd backlog = { http->listen_fd, POLLIN };
	const struct client *oldest = http->clients.at;
	const union MHD_ConnectionInfo *info;
	u64 left_ns;

	if (http->clients.count < MAX_CONNECTIONS)
		return U64_MAX;
	left_ns = sat_sub(oldest->accepted_ns + GRACE_NS, monotonic_ns());
	if (left_ns)
		return left_ns / NSEC_PER_MSEC + 1;
	if (poll(&backlog, 1, 0) <= 0)
		return BACKLOG_CHECK_MS;

	/* libmicrohttpd owns the descriptor, and closes it when it sees the hang-up. */
	info = MHD_get_connection_info(oldest->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
	shutdown(info->connect_fd, SHUT_RDWR);
	return U64_MAX;
}

u64 http_run(struct http *http)
{
	MHD_UNSIGNED_LONG_LONG wait_ms;

	http->any_closed = false;
	MHD_run(http->daemon);

	/*
	 * At the connection limit, or after EMFILE, MHD_run() takes the listening
	 * socket out of its epoll set. It puts it back only at the start of a
	 * run, but frees connections at the end of one, and MHD_get_timeout()
	 * does not ask for another. Without one, no new client would wake us.
	 */
	if (http->any_closed)
		return 0;
	if (MHD_get_timeout(http->daemon, &wait_ms) == MHD_NO)
		wait_ms = U64_MAX;
	return min_u64(wait_ms, evict_oldest(http));
}

enum MHD_Result http_reply(struct MHD_Connection *connection, unsigned int status,
			   const char *type, char *text)
{
	struct MHD_Response *response;
	enum MHD_Result result;

	response = MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE);
	if (!response) {
		free(text);
		return MHD_NO;
	}
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}
