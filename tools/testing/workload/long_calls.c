// SPDX-License-Identifier: GPL-2.0
/*
 * Two processes take turns on a small socket, one inside a single call of
 * unix_stream_sendmsg and one inside unix_stream_recvmsg. Prints the time from
 * one context switch to the next, which needs them on one CPU.
 */
#include "workload.h"

#include <sys/resource.h>

#define TURN_BYTES 4096

static long times_switched_out(void)
{
	struct rusage usage;

	must(getrusage(RUSAGE_SELF, &usage), "getrusage");
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

int main(int argc, char **argv)
{
	size_t size = argc == 2 ? number(argv[1]) * TURN_BYTES : 0;
	int ends[2], least = 1;
	unsigned long long ns;
	char *data;
	long turns;
	pid_t child;

	if (!size)
		errx(2, "usage: long_calls TURNS");
	must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
	must(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &least, sizeof(least)), "setsockopt");
	child = must(fork(), "fork");
	data = malloc(size);
	if (!data)
		err(1, "malloc");
	memset(data, 1, size);
	if (!child) {
		must_move(send(ends[0], data, 1, 0), 1, "send");
		must_move(send(ends[0], data, size, 0), size, "send");
		must_move(recv(ends[0], data, 1, 0), 1, "recv");
		return 0;
	}

	must_move(recv(ends[1], data, 1, 0), 1, "recv");
	turns = times_switched_out();
	ns = now_ns();
	must_move(recv(ends[1], data, size, MSG_WAITALL), size, "recv");
	ns = now_ns() - ns;
	turns = times_switched_out() - turns;
	must_move(send(ends[1], data, 1, 0), 1, "send");
	reap(child);
	if (!turns)
		errx(1, "the processes took no turns");
	printf("switches %ld\nmean_ns %llu\n", 2 * turns, ns / (2 * turns));
	return 0;
}
