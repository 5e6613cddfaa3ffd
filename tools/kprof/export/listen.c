// SPDX-License-Identifier: GPL-2.0
#include "export/listen.h"

#include <errno.h>
#include <netdb.h>
#include <unistd.h>

#include "lib/numeral.h"
#include "lib/options.h"

struct addrinfo *listen_parse(const char *text)
{
	const struct addrinfo hints = {
		.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
		.ai_socktype = SOCK_STREAM,
	};
	const char *colon = strrchr(text, ':');
	int length = colon ? colon - text : 0;
	struct addrinfo *address;
	char *host;
	u64 port;

	if (!colon && strchr(text, '.'))
		usage_error("--listen needs a port, as in %s:" DEFAULT_PORT, text);
	port = option_number("the port of --listen", colon ? colon + 1 : text, 0, USHRT_MAX);

	if (length > 2 && text[0] == '[' && text[length - 1] == ']')
		host = xasprintf("%.*s", length - 2, text + 1);
	else if (colon && !starts_with(text, "localhost:"))
		host = xasprintf("%.*s", length, text);
	else
		host = xstrdup(DEFAULT_HOST);
	if (getaddrinfo(host, format_number(port).text, &hints, &address))
		usage_error("--listen takes an IP address (0.0.0.0 or [::] for all), not \"%s\"",
			    host);
	free(host);
	return address;
}

/* "HOST:PORT", for the caller to free. */
static char *describe(const struct sockaddr *address, socklen_t length)
{
	char host[NI_MAXHOST] = "?", port[NI_MAXSERV] = "?";

	getnameinfo(address, length, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	return xasprintf(address->sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

int listen_open(const struct addrinfo *address)
{
	int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	int on = 1, error;
	char *place;

	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) &&
	    !bind(fd, address->ai_addr, address->ai_addrlen) && !listen(fd, SOMAXCONN))
		return fd;

	error = errno;
	if (fd >= 0)
		close(fd);
	place = describe(address->ai_addr, address->ai_addrlen);
	fail("cannot listen on %s: %s; choose another place with --listen",
	     place, strerror(error));
	free(place);
	return -1;
}

void listen_announce(int fd)
{
	struct sockaddr_storage address = {};
	socklen_t length = sizeof(address);
	char *place;

	getsockname(fd, (struct sockaddr *)&address, &length);
	place = describe((struct sockaddr *)&address, length);
	note("serving http://%s/metrics", place);
	free(place);
}
