/* SPDX-License-Identifier: GPL-2.0 */
/* What the workloads share. Each is one static program, and prints "name value" lines. */
#ifndef KP_WORKLOAD_H
#define KP_WORKLOAD_H

#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static inline long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static inline void must_move(long result, size_t size, const char *what)
{
	if ((size_t)must(result, what) != size)
		errx(1, "%s: %ld bytes of %zu", what, result, size);
}

static inline unsigned long number(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end || *text == '-')
		errx(2, "not a count: %s", text);
	return value;
}

static inline unsigned long long now_ns(void)
{
	struct timespec time;

	must(clock_gettime(CLOCK_MONOTONIC, &time), "clock_gettime");
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static inline void write_file(const char *path, const char *text)
{
	int fd = must(open(path, O_WRONLY), path);

	must_move(write(fd, text, strlen(text)), strlen(text), path);
	close(fd);
}

static inline void reap(pid_t child)
{
	int status;

	must(waitpid(child, &status, 0), "waitpid");
	if (status)
		errx(1, "a child failed");
}

/* Both ends of a TCP connection over loopback, which send at once. */
static inline void tcp_pair(int ends[2])
{
	struct sockaddr_in in = { .sin_family = AF_INET };
	int listener = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
	struct sockaddr *address = (struct sockaddr *)&in;
	socklen_t size = sizeof(in);
	int on = 1;

	in.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	must(bind(listener, address, size), "bind");
	must(listen(listener, 1), "listen");
	must(getsockname(listener, address, &size), "getsockname");
	ends[0] = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
	must(connect(ends[0], address, size), "connect");
	ends[1] = must(accept(listener, NULL, NULL), "accept");
	close(listener);
	for (int i = 0; i < 2; i++)
		must(setsockopt(ends[i], IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)), "setsockopt");
}

/* One call of tcp_sendmsg and one of tcp_recvmsg. */
static inline void tcp_pass(int from, int to, char *data, size_t size)
{
	must_move(send(from, data, size, 0), size, "send");
	must_move(recv(to, data, size, MSG_WAITALL), size, "recv");
}

#endif
