// SPDX-License-Identifier: GPL-2.0
/*
 * datagrams COUNT BYTES PRIORITY [unheard|ipv6]
 *
 * Sends COUNT datagrams over loopback and reads each, after a peek. With
 * "unheard" they go to a port of its own that it has closed again.
 */
#include "workload.h"

static int bound_socket(struct sockaddr_storage *address, socklen_t *size, int family)
{
	int fd = must(socket(family, SOCK_DGRAM, 0), "socket");

	*address = (struct sockaddr_storage){ .ss_family = family };
	if (family == AF_INET6)
		((struct sockaddr_in6 *)address)->sin6_addr = in6addr_loopback;
	else
		((struct sockaddr_in *)address)->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	*size = sizeof(*address);
	must(bind(fd, (struct sockaddr *)address, *size), "bind");
	must(getsockname(fd, (struct sockaddr *)address, size), "getsockname");
	return fd;
}

int main(int argc, char **argv)
{
	const char *mode = argc == 5 ? argv[4] : "";
	int family = strcmp(mode, "ipv6") ? AF_INET : AF_INET6;
	int unheard = !strcmp(mode, "unheard");
	struct sockaddr_storage address;
	int sender, receiver, priority;
	static char data[65536];
	socklen_t size;
	size_t bytes;

	if (argc < 4 || argc > 5 || number(argv[2]) > sizeof(data))
		errx(2, "usage: datagrams COUNT BYTES PRIORITY [unheard|ipv6]");
	bytes = number(argv[2]);
	priority = number(argv[3]);

	sender = bound_socket(&address, &size, family);
	receiver = bound_socket(&address, &size, family);
	must(setsockopt(sender, SOL_SOCKET, SO_PRIORITY, &priority, sizeof(priority)), "priority");
	if (unheard)
		close(receiver);

	for (unsigned long left = number(argv[1]); left; left--) {
		must_move(sendto(sender, data, bytes, 0, (struct sockaddr *)&address, size),
			  bytes, "send");
		if (unheard)
			continue;
		must_move(recv(receiver, data, bytes, MSG_PEEK), bytes, "peek");
		must_move(recv(receiver, data, bytes, 0), bytes, "recv");
	}
	return 0;
}
